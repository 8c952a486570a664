import type { RunId } from "../../model/forge.ts";
import type { ClusterRecord, LedgerSnapshot } from "../../model/ledger.ts";
import { Problem } from "../../model/problem.ts";
import { abandonApply } from "../../state/journal.ts";
import type { ActionContext } from "../action-context.ts";
import { clearProgress } from "../threads/progress-comment.ts";
import type { PendingChanges } from "./pending-changes.ts";

/** The threads that a cluster's work in hand concerns, also when its run died before it could note them. */
export function threadsOf({ threads, inFlight, unfinished, journal }: ClusterRecord): number[] {
  const sources = inFlight?.sources ?? (unfinished ? journal.at(-1)?.sources : undefined) ?? [];
  return [...new Set([...threads, ...sources.filter((source) => /^\d{1,15}$/.test(source)).map(Number)])];
}

/** Nothing when GitHub no longer knows the run, as after somebody deleted it. */
async function hasEnded(context: ActionContext, run: RunId): Promise<boolean | undefined> {
  if (run.run === context.run.run && run.attempt === context.run.attempt) return false;
  try {
    return await context.forge.hasEnded(run);
  } catch (error) {
    if (error instanceof Error && "status" in error && error.status === 404) return undefined;
    throw error;
  }
}

function unknownHolder(name: string, { run }: RunId): Problem {
  return new Problem({
    what: `Workflow run ${run} holds the lock on ${name}, and GitHub does not say whether it has ended.`,
    fix: `Give the job \`actions: read\`. If the run was deleted, comment \`/unlock ${name}\` on the merged pull request.`,
  });
}

/**
 * Clears what runs that have ended left in a cluster's record: a lock, an apply whose result nobody knows, a failure
 * that nobody was told of. A lock is never taken over by its age. True when the record changed.
 */
export async function clearDeadRuns(context: ActionContext, name: string, snapshot: LedgerSnapshot): Promise<boolean> {
  const seen = snapshot.cluster(name);
  if (!seen) return false;
  const holder = seen.lock?.holder.kind === "run" ? seen.lock.holder : undefined;
  const dead = holder && (await hasEnded(context, holder));
  if (holder && dead === undefined) throw unknownHolder(name, holder);
  // Telling twice does no harm, so a run that is not known counts as ended here.
  const unreportedBy = seen.parked?.unreportedBy && (await hasEnded(context, seen.parked.unreportedBy)) !== false;
  if (!dead && !unreportedBy && (seen.lock || !seen.inFlight)) return false;

  await context.ledger.update(`Clear what an ended run left of ${name}`, (now) => {
    let record = now.cluster(name);
    if (!record) return { result: undefined };
    if (dead && record.lock?.token === seen.lock?.token) record = { ...record, lock: undefined };
    if (record.inFlight && !record.lock) {
      record = { ...abandonApply(record), threads: threadsOf(record), parked: undefined };
    }
    if (unreportedBy && record.parked?.unreportedBy?.run === seen.parked?.unreportedBy?.run) {
      record = { ...record, parked: undefined, unfinished: true };
    }
    return { write: { clusters: [record] }, result: undefined };
  });
  for (const thread of holder && dead ? seen.threads : []) {
    const isTheirs = ({ run, attempt }: RunId) => run === holder?.run && attempt === holder.attempt;
    await clearProgress(context, thread, isTheirs).catch(() => undefined);
  }
  return true;
}

/** A force-push that leaves a cluster's inputs as they were applied asks nothing of anybody. */
export async function followRewrite(
  { repo, ledger, push }: ActionContext,
  { name, since, converged }: ClusterRecord,
  tip: string,
) {
  const holds = async (commit: string) => (await repo.fetchCommit(commit)) && repo.isAncestor(commit, tip);
  if (!push?.forced || since === undefined || (await holds(since))) return;
  await ledger.update(`Follow the rewritten history of ${name}`, (snapshot) => {
    const record = snapshot.cluster(name);
    const same = record?.since === since && record.converged?.inputs === converged?.inputs && !record.lock;
    return { write: same ? { clusters: [{ ...record, since: tip }] } : undefined, result: undefined };
  });
}

/** A merge was taken for a direct push, and GitHub has since named its pull request, whose approval may be enough. */
export async function followLatePull(
  { ledger }: ActionContext,
  { cluster, pulls }: PendingChanges,
  snapshot: LedgerSnapshot,
): Promise<void> {
  const isLate = (record?: ClusterRecord): record is ClusterRecord =>
    record?.parked !== undefined &&
    record.issue !== undefined &&
    !record.lock &&
    pulls.some(({ threadRef }) => !record.threads.includes(threadRef.number));
  if (!isLate(snapshot.cluster(cluster.name))) return;
  await ledger.update(`Resume ${cluster.name}, whose pull request is now known`, (now) => {
    const record = now.cluster(cluster.name);
    return { write: isLate(record) ? { clusters: [{ ...record, parked: undefined }] } : undefined, result: undefined };
  });
}
