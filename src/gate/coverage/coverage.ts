import type { Digest } from "../../lib/digest.ts";
import type { ApprovedPlan, UncoveredChange } from "../../model/approval.ts";
import { isScriptOutput, type Action, type Change } from "../../model/change.ts";
import type { JournalEntry } from "../../model/ledger.ts";
import { listsWhole, unapprovedPaths } from "./attributes.ts";
import { linesWithin } from "./match.ts";

type Print = Change<Digest>;
type Objection = Omit<UncoveredChange, "address" | "action">;

export interface CoverageContext {
  approvedPlans: ApprovedPlan[];
  journal: JournalEntry[];
  isProtected(change: Print): boolean;
}

/** An approved change, and what Slipway has done at its address since it was planned. */
interface Offer {
  change: Print;
  since: JournalEntry[];
  /** Of those entries, the ones that this approval paid for. */
  own: JournalEntry[];
}

/** What an approved action may have become, after part of it was done or an unknown turned out harmless. */
const REMAINDERS: Partial<Record<Action, Action[]>> = {
  replace: ["create", "update", "move", "import"],
  update: ["move", "import"],
  delete: ["move"],
};

/** The fresh changes of one stage that no approval covers. Each attempt goes ahead only when there are none. */
export function findUncovered(stage: string, fresh: Print[], authority: CoverageContext): UncoveredChange[] {
  const journal = byAddress(authority.journal.filter((entry) => entry.stage === stage && !entry.owed));
  const approvedPlans = authority.approvedPlans.map((approvedPlan) => {
    const plan = approvedPlan.plan.stages.find(({ name }) => name === stage);
    return {
      approvedPlan,
      changes: byAddress(plan?.kind === "planned" ? plan.changes : []),
      deferred: plan?.kind === "deferred",
      newCluster: plan?.kind === "deferred" && createdCluster(approvedPlan, stage, authority.journal),
    };
  });

  return fresh.flatMap((change) => {
    const offers = approvedPlans.flatMap(({ approvedPlan, changes, deferred, newCluster }): Offer[] => {
      const since = (journal.get(change.address) ?? []).filter(({ seq }) => seq > approvedPlan.seq);
      const own = since.filter(({ sources }) => sources.includes(approvedPlan.source));
      const approved = deferred ? impliedByDeferral(change, newCluster) : (changes.get(change.address) ?? []);
      return approved.map((one) => ({ change: one, since, own }));
    });
    const why = objectionTo(change, offers, authority);
    return why ? [{ address: change.address, action: change.action, ...why }] : [];
  });
}

function objectionTo(fresh: Print, offers: Offer[], authority: CoverageContext): Objection | undefined {
  if (fresh.action === "unrecognised") return { why: "unrecognised" };
  if (fresh.volatile === "own") return undefined;
  if (offers.length === 0) return { why: fresh.remnant === "tainted" ? "tainted" : "not-approved" };
  if (fresh.volatile === "caused" && echoes(fresh, offers, authority)) return undefined;
  if (fresh.remnant === "deposed")
    return offers.some((offer) => removesDeposed(offer, fresh)) ? undefined : { why: "not-approved" };

  const spent = (offer: Offer) => isSpent(offer, fresh);
  const open = offers.filter((offer) => offer.change.remnant !== "deposed" && !spent(offer));
  if (open.length === 0) return { why: offers.some(spent) ? "already-used" : "not-approved" };
  if (isScriptOutput(fresh)) return objectionToScript(fresh, open);
  const ownTaint = (offer: Offer) => leftTainted(offer, fresh) && !authority.isProtected(fresh);
  const sameAction = open.filter((offer) => allows(offer.change, fresh) || ownTaint(offer));
  const sameObject = sameAction.filter((offer) => actsOnSame(offer.change, fresh) || ownTaint(offer));
  if (sameObject.length === 0) {
    if (fresh.remnant === "tainted") return { why: "tainted" };
    return sameAction.length === 0
      ? { why: "other-action", approved: open[0]?.change.action }
      : { why: "other-object" };
  }

  // Another approval's update may account for single attributes: of this object, or of the one that it replaces.
  const objects = [fresh.object, ...sameObject.map(({ change }) => change.object)];
  const updates = open.filter(({ change }) => change.action === "update" && objects.includes(change.object));
  const backing = [...new Set([...sameObject, ...updates])];
  const written = backing.flatMap(({ since }) => since.filter(({ done }) => done).map(({ attributes }) => attributes));
  const paths = unapprovedPaths(
    fresh,
    backing.map(({ change }) => change),
    written,
  );
  return paths.length === 0 ? undefined : { why: "other-value", paths };
}

/** A script shows only text, and half of its work may show as any text: then its approved inputs must do. */
function objectionToScript(fresh: Print, open: Offer[]): Objection | undefined {
  const same = open.filter(({ change }) => isScriptOutput(change) && change.action === fresh.action);
  if (same.length === 0) return { why: "other-action", approved: open[0]?.change.action };
  if (same.some(({ own }) => own.some(({ done }) => !done))) return undefined;
  const linesOf = ({ attributes }: Print) =>
    attributes.flatMap(({ after }) => ("items" in after ? after.items : [after]));
  const approved = same.flatMap(({ change }) => linesOf(change));
  return linesWithin(approved, linesOf(fresh)) ? undefined : { why: "other-value", paths: ["output"] };
}

/**
 * A file in the checkout is missing from every fresh one, so writing it is never done for good. A move or an import
 * that went ahead by itself leaves the rest of its change to do.
 */
function isSpent({ change, own }: Offer, fresh: Print): boolean {
  const isPrelude = ({ action }: Pick<Print, "action">) => action === "move" || action === "import";
  return !change.local && own.some((entry) => entry.done && !entry.deposed && (!isPrelude(entry) || isPrelude(fresh)));
}

function allows(approved: Print, fresh: Print): boolean {
  if (fresh.movedFrom !== undefined && fresh.movedFrom !== approved.movedFrom) return false;
  if (fresh.importing !== undefined && fresh.importing !== approved.importing) return false;
  return approved.action === fresh.action || (REMAINDERS[approved.action]?.includes(fresh.action) ?? false);
}

function actsOnSame(approved: Print, fresh: Print): boolean {
  return fresh.action === "create" || approved.object === fresh.object;
}

/** A plan does not say who tainted an object. The journal does: the last thing at its address was our failed attempt. */
function leftTainted({ change, since, own }: Offer, fresh: Print): boolean {
  const last = since.findLast(({ deposed }) => !deposed);
  const ours = last !== undefined && own.includes(last) && !last.done && listsWhole(last);
  return ours && fresh.remnant === "tainted" && fresh.action === "replace" && listsWhole(change);
}

/** A deposed object is the old half of a replacement: an approved one, or ours of what we left tainted. */
function removesDeposed({ change, own }: Offer, { action, object }: Print): boolean {
  if (action !== "delete" || own.some((entry) => entry.done && entry.deposed && entry.object === object)) return false;
  if ((change.action === "replace" || change.action === "delete") && change.object === object) return true;
  return listsWhole(change) && own.some((entry) => entry.action === "replace" && entry.object === object);
}

/** What volatile values cause comes back in every plan, so its approval is not used up. */
function echoes(fresh: Print, offers: Offer[], authority: CoverageContext): boolean {
  if (fresh.action === "update") return offers.some(({ change }) => listsWhole(change) || change.action === "update");
  return !authority.isProtected(fresh) && offers.some(({ change }) => listsWhole(change));
}

/** A deferred stage's approval covers creations, and updates on a cluster that the same approval created. */
function impliedByDeferral(fresh: Print, newCluster: boolean): Print[] {
  const plain = fresh.movedFrom === undefined && fresh.importing === undefined;
  // An import with no ID takes over an object that a new cluster came with, as it is.
  const adjusts = fresh.action === "update" || fresh.action === "import";
  if (plain && (fresh.action === "create" || (adjusts && newCluster))) return [fresh];
  return fresh.remnant ? [{ ...fresh, action: "create", remnant: undefined, object: undefined }] : [];
}

function createdCluster({ plan, seq, source }: ApprovedPlan, stage: string, journal: JournalEntry[]): boolean {
  const earlier = plan.stages.slice(
    0,
    plan.stages.findIndex(({ name }) => name === stage),
  );
  const done = journal.filter((entry) => entry.seq > seq && entry.done && entry.sources.includes(source));
  return earlier.some((one, index) => {
    if (one.kind !== "planned") return false;
    const founding = one.changes.filter(
      (change) => listsWhole(change) && (change.role === "cluster" || (index === 0 && one.blank)),
    );
    const addresses = new Set(founding.map(({ address }) => address));
    return done.some((entry) => entry.stage === one.name && addresses.has(entry.address));
  });
}

function byAddress<T extends { address: string }>(items: T[]): Map<string, T[]> {
  const map = new Map<string, T[]>();
  for (const item of items) {
    const others = map.get(item.address);
    if (others) others.push(item);
    else map.set(item.address, [item]);
  }
  return map;
}
