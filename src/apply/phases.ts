import { builtInRole } from "../model/built-in-roles.ts";
import type { Change } from "../model/change.ts";
import type { PlannedStage } from "../model/plan.ts";
import { createsCluster } from "../plan/defer.ts";
import { isControlPlane } from "../safety/version-skew.ts";

/** Providers that order their own rollout. */
const SELF_ORDERING = new Set(["kops_cluster_updater"]);

export interface RolloutPhase {
  kind: "control-plane" | "new-groups" | "group" | "rest";
  /** For a group. */
  name?: string;
  addresses: string[];
}

type PhasedPlan = Pick<PlannedStage<unknown>, "changes" | "blank" | "phased">;

/**
 * The order of a rollout: the control plane, new node groups, each changed group in turn, and then the rest, with
 * removals. It depends on the plan alone, so a resumed run needs no stored position. None when all goes at once.
 */
export function splitIntoPhases({ changes, blank, phased }: PhasedPlan): RolloutPhase[] {
  const real = changes.filter(({ volatile }) => !volatile);
  // Whatever stands in a network must go before the network can, so its replacement cannot be split either.
  const isWhole = (change: Change<unknown>) =>
    createsCluster(change) ||
    SELF_ORDERING.has(change.type) ||
    (change.role === "network" && change.action === "replace");
  if (!phased || blank || real.some(isWhole)) return [];
  const builds = (change: Change<unknown>) => ["create", "update", "replace"].includes(change.action);
  const isNew = ({ action, remnant }: Change<unknown>) => action === "create" || remnant === "tainted";
  const plane = real.filter((change) => isControlPlane(change) && builds(change));
  const nodes = real.filter(({ role }) => role === "node-group");
  // A control plane that is only being made is a new cluster, whatever else its state holds.
  if (plane.length > 0 && [...plane, ...nodes].every(isNew)) return [];

  const groups = new Map<string, Change<unknown>[]>();
  for (const change of nodes.filter(builds))
    groups.set(groupOf(change), [...(groups.get(groupOf(change)) ?? []), change]);
  const addresses = (some: Change<unknown>[]) => [...new Set(some.map(({ address }) => address))];
  const sorted = [...groups].sort(([a], [b]) => (a < b ? -1 : 1));
  const phases: RolloutPhase[] = [
    { kind: "control-plane" as const, addresses: addresses(plane) },
    { kind: "new-groups" as const, addresses: addresses(sorted.flatMap(([, own]) => (own.every(isNew) ? own : []))) },
    ...sorted.flatMap(([name, own]) =>
      own.every(isNew) ? [] : [{ kind: "group" as const, name, addresses: addresses(own) }],
    ),
  ].filter((phase) => phase.addresses.length > 0);

  const rest = real.filter((change) => !builds(change) || !(isControlPlane(change) || change.role === "node-group"));
  const hasDeletes = rest.some(({ action, remnant }) => action === "delete" && remnant !== "deposed");
  if (phases.length === 0 || (phases.length === 1 && !hasDeletes)) return [];
  // With no removal to hold back, the last group goes together with whatever has no role.
  return hasDeletes ? [...phases, { kind: "rest", addresses: addresses(rest) }] : phases;
}

/** The phase to apply now. Nothing when what is left goes at once. */
export function nextPhase(plan: PhasedPlan): RolloutPhase | undefined {
  return splitIntoPhases(plan)[0];
}

/** A resource of a known type is a group by itself. Machines that `roles` names are grouped by their module. */
function groupOf({ address, type }: Change<unknown>): string {
  if (builtInRole(type)) return address;
  return /^(?:module\.[\w-]+(?:\[(?:\d+|"(?:[^"\\]|\\.)*")\])?\.)+/.exec(address)?.[0].slice(0, -1) ?? address;
}
