import type { Digest } from "../lib/digest.ts";
import type { Edits } from "../model/plan-record.ts";
import { applyRequestFor, plansOf, type ApplyRequest, type ThreadRecord } from "../model/thread.ts";

/** An `/apply` for one cluster, with the thread that it was typed on. */
export type ThreadApplyRequest = ApplyRequest & { thread: number };

/** A change that waits to be applied: a merged pull request's, or what a cluster issue asks about. */
export interface WaitingChange {
  thread: ThreadRecord;
  edits: Pick<Edits, "token">;
  /** For a pull request, by GitHub's clock. */
  mergedAt?: number;
}

export function findApplyRequests(cluster: string, changes: WaitingChange[]): ThreadApplyRequest[] {
  return changes.flatMap(({ thread }) => {
    const request = applyRequestFor(thread, cluster);
    return request ? [{ ...request, thread: thread.number }] : [];
  });
}

/**
 * One `/apply` starts all the changes that were waiting when it was typed, and none that came later. Where a time is
 * not known, it counts only for the pull request that it was typed on.
 */
export function coversChange(request: ThreadApplyRequest, { thread, edits, mergedAt }: WaitingChange): boolean {
  const isOwn = request.thread === thread.number;
  // A cluster issue takes on further pushes while it is open.
  const waitingSince = thread.kind === "pull" ? mergedAt : firstShownAt(thread, edits.token);
  if (request.at === undefined || waitingSince === undefined) return isOwn && thread.kind === "pull";
  return isOwn ? request.at >= waitingSince : request.at > waitingSince;
}

function firstShownAt(thread: ThreadRecord, token: Digest): number | undefined {
  const showing = thread.revisions.filter((revision) =>
    plansOf(thread, revision).some(({ edits }) => edits.token === token),
  );
  return thread.shown.find(({ revision }) => showing.some(({ id }) => id === revision))?.at;
}
