import { changeOf } from "../../kube/changes.ts";
import { definedBy, typeOf, type KubeObject, type Ref } from "../../kube/object.ts";
import { CREATING, markOf, REPLACING, type Entry } from "./inventory.ts";
import type { Claim } from "./neighbours.ts";
import { isManaged, type Step } from "./step.ts";

const KEEP: Record<string, RegExp> = {
  "slipway/prune": /^disabled$/,
  "kustomize.toolkit.fluxcd.io/prune": /^disabled$/,
  "argocd.argoproj.io/sync-options": /\b(?:Prune|Delete)=false\b/,
  "helm.sh/resource-policy": /^keep$/,
};
const PERMANENT = /^Namespace\/(?:default|kube-system|kube-public|kube-node-lease)$/;

/** An object in the inventory that is no longer declared, and still exists. */
export interface Stale {
  key: string;
  ref: Ref;
  live: KubeObject;
}

/** A later object of the same name is somebody else's. */
export function isOurs({ uid }: Entry, live: KubeObject): boolean {
  if (uid !== CREATING && uid !== REPLACING) return uid === markOf(live);
  // An object that declares no field, such as a bare Namespace, has no record of who applied it.
  return isManaged(live) || (live.metadata.managedFields ?? []).length === 0;
}

/** Each stale object is deleted, or let go for a reason. `staying` is what this stage still declares. */
export function removals(
  stale: Stale[],
  { staying, claims, prune }: { staying: Ref[]; claims: Map<string, Claim>; prune: boolean },
): (Step & { kept?: string })[] {
  const reasons = new Map(stale.map((one) => [one, prune ? reasonToKeep(one, claims) : "`prune` is off"]));
  const kept = stale.filter((one) => reasons.get(one));
  const survivors = [...staying, ...[...claims.values(), ...kept].map(({ ref }) => ref)];
  const [namespaces, types] = [new Set(survivors.map((ref) => ref.namespace)), new Set(survivors.map(typeOf))];

  return stale.map((one) => {
    const { key, ref, live } = one;
    const holds = typeOf(ref) === "Namespace" ? namespaces.has(ref.name) : types.has(definedBy(live) ?? "");
    const reason = reasons.get(one) ?? (holds ? "objects that stay would be deleted with it" : undefined);
    return { ...one, change: changeOf({ address: key, ref, live }, reason ? "forget" : "delete"), kept: reason };
  });
}

function reasonToKeep({ key, live }: Stale, claims: Map<string, Claim>): string | undefined {
  const claim = claims.get(key);
  if (claim) return `${claim.by} has it`;
  if (PERMANENT.test(key)) return "Kubernetes needs it";
  const annotations = live.metadata.annotations ?? {};
  const keeping = Object.entries(KEEP).find(([name, value]) => value.test(annotations[name] ?? ""));
  if (keeping) return `the annotation ${keeping[0]} says so`;
  const release = annotations["meta.helm.sh/release-name"];
  // Helm leaves its annotations behind when a stage takes an object over, so they count only if it wrote last.
  return release && lastWriterOf(live) === "helm" ? `the Helm release ${release} has it` : undefined;
}

function lastWriterOf(live: KubeObject): string | undefined {
  const writers = (live.metadata.managedFields ?? []).filter(({ manager }) => /^(?:helm|slipway)$/.test(manager ?? ""));
  const latest = writers.reduce((time, one) => ((one.time ?? "") > time ? (one.time ?? "") : time), "");
  const last = writers.filter(({ time = "" }) => time === latest).map(({ manager }) => manager);
  return last.includes("helm") ? "helm" : last[0];
}
