import type { ApprovedPlan, UncoveredChange } from "../../model/approval.ts";
import { formerChange } from "../../model/change.ts";
import type { JournalEntry } from "../../model/ledger.ts";
import { findUncoveredReason, type CandidateApproval, type HashedChange } from "./change-rules.ts";
import { approvalCreatedCluster, impliedByDeferral } from "./deferred-stage.ts";

export interface CoverageContext {
  approvedPlans: ApprovedPlan[];
  journal: JournalEntry[];
  /** In an apply: journal entries after this one are its own attempts. */
  runStartSeq?: number;
  isProtected(change: HashedChange): boolean;
}

/** The fresh changes of one stage that no approval covers. Each attempt goes ahead only when there are none. */
export function findUncovered(stage: string, fresh: HashedChange[], context: CoverageContext): UncoveredChange[] {
  const journal = groupByAddress(context.journal.filter((entry) => entry.stage === stage && !entry.owed));
  const approvedPlans = context.approvedPlans.map((approvedPlan) => {
    const plan = approvedPlan.plan.stages.find(({ name }) => name === stage);
    return {
      approvedPlan,
      changes: groupByAddress(plan?.kind === "planned" ? plan.changes : []),
      deferred: plan?.kind === "deferred",
      newCluster: plan?.kind === "deferred" && approvalCreatedCluster(approvedPlan, stage, context.journal),
    };
  });

  const findReason = (change: HashedChange, entries: JournalEntry[]) => {
    const candidates = approvedPlans.flatMap(({ approvedPlan, changes, deferred, newCluster }): CandidateApproval[] => {
      const appliedSince = entries.filter(({ seq }) => seq > approvedPlan.seq);
      const underApproval = appliedSince.filter(({ sources }) => sources.includes(approvedPlan.source));
      const approved = deferred ? impliedByDeferral(change, newCluster) : (changes.get(change.address) ?? []);
      const isRetry = underApproval.some(({ done, seq }) => !done && seq > (context.runStartSeq ?? Infinity));
      return approved.map((one) => ({ change: one, appliedSince, underApproval, isRetry }));
    });
    return findUncoveredReason(change, candidates, (one) => context.isProtected(one));
  };

  return fresh.flatMap((change) => {
    const addresses = new Set([change.address, change.formerly?.address ?? change.address]);
    const entries = [...addresses].flatMap((address) => journal.get(address) ?? []).sort((a, b) => a.seq - b.seq);
    const why = findReason(change, entries);
    if (why && change.formerly && !findReason(formerChange(change), entries)) return [];
    return why ? [{ address: change.address, action: change.action, ...why }] : [];
  });
}

function groupByAddress<T extends { address: string }>(items: T[]): Map<string, T[]> {
  const map = new Map<string, T[]>();
  for (const item of items) {
    const others = map.get(item.address);
    if (others) others.push(item);
    else map.set(item.address, [item]);
  }
  return map;
}
