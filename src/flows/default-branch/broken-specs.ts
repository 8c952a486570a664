import { unlessThrown } from "../../lib/unless-thrown.ts";
import type { PullRequest } from "../../model/forge.ts";
import type { LedgerSnapshot } from "../../model/ledger.ts";
import { isAppliedOnMerge } from "../../model/plan-record.ts";
import { clusterResult } from "../../model/result.ts";
import { plansOf } from "../../model/thread.ts";
import { readClusters, type DiscoveredClusters } from "../../spec/discover.ts";
import { namesOf } from "../../spec/rules.ts";
import { isSelected, type ActionContext } from "../action-context.ts";
import type { WorkResult } from "../work.ts";
import type { PendingChanges } from "./pending-changes.ts";

/** How many commits are traced to their pull requests. */
const MAX_COMMITS = 20;

/**
 * An invalid spec hides its cluster, which is then neither due nor parked. This tells the pull requests that the run
 * is for, those of its push or the one that was commented on, why their change to it is not applied.
 */
export async function stopForBrokenSpecs(
  context: ActionContext,
  { clusters, findings, broken }: DiscoveredClusters,
  snapshot: LedgerSnapshot,
  thread: number | undefined,
): Promise<WorkResult[]> {
  if (broken.length === 0) return [];
  const readable = new Set(clusters.flatMap(namesOf));
  const waiting = new Map<string, Set<number>>();
  for (const { number, mergedAt = 0 } of await findPullsOfRun(context, snapshot, thread)) {
    await snapshot.recall(number);
    const record = snapshot.thread(number);
    for (const name of record
      ? plansOf(record)
          .filter(isAppliedOnMerge)
          .map(({ plan }) => plan.cluster)
      : []) {
      const appliedAt = unlessThrown(() => snapshot.cluster(name))?.converged?.at ?? -Infinity;
      if (readable.has(name) || !isSelected(context, name) || appliedAt >= mergedAt) continue;
      waiting.set(name, (waiting.get(name) ?? new Set<number>()).add(number));
    }
  }
  return [...waiting].map(([name, numbers]) => ({
    result: clusterResult(name, "blocked", { blockers: [{ kind: "bad-files", findings }] }),
    threadRefs: [],
    alsoNotify: [...numbers],
  }));
}

async function findPullsOfRun(
  { forge, repo, branch, push }: ActionContext,
  snapshot: LedgerSnapshot,
  thread: number | undefined,
): Promise<PullRequest[]> {
  if (thread !== undefined) return snapshot.thread(thread)?.kind === "pull" ? [await forge.pull(thread)] : [];
  if (!push?.before || push.forced || !(await repo.fetchCommit(push.after))) return [];
  const commits = (await repo.history({ since: push.before, tip: push.after })).slice(-MAX_COMMITS);
  const pulls = await Promise.all(commits.map(({ id }) => forge.pullOf(id, branch)));
  return pulls.filter((pull) => pull !== undefined);
}

/** A new cluster begins where its spec is first valid. These pull requests brought it before that, and still wait to hear. */
export async function findPullsBeforeValidSpec(
  { forge, repo, branch }: ActionContext,
  { cluster, since }: PendingChanges,
): Promise<number[]> {
  const isBrokenAt = async (commit: string) =>
    (await readClusters(await repo.tree(commit))).broken.includes(cluster.file);
  if (since === undefined || !(await repo.fetchCommit(since)) || !(await isBrokenAt(since))) return [];
  const numbers = new Set<number>();
  for (const { id, paths } of (await repo.history({ tip: since, limit: MAX_COMMITS })).toReversed()) {
    if (!(await isBrokenAt(id))) break;
    const pull = [cluster.file, ...(cluster.bases ?? [])].some((file) => paths.includes(file))
      ? await forge.pullOf(id, branch)
      : undefined;
    if (pull) numbers.add(pull.number);
  }
  return [...numbers];
}
