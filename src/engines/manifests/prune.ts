import { buildObjectChange } from "../../kube/changes.ts";
import { kindDefinedBy, qualifiedKind, type KubeObject, type ObjectRef } from "../../kube/object.ts";
import { KEEP_ANNOTATIONS } from "../../kube/ownership/managers.ts";
import type { ObjectOperation } from "./operation.ts";
import type { OtherStageUse } from "./other-stages.ts";

const SYSTEM_NAMESPACES = /^Namespace\/(?:default|kube-system|kube-public|kube-node-lease)$/;

/** An object in the inventory that is no longer declared, and still exists. */
export interface StaleObject {
  key: string;
  ref: ObjectRef;
  live: KubeObject;
}

/**
 * Deletes each stale object, or forgets it if there is a reason to keep it. `staying` is what this stage still
 * declares.
 */
export function planPruning(
  stale: StaleObject[],
  { staying, otherUses, prune }: { staying: ObjectRef[]; otherUses: Map<string, OtherStageUse>; prune: boolean },
): (ObjectOperation & { kept?: string })[] {
  const reasons = new Map(stale.map((one) => [one, prune ? reasonToKeep(one, otherUses) : "`prune` is off"]));
  const kept = stale.filter((one) => reasons.get(one));
  const survivors = [...staying, ...[...otherUses.values(), ...kept].map(({ ref }) => ref)];
  const [namespaces, types] = [new Set(survivors.map((ref) => ref.namespace)), new Set(survivors.map(qualifiedKind))];

  return stale.map((one) => {
    const { key, ref, live } = one;
    const containsSurvivors =
      qualifiedKind(ref) === "Namespace" ? namespaces.has(ref.name) : types.has(kindDefinedBy(live) ?? "");
    const reason = reasons.get(one) ?? (containsSurvivors ? "objects that stay would be deleted with it" : undefined);
    return {
      ...one,
      change: buildObjectChange({ address: key, ref, live }, reason ? "forget" : "delete"),
      kept: reason,
    };
  });
}

function reasonToKeep({ key, live }: StaleObject, otherUses: Map<string, OtherStageUse>): string | undefined {
  const use = otherUses.get(key);
  if (use) return `${use.by} uses it`;
  if (SYSTEM_NAMESPACES.test(key)) return "Kubernetes needs it";
  const annotations = live.metadata.annotations ?? {};
  const keeping = Object.entries(KEEP_ANNOTATIONS).find(([name, value]) => value.test(annotations[name] ?? ""));
  if (keeping) return `its annotation ${keeping[0]} prevents pruning`;
  const release = annotations["meta.helm.sh/release-name"];
  // Helm leaves its annotations behind when a stage takes an object over, so they count only if it wrote last.
  return release && lastWriterOf(live) === "helm" ? `the Helm release ${release} owns it` : undefined;
}

function lastWriterOf(live: KubeObject): string | undefined {
  const writers = (live.metadata.managedFields ?? []).filter(({ manager }) => /^(?:helm|slipway)$/.test(manager ?? ""));
  const latest = writers.reduce((time, one) => ((one.time ?? "") > time ? (one.time ?? "") : time), "");
  const last = writers.filter(({ time = "" }) => time === latest).map(({ manager }) => manager);
  return last.includes("helm") ? "helm" : last[0];
}
