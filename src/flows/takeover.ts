import { abandoned } from "../apply/journal.ts";
import type { RunId } from "../model/forge.ts";
import type { Books, ClusterRecord } from "../model/ledger.ts";
import type { Hub } from "./hub.ts";

/**
 * Clears what runs that have ended left in a cluster's record: a lock, an apply whose result nobody knows, a failure
 * that nobody was told of. A lock is never taken over by its age. True when the record changed.
 */
export async function clearDeadRuns(hub: Hub, name: string, books: Books): Promise<boolean> {
  const seen = books.cluster(name);
  if (!seen) return false;
  const ended = async (run: RunId | undefined) =>
    run !== undefined && !(run.run === hub.run.run && run.attempt === hub.run.attempt) && hub.forge.hasEnded(run);
  const dead = seen.lock?.holder.kind === "run" && (await ended(seen.lock.holder));
  const untold = await ended(seen.parked?.untold);
  if (!dead && !untold && (seen.lock || !seen.inFlight)) return false;

  await hub.ledger.update(`Clear what an ended run left of ${name}`, (now) => {
    let record = now.cluster(name);
    if (!record) return { result: undefined };
    if (dead && record.lock?.token === seen.lock?.token) record = { ...record, lock: undefined };
    if (record.inFlight && !record.lock) record = { ...abandoned(record), parked: undefined };
    if (untold && record.parked?.untold?.run === seen.parked?.untold?.run) {
      record = { ...record, parked: undefined, unfinished: true };
    }
    return { write: { clusters: [record] }, result: undefined };
  });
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
