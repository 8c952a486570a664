import { abandoned } from "../apply/journal.ts";
import type { RunId } from "../model/forge.ts";
import type { Books, ClusterRecord } from "../model/ledger.ts";
import { Problem } from "../model/problem.ts";
import type { Hub } from "./hub.ts";
import { clearProgress } from "./progress.ts";
import type { Survey } from "./survey.ts";

/** The threads that a cluster's work in hand concerns, also when its run died before it could note them. */
export function threadsOf({ threads, inFlight, unfinished, journal }: ClusterRecord): number[] {
  const sources = inFlight?.sources ?? (unfinished ? journal.at(-1)?.sources : undefined) ?? [];
  return [...new Set([...threads, ...sources.filter((source) => /^\d{1,15}$/.test(source)).map(Number)])];
}

/** Nothing when GitHub no longer knows the run, as after somebody deleted it. */
async function hasEnded(hub: Hub, run: RunId): Promise<boolean | undefined> {
  if (run.run === hub.run.run && run.attempt === hub.run.attempt) return false;
  try {
    return await hub.forge.hasEnded(run);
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
export async function clearDeadRuns(hub: Hub, name: string, books: Books): Promise<boolean> {
  const seen = books.cluster(name);
  if (!seen) return false;
  const holder = seen.lock?.holder.kind === "run" ? seen.lock.holder : undefined;
  const dead = holder && (await hasEnded(hub, holder));
  if (holder && dead === undefined) throw unknownHolder(name, holder);
  // Telling twice does no harm, so a run that is not known counts as ended here.
  const untold = seen.parked?.untold && (await hasEnded(hub, seen.parked.untold)) !== false;
  if (!dead && !untold && (seen.lock || !seen.inFlight)) return false;

  await hub.ledger.update(`Clear what an ended run left of ${name}`, (now) => {
    let record = now.cluster(name);
    if (!record) return { result: undefined };
    if (dead && record.lock?.token === seen.lock?.token) record = { ...record, lock: undefined };
    if (record.inFlight && !record.lock) {
      record = { ...abandoned(record), threads: threadsOf(record), parked: undefined };
    }
    if (untold && record.parked?.untold?.run === seen.parked?.untold?.run) {
      record = { ...record, parked: undefined, unfinished: true };
    }
    return { write: { clusters: [record] }, result: undefined };
  });
  for (const thread of holder && dead ? seen.threads : []) {
    const isTheirs = ({ run, attempt }: RunId) => run === holder?.run && attempt === holder.attempt;
    await clearProgress(hub, thread, isTheirs).catch(() => undefined);
  }
  return true;
}

/** A force-push that leaves a cluster's inputs as they were applied asks nothing of anybody. */
export async function followRewrite(
  { repo, ledger, push }: Hub,
  { name, since, converged }: ClusterRecord,
  tip: string,
) {
  const holds = async (commit: string) => (await repo.obtain(commit)) && repo.isAncestor(commit, tip);
  if (!push?.forced || since === undefined || (await holds(since))) return;
  await ledger.update(`Follow the rewritten history of ${name}`, (books) => {
    const record = books.cluster(name);
    const same = record?.since === since && record.converged?.inputs === converged?.inputs && !record.lock;
    return { write: same ? { clusters: [{ ...record, since: tip }] } : undefined, result: undefined };
  });
}

/** A merge was taken for a direct push, and GitHub has since named its pull request, whose approval may be enough. */
export async function followLatePull({ ledger }: Hub, { cluster, pulls }: Survey, books: Books): Promise<void> {
  const isLate = (record?: ClusterRecord): record is ClusterRecord =>
    record?.parked !== undefined &&
    record.issue !== undefined &&
    !record.lock &&
    pulls.some(({ seat }) => !record.threads.includes(seat.number));
  if (!isLate(books.cluster(cluster.name))) return;
  await ledger.update(`Resume ${cluster.name}, whose pull request is now known`, (now) => {
    const record = now.cluster(cluster.name);
    return { write: isLate(record) ? { clusters: [{ ...record, parked: undefined }] } : undefined, result: undefined };
  });
}
