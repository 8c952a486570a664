import type { Probe } from "../model/probe.ts";
import type { Shell } from "../model/shell.ts";

/** The client is loaded on first use, so that a run with no Kubernetes in it does not pay for it. */
export function systemProbe(shell: Shell): Probe {
  const looks = () => import("./looks.ts");
  return {
    cluster: async (attempt) => (await looks()).lookAtCluster(attempt, shell),
    nodes: async (attempt) => (await looks()).lookAtNodes(attempt, shell),
    http: async (url, attempt) => (await looks()).lookAtUrl(url, attempt, shell),
  };
}
