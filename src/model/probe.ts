import type { Outcome } from "./diagnostic.ts";
import type { AttemptContext } from "./engine.ts";

export interface ClusterNode {
  name: string;
  ready: boolean;
  /** Why it is not ready, in the node's own words. */
  reason?: string;
  /** Its kubelet's. */
  version?: string;
}

export interface ClusterInfo {
  /** The uid of the namespace kube-system, which tells one cluster from another. */
  identity: string;
  /** The API server's. */
  version: string;
}

/** Single read-only requests to what runs. The cluster is the one that `KUBECONFIG` in `attempt.env` leads to. */
export interface Probe {
  cluster(attempt: AttemptContext): Promise<Outcome<ClusterInfo>>;
  nodes(attempt: AttemptContext): Promise<Outcome<ClusterNode[]>>;
  /** Succeeds on a 2xx answer to a GET. */
  http(url: string, attempt: AttemptContext): Promise<Outcome<void>>;
}
