import { memoize } from "../../lib/memoize.ts";
import { counterpartOf, withKey, withoutKeys } from "../../model/address.ts";
import type { Outcome } from "../../model/diagnostic.ts";
import type { PlanScope } from "../../model/engine.ts";
import type { PlannedStage } from "../../model/plan.ts";
import { listStateResources, type PlanJson } from "./plan-format.ts";

/*
 * `-target` follows dependencies by resource, so it takes in every instance of what a target depends on. Of a resource
 * that is a target itself it takes only the instances that are named, and reads the others from the state. So naming
 * one instance, even one that does not exist, keeps the others out.
 */

const NO_INSTANCE = "slipway: no instance";

/** Plans a scope, and keeps out what is in other instances of its modules. `plan` makes one plan of these targets. */
export async function planScope<T extends { planned: PlannedStage; moves?: string[] }>(
  { only, without = [], creations = [] }: PlanScope,
  plan: (targets: string[]) => Promise<Outcome<T>>,
): Promise<Outcome<T>> {
  // Locals are evaluated in every instance of a module, and may index an object that this plan does not create.
  const planOrWiden = async (targets: string[]) => {
    const result = await plan(targets);
    if (result.ok || !result.diagnostics.some(({ summary }) => summary.includes("Invalid index"))) return result;
    const resources = new Set(targets.map(withoutKeys));
    const missing = creations.filter((address) => resources.has(withoutKeys(address)));
    return missing.length > 0 ? plan([...targets, ...missing]) : result;
  };
  const targets = [...only, ...without.map((address) => withKey(address, NO_INSTANCE))];
  const first = await planOrWiden(targets);
  if (!first.ok || first.value.moves) return first;
  const planned = first.value.planned.changes.map(({ address }) => address);
  const added = findOwnInstances(only, planned).filter((address) => !only.includes(address));
  return added.length > 0 ? planOrWiden([...targets, ...added]) : first;
}

/** The targets' own instances of each resource that was also planned in a sibling of their modules. */
export function findOwnInstances(only: string[], planned: string[]): string[] {
  const counterparts = (address: string) => only.map((target) => counterpartOf(address, target));
  const isOwn = (address: string) => {
    // A target outside the module has no say in which of its instances is meant.
    const inModule = only.filter((target) => counterpartOf(withoutKeys(address), target) !== withoutKeys(address));
    return inModule.length === 0 || inModule.some((target) => counterpartOf(address, target) === address);
  };
  const strays = planned.filter((address) => !isOwn(address));
  const resources = new Set(strays.map(withoutKeys));
  const own = planned.filter((address) => resources.has(withoutKeys(address)));
  return [...new Set([...own, ...strays.flatMap(counterparts)])].filter(isOwn);
}

/** The state has what each resource depends on, however indirectly. The plan's configuration lacks the locals between. */
export function readDependencies(plan: PlanJson): Map<string, Set<string>> {
  const dependencies = new Map<string, Set<string>>();
  for (const { address, depends_on = [] } of listStateResources(plan.prior_state?.values)) {
    for (const other of depends_on) memoize(dependencies, withoutKeys(address), () => new Set<string>()).add(other);
  }
  return dependencies;
}
