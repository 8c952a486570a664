import type { ApprovedPlan } from "../../model/approval.ts";
import type { JournalEntry } from "../../model/ledger.ts";
import { listsWhole } from "./attributes.ts";
import type { HashedChange } from "./change-rules.ts";

/* What approving a plan implies for a deferred stage, whose changes could not be shown. */

/** A deferred stage's approval covers creations, and updates on a cluster that the same approval created. */
export function impliedByDeferral(fresh: HashedChange, newCluster: boolean): HashedChange[] {
  const plain = fresh.movedFrom === undefined && fresh.importing === undefined;
  // An import with no ID takes over an object that a new cluster came with, as it is.
  const adjusts = fresh.action === "update" || fresh.action === "import";
  if (plain && (fresh.action === "create" || (adjusts && newCluster))) return [fresh];
  return fresh.remnant ? [{ ...fresh, action: "create", remnant: undefined, object: undefined }] : [];
}

export function approvalCreatedCluster(
  { plan, seq, source }: ApprovedPlan,
  stage: string,
  journal: JournalEntry[],
): boolean {
  const earlier = plan.stages.slice(
    0,
    plan.stages.findIndex(({ name }) => name === stage),
  );
  const done = journal.filter((entry) => entry.seq > seq && entry.done && entry.sources.includes(source));
  return earlier.some((one, index) => {
    if (one.kind !== "planned") return false;
    const clusterCreations = one.changes.filter(
      (change) => listsWhole(change) && (change.role === "cluster" || (index === 0 && one.blank)),
    );
    const addresses = new Set(clusterCreations.map(({ address }) => address));
    return done.some((entry) => entry.stage === one.name && addresses.has(entry.address));
  });
}
