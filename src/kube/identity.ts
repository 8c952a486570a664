import type { KubeClient } from "./client.ts";
import { KubeError, permanentError } from "./errors.ts";
import { textAt } from "./json.ts";

/** A cluster's identity is the uid of its kube-system namespace. */
export async function fetchClusterUid(client: KubeClient): Promise<string> {
  const uid = textAt(await client.get("/api/v1/namespaces/kube-system"), "metadata.uid");
  if (uid) return uid;
  throw new KubeError(
    503,
    "The cluster has no namespace kube-system yet, or the server is not a Kubernetes API server.",
  );
}

/** Call it before an apply writes anything: `setup` may have written another kubeconfig since the plan. */
export async function checkSameCluster(client: KubeClient, plannedUid: string | undefined): Promise<void> {
  if ((await fetchClusterUid(client)) === plannedUid) return;
  throw permanentError(
    "The kubeconfig points to another cluster than the one that was planned. Nothing was written.",
    "Check `kubeconfig` and `setup` in the cluster's spec.",
  );
}
