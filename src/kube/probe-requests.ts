import { failed, succeeded, type Outcome } from "../model/diagnostic.ts";
import type { AttemptContext } from "../model/engine.ts";
import type { ClusterInfo, ClusterNode } from "../model/probe.ts";
import type { Shell } from "../model/shell.ts";
import { withKubeClient } from "./client.ts";
import { fetchClusterUid } from "./identity.ts";
import { itemsAt, textAt } from "./json.ts";
import { listObjects } from "./live.ts";
import { describeCondition } from "./status.ts";
import { authoritiesFor, openHttpTransport, proxyFor, type HttpResponse } from "./transport.ts";

const MAX_REDIRECTS = 5;

export function fetchClusterInfo(attempt: AttemptContext, shell: Shell): Promise<Outcome<ClusterInfo>> {
  return withKubeClient(attempt, { shell }, async (client) => ({
    identity: await fetchClusterUid(client),
    version: textAt(await client.call("GET", "/version"), "gitVersion") ?? "",
  }));
}

export function fetchClusterNodes(attempt: AttemptContext, shell: Shell): Promise<Outcome<ClusterNode[]>> {
  return withKubeClient(attempt, { shell }, async (client) =>
    (await listObjects(client, "/api/v1/nodes")).map((node): ClusterNode => {
      const condition = itemsAt(node, "status.conditions").find(({ type }) => type === "Ready");
      const ready = condition?.status === "True";
      const version = textAt(node, "status.nodeInfo.kubeletVersion");
      const reason = condition ? describeCondition(condition) : "its kubelet has not reported yet";
      return { name: node.metadata.name, ready, ...(!ready && { reason }), ...(version && { version }) };
    }),
  );
}

export async function probeUrl(url: string, attempt: AttemptContext, shell: Shell): Promise<Outcome<void>> {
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

async function fetchOnce(url: URL, { env, signal }: AttemptContext, shell: Shell): Promise<HttpResponse> {
  const all = { ...shell.env, ...env };
  const transport = await openHttpTransport(url, { ca: authoritiesFor(url, all) }, proxyFor(url, all));
  const login = url.username && Buffer.from(decodeURIComponent(`${url.username}:${url.password}`)).toString("base64");
  const headers = { "user-agent": "slipway", ...(login && { authorization: `Basic ${login}` }) };
  try {
    return await transport.send({ method: "GET", path: url.pathname + url.search, headers, signal });
  } finally {
    transport.close();
  }
}
