import { unlessThrown } from "../lib/unless-thrown.ts";
import type { Refusal } from "../model/approval.ts";
import type { PlanRecord } from "../model/plan-record.ts";
import type { Approval } from "../model/thread.ts";
import { addApprovals, removeApprovals } from "../state/thread.ts";
import type { ReviewContext } from "./approvals.ts";
import { isOnCall, onCallFor, unreadableTeams } from "./approvers.ts";

/** Why somebody may not declare an emergency for a plan, if they may not. */
export function refusalsOfEmergency(
  by: string,
  record: PlanRecord,
  { thread, approverContext }: ReviewContext,
): Refusal[] {
  if (record.previewOf ?? record.isTemplate) return [{ kind: "preview-emergency", cluster: record.plan.cluster }];
  const onCall = onCallFor(record, thread.authors, approverContext.governance);
  if (isOnCall(by, onCall, approverContext)) return [];
  const unreadable = unreadableTeams(onCall, approverContext);
  // They may well be in the team that could not be read.
  if (unreadable.length > 0) return unreadable.map((team) => ({ kind: "team-unreadable", team }));
  return [{ kind: "not-on-call", cluster: record.plan.cluster, onCall }];
}

/** For display only. Where its cluster no longer waits on the thread, a spent emergency is still what approved it. */
export function withServedEmergencies(context: ReviewContext): ReviewContext {
  const { thread, snapshot } = context;
  const isServed = ({ cluster, emergency }: Approval) =>
    emergency?.spent === true && !unlessThrown(() => snapshot.cluster(cluster))?.threads.includes(thread.number);
  const served = thread.approvals
    .filter(isServed)
    .map(({ emergency, ...approval }) => ({ ...approval, emergency: emergency && { reason: emergency.reason } }));
  return served.length === 0
    ? context
    : { ...context, thread: addApprovals(removeApprovals(thread, isServed), served) };
}
