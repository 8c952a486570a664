import { memoize } from "../lib/memoize.ts";
import { counterpartOf, modulesOf, withoutKeys } from "../model/address.ts";
import { builtInRole } from "../model/built-in-roles.ts";
import type { Change } from "../model/change.ts";
import type { PlannedStage } from "../model/plan.ts";

export function builds({ action }: Change<unknown>): boolean {
  return action === "create" || action === "update" || action === "replace";
}

/** What a failed creation left is still new. */
export function isNew({ action, remnant }: Change<unknown>): boolean {
  return action === "create" || remnant === "tainted";
}

/** A resource of a known type is a group by itself. Machines that `roles` names are grouped by their module. */
export function groupOf({ address, type }: Change<unknown>): string {
  return (!builtInRole(type) && modulesOf(address).join("").slice(0, -1)) || address;
}

/** The node groups that these changes create or change, in the order of their names. */
export function findNodeGroups<T extends Change<unknown>>(changes: T[]): [string, T[]][] {
  const groups = new Map<string, T[]>();
  for (const change of changes) {
    if (change.role === "node-group" && builds(change) && !change.volatile)
      memoize(groups, groupOf(change), () => []).push(change);
  }
  return [...groups].sort(([a], [b]) => (a < b ? -1 : 1));
}

/** The names of the running groups that these changes disturb. */
export function listRollingGroups(changes: Change<unknown>[]): string[] {
  return findNodeGroups(changes).flatMap(([name, own]) => (own.every(isNew) ? [] : name));
}

/** Notes on each change the changing node groups that it depends on. The changes have their roles already. */
export function withNeeds(changes: Change[], dependencies: PlannedStage["dependencies"]): Change[] {
  const changing = new Set(
    findNodeGroups(changes).flatMap(([, own]) => own.map(({ address }) => withoutKeys(address))),
  );
  return changes.map((change) => {
    const needs = [...(dependencies?.get(withoutKeys(change.address)) ?? [])].filter((one) => changing.has(one));
    return needs.length > 0 ? { ...change, needs: needs.sort() } : change;
  });
}

/**
 * Tells which changes a plan of `targets` cannot leave out. A dependency is on all the instances of a resource, unless
 * the resource is a target itself, or the instance is in a sibling of the target's module.
 */
export function takenInBy(targets: Change<unknown>[]): (change: Change<unknown>) => boolean {
  const targeted = new Set(targets.map(({ address }) => withoutKeys(address)));
  const needy = targets.filter(({ needs }) => needs);
  return ({ address }) =>
    needy.some(({ address: target, needs = [] }) => {
      const resource = withoutKeys(address);
      return needs.includes(resource) && !targeted.has(resource) && counterpartOf(address, target) === address;
    });
}
