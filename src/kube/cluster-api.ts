import { fieldAt, numberAt, textAt } from "./json.ts";
import { apiGroupOf, type GroupVersionKind, type KubeObject } from "./object.ts";
import {
  blockedBy,
  findCondition,
  genericRule,
  requireCondition,
  requireCounts,
  requireNoSurplus,
  type NotReady,
  type ReadinessRule,
} from "./status.ts";

/** The Cluster API kinds whose changes replace machines. */
export const MACHINE_ROLLOUT_KINDS = /^(?:Cluster|Machine(?:Deployment|Pool)|\w+ControlPlane)$/;

export function isClusterApiControlPlane(ref: GroupVersionKind): boolean {
  return apiGroupOf(ref) === "controlplane.cluster.x-k8s.io" && ref.kind.endsWith("ControlPlane");
}

const IN_PROGRESS = ["RollingOut", "ScalingUp", "ScalingDown", "Remediating"];

/** Cluster API's rollout kinds have no `Ready` condition in v1beta2, and one with no status has not started yet. */
export const clusterApiRule: ReadinessRule = (object) => {
  const provider = apiGroupOf(object).startsWith("operator.") && object.kind.endsWith("Provider");
  if (provider) return requireCondition(object, findCondition(object, "Ready") ? "Ready" : "ProviderInstalled");
  if (!MACHINE_ROLLOUT_KINDS.test(object.kind)) return genericRule(object);
  const failure = textAt(object, "status.failureMessage");
  if (failure) return { reason: failure, failed: true };
  const conditionsPath = fieldAt(object, "status.v1beta2") ? "status.v1beta2.conditions" : undefined;
  const first = (types: string[], status: string) =>
    types.map((type) => findCondition(object, type, status, conditionsPath)).find(Boolean);
  const paused = fieldAt(object, "spec.paused") === true || first(["Paused"], "True");
  const main = object.apiVersion.endsWith("/v1beta1") || !findCondition(object, "Available") ? "Ready" : "Available";
  const notReady =
    (findCondition(object, main) || object.apiVersion.endsWith("/v1beta1")
      ? requireCondition(object, main)
      : requireCondition(object, "Available")) ??
    blockedBy(first(IN_PROGRESS, "True") ?? first(["TopologyReconciled"], "False")) ??
    requireMachines(object);
  return notReady && paused ? { reason: `it is paused, and ${notReady.reason}` } : notReady;
};

function requireMachines(object: KubeObject): NotReady | undefined {
  if (object.kind === "Cluster") {
    const parts = ["controlPlane", "workers"].map((part) => {
      const status = fieldAt(object, `status.${part}`) ?? fieldAt(object, `status.v1beta2.${part}`);
      const counts = { upToDateReplicas: "up to date", availableReplicas: "available" };
      const noun = part === "workers" ? "workers" : "control plane machines";
      return requireCounts({ status }, numberAt(status, "desiredReplicas") ?? 0, counts, noun);
    });
    return parts.find(Boolean);
  }
  // A managed control plane has no machines of its own.
  const wanted = numberAt(object, "spec.replicas");
  if (wanted === undefined) return undefined;
  const isV1beta1 = object.apiVersion.endsWith("/v1beta1");
  const updated = isV1beta1 ? "updatedReplicas" : "upToDateReplicas";
  const counts = {
    ...(!(isV1beta1 && object.kind === "MachinePool") && { [updated]: "up to date" }),
    readyReplicas: "ready",
  };
  const [running, requested] = [textAt(object, "status.version"), textAt(object, "spec.version")];
  const older =
    running && requested && running !== requested
      ? { reason: `it still runs ${running}, not ${requested}` }
      : undefined;
  return requireCounts(object, wanted, counts, "machines") ?? requireNoSurplus(object, wanted) ?? older;
}
