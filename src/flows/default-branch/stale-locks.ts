import type { RunId } from "../../model/forge.ts";
import type { LedgerSnapshot } from "../../model/ledger.ts";
import { Problem } from "../../model/problem.ts";
import { markDue } from "../../state/cluster.ts";
import { unlock } from "../../state/lock.ts";
import type { ActionContext } from "../action-context.ts";
import { clearProgress } from "../threads/progress-comment.ts";
import { updateClusters } from "../update-clusters.ts";

/** "unknown" when GitHub no longer has the run, as after somebody deleted it. */
export async function fetchRunState(context: ActionContext, run: RunId): Promise<"running" | "ended" | "unknown"> {
  if (isSameAttempt(run, context.run)) return "running";
  try {
    return (await context.forge.hasEnded(run)) ? "ended" : "running";
  } catch (error) {
    if (error instanceof Error && "status" in error && error.status === 404) return "unknown";
    throw error;
  }
}

function isSameAttempt(a: RunId, b: RunId): boolean {
  return a.run === b.run && a.attempt === b.attempt;
}

/**
 * Clears what runs that have ended left in a cluster's record: a lock, an apply whose result nobody knows, a failure
 * that was never reported. A lock is never taken over by its age. True when the record changed.
 */
export async function clearDeadRuns(context: ActionContext, name: string, snapshot: LedgerSnapshot): Promise<boolean> {
  const seen = snapshot.cluster(name);
  if (!seen) return false;
  const holder = seen.lock?.holder.kind === "run" ? seen.lock.holder : undefined;
  const holderState = holder && (await fetchRunState(context, holder));
  if (holder && holderState === "unknown") throw unknownHolder(name, holder);
  const isDead = holderState === "ended";
  // Reporting twice does no harm, so a run that is not known counts as ended here.
  const reporter = seen.parked?.unreportedBy;
  const isUnreported = reporter !== undefined && (await fetchRunState(context, reporter)) !== "running";
  if (!isDead && !isUnreported && (seen.lock || !seen.inFlight)) return false;

  await updateClusters(context.ledger, `Clear what an ended run left of ${name}`, [name], (known) => {
    const record = !known.lock || (isDead && known.lock.token === seen.lock?.token) ? unlock(known) : known;
    return isUnreported && record.parked?.unreportedBy?.run === reporter.run ? markDue(record) : record;
  });
  if (holder && isDead) {
    for (const thread of seen.threads)
      await clearProgress(context, thread, (owner) => isSameAttempt(owner, holder)).catch(() => undefined);
  }
  return true;
}

function unknownHolder(name: string, { run }: RunId): Problem {
  return new Problem({
    what: `Workflow run ${run} holds the lock on ${name}, and GitHub does not say whether it has ended.`,
    fix: `Give the job \`actions: read\`. If the run was deleted, comment \`/unlock ${name}\` on the merged pull request.`,
  });
}
