import type { Digest } from "../lib/digest.ts";
import { modulesOf, withoutKeys } from "../model/address.ts";
import { builtInRole } from "../model/built-in-roles.ts";
import { isControlPlane, type Change } from "../model/change.ts";
import { failed, succeeded, type Outcome } from "../model/diagnostic.ts";
import type { PlanScope } from "../model/engine.ts";
import type { StageRun } from "../plan/cluster-run.ts";
import { builds, listRollingGroups, takenInBy } from "../plan/node-groups.ts";
import { scopeOf, splitIntoPhases, type PhasedPlan } from "../plan/phases.ts";
import { redactAddress } from "../plan/redact.ts";
import { listGroupsTogether, mayRollTogether } from "../plan/rolling-together.ts";
import { planAgain, type FreshPlan } from "./fresh-plan.ts";

const isOrdered = (change: Change<unknown>) => isControlPlane(change) || change.role === "node-group";

/** The plan to apply now. With no `only` it is all that is left. It rolls no two groups that `whole` keeps apart. */
export async function planNextPhase(
  run: StageRun,
  whole: FreshPlan,
  { n, owed }: { n: number; owed: Change<Digest>[] },
): Promise<Outcome<{ part: FreshPlan; only?: string[] }>> {
  const changes = whole.planned.changes.filter((_, index) => !whole.fingerprints[index]?.volatile);
  let scope = findNextScope({ ...whole.planned, changes });
  if (!scope) {
    const part = run.lastPlan?.planned === whole.planned ? succeeded(whole) : await planAgain(run, n, owed);
    return part.ok ? succeeded({ part: part.value }) : part;
  }
  const together = listGroupsTogether({ ...whole.planned, changes });
  for (;;) {
    const part = await planAgain(run, n, owed, scope);
    if (!part.ok) return part;
    const only: string[] = scope.only;
    const taken = part.value.planned.changes.filter((_, index) => !part.value.fingerprints[index]?.volatile);
    const groups = listRollingGroups(taken);
    if (mayRollTogether(groups, together)) return succeeded({ part: part.value, only });

    // No state tells what an object that is yet to be made depends on. This plan does.
    const needs = taken.filter(({ address }) => !only.includes(address)).map(({ address }) => withoutKeys(address));
    const learners = changes.filter(({ action, address, needs: known = [] }) => {
      return action === "create" && only.includes(address) && needs.some((one) => !known.includes(one));
    });
    for (const one of learners) changes[changes.indexOf(one)] = { ...one, needs: [...(one.needs ?? []), ...needs] };
    scope = learners.length > 0 ? findNextScope({ ...whole.planned, changes }) : undefined;
    if (!scope) return failed(cannotSeparate(groups.map((group) => redactAddress(group, run.clusterRun.secrets))));
  }
}

function cannotSeparate(groups: string[]) {
  return {
    summary: `The engine cannot plan these node groups apart, and no approved plan said that they roll together: ${groups.join(", ")}`,
    class: "permanent" as const,
    fix: "Remove the dependency between them, or set `rollout: single` and approve that plan.",
  };
}

/** What the next phase is planned with. Nothing when what is left goes at once. */
export function findNextScope(plan: PhasedPlan): PlanScope | undefined {
  const [phase] = splitIntoPhases(plan);
  if (!phase) return undefined;
  const own = phase.parts.flatMap(({ changes }) => changes);
  return scopeOf([...own, ...findCompanions(own, plan.changes)], plan.changes);
}

/**
 * What has no place in the order, and is in the module instance of a phase's machines: their launch template, or what
 * joins them to the cluster. A check that ran before those would see half a group.
 */
function findCompanions(own: Change<unknown>[], all: Change<unknown>[]): Change<unknown>[] {
  const others = all.filter((change) => isOrdered(change) && builds(change) && !own.includes(change));
  const modules = own
    .filter((change) => change.role === "node-group" || !builtInRole(change.type))
    .flatMap(({ address }) => {
      const steps = modulesOf(address);
      const instances = steps.flatMap((step, index) =>
        step.endsWith("].") || index === steps.length - 1 ? steps.slice(0, index + 1).join("") : [],
      );
      return instances.find((instance) => !others.some((other) => other.address.startsWith(instance))) ?? [];
    });
  return all.filter(
    (change) =>
      !isOrdered(change) &&
      builds(change) &&
      modules.some((instance) => change.address.startsWith(instance)) &&
      !others.some(takenInBy([...own, change])),
  );
}
