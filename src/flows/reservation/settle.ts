import { basisOf, readInputDigest } from "../../inputs/read-inputs.ts";
import { canonical } from "../../lib/digest.ts";
import { isClosedOrRetargeted, type PullRequest } from "../../model/forge.ts";
import type { ClusterRecord, LedgerSnapshot } from "../../model/ledger.ts";
import type { ReservationEnd } from "../../model/reservation.ts";
import { markDue } from "../../state/cluster.ts";
import { acceptAsMerged, endReservation, recordsWhere } from "../../state/reservation.ts";
import { isConverged } from "../../state/status.ts";
import { fetchTip, type ActionContext } from "../action-context.ts";
import { endExpiredPreviews } from "../preview/expire.ts";
import { updateClusters } from "../update-clusters.ts";

/** How a pull request's state ends its reservations, if it does. One that has another base now counts as closed. */
export function endFor({ branch, host }: ActionContext, pull: PullRequest): ReservationEnd | undefined {
  const at = host.clock.now();
  if (isClosedOrRetargeted(pull, branch)) return { why: "closed", at };
  return pull.state === "merged" ? { why: "merged", at, mergeCommit: pull.mergeCommit } : undefined;
}

/**
 * Ends the reservations whose pull request is no longer open. Every run that would act on one asks GitHub first, so
 * none depends on an event that may be dropped. Gives the tip, which has the merges that it found.
 */
export async function settleReservations(
  context: ActionContext,
  seenTip: string,
  snapshot: LedgerSnapshot,
): Promise<{ tip: string; hasChanged: boolean }> {
  const { forge, ledger } = context;
  const reserved = recordsWhere(
    snapshot,
    ({ reservation, preview }) => reservation && !reservation.ending && !preview?.teardown,
  );
  let hasEnded = false;
  for (const number of new Set(reserved.flatMap(({ reservation }) => reservation?.pull ?? []))) {
    const end = endFor(context, await forge.pull(number));
    if (!end) continue;
    hasEnded = true;
    await ledger.update(`End the reservations of #${number}, which is ${end.why}`, (now) => {
      const own = recordsWhere(now, ({ reservation }) => reservation?.pull === number);
      return { write: { clusters: own.map((record) => endReservation(record, end)) }, result: undefined };
    });
  }
  if (await endExpiredPreviews(context, snapshot)) hasEnded = true;
  const current = hasEnded ? await ledger.read() : snapshot;
  const left = recordsWhere(current, ({ unmerged, reservation, lock }) => unmerged && !reservation && !lock);
  if (!hasEnded && left.length === 0) return { tip: seenTip, hasChanged: false };
  const tip = await fetchTip(context);
  for (const record of left) {
    if (await hidesEdits(context, record, tip, current))
      await updateClusters(ledger, `${record.name} has edits that its new ignore hides`, [record.name], (now) =>
        now.unmerged && !now.lock && !now.reservation ? markDue(now) : undefined,
      );
    else await acceptIfMerged(context, record, tip, current);
  }
  return { tip, hasChanged: true };
}

/** The tip's inputs are those that were applied, but only because of an `ignore` that was applied before its merge. */
async function hidesEdits(
  { repo, origins }: ActionContext,
  seen: ClusterRecord,
  tip: string,
  snapshot: LedgerSnapshot,
) {
  const { name, since } = seen;
  if (since === undefined || !(await repo.fetchCommit(since)) || !(await repo.isAncestor(since, tip))) return false;
  const digest = await readInputDigest(repo, tip, name, basisOf(seen, snapshot));
  if (!isConverged(seen, digest)) return false;
  const { mergedPulls, directCommits } = await origins.find(name, tip, snapshot);
  return mergedPulls.length + directCommits.length > 0;
}

/** What was applied before the merge is not applied again after it. */
async function acceptIfMerged(
  { repo, ledger }: ActionContext,
  seen: ClusterRecord,
  tip: string,
  snapshot: LedgerSnapshot,
): Promise<void> {
  const { name, since, unmerged } = seen;
  // An apply, even of nothing, answers those that wait for one.
  if (!isIdle(seen) || since === undefined) return;
  const contains = async (commit: string, earlier: string) =>
    (await repo.fetchCommit(earlier)) && repo.isAncestor(earlier, commit);
  for (const commit of [tip, unmerged?.mergeCommit]) {
    if (commit === undefined || !(await contains(tip, commit))) continue;
    const digest = await readInputDigest(repo, commit, name, basisOf(seen, snapshot));
    if (!isConverged(seen, digest) || (!(await contains(commit, since)) && (await contains(tip, since)))) continue;
    const progressOf = (record: ClusterRecord) => canonical([record.since, record.converged, record.unmerged]);
    return updateClusters(ledger, `${name} has what was merged`, [name], (record) =>
      progressOf(record) === progressOf(seen) && isIdle(record) ? acceptAsMerged(record, commit) : undefined,
    );
  }
}

function isIdle({ lock, reservation, parked, waiting, issue, unfinished }: ClusterRecord): boolean {
  return !lock && !reservation && !parked && !waiting && issue === undefined && !unfinished;
}
