import type { Digest } from "../../lib/digest.ts";
import type { UncoveredChange } from "../../model/approval.ts";
import { isScriptOutput, type Action, type Change } from "../../model/change.ts";
import type { JournalEntry } from "../../model/ledger.ts";
import { listsWhole, unapprovedPaths } from "./attributes.ts";
import { linesWithin, type HashedValue } from "./match.ts";

/* Whether one fresh change is covered by the approved changes at its address. */

export type HashedChange = Change<Digest>;
type UncoveredReason = Omit<UncoveredChange, "address" | "action">;
type IsProtected = (change: HashedChange) => boolean;

/** An approved change, and what Slipway has done at its address since it was planned. */
export interface CandidateApproval {
  change: HashedChange;
  appliedSince: JournalEntry[];
  /** Of those entries, the ones that were applied under this approval. */
  underApproval: JournalEntry[];
  /** An attempt of this very run has failed under this approval. */
  isRetry: boolean;
}

/** What an approved action may have become, after part of it was done or an unknown turned out harmless. */
const REMAINING_ACTIONS: Partial<Record<Action, Action[]>> = {
  replace: ["create", "update", "move", "import"],
  update: ["move", "import"],
  delete: ["move"],
};

/** Why `fresh` is not covered, or `undefined` if it is. */
export function findUncoveredReason(
  fresh: HashedChange,
  candidates: CandidateApproval[],
  isProtected: IsProtected,
): UncoveredReason | undefined {
  if (fresh.action === "unrecognised") return { why: "unrecognised" };
  if (fresh.volatile === "own") return undefined;
  if (candidates.length === 0) return { why: fresh.remnant === "tainted" ? "tainted" : "not-approved" };
  if (fresh.volatile === "caused" && coversVolatileEffect(fresh, candidates, isProtected)) return undefined;
  if (fresh.remnant === "deposed")
    return candidates.some((candidate) => removesDeposed(candidate, fresh)) ? undefined : { why: "not-approved" };

  const usedUp = (candidate: CandidateApproval) => isUsedUp(candidate, fresh);
  const unused = candidates.filter((candidate) => candidate.change.remnant !== "deposed" && !usedUp(candidate));
  if (unused.length === 0) return { why: candidates.some(usedUp) ? "already-used" : "not-approved" };
  if (isScriptOutput(fresh)) return findScriptReason(fresh, unused);
  const taintedByUs = (candidate: CandidateApproval) => wasTaintedByOurAttempt(candidate, fresh) && !isProtected(fresh);
  const sameAction = unused.filter((candidate) => allowsAction(candidate.change, fresh) || taintedByUs(candidate));
  const sameObject = sameAction.filter(
    (candidate) => targetsSameObject(candidate.change, fresh) || taintedByUs(candidate),
  );
  if (sameObject.length === 0) {
    if (fresh.remnant === "tainted") return { why: "tainted" };
    return sameAction.length === 0
      ? { why: "other-action", approved: unused[0]?.change.action }
      : { why: "other-object" };
  }

  // Another approval's update may account for single attributes: of this object, or of the one that it replaces.
  const objects = [fresh.object, ...sameObject.map(({ change }) => change.object)];
  const updates = unused.filter(({ change }) => change.action === "update" && objects.includes(change.object));
  const covering = [...new Set([...sameObject, ...updates])];
  const written = covering.flatMap(({ appliedSince }) =>
    appliedSince.filter(({ done }) => done).map(({ attributes }) => attributes),
  );
  const paths = unapprovedPaths(
    fresh,
    covering.map(({ change }) => change),
    written,
  );
  return paths.length === 0 ? undefined : { why: "other-value", paths };
}

/** A script's plan is only text. After a partial apply that text is unpredictable, so within one run its inputs suffice. */
function findScriptReason(fresh: HashedChange, unused: CandidateApproval[]): UncoveredReason | undefined {
  const same = unused.filter(({ change }) => isScriptOutput(change) && change.action === fresh.action);
  if (same.length === 0) return { why: "other-action", approved: unused[0]?.change.action };
  if (same.some(({ isRetry }) => isRetry)) return undefined;
  const approved = same.map(({ change }) => linesOf(change));
  return linesWithin(approved, linesOf(fresh)) ? undefined : { why: "other-value", paths: ["output"] };
}

/** Of a script's plan. */
export function linesOf({ attributes }: HashedChange): HashedValue[] {
  return attributes.flatMap(({ after }) => ("items" in after ? after.items : [after]));
}

/**
 * A file in the checkout is missing from every new checkout, so the approval to write it is never used up. Nor does
 * a move or an import that was applied alone use up the rest of its change.
 */
function isUsedUp({ change, underApproval }: CandidateApproval, fresh: HashedChange): boolean {
  const isMoveOrImport = ({ action }: Pick<HashedChange, "action">) => action === "move" || action === "import";
  return (
    !change.local &&
    underApproval.some((entry) => entry.done && !entry.deposed && (!isMoveOrImport(entry) || isMoveOrImport(fresh)))
  );
}

function allowsAction(approved: HashedChange, fresh: HashedChange): boolean {
  if (fresh.movedFrom !== undefined && fresh.movedFrom !== approved.movedFrom) return false;
  if (fresh.importing !== undefined && fresh.importing !== approved.importing) return false;
  return approved.action === fresh.action || (REMAINING_ACTIONS[approved.action]?.includes(fresh.action) ?? false);
}

function targetsSameObject(approved: HashedChange, fresh: HashedChange): boolean {
  return fresh.action === "create" || approved.object === fresh.object;
}

/** A plan does not say who tainted an object. The journal does: the last thing at its address was our failed attempt. */
function wasTaintedByOurAttempt(
  { change, appliedSince, underApproval }: CandidateApproval,
  fresh: HashedChange,
): boolean {
  const last = appliedSince.findLast(({ deposed }) => !deposed);
  const ours = last !== undefined && underApproval.includes(last) && !last.done && listsWhole(last);
  return ours && fresh.remnant === "tainted" && fresh.action === "replace" && listsWhole(change);
}

/** A deposed object is the old half of a replacement: an approved one, or that of an object which we left tainted. */
function removesDeposed({ change, underApproval }: CandidateApproval, { action, object }: HashedChange): boolean {
  if (action !== "delete" || underApproval.some((entry) => entry.done && entry.deposed && entry.object === object))
    return false;
  if ((change.action === "replace" || change.action === "delete") && change.object === object) return true;
  return listsWhole(change) && underApproval.some((entry) => entry.action === "replace" && entry.object === object);
}

/** A change that volatile values cause comes back in every plan, so its approval is not used up. */
function coversVolatileEffect(fresh: HashedChange, candidates: CandidateApproval[], isProtected: IsProtected): boolean {
  if (fresh.action === "update")
    return candidates.some(({ change }) => listsWhole(change) || change.action === "update");
  return !isProtected(fresh) && candidates.some(({ change }) => listsWhole(change));
}
