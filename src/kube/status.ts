import { fieldAt, itemsAt, numberAt, textAt, type JsonMap } from "./json.ts";
import type { KubeObject } from "./object.ts";

/* The checks that readiness rules are built from. Each `require…` returns undefined when it is satisfied. */

/** Why an object is not ready. `failed` when waiting will not help. */
export interface NotReady {
  reason: string;
  failed?: boolean;
}

export type ReadinessRule = (object: KubeObject) => NotReady | undefined;

const NOT_OBSERVED = { reason: "its controller has not observed this generation yet" };

export function findCondition(
  object: JsonMap,
  type: string,
  status?: string,
  path = "status.conditions",
): JsonMap | undefined {
  return itemsAt(object, path).find(
    (condition) => condition.type === type && (status === undefined || condition.status === status),
  );
}

/** A condition as text: its type, status, reason and message. */
export function describeCondition(condition: JsonMap): string {
  const parts = [textAt(condition, "reason"), textAt(condition, "message")?.replace(/\s+/g, " ").trim()].filter(
    Boolean,
  );
  return [`${textAt(condition, "type")} is ${textAt(condition, "status")}`, ...parts].join(": ");
}

export function blockedBy(condition: JsonMap | undefined, failed = false): NotReady | undefined {
  return condition && { reason: describeCondition(condition), ...(failed && { failed }) };
}

export function requireCondition(object: KubeObject, type: string): NotReady | undefined {
  const found = findCondition(object, type);
  if (!found) return { reason: `it has no condition ${type} yet` };
  return requireCurrent(object, found) ?? (found.status === "True" ? undefined : blockedBy(found));
}

function requireCurrent(object: KubeObject, report: unknown): NotReady | undefined {
  return (numberAt(report, "observedGeneration") ?? Infinity) < (object.metadata.generation ?? 0)
    ? NOT_OBSERVED
    : undefined;
}

/** For a status that need not have an `observedGeneration`. */
export function requireNotStale(object: KubeObject): NotReady | undefined {
  return requireCurrent(object, fieldAt(object, "status"));
}

export function requireObserved(object: KubeObject): NotReady | undefined {
  return numberAt(object, "status.observedGeneration") === undefined ? NOT_OBSERVED : undefined;
}

/** Reports the first count below `wanted`. `counts` maps each status field to the word that describes it. */
export function requireCounts(
  object: JsonMap,
  wanted: number,
  counts: Record<string, string>,
  noun = "replicas",
): NotReady | undefined {
  for (const [field, word] of Object.entries(counts)) {
    const count = numberAt(object, `status.${field}`) ?? 0;
    if (count < wanted) return { reason: `${count} of ${wanted} ${noun} are ${word}` };
  }
  return undefined;
}

export function requireNoSurplus(object: JsonMap, wanted: number): NotReady | undefined {
  const extra = (numberAt(object, "status.replicas") ?? 0) - wanted;
  return extra > 0 ? { reason: `${extra} old ${extra === 1 ? "replica is" : "replicas are"} still there` } : undefined;
}

/** For a kind with no rule of its own: the conventional conditions. */
export const genericRule: ReadinessRule = (object) => {
  const main = ["Ready", "Available"].find((type) => findCondition(object, type));
  return (
    blockedBy(findCondition(object, "Stalled", "True"), true) ??
    blockedBy(findCondition(object, "Reconciling", "True")) ??
    (main === undefined ? undefined : requireCondition(object, main))
  );
};
