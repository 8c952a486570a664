import { memoize } from "../lib/memoize.ts";
import type { KubeClient } from "./client.ts";
import { KubeError } from "./errors.ts";
import { fieldAt, isJsonMap, itemsAt, numberAt, textAt } from "./json.ts";
import { listObjects } from "./live.ts";
import { qualifiedKind, type GroupVersionKind, type KubeObject } from "./object.ts";

/** From this many workloads in one namespace, listing all its pods is cheaper than a list for each. */
const MIN_WORKLOADS_TO_LIST = 8;
const REVISION = "deployment.kubernetes.io/revision";

/** A workload's pods, the newest first, without those that are being deleted or were evicted. */
export interface WorkloadPods {
  /** Known to come from the template that the workload has now. Only these can fail a rollout. */
  current: KubeObject[];
  others: KubeObject[];
}

export function hasPods(kind: GroupVersionKind): boolean {
  return /^(?:Pod|Deployment|(?:Stateful|Daemon|Replica)Set|ReplicationController|Job)$/.test(qualifiedKind(kind));
}

/** Finds the pods of any of `objects`, each list being read once. What cannot be read counts as no pods. */
export function createPodFinder(
  client: KubeClient,
  objects: KubeObject[],
): (object: KubeObject) => Promise<WorkloadPods> {
  const counts = new Map<string | undefined, number>();
  for (const { metadata } of objects.filter(hasPods))
    counts.set(metadata.namespace, (counts.get(metadata.namespace) ?? 0) + 1);
  const lists = new Map<string, Promise<KubeObject[]>>();
  const list = (api: string, plural: string, workload: KubeObject) => {
    const { namespace } = workload.metadata;
    const path = `${api}/namespaces/${namespace}/${plural}`;
    const labels = (counts.get(namespace) ?? 0) < MIN_WORKLOADS_TO_LIST ? selectorOf(workload) : [];
    const selector = labels.map((pair) => pair.join("=")).join();
    return memoize(lists, `${path} ${selector}`, () =>
      listObjects(client, path, selector || undefined).catch((error: unknown) => {
        if (error instanceof KubeError && !client.signal.aborted) return [];
        throw error;
      }),
    );
  };

  return async (workload) => {
    if (!hasPods(workload)) return { current: [], others: [] };
    if (workload.kind === "Pod") return { current: [workload], others: [] };
    const isDeployment = workload.kind === "Deployment";
    const [listed, replicaSets] = await Promise.all([
      list("/api/v1", "pods", workload),
      isDeployment ? list("/apis/apps/v1", "replicasets", workload) : [],
    ]);
    return sortPods(workload, listed, replicaSets);
  };
}

export function sortPods(workload: KubeObject, listed: KubeObject[], replicaSets: KubeObject[]): WorkloadPods {
  const owners = workload.kind === "Deployment" ? replicaSets.filter((set) => isOwnedBy(set, workload)) : [workload];
  const labels = selectorOf(workload);
  // Without the right to list ReplicaSets, a Deployment's pods can still be described.
  const belongs = (pod: KubeObject) =>
    owners.length > 0
      ? owners.some((owner) => isOwnedBy(pod, owner))
      : labels.length > 0 && labels.every(([key, value]) => pod.metadata.labels?.[key] === value);
  const createdAt = (pod: KubeObject) => textAt(pod, "metadata.creationTimestamp") ?? "";
  const pods = listed
    .filter((pod) => belongs(pod) && !pod.metadata.deletionTimestamp)
    .filter((pod) => workload.kind === "Job" || textAt(pod, "status.phase") !== "Failed")
    .sort((a, b) => createdAt(b).localeCompare(createdAt(a)));
  const isCurrent = (pod: KubeObject) => isOfCurrentRevision(pod, workload, owners);
  return { current: pods.filter(isCurrent), others: pods.filter((pod) => !isCurrent(pod)) };
}

function isOfCurrentRevision(pod: KubeObject, workload: KubeObject, owners: KubeObject[]): boolean {
  const { annotations = {}, generation = 0 } = workload.metadata;
  const { labels = {} } = pod.metadata;
  const same = (a: string | undefined, b: string | undefined) => a !== undefined && a === b;
  if ((numberAt(workload, "status.observedGeneration") ?? generation) < generation) return false;
  switch (workload.kind) {
    case "Deployment":
      // While it is paused, or waits to recreate its pods, its newest revision is still the one before the edit.
      return (
        (numberAt(workload, "status.updatedReplicas") ?? 0) > 0 &&
        owners.some((set) => same(set.metadata.annotations?.[REVISION], annotations[REVISION]) && isOwnedBy(pod, set))
      );
    case "StatefulSet":
      return same(labels["controller-revision-hash"], textAt(workload, "status.updateRevision"));
    case "DaemonSet":
      return same(labels["pod-template-generation"], annotations["deprecated.daemonset.template.generation"]);
    default:
      return true;
  }
}

function isOwnedBy(object: KubeObject, owner: KubeObject): boolean {
  return itemsAt(object, "metadata.ownerReferences").some(({ uid }) => uid === owner.metadata.uid);
}

function selectorOf(workload: KubeObject): [string, unknown][] {
  const path = workload.kind === "ReplicationController" ? "spec.selector" : "spec.selector.matchLabels";
  const labels = fieldAt(workload, path);
  return isJsonMap(labels) ? Object.entries(labels) : [];
}
