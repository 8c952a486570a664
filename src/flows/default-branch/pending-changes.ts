import { findEdits, landedUnderBrokenSpec } from "../../inputs/edits.ts";
import { basisOf, readInputs } from "../../inputs/read-inputs.ts";
import type { Digest } from "../../lib/digest.ts";
import type { Blocker } from "../../model/approval.ts";
import type { Cluster } from "../../model/cluster.ts";
import type { UpstreamChange } from "../../model/dependency.ts";
import { listObserved } from "../../model/inputs.ts";
import type { ClusterRecord, LedgerSnapshot } from "../../model/ledger.ts";
import type { RulesInForce } from "../../model/policy.ts";
import type { Target } from "../../model/reservation.ts";
import { latestPlan, replacementsFor } from "../../model/thread.ts";
import { hasAppliedInputs, isConverged } from "../../state/status.ts";
import { findEndedChanges } from "../../state/upstream.ts";
import type { ActionContext } from "../action-context.ts";
import { fetchGovernance, isSureOfReview } from "../fetch-policy.ts";
import { findPreviewChanges } from "../preview/pending-preview.ts";
import { readTarget } from "../reservation/target.ts";
import { issueRef, pullRef, threadRecord } from "../threads/review-context.ts";
import type { ApprovalTarget, ThreadRef } from "../work.ts";
import { findCarriedPulls } from "./carried-pulls.ts";
import type { CommitOrigins, MergedPull } from "./commit-origins.ts";
import { findIssueEdits } from "./issue-edits.ts";
import { findPushers } from "./pushers.ts";
import { fetchTimingByPlan, fetchTipRules, type TimingByPlan } from "./tip-rules.ts";
import { addUpstreamPulls, findAwaitedClusters, type PendingPull } from "./upstream-changes.ts";
import { withIgnoredCommits } from "./whole-merge.ts";

/** The pull requests and direct pushes behind a cluster's unapplied commits. */
export interface PendingChanges {
  /** As its target has it. So are the `inputs`. */
  cluster: Cluster;
  tip: string;
  target: Target;
  inputs: Digest;
  since?: string;
  /** Under the tip's policy, for all the authors together. */
  rules: RulesInForce;
  timingByPlan?: TimingByPlan;
  /** Oldest first, with those that changed outputs which it reads. One that has reserved the cluster is last. */
  pulls: PendingPull[];
  /** The changes to those outputs that an apply which begins now will see. */
  upstream: number[];
  /** Merged pull requests that the cluster issue asks about in their place. Their holds still count. */
  carried: ThreadRef[];
  /** The cluster issue stands for all that has no pull request. `cause` is set when there is any such thing. */
  issue: Omit<ApprovalTarget, "request"> & { cause?: Blocker };
}

/** Every thread whose commands bear on the apply, and which is told its outcome. */
export function threadRefsOf(pending: PendingChanges): ThreadRef[] {
  return [...pending.carried, ...approvingThreadsOf(pending)];
}

/** The threads that can show a plan of the cluster, and approve it. */
export function approvingThreadsOf({ pulls, issue }: PendingChanges): ThreadRef[] {
  return [...pulls.map(({ threadRef }) => threadRef), ...(issue.threadRef ? [issue.threadRef] : [])];
}

/** What stands between a cluster and its target. */
export async function findPendingChanges(
  context: ActionContext,
  cluster: Cluster,
  tip: string,
  snapshot: LedgerSnapshot,
  expected: Pick<UpstreamChange, "pulls">[] = [],
): Promise<PendingChanges> {
  const record = snapshot.cluster(cluster.name);
  if (!record?.reservation) return findTipChanges(context, cluster, tip, snapshot, expected);
  const { target, cluster: reserved = cluster, inputs } = await readTarget(context.repo, cluster.name, tip, record);
  const subject = { cluster: reserved, tip, target };
  if (!record.preview) return findChanges(context, subject, snapshot, expected);
  return { ...subject, inputs, ...(await findPreviewChanges(context, subject, record.reservation, record.issue)) };
}

/** What the default branch has for a cluster, whether or not it is reserved. */
export function findTipChanges(
  context: ActionContext,
  cluster: Cluster,
  tip: string,
  snapshot: LedgerSnapshot,
  expected: Pick<UpstreamChange, "pulls">[] = [],
): Promise<PendingChanges> {
  return findChanges(context, { cluster, tip, target: { commit: tip, base: tip } }, snapshot, expected);
}

async function findChanges(
  context: ActionContext,
  subject: Pick<PendingChanges, "cluster" | "tip" | "target">,
  snapshot: LedgerSnapshot,
  expected: Pick<UpstreamChange, "pulls">[],
): Promise<PendingChanges> {
  const { cluster, tip, target } = subject;
  const { base, reservation } = target;
  const { name } = cluster;
  const record = snapshot.cluster(name);
  const basis = basisOf(cluster, snapshot);
  const { digest: inputs, files } = await readInputs(await context.repo.tree(target.commit), name, basis);
  const origins = await context.origins.find(name, base, snapshot);
  const own: PendingPull[] = [];
  const forIssue: MergedPull[] = [];
  for (const merged of origins.mergedPulls) {
    // Under a broken policy nobody could ever approve it, so the cluster issue asks under the tip's.
    const hadBrokenPolicy = (await fetchGovernance(context, merged.base)).findings.length > 0;
    if (hadBrokenPolicy || (await renamesUnapplied(context, cluster, merged.base, record))) forIssue.push(merged);
    else {
      const threadRef = pullRef(merged.pull, merged.base);
      const thread = threadRecord(threadRef, snapshot);
      const previous = latestPlan(thread, name)?.edits;
      const history = { thread, ...basisOf(cluster, snapshot, thread) };
      const whole = await withIgnoredCommits(context, name, merged, base);
      const stands = previous && (await landedUnderBrokenSpec(context.repo, name, whole, { previous, inputs: files }));
      const edits = stands ? previous : await findEdits(context.repo, name, whole, previous, history);
      own.push({ threadRef, edits });
    }
  }
  if (reservation) {
    const threadRef = pullRef(await context.forge.pull(reservation.pull), tip);
    own.push({ threadRef, edits: reservation.edits });
  }

  const changes = [...(record?.upstream ?? []), ...expected];
  const pulls = await addUpstreamPulls(context, { ...subject, pulls: own }, changes, snapshot);
  const carried = await findCarriedPulls(context, cluster, forIssue, origins, snapshot);
  const commits = [...origins.directCommits.map(({ id }) => id), ...forIssue.map(({ result }) => result)];
  // The pull request that holds the cluster shows the rest of its own partial apply.
  const partly = reservation?.started ? undefined : record?.partlyApplied;
  const unmerged = findUnmerged(record, inputs, own);
  let cause: Blocker | undefined;
  if (origins.rewritten) cause = { kind: "history-rewritten", cluster: name };
  else if (commits.length > 0) {
    const merged = forIssue.length > 0 ? { pulls: forIssue.map(({ pull }) => pull.number) } : {};
    cause = { kind: "direct-push", cluster: name, commits: origins.directCommits.map(({ id }) => id), ...merged };
  } else if (unmerged) cause = { kind: "unmerged-changes", cluster: name, pulls: unmerged.pulls };
  else if (partly && !(await isAnyReviewed(context, cluster, pulls)))
    cause = { kind: "partly-applied", cluster: name, pulls: partly.pulls };
  else if (!record?.converged && pulls.length === 0) cause = { kind: "no-record", cluster: name };
  else if (record?.upstream && pulls.length === 0) {
    // Nobody is asked until the new values are there to plan with.
    const { forOutputs } = await findAwaitedClusters(context, { ...subject, pulls }, snapshot);
    const upstream = record.upstream.map((one) => ({ cluster: one.cluster, outputs: one.outputs }));
    if (forOutputs.length === 0) cause = { kind: "upstream-changed", cluster: name, upstream };
  }
  const openIssue = record?.issue === undefined ? undefined : snapshot.thread(record.issue);
  const previous = openIssue && latestPlan(openIssue, name);
  const bound = [
    ...commits,
    ...(partly ? [`partly applied at ${partly.at}`] : []),
    ...(unmerged ? [`left unmerged at ${unmerged.at}`] : []),
  ];
  const edits = await findIssueEdits(context.repo, {
    name,
    tip: base,
    basis,
    origins,
    commits: bound,
    cause,
    previous,
  });
  // The issue that already asks about these very commits knows who pushed them.
  const knownPushers = previous?.edits.token === edits.token ? openIssue?.authors : undefined;
  const wasPushed = cause?.kind === "direct-push" || cause?.kind === "history-rewritten";
  const pushers = knownPushers ?? (wasPushed ? await findPushers(context, origins, base) : []);
  const askers = openIssue && replacementsFor(openIssue, name).length > 0 ? openIssue.authors : [];
  const authors = [
    ...new Set([
      ...pushers,
      ...askers,
      ...forIssue.map(({ pull }) => pull.author),
      ...(partly?.authors ?? []),
      ...(unmerged?.authors ?? []),
    ]),
  ];
  const policyAt = await findPolicyBefore(context, origins);
  const threadRef = record?.issue === undefined ? undefined : issueRef(record.issue, authors, policyAt ?? tip);

  const authorsOfEach = [...pulls.map((pull) => pull.threadRef.authors), ...(cause ? [authors] : [])];
  const rules = await fetchTipRules(context, cluster, tip, authorsOfEach);
  return {
    ...subject,
    inputs,
    since: origins.since,
    rules,
    timingByPlan: await fetchTimingByPlan(context, cluster, tip, authorsOfEach),
    pulls,
    upstream: findEndedChanges(record, snapshot),
    carried,
    issue: { threadRef, authors, policyAt, edits, cause },
  };
}

/** A pull request that was merged after all answers for what it had applied. */
function findUnmerged(record: ClusterRecord | undefined, inputs: Digest, own: PendingPull[]) {
  if (!record?.unmerged) return undefined;
  const { unmerged } = record;
  const pulls = unmerged.pulls.filter((pull) => own.every(({ threadRef }) => threadRef.number !== pull));
  // Outputs that changed before its merge are not its leftovers.
  const isCaughtUp = unmerged.mergeCommit ? hasAppliedInputs(record, inputs) : isConverged(record, inputs);
  return pulls.length > 0 && !isCaughtUp ? { ...unmerged, pulls } : undefined;
}

/** A pull request's plan shows the rest of a partial apply, so one that people review can stand in for the cluster issue. */
async function isAnyReviewed(context: ActionContext, cluster: Cluster, pulls: PendingPull[]): Promise<boolean> {
  for (const { threadRef } of pulls)
    if (await isSureOfReview(context, threadRef.policyAt, cluster, threadRef.authors)) return true;
  return false;
}

/** Commits under the old name that were never applied would otherwise come along with a rename, unseen. */
async function renamesUnapplied(
  { repo }: ActionContext,
  { renamedFrom }: Cluster,
  base: string,
  record?: ClusterRecord,
) {
  if (renamedFrom === undefined) return false;
  const inputsAt = async (commit: string) =>
    readInputs(await repo.tree(commit), renamedFrom, { observed: listObserved(record) });
  // A cluster that has never converged answers for every commit since its record began.
  const start = record?.converged?.inputs ?? (record?.since && (await inputsAt(record.since)).digest);
  if (!start) return false;
  const old = await inputsAt(base);
  if (old.cluster === undefined) return false;
  if (old.digest !== start) return true;
  // A partial apply may have come from commits that were reverted since, and the revert needs an approval too.
  if (!record?.unfinished || record.since === undefined) return false;
  for (const { id } of await repo.history({ since: record.since, tip: base }))
    if ((await inputsAt(id)).digest !== start) return true;
  return false;
}

/** A direct push cannot loosen its own gate either. */
async function findPolicyBefore(
  context: ActionContext,
  { directCommits, rewritten, since }: CommitOrigins,
): Promise<string | undefined> {
  const before = rewritten ? since : directCommits[0]?.parents[0];
  if (before === undefined || !(await context.repo.fetchCommit(before))) return undefined;
  return (await fetchGovernance(context, before)).findings.length === 0 ? before : undefined;
}
