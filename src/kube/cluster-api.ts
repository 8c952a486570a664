import { fieldAt, itemsAt, numberAt, textAt } from "./json.ts";
import { apiGroupOf, type GroupVersionKind, type KubeObject } from "./object.ts";
import {
  blockedBy,
  findCondition,
  genericRule,
  requireCondition,
  requireCounts,
  requireNoSurplus,
  requireNotStale,
  type NotReady,
  type ReadinessRule,
} from "./status.ts";

/* A provider's API version does not say which contract it follows, so these rules go by what a status holds. */

/** The Cluster API kinds whose changes replace machines. */
export const MACHINE_ROLLOUT_KINDS = /^(?:Cluster|Machine(?:Deployment|Pool)|\w+ControlPlane)$/;

export function isClusterApiControlPlane(ref: GroupVersionKind): boolean {
  return apiGroupOf(ref) === "controlplane.cluster.x-k8s.io" && ref.kind.endsWith("ControlPlane");
}

const IN_PROGRESS = ["RollingOut", "ScalingUp", "ScalingDown", "Remediating"];
/** Talos leaves the second out of its `Ready`. */
const UNFINISHED_IF_FALSE = ["TopologyReconciled", "MachinesSpecUpToDate", "Resized"];
/** These count their updated machines, and may leave out a count of none. Others, such as Talos, do not count. */
const COUNTS_UPDATED = /^(?:MachineDeployment|(?:Kubeadm|KThrees|K0s|K0smotron)ControlPlane)$/;

export const clusterApiRule: ReadinessRule = (object) => {
  if (apiGroupOf(object).startsWith("operator.") && object.kind.endsWith("Provider")) return providerRule(object);
  return requireNotStale(object) ?? (MACHINE_ROLLOUT_KINDS.test(object.kind) ? rolloutRule : genericRule)(object);
};

/** The operator rewrites a condition only when it changes, so the generation in one means nothing. */
const providerRule: ReadinessRule = (object) => {
  const firstFalse = (...types: string[]) =>
    blockedBy(types.map((type) => findCondition(object, type, "False")).find(Boolean));
  const behind =
    requireNotStale(object) ??
    requireVersion(textAt(object, "status.installedVersion"), textAt(object, "spec.version"));
  const hasReported = findCondition(object, "Ready", "True") ?? findCondition(object, "ProviderInstalled", "True");
  return (
    firstFalse("PreflightCheckPassed", "ProviderInstalled") ??
    // It stays false after a failed upgrade is reverted.
    (behind && (firstFalse("ProviderUpgraded") ?? behind)) ??
    blockedBy(findCondition(object, "Ready", "False") ?? findCondition(object, "Ready", "Unknown")) ??
    (hasReported ? undefined : { reason: "it has no condition ProviderInstalled yet" })
  );
};

const rolloutRule: ReadinessRule = (object) => {
  const failure = textAt(object, "status.failureMessage");
  if (failure) return { reason: failure, failed: true };
  const first = (types: string[], status: string) =>
    types
      .flatMap((type) =>
        [undefined, "status.v1beta2.conditions"].map((path) => findCondition(object, type, status, path)),
      )
      .find(Boolean);
  const paused = fieldAt(object, "spec.paused") === true || first(["Paused"], "True");
  const notReady =
    requireUp(object) ??
    blockedBy(first(IN_PROGRESS, "True") ?? first(UNFINISHED_IF_FALSE, "False")) ??
    (object.kind === "Cluster" ? requireClusterMachines(object) : (requireMachines(object) ?? requireVersions(object)));
  return notReady && paused ? { reason: `it is paused, and ${notReady.reason}` } : notReady;
};

/** In the old contract `Ready` sums up, and `Available` stays true for good. The new one has only `Available`. */
function requireUp(object: KubeObject): NotReady | undefined {
  const isNewContract = fieldAt(object, "status.upToDateReplicas") !== undefined;
  const order = isNewContract ? ["Available", "Ready"] : ["Ready", "Available"];
  const main = order.find((type) => findCondition(object, type));
  if (main) return requireCondition(object, main);
  if (object.kind === "MachinePool") {
    // Its counts call every instance ready, whether or not its node is.
    const phase = textAt(object, "status.phase") ?? "Pending";
    const summary = findCondition(object, "Ready", "False", "status.deprecated.v1beta1.conditions");
    return blockedBy(summary) ?? (phase === "Running" ? undefined : { reason: `it is ${phase}` });
  }
  // Conditions are optional for a provider.
  const flag = fieldAt(object, "status.ready") ?? fieldAt(object, "status.initialization.controlPlaneInitialized");
  return object.kind !== "Cluster" && flag === true ? undefined : requireCondition(object, "Available");
}

function requireClusterMachines(object: KubeObject): NotReady | undefined {
  const parts = ["controlPlane", "workers"].map((part) => {
    const status = fieldAt(object, `status.${part}`) ?? fieldAt(object, `status.v1beta2.${part}`);
    // A count that its providers do not give is absent, and one of none is 0.
    const counts = Object.entries({ upToDateReplicas: "up to date", availableReplicas: "available" });
    const given = Object.fromEntries(counts.filter(([field]) => numberAt(status, field) !== undefined));
    const noun = part === "workers" ? "workers" : "control plane machines";
    return requireCounts({ status }, numberAt(status, "desiredReplicas") ?? 0, given, noun);
  });
  return parts.find(Boolean);
}

function requireMachines(object: KubeObject): NotReady | undefined {
  // A managed control plane has no machines of its own.
  const wanted = numberAt(object, "spec.replicas");
  if (wanted === undefined) return undefined;
  const given = ["upToDateReplicas", "updatedReplicas"].filter((field) => numberAt(object.status, field) !== undefined);
  const updated = given.length === 0 && COUNTS_UPDATED.test(object.kind) ? ["updatedReplicas"] : given;
  const counts = { ...Object.fromEntries(updated.map((field) => [field, "up to date"])), readyReplicas: "ready" };
  return requireCounts(object, wanted, counts, "machines") ?? requireNoSurplus(object, wanted);
}

function requireVersions(object: KubeObject): NotReady | undefined {
  const running = [object.status, ...itemsAt(object, "status.versions")].map((one) => textAt(one, "version"));
  const wanted = textAt(object, "spec.version") ?? textAt(object, "spec.template.spec.version");
  // A cloud picks the patch of what it manages, and may move on by itself.
  const isManaged = object.kind === "MachinePool" || numberAt(object, "spec.replicas") === undefined;
  const exact = !isManaged && object.kind.endsWith("ControlPlane");
  return running.map((version) => requireVersion(version, wanted, exact)).find(Boolean);
}

/** Compares the parts that both have: `v1.31.0+k0s.0` is `1.31.0-k0s.0`. Unless `exact`, only an older minor differs. */
function requireVersion(running = "", wanted = "", exact = true): NotReady | undefined {
  const [is, should] = [running, wanted].map((text) =>
    /^v?(\d+)\.(\d+)(?:\.(\d+))?(?:[-+](.+))?$/.exec(text)?.slice(1),
  );
  if (!is || !should) return undefined;
  const differs = exact
    ? is.some((part, index) => part && should[index] && part !== should[index])
    : is[0] === should[0] && Number(is[1]) < Number(should[1]);
  return differs ? { reason: `it still runs ${running}, not ${wanted}` } : undefined;
}
