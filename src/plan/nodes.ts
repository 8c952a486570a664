import { abbreviateList } from "../lib/abbreviate-list.ts";
import type { Outcome } from "../model/diagnostic.ts";
import type { AttemptContext } from "../model/engine.ts";
import type { ClusterNode } from "../model/probe.ts";
import type { Finding } from "../model/problem.ts";
import type { ClusterRun } from "./cluster-run.ts";

export async function listNodes(clusterRun: ClusterRun, attempt: AttemptContext): Promise<Outcome<ClusterNode[]>> {
  const reached = await clusterRun.loadKubeconfig(attempt);
  return reached.ok ? clusterRun.host.probe.nodes(attempt) : reached;
}

export function describeUnready(nodes: ClusterNode[]): string {
  const unready = nodes.filter(({ ready }) => !ready);
  return abbreviateList(unready.map(({ name, reason }) => (reason ? `${name} (${reason})` : name)));
}

/** The key of the warning that opens a cluster issue. */
export const UNREADY_NODES = "nodes";

/** Nodes that stay registered but are no longer ready show in no plan. */
export async function findUnreadyNodes(clusterRun: ClusterRun): Promise<Finding[]> {
  const [run] = clusterRun.stages;
  if (!run || !clusterRun.cluster.kubeconfig || clusterRun.cluster.state !== "present") return [];
  const nodes = await run.quietStep((attempt) => listNodes(clusterRun, attempt));
  const at = { file: clusterRun.cluster.file, key: UNREADY_NODES };
  if (!nodes.ok) {
    const why = nodes.diagnostics[0]?.summary ?? "";
    const finding = {
      what: `The nodes could not be listed: ${why}.`,
      fix: "Check the API server, and that the plan's credentials may list nodes.",
    };
    // Credentials that may not list nodes say nothing of the cluster, and would keep an issue open for ever.
    return [/forbidden/i.test(why) ? finding : { at, ...finding }];
  }
  const unready = describeUnready(nodes.value);
  return unready
    ? [
        {
          at,
          what: `Nodes that are no longer ready: ${unready}.`,
          fix: "Repair them, or comment `/plan --replace ADDRESS` to replace their machines.",
        },
      ]
    : [];
}
