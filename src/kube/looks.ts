import { failed, succeeded, type Outcome } from "../model/diagnostic.ts";
import type { AttemptContext } from "../model/engine.ts";
import type { ClusterNode, ClusterInfo } from "../model/probe.ts";
import type { Shell } from "../model/shell.ts";
import { identityOf, withClient } from "./client.ts";
import { listAll } from "./live.ts";
import { itemsAt, textAt } from "./object.ts";
import { said } from "./readiness.ts";
import { openTransport, proxyFor, type Answer } from "./transport.ts";

const MAX_REDIRECTS = 5;

export function lookAtCluster(attempt: AttemptContext, shell: Shell): Promise<Outcome<ClusterInfo>> {
  return withClient(attempt, { shell }, async (client) => ({
    identity: await identityOf(client),
    version: textAt(await client.call("GET", "/version"), "gitVersion") ?? "",
  }));
}

export function lookAtNodes(attempt: AttemptContext, shell: Shell): Promise<Outcome<ClusterNode[]>> {
  return withClient(attempt, { shell }, async (client) =>
    (await listAll(client, "/api/v1/nodes")).map((node): ClusterNode => {
      const condition = itemsAt(node, "status.conditions").find(({ type }) => type === "Ready");
      const ready = condition?.status === "True";
      const version = textAt(node, "status.nodeInfo.kubeletVersion");
      const reason = condition ? said(condition) : "its kubelet has not reported yet";
      return { name: node.metadata.name, ready, ...(!ready && { reason }), ...(version && { version }) };
    }),
  );
}

export async function lookAtUrl(url: string, attempt: AttemptContext, shell: Shell): Promise<Outcome<void>> {
  let shown = "The URL";
  try {
    let target = new URL(url);
    shown = target.origin + target.pathname;
    for (let hops = 0; ; hops++) {
      const { status, headers } = await fetchOnce(target, attempt, shell);
      if (status < 300) return succeeded(undefined);
      if (status >= 400 || !headers.location || hops === MAX_REDIRECTS) {
        return failed({ summary: `${shown} answered ${status}.`, class: "transient" });
      }
      target = new URL(headers.location, target);
    }
  } catch (error) {
    const { message, code } = error as NodeJS.ErrnoException;
    return failed({ summary: `${shown} cannot be reached: ${message || code}`, class: "transient" });
  }
}

async function fetchOnce(url: URL, { env, signal }: AttemptContext, shell: Shell): Promise<Answer> {
  const transport = await openTransport(url, {}, proxyFor(url, { ...shell.env, ...env }));
  const login = url.username && Buffer.from(decodeURIComponent(`${url.username}:${url.password}`)).toString("base64");
  const headers = { "user-agent": "slipway", ...(login && { authorization: `Basic ${login}` }) };
  try {
    return await transport.send({ method: "GET", path: url.pathname + url.search, headers, signal });
  } finally {
    transport.close();
  }
}
