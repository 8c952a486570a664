import type { Probe } from "../model/probe.ts";
import type { Shell } from "../model/shell.ts";

/** The client is loaded on first use, so that a run with no Kubernetes in it does not pay for it. */
export function systemProbe(shell: Shell): Probe {
  const load = () => import("./probe-requests.ts");
  return {
    cluster: async (attempt) => (await load()).fetchClusterInfo(attempt, shell),
    nodes: async (attempt) => (await load()).fetchClusterNodes(attempt, shell),
    http: async (url, attempt) => (await load()).probeUrl(url, attempt, shell),
  };
}
