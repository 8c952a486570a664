import { dig, groupOf, itemsAt, numberAt, textAt, typeOf, type Json, type KubeObject } from "./object.ts";

/** Why an object is not ready. `failed` when waiting will not help. */
export interface Unready {
  reason: string;
  failed?: boolean;
}

type Rule = (object: KubeObject) => Unready | undefined;

/** Nothing when the object is ready. */
export function unreadiness(object: KubeObject): Unready | undefined {
  if (object.metadata.deletionTimestamp) return { reason: "it is being deleted" };
  const observed = numberAt(object, "status.observedGeneration");
  if (observed !== undefined && observed < (object.metadata.generation ?? 0)) return UNSEEN;
  const clusterApi = /(?:^|\.)cluster\.x-k8s\.io$/.test(groupOf(object));
  return (RULES[typeOf(object)] ?? (clusterApi ? clusterApiRule : byConditions))(object);
}

const UNSEEN = { reason: "its controller has not seen this version of it yet" };

function condition(object: Json, type: string, status?: string, path = "status.conditions"): Json | undefined {
  return itemsAt(object, path).find((one) => one.type === type && (status === undefined || one.status === status));
}

/** A condition in the object's own words. */
export function said(one: Json): string {
  const words = [textAt(one, "reason"), textAt(one, "message")?.replace(/\s+/g, " ").trim()].filter(Boolean);
  return [`${textAt(one, "type")} is ${textAt(one, "status")}`, ...words].join(": ");
}

function because(one: Json | undefined, failed = false): Unready | undefined {
  return one && { reason: said(one), ...(failed && { failed }) };
}

function unless(object: KubeObject, type: string): Unready | undefined {
  const found = condition(object, type);
  if (!found) return { reason: `it has no condition ${type} yet` };
  return outdated(object, found) ?? (found.status === "True" ? undefined : because(found));
}

function outdated(object: KubeObject, one: Json): Unready | undefined {
  return (numberAt(one, "observedGeneration") ?? Infinity) < (object.metadata.generation ?? 0) ? UNSEEN : undefined;
}

function unobserved(object: KubeObject): Unready | undefined {
  return numberAt(object, "status.observedGeneration") === undefined ? UNSEEN : undefined;
}

/** The first count that falls short. `counts` gives each field of the status its word. */
function short(object: Json, wanted: number, counts: Record<string, string>, noun = "replicas"): Unready | undefined {
  for (const [field, word] of Object.entries(counts)) {
    const count = numberAt(object, `status.${field}`) ?? 0;
    if (count < wanted) return { reason: `${count} of ${wanted} ${noun} are ${word}` };
  }
  return undefined;
}

function surplus(object: Json, wanted: number): Unready | undefined {
  const extra = (numberAt(object, "status.replicas") ?? 0) - wanted;
  return extra > 0 ? { reason: `${extra} old ${extra === 1 ? "replica is" : "replicas are"} still there` } : undefined;
}

const replicasOf = (object: Json) => numberAt(object, "spec.replicas") ?? 1;
const isOnDelete = (object: Json) => textAt(object, "spec.updateStrategy.type") === "OnDelete";

/** `Available` stays true all through a rollout that is stuck, so the counts decide. */
const deployment: Rule = (object) => {
  const wanted = replicasOf(object);
  const counts = { updatedReplicas: "updated", readyReplicas: "ready", availableReplicas: "available" };
  const behind = unobserved(object) ?? short(object, wanted, counts) ?? surplus(object, wanted);
  const why = condition(object, "ReplicaFailure", "True") ?? condition(object, "Progressing", "False");
  return behind && why ? { reason: `${behind.reason}; ${said(why)}` } : behind;
};

const statefulSet: Rule = (object) => {
  const wanted = replicasOf(object);
  const updated = isOnDelete(object)
    ? 0
    : wanted - (numberAt(object, "spec.updateStrategy.rollingUpdate.partition") ?? 0);
  return (
    unobserved(object) ??
    short(object, updated, { updatedReplicas: "updated" }) ??
    short(object, wanted, { readyReplicas: "ready" }) ??
    surplus(object, wanted)
  );
};

const daemonSet: Rule = (object) => {
  const counts = { ...(!isOnDelete(object) && { updatedNumberScheduled: "updated" }), numberAvailable: "available" };
  return unobserved(object) ?? short(object, numberAt(object, "status.desiredNumberScheduled") ?? 0, counts, "pods");
};

const replicaSet: Rule = (object) =>
  unobserved(object) ??
  because(condition(object, "ReplicaFailure", "True")) ??
  short(object, replicasOf(object), { readyReplicas: "ready", availableReplicas: "available" });

export function podUnreadiness(pod: Json): Unready | undefined {
  const phase = textAt(pod, "status.phase") ?? "Pending";
  if (phase === "Succeeded") return undefined;
  const containers = [...itemsAt(pod, "status.initContainerStatuses"), ...itemsAt(pod, "status.containerStatuses")];
  const unready = containers.find((one) => one.ready !== true && numberAt(one, "state.terminated.exitCode") !== 0);
  const failed = phase === "Failed" && { failed: true };
  if (unready) {
    const state = dig(unready, "state.waiting") ?? dig(unready, "state.terminated");
    const words = [
      `container ${textAt(unready, "name")} is not ready`,
      textAt(state, "reason"),
      textAt(state, "message"),
    ];
    return { reason: words.filter(Boolean).join(": "), ...failed };
  }
  if (phase === "Running" && condition(pod, "Ready", "True")) return undefined;
  const why = condition(pod, "PodScheduled", "False") ?? condition(pod, "Ready", "False");
  return { reason: textAt(pod, "status.message") ?? (why ? said(why) : `it is ${phase}`), ...failed };
}

const job: Rule = (object) => {
  if (condition(object, "Complete", "True") || dig(object, "spec.suspend") === true) return undefined;
  const done = `${numberAt(object, "status.succeeded") ?? 0} of ${numberAt(object, "spec.completions") ?? 1}`;
  return (
    because(condition(object, "Failed", "True"), true) ?? { reason: `it is still running, with ${done} completions` }
  );
};

const claim: Rule = (object) => {
  const phase = textAt(object, "status.phase") ?? "Pending";
  return phase === "Bound" ? undefined : { reason: `it is ${phase}, not Bound`, failed: phase === "Lost" };
};

const service: Rule = (object) =>
  textAt(object, "spec.type") === "LoadBalancer" && itemsAt(object, "status.loadBalancer.ingress").length === 0
    ? { reason: "its load balancer has no address yet" }
    : undefined;

const byConditions: Rule = (object) => {
  const main = ["Ready", "Available"].find((type) => condition(object, type));
  return (
    because(condition(object, "Stalled", "True"), true) ??
    because(condition(object, "Reconciling", "True")) ??
    (main === undefined ? undefined : unless(object, main))
  );
};

const ROLLS = /^(?:Cluster|Machine(?:Deployment|Pool)|\w+ControlPlane)$/;
const UNSETTLED = ["RollingOut", "ScalingUp", "ScalingDown", "Remediating"];

/** These have no `Ready` in v1beta2, and with no status at all they have not even begun. */
const clusterApiRule: Rule = (object) => {
  const provider = groupOf(object).startsWith("operator.") && object.kind.endsWith("Provider");
  if (provider) return unless(object, condition(object, "Ready") ? "Ready" : "ProviderInstalled");
  if (!ROLLS.test(object.kind)) return byConditions(object);
  const failure = textAt(object, "status.failureMessage");
  if (failure) return { reason: failure, failed: true };
  const modern = dig(object, "status.v1beta2") ? "status.v1beta2.conditions" : undefined;
  const first = (types: string[], status: string) =>
    types.map((type) => condition(object, type, status, modern)).find(Boolean);
  const paused = dig(object, "spec.paused") === true || first(["Paused"], "True");
  const main = object.apiVersion.endsWith("/v1beta1") || !condition(object, "Available") ? "Ready" : "Available";
  const behind =
    (condition(object, main) || object.apiVersion.endsWith("/v1beta1")
      ? unless(object, main)
      : unless(object, "Available")) ??
    because(first(UNSETTLED, "True") ?? first(["TopologyReconciled"], "False")) ??
    machinesBehind(object);
  return behind && paused ? { reason: `it is paused, and ${behind.reason}` } : behind;
};

function machinesBehind(object: KubeObject): Unready | undefined {
  if (object.kind === "Cluster") {
    const parts = ["controlPlane", "workers"].map((part) => {
      const status = dig(object, `status.${part}`) ?? dig(object, `status.v1beta2.${part}`);
      const counts = { upToDateReplicas: "up to date", availableReplicas: "available" };
      const noun = part === "workers" ? "workers" : "control plane machines";
      return short({ status }, numberAt(status, "desiredReplicas") ?? 0, counts, noun);
    });
    return parts.find(Boolean);
  }
  // A managed control plane has no machines of its own.
  const wanted = numberAt(object, "spec.replicas");
  if (wanted === undefined) return undefined;
  const old = object.apiVersion.endsWith("/v1beta1");
  const updated = old ? "updatedReplicas" : "upToDateReplicas";
  const counts = {
    ...(!(old && object.kind === "MachinePool") && { [updated]: "up to date" }),
    readyReplicas: "ready",
  };
  const [runs, asked] = [textAt(object, "status.version"), textAt(object, "spec.version")];
  const older = runs && asked && runs !== asked ? { reason: `it still runs ${runs}, not ${asked}` } : undefined;
  return short(object, wanted, counts, "machines") ?? surplus(object, wanted) ?? older;
}

const RULES: Record<string, Rule | undefined> = {
  Deployment: deployment,
  StatefulSet: statefulSet,
  DaemonSet: daemonSet,
  ReplicaSet: replicaSet,
  ReplicationController: replicaSet,
  Pod: podUnreadiness,
  Job: job,
  PersistentVolumeClaim: claim,
  Service: service,
  APIService: (object) => unless(object, "Available"),
  CustomResourceDefinition: (object) =>
    because(condition(object, "NamesAccepted", "False"), true) ?? unless(object, "Established"),
};
