import type { ApplyAuthorization } from "../gate/authorize-apply.ts";
import { findProtected } from "../gate/protected.ts";
import type { Digest } from "../lib/digest.ts";
import { destroys, type Change } from "../model/change.ts";
import { changesOf } from "../model/plan.ts";
import type { StageResult } from "../model/result.ts";
import type { StageRun } from "../plan/cluster-run.ts";

/** Changes as a result lists them. `protectedAddresses` are those whose destruction needs `--allow-destroy`. */
export function toResultChanges(changes: Change<unknown>[], protectedAddresses: string[]): StageResult["changes"] {
  const addresses = new Set(protectedAddresses);
  return changes.map(({ address, action }) => ({
    address,
    action,
    protected: addresses.has(address) && destroys({ action }),
  }));
}

/** Adds a fresh plan to the stage's result. A retry plans a remainder, so an object keeps its first action. */
export function listChanges(
  { result, stage }: StageRun,
  changes: Change<Digest>[],
  { protection, approvedPlans }: Pick<ApplyAuthorization, "protection" | "approvedPlans">,
): void {
  // `maxDeletes` counts across stages and attempts, which only the approved plans show.
  const plans = [changes, ...approvedPlans.map(({ plan }) => changesOf(plan))];
  const protectedAddresses = plans.flatMap((all) => findProtected(all, protection).addresses);
  const listed = new Set(result.changes.map(({ address }) => address));
  const added = changes.filter(({ address }) => !listed.has(address));
  result.changes = [...result.changes, ...toResultChanges(added, protectedAddresses)];
  result.deferred = approvedPlans.some(({ plan }) =>
    plan.stages.some(({ name, kind }) => name === stage.name && kind === "deferred"),
  );
}
