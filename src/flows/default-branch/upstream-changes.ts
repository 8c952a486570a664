import { readDependencyGraph, readGraphWith } from "../../inputs/dependency-graph.ts";
import { findEdits } from "../../inputs/edits.ts";
import { bindUpstream, tokensHandedOn } from "../../inputs/upstream-edits.ts";
import { memoize, memoizeAsync } from "../../lib/memoize.ts";
import { isTeardown, type Cluster } from "../../model/cluster.ts";
import { isLive, outputName, type UpstreamChange, type UpstreamPull } from "../../model/dependency.ts";
import type { Forge, PullRequest } from "../../model/forge.ts";
import type { LedgerSnapshot } from "../../model/ledger.ts";
import type { Edits } from "../../model/plan-record.ts";
import type { Target } from "../../model/reservation.ts";
import { latestPlan } from "../../model/thread.ts";
import { findUpstreamFuture } from "../../plan/future-outputs.ts";
import { findOtherHolder } from "../../state/reservation.ts";
import type { ActionContext } from "../action-context.ts";
import { hasCaughtUp } from "../reservation/target.ts";
import { pullRef } from "../threads/review-context.ts";
import type { ThreadRef } from "../work.ts";

/* A cluster is also due under the pull requests that changed the outputs which it reads. */

export interface PendingPull {
  threadRef: ThreadRef;
  edits: Edits;
}

interface WaitingCluster {
  cluster: Cluster;
  tip: string;
  target: Target;
  pulls: PendingPull[];
}

/** What the readers of a cluster's outputs become due under. */
export function toUpstreamPulls({ cluster, pulls }: Pick<WaitingCluster, "cluster" | "pulls">): UpstreamPull[] {
  return pulls.map(({ threadRef: { number, policyAt }, edits }) => {
    return { number, policyAt, tokens: tokensHandedOn(cluster.name, edits) };
  });
}

/** They are merged, so one request for each serves all the readers. */
const mergedPulls = new WeakMap<Forge, Map<number, Promise<PullRequest>>>();

/** The cluster's own pull requests and those behind `changes`, each bound to the upstream edits that were applied. */
export async function addUpstreamPulls(
  context: ActionContext,
  { cluster: { name }, tip, target, pulls }: WaitingCluster,
  changes: Pick<UpstreamChange, "pulls">[],
  snapshot: LedgerSnapshot,
): Promise<PendingPull[]> {
  if (changes.length === 0) return pulls;
  const { repo, forge } = context;
  const byNumber = new Map(pulls.map((pull) => [pull.threadRef.number, pull]));
  const fetched = memoize(mergedPulls, forge, () => new Map<number, Promise<PullRequest>>());
  for (const { number, policyAt, tokens } of changes.flatMap((change) => change.pulls)) {
    await snapshot.recall(number);
    const [own, thread] = [byNumber.get(number), snapshot.thread(number)];
    const shown = own?.edits ?? (thread && latestPlan(thread, name)?.edits);
    let threadRef = own?.threadRef;
    if (!threadRef) {
      const pull = await memoizeAsync(fetched, number, () => forge.pull(number));
      // One that changed the outputs before its merge answers for this cluster only once it is merged.
      if (pull.state !== "merged") fetched.delete(number);
      // The outputs that it changed stay, and the cluster issue asks about them.
      if (pull.state !== "merged" || (await wasForcePushedAway(context, pull, tip))) continue;
      // What was merged since the cluster was reserved approves nothing there. The holder's plan shows its outputs.
      if (target.reservation && !(await isMergedInto(context, pull, target.base))) continue;
      threadRef = pullRef(pull, (await repo.fetchCommit(policyAt)) ? policyAt : tip);
    }
    // A read that the plan did not foresee leaves its approval standing. Coverage then decides.
    const bound = Object.entries(shown?.upstream ?? {}).map(
      ([other, token]) => [other, tokens[other] ?? token] as const,
    );
    const edits = shown
      ? bindUpstream(shown, Object.fromEntries(bound))
      : bindUpstream(await findEdits(repo, name, { base: tip, head: tip, result: tip }), tokens);
    byNumber.set(number, { threadRef, edits });
  }
  const timeOf = ({ threadRef }: PendingPull) => threadRef.mergedAt ?? Number.MAX_SAFE_INTEGER;
  return [...byNumber.values()].sort((a, b) => timeOf(a) - timeOf(b));
}

async function isMergedInto({ repo }: ActionContext, { mergeCommit }: PullRequest, commit: string) {
  return mergeCommit !== undefined && repo.isAncestor(mergeCommit, commit);
}

async function wasForcePushedAway({ repo, branch }: ActionContext, { mergeCommit }: PullRequest, tip: string) {
  if (mergeCommit === undefined) return false;
  if (!(await repo.fetchCommit(mergeCommit))) return true;
  if (await repo.isAncestor(mergeCommit, tip)) return false;
  // Another run may have applied it since this one fetched its tip.
  return !(await repo.isAncestor(mergeCommit, (await repo.tip(branch)) ?? tip));
}

/** The clusters that it waits for. `forOutputs` are those of them that are changing what it reads. */
export async function findAwaitedClusters(
  { repo }: ActionContext,
  { cluster, tip, target, pulls }: WaitingCluster,
  snapshot: LedgerSnapshot,
): Promise<{ after: string[]; forOutputs: string[] }> {
  if (isTeardown(cluster)) return { after: [], forOutputs: [] };
  const { name } = cluster;
  const graph = await readGraphWith(await repo.tree(target.commit), cluster);
  const ancestors = graph.ancestorsOf(name);
  const changing = [
    ...(snapshot.cluster(name)?.upstream ?? []).map(({ cluster }) => cluster),
    ...pulls.flatMap(({ edits }) => Object.keys(edits.upstream ?? {})),
  ].filter((other) => ancestors.has(other));
  const names = [...new Set([...graph.afterOf(name), ...changing])];
  // Outputs that another pull request has changed before its merge may yet be taken back.
  const isUnmerged = (other: string) =>
    changing.includes(other) && findOtherHolder(snapshot, [other], target.reservation?.pull) !== undefined;
  const caughtUp = await Promise.all(names.map((other) => hasCaughtUp(repo, other, { tip, target }, snapshot)));
  const after = names.filter((other, index) => !caughtUp[index] || isUnmerged(other));
  return { after, forOutputs: after.filter((other) => changing.includes(other)) };
}

/**
 * For a new plan of a merged change. While the outputs that it reads are yet to change, it takes their values from the
 * plans on its pull requests, or else is deferred. With `skipAfter` it is applied, and so planned, on the stored ones.
 */
export async function findUpstreamOfRequest(
  context: ActionContext,
  pending: WaitingCluster,
  snapshot: LedgerSnapshot,
  skipAfter = false,
) {
  const { name } = pending.cluster;
  const reads = (await readDependencyGraph(await context.repo.tree(pending.target.commit)))
    .readsOf(name)
    .filter(isLive);
  const noted = snapshot.cluster(name)?.upstream ?? [];
  const { forOutputs } = await findAwaitedClusters(context, pending, snapshot);
  const waits = forOutputs.length > 0 && !skipAfter;
  const threads = waits ? pending.pulls.flatMap(({ threadRef }) => snapshot.thread(threadRef.number) ?? []) : [];
  const planOf = (other: string) => threads.flatMap((thread) => latestPlan(thread, other) ?? []).at(-1);
  const { future, changed } = findUpstreamFuture(reads, planOf);
  for (const { upstream } of waits ? reads : [])
    if (forOutputs.includes(upstream.cluster) && !planOf(upstream.cluster)?.outputs)
      future[outputName(upstream)] = "deferred";
  const others = noted.filter(({ cluster }) => changed.every((one) => one.cluster !== cluster));
  const reasons = [...changed, ...others.map(({ cluster, outputs }) => ({ cluster, outputs }))];
  return { future: waits ? future : undefined, upstream: reasons.length > 0 ? reasons : undefined };
}
