import { hasLgtm } from "../../gate/approvals.ts";
import type { Blocker } from "../../model/approval.ts";
import { fetchTip, type ActionContext } from "../action-context.ts";
import { readTarget } from "../reservation/target.ts";
import { fetchReviewContext } from "../threads/review-context.ts";
import { numbersOf, type ThreadRef, type Work } from "../work.ts";
import { findPendingChanges, threadRefsOf } from "./pending-changes.ts";

/** By cluster: the threads that wait for its apply, to be told if that never gives a result of its own. */
export async function findWaitingThreads(context: ActionContext, all: Work[]): Promise<Record<string, number[]>> {
  const applies = all.filter(({ phase }) => phase === "apply");
  if (applies.length === 0) return {};
  const [tip, snapshot] = await Promise.all([fetchTip(context), context.ledger.read()]);
  const threads: [string, number[]][] = [];
  for (const { cluster: name } of applies) {
    const { cluster } = await readTarget(context.repo, name, tip, snapshot.cluster(name));
    threads.push([
      name,
      cluster ? numbersOf(threadRefsOf(await findPendingChanges(context, cluster, tip, snapshot))) : [],
    ]);
  }
  return Object.fromEntries(threads);
}

/** Of several threads, those on which a hold must be lifted or an `/lgtm` given. */
export async function findBlockingThreads(
  context: ActionContext,
  threadRefs: ThreadRef[],
  blockers: Blocker[],
): Promise<number[]> {
  const has = (kind: Blocker["kind"]) => blockers.some((blocker) => blocker.kind === kind);
  if (threadRefs.length < 2 || !(has("held") || has("needs-lgtm"))) return [];
  const snapshot = await context.ledger.read();
  const all = await Promise.all(threadRefs.map((threadRef) => fetchReviewContext(context, threadRef, snapshot)));
  return all
    .filter((one) => one.thread.holds.length > 0 || (has("needs-lgtm") && !hasLgtm(one)))
    .map(({ thread }) => thread.number);
}
