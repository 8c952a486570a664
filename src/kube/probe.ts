import type { Probe } from "../model/probe.ts";
import type { Shell } from "../model/shell.ts";

/** The client is loaded on first use, so that a run with no Kubernetes in it does not pay for it. */
export function systemProbe(shell: Shell): Probe {
  const looks = () => import("./looks.ts");
  return {
    cluster: async (bounds) => (await looks()).lookAtCluster(bounds, shell),
    nodes: async (bounds) => (await looks()).lookAtNodes(bounds, shell),
    http: async (url, bounds) => (await looks()).lookAtUrl(url, bounds, shell),
  };
}
