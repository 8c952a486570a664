import { clusterApiRule } from "./cluster-api.ts";
import { describeContainer, findUnreadyContainer } from "./containers.ts";
import { fieldAt, itemsAt, numberAt, textAt, type JsonMap } from "./json.ts";
import { apiGroupOf, qualifiedKind, type KubeObject } from "./object.ts";
import {
  blockedBy,
  describeCondition,
  findCondition,
  genericRule,
  requireCondition,
  requireCounts,
  requireNoSurplus,
  requireNotStale,
  requireObserved,
  type NotReady,
  type ReadinessRule,
} from "./status.ts";

/** Undefined when the object is ready. */
export function whyNotReady(object: KubeObject): NotReady | undefined {
  if (object.metadata.deletionTimestamp) return { reason: "it is being deleted" };
  if (/(?:^|\.)cluster\.x-k8s\.io$/.test(apiGroupOf(object))) return clusterApiRule(object);
  return requireNotStale(object) ?? (RULES_BY_KIND[qualifiedKind(object)] ?? genericRule)(object);
}

const replicasOf = (object: JsonMap) => numberAt(object, "spec.replicas") ?? 1;
const isOnDelete = (object: JsonMap) => textAt(object, "spec.updateStrategy.type") === "OnDelete";

/** `Available` stays true all through a rollout that is stuck, so the counts decide. */
const deployment: ReadinessRule = (object) => {
  const wanted = replicasOf(object);
  const counts = { updatedReplicas: "updated", readyReplicas: "ready", availableReplicas: "available" };
  const notReady = requireObserved(object) ?? requireCounts(object, wanted, counts) ?? requireNoSurplus(object, wanted);
  const why = findCondition(object, "ReplicaFailure", "True") ?? findCondition(object, "Progressing", "False");
  return notReady && why ? { reason: `${notReady.reason}; ${describeCondition(why)}` } : notReady;
};

const statefulSet: ReadinessRule = (object) => {
  const wanted = replicasOf(object);
  const updated = isOnDelete(object)
    ? 0
    : wanted - (numberAt(object, "spec.updateStrategy.rollingUpdate.partition") ?? 0);
  return (
    requireObserved(object) ??
    requireCounts(object, updated, { updatedReplicas: "updated" }) ??
    requireCounts(object, wanted, { readyReplicas: "ready" }) ??
    requireNoSurplus(object, wanted)
  );
};

const daemonSet: ReadinessRule = (object) => {
  const counts = { ...(!isOnDelete(object) && { updatedNumberScheduled: "updated" }), numberAvailable: "available" };
  return (
    requireObserved(object) ??
    requireCounts(object, numberAt(object, "status.desiredNumberScheduled") ?? 0, counts, "pods")
  );
};

const replicaSet: ReadinessRule = (object) =>
  requireObserved(object) ??
  blockedBy(findCondition(object, "ReplicaFailure", "True")) ??
  requireCounts(object, replicasOf(object), { readyReplicas: "ready", availableReplicas: "available" });

export function whyPodNotReady(pod: JsonMap): NotReady | undefined {
  const phase = textAt(pod, "status.phase") ?? "Pending";
  if (phase === "Succeeded") return undefined;
  const unready = findUnreadyContainer(pod);
  const failed = phase === "Failed" && { failed: true };
  if (unready) return { reason: describeContainer(unready), ...failed };
  if (phase === "Running" && findCondition(pod, "Ready", "True")) return undefined;
  const why = findCondition(pod, "PodScheduled", "False") ?? findCondition(pod, "Ready", "False");
  return { reason: textAt(pod, "status.message") ?? (why ? describeCondition(why) : `it is ${phase}`), ...failed };
}

const job: ReadinessRule = (object) => {
  if (findCondition(object, "Complete", "True") || fieldAt(object, "spec.suspend") === true) return undefined;
  const done = `${numberAt(object, "status.succeeded") ?? 0} of ${numberAt(object, "spec.completions") ?? 1}`;
  return (
    blockedBy(findCondition(object, "Failed", "True"), true) ?? {
      reason: `it is still running, with ${done} completions`,
    }
  );
};

const persistentVolumeClaim: ReadinessRule = (object) => {
  const phase = textAt(object, "status.phase") ?? "Pending";
  return phase === "Bound" ? undefined : { reason: `it is ${phase}, not Bound`, failed: phase === "Lost" };
};

const service: ReadinessRule = (object) =>
  textAt(object, "spec.type") === "LoadBalancer" && itemsAt(object, "status.loadBalancer.ingress").length === 0
    ? { reason: "its load balancer has no address yet" }
    : undefined;

const RULES_BY_KIND: Record<string, ReadinessRule | undefined> = {
  Deployment: deployment,
  StatefulSet: statefulSet,
  DaemonSet: daemonSet,
  ReplicaSet: replicaSet,
  ReplicationController: replicaSet,
  Pod: whyPodNotReady,
  Job: job,
  PersistentVolumeClaim: persistentVolumeClaim,
  Service: service,
  APIService: (object) => requireCondition(object, "Available"),
  CustomResourceDefinition: (object) =>
    blockedBy(findCondition(object, "NamesAccepted", "False"), true) ?? requireCondition(object, "Established"),
};
