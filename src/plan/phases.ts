import { memoize } from "../lib/memoize.ts";
import { isControlPlane, type Change } from "../model/change.ts";
import type { PlanScope } from "../model/engine.ts";
import type { PlannedStage } from "../model/plan.ts";
import { createsCluster } from "./defer.ts";
import { builds, findNodeGroups, isNew, takenInBy } from "./node-groups.ts";

/** Providers that order their own rollout. */
const SELF_ORDERING = new Set(["kops_cluster_updater"]);

/** What goes in one phase, unless a dependency ties it to another. */
export interface RolloutPart {
  kind: "control-plane" | "new-groups" | "group" | "rest";
  /** For a group. */
  name?: string;
  changes: Change<unknown>[];
}

export interface RolloutPhase {
  parts: RolloutPart[];
  addresses: string[];
}

export type PhasedPlan = Pick<PlannedStage<unknown>, "changes" | "blank" | "phased">;

export function ordersItself({ type, volatile }: Change<unknown>): boolean {
  return SELF_ORDERING.has(type) && !volatile;
}

/**
 * The order of a rollout: the control plane, new node groups, each changed group in turn, a control plane that is rolled
 * back, and then the rest, with removals. It depends on the plan alone, so a resumed run needs no stored position. None
 * when all goes at once.
 */
export function splitIntoPhases({ changes, blank, phased }: PhasedPlan): RolloutPhase[] {
  const real = changes.filter(({ volatile }) => !volatile);
  // Whatever stands in a network must go before the network can, so its replacement cannot be split either.
  const isWhole = (change: Change<unknown>) =>
    createsCluster(change) || ordersItself(change) || (change.role === "network" && change.action === "replace");
  if (!phased || blank || real.some(isWhole)) return [];
  const plane = real.filter((change) => isControlPlane(change) && builds(change));
  const nodes = real.filter(({ role }) => role === "node-group");
  // A control plane that is only being made is a new cluster, whatever else its state holds.
  if (plane.length > 0 && [...plane, ...nodes].every(isNew)) return [];

  const groups = findNodeGroups(nodes);
  const parts: RolloutPart[] = [
    { kind: "control-plane", changes: plane.filter(({ rollsBack }) => !rollsBack) },
    { kind: "new-groups", changes: groups.flatMap(([, own]) => (own.every(isNew) ? own : [])) },
    ...groups.flatMap(([name, own]): RolloutPart[] =>
      own.every(isNew) ? [] : [{ kind: "group", name, changes: own }],
    ),
    { kind: "control-plane", changes: plane.filter(({ rollsBack }) => rollsBack) },
  ];
  const phases = orderByNeeds(parts.filter((part) => part.changes.length > 0)).map(toPhase);

  const rest = real.filter((change) => !builds(change) || !(isControlPlane(change) || change.role === "node-group"));
  const hasDeletes = rest.some(({ action, remnant }) => action === "delete" && remnant !== "deposed");
  if (phases.length === 0 || (phases.length === 1 && !hasDeletes)) return [];
  // With no removal to hold back, the last group goes together with whatever has no role.
  return hasDeletes ? [...phases, toPhase([{ kind: "rest", changes: rest }])] : phases;
}

function toPhase(parts: RolloutPart[]): RolloutPhase {
  return { parts, addresses: [...new Set(parts.flatMap(({ changes }) => changes.map(({ address }) => address)))] };
}

/** Keeps the order, except that a part follows those that its plan would take in. Parts that need each other go together. */
function orderByNeeds(parts: RolloutPart[]): RolloutPart[][] {
  const direct = new Map<RolloutPart, RolloutPart[]>();
  const neededBy = (part: RolloutPart) =>
    memoize(direct, part, () => {
      const isTakenIn = takenInBy(part.changes);
      return parts.filter(({ changes }) => changes.some(isTakenIn));
    });
  const all = new Map<RolloutPart, Set<RolloutPart>>();
  const closureOf = (part: RolloutPart) =>
    memoize(all, part, () => {
      const found = new Set([part]);
      for (const one of found) for (const needed of neededBy(one)) found.add(needed);
      return found;
    });

  const ordered: RolloutPart[][] = [];
  const placed = new Set<RolloutPart>();
  const place = (part: RolloutPart): void => {
    if (placed.has(part)) return;
    const needed = parts.filter((one) => closureOf(part).has(one));
    const together = needed.filter((one) => closureOf(one).has(part));
    for (const one of together) placed.add(one);
    needed.forEach(place);
    ordered.push(together);
  };
  parts.forEach(place);
  return ordered;
}

/** How to ask an engine for the plan of `targets` alone, out of `all`. A rollback waits, though its nodes depend on it. */
export function scopeOf(targets: Change<unknown>[], all: Change<unknown>[]): PlanScope {
  const only = new Set(targets.map(({ address }) => address));
  const others = all.filter(({ address }) => !only.has(address));
  return {
    only: [...only],
    without: others.filter(({ rollsBack }) => rollsBack).map(({ address }) => address),
    creations: others.filter(({ action }) => action === "create").map(({ address }) => address),
  };
}
