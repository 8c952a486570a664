import { NoRecord, type ClusterLock } from "../../apply/cluster-lock.ts";
import { resultOfError } from "../../apply/converge-cluster.ts";
import { checkAssetsBranch } from "../../assets/branch.ts";
import { commitAssets } from "../../assets/commit.ts";
import type { ApplyAuthorization, ThreadAuthorization } from "../../gate/authorize-apply.ts";
import type { SeenReads } from "../../inputs/observe.ts";
import { digestOf } from "../../lib/digest.ts";
import { memoizeAsync } from "../../lib/memoize.ts";
import { isTeardown } from "../../model/cluster.ts";
import { JUST_READ_MS, type ClusterRecord } from "../../model/ledger.ts";
import type { Checkout } from "../../model/repo.ts";
import { visibleCommit } from "../../model/reservation.ts";
import { clusterResult, hasConverged, hasSucceeded, lockedResult } from "../../model/result.ts";
import { withClusterRun } from "../../plan/open-cluster.ts";
import { throwIfInterrupted } from "../../retry/attempts.ts";
import { findOtherStateUses } from "../../safety/shared-state.ts";
import type { ApplyEnding } from "../../state/finish-apply.ts";
import { recordedIdentity } from "../../state/identity.ts";
import { hasNothingLeft } from "../../state/preview.ts";
import { isDue } from "../../state/status.ts";
import { fetchTip, type ActionContext } from "../action-context.ts";
import { buildApprovalRequest, needsNewPlan } from "../approval-request/build-request.ts";
import { findReplacementIssue } from "../approval-request/replacements-left.ts";
import { applyCluster, pinsToApply, type ApplyGuards, type ApplyOutcome } from "../cluster/apply-cluster.ts";
import { checkOutCluster, checkOutForChecks, watchCheckout } from "../cluster/check-out.ts";
import { openActionLinks } from "../cluster/open-links.ts";
import { runPlan } from "../cluster/run-plan.ts";
import type { AssetStore } from "../cluster/save-assets.ts";
import { withClusterLock } from "../cluster/under-lock.ts";
import { keepPreviewCode } from "../preview/keep-code.ts";
import { describePreviewEnding } from "../preview/outcome.ts";
import { withStoppedTeardown } from "../preview/pending-preview.ts";
import { fetchHolder, hasEndedFor, stopIfEnded } from "../reservation/holder.ts";
import { readTarget } from "../reservation/target.ts";
import { draftAhead } from "../threads/draft-ahead.ts";
import { takeInFreezesIfStale } from "../threads/freezes.ts";
import { processCommands, processCommandsIfStale } from "../threads/process-commands.ts";
import { withProgressComment } from "../threads/progress-comment.ts";
import { numbersOf, type ApplyWork, type WorkResult } from "../work.ts";
import { authorizePending } from "./authorize.ts";
import { findPullsBeforeValidSpec } from "./broken-specs.ts";
import { decideStart } from "./decide-start.ts";
import { learnFromApply } from "./learn-inputs.ts";
import { findPendingChanges, threadRefsOf, type PendingChanges } from "./pending-changes.ts";
import { recordEmergencies } from "./record-emergencies.ts";
import { writeRecoveryNote } from "./recovery-note.ts";
import { findSuperseded } from "./superseded.ts";
import { toUpstreamPulls } from "./upstream-changes.ts";
import { findBlockingThreads } from "./waiting-threads.ts";

type ObservedApply = ApplyOutcome & { seen?: SeenReads };

interface TargetApplyEnding extends ApplyEnding {
  pending: PendingChanges;
  /** As it stood before the last stage, phase or retry. */
  authorization: ThreadAuthorization;
  /** The cluster's record before the ending was written to it. */
  before: ClusterRecord;
}

/** Applies one due cluster under its lock. Nothing when it turns out that there is nothing for this run to apply. */
export async function runApply(
  context: ActionContext,
  { cluster: name, since, environment, isPreview }: ApplyWork,
): Promise<WorkResult | undefined> {
  const { host, ledger, run, job } = context;
  try {
    throwIfInterrupted(host);
    context.onLock();
    const lock = { holder: { kind: "run" as const, ...run }, token: job, since: host.clock.now() };
    const request = { name, lock, since, needsRecord: isPreview, archiveBatch: context.pruneBatch };
    const outcome = await withClusterLock(ledger, request, (clusterLock) =>
      applyTargetIfDue(context, clusterLock, environment),
    );
    if ("lockedBy" in outcome) return { result: lockedResult(name, outcome.lockedBy), threadRefs: [] };
    return outcome.ending && (await toWorkResult(context, outcome.ending, outcome.record));
  } catch (error) {
    return error instanceof NoRecord ? undefined : { result: resultOfError(name, error), threadRefs: [] };
  }
}

/** Only the target that is fetched under the lock is ever applied, whichever event started the run. */
async function applyTargetIfDue(
  context: ActionContext,
  clusterLock: ClusterLock,
  environment: string | undefined,
): Promise<TargetApplyEnding | undefined> {
  const { repo, ledger, host, run } = context;
  const { name } = clusterLock.record;
  if (hasNothingLeft(clusterLock.record)) return undefined;
  const tip = await fetchTip(context);
  const { target, cluster, inputs } = await readTarget(repo, name, tip, clusterLock.record);
  const { reservation } = target;
  const tree = await repo.tree(target.commit);
  let snapshot = await ledger.read();
  if (!cluster || !isDue(clusterLock.record, inputs, snapshot, () => true)) return undefined;
  const pending = await findPendingChanges(context, cluster, tip, snapshot);
  // A command has moved the reservation since the lock was taken. The next round applies the new target.
  if (pending.target.commit !== target.commit || pending.cluster.state !== cluster.state) return undefined;
  // This job has passed the reviewers, and has the credentials, of the environment that it was routed to.
  if (pending.rules.environment !== environment) return undefined;
  const threadRefs = threadRefsOf(pending);
  const threads = numbersOf(threadRefs);

  const authorizeAfter = async (runCommands: typeof processCommandsIfStale | typeof processCommands, withinMs = 0) => {
    const holder = reservation && !isTeardown(cluster) ? await fetchHolder(context, name, reservation, tip) : undefined;
    for (const threadRef of threadRefs)
      await runCommands(context, threadRef.number === reservation?.pull ? (holder ?? threadRef) : threadRef, tip);
    snapshot = await ledger.read(withinMs);
    return stopIfEnded(await authorizePending(context, pending, snapshot), cluster, snapshot.cluster(name));
  };
  await takeInFreezesIfStale(context, tip);
  const first = await authorizeAfter(processCommandsIfStale, JUST_READ_MS);
  if (hasEndedFor(cluster, snapshot.cluster(name))) return undefined;
  if (context.appliesOnly && !reservation && needsNewPlan(first.blockers)) return undefined;
  // The next round records why. This is asked only here, because an apply that has started finishes.
  if ((await decideStart(context, pending, first, snapshot)).waiting) return undefined;
  if (first.blockers.length === 0 && !context.appliesOnly)
    for (const threadRef of threadRefs) await draftAhead(context, threadRef, { tip, snapshot });
  let authorization = first;
  let calls = 0;
  const recordNew = () => recordEmergencies(context, clusterLock, { pending, authorization, snapshot });
  const emergencies = await recordNew();
  const authorize = async () => {
    if (calls++ === 0) return first;
    authorization = await authorizeAfter(processCommands);
    emergencies.push(...(await recordNew()));
    return authorization;
  };

  const superseded = await findSuperseded(context, pending, clusterLock.record, snapshot);
  const stateUses = await findOtherStateUses(tree, name, snapshot);
  const blockers = first.blockers.length > 0 ? first.blockers : await keepPreviewCode(context, clusterLock, pending);
  const { result, facts, seen }: ObservedApply =
    blockers.length > 0
      ? { result: clusterResult(name, "blocked", { blockers }) }
      : await withProgressComment(context, clusterLock, threads, (watched) =>
          checkOutAndApply(watched, clusterLock, pending, first, {
            authorize,
            part: first.part,
            stateUses,
            hasPostStep: true,
          }),
        );
  const applyId = hasSucceeded(result) ? digestOf([name, run, context.job, host.clock.now()]) : undefined;
  const replacing = hasConverged(result) ? findReplacementIssue(pending, authorization, snapshot) : undefined;
  const keptIssue = replacing?.isApproved ? undefined : replacing?.number;
  const ending: TargetApplyEnding = {
    result: {
      ...result,
      commit: visibleCommit(target),
      ...(reservation && { reservedBy: reservation.pull }),
      applyId,
      ...(cluster.previewOf && {
        preview: describePreviewEnding(cluster, result, clusterLock.record, host.clock.now()),
      }),
      ...(hasConverged(result) && cluster.state === "abandoned" ? { abandoned: true } : {}),
    },
    facts,
    target: { cluster, commit: target.commit, inputs, at: host.clock.now() },
    upstream: pending.upstream,
    approvedPlans: authorization.approvedPlans,
    threads: threads.filter((number) => number !== keptIssue),
    targetApply: {
      run,
      snapshot,
      url: context.url,
      superseded,
      keptIssue,
      emergencies,
      base: target.base,
      reservation,
    },
    pending,
    authorization,
    before: clusterLock.record,
  };
  return learnFromApply(context, ending, { record: clusterLock.record, snapshot, seen });
}

async function checkOutAndApply(
  context: ActionContext,
  clusterLock: ClusterLock,
  { cluster, tip, target, pulls }: PendingChanges,
  { approvedPlans, protection }: ApplyAuthorization,
  guards: Omit<ApplyGuards, "checkFolders">,
): Promise<ObservedApply> {
  const { repo } = context;
  await checkAssetsBranch(repo, cluster, context.branch);
  const checkout = await checkOutCluster(repo, target.commit, cluster);
  const root = checkout.dir;
  const forChecks = new Map<string, Promise<Checkout>>();
  const folderOf = async (key: string, checkOut: (name: string) => Promise<Checkout>) =>
    (await memoizeAsync(forChecks, key, () => checkOut(`checks-${cluster.name}@${forChecks.size}`))).dir;
  const checkFolders = async (commit: string) => ({
    policy: await folderOf(commit, (name) => checkOutForChecks(repo, commit, name)),
    source: await folderOf("source", (name) => checkOutCluster(repo, target.commit, cluster, name)),
  });
  const pins = pinsToApply(
    clusterLock.record,
    approvedPlans.map(({ plan }) => plan),
  );
  const recorded = recordedIdentity(clusterLock.record);
  try {
    const { host, seen } = await watchCheckout(context.host, checkout, await repo.tree(target.commit), cluster);
    const under = toUpstreamPulls({ cluster, pulls });
    const links = await openActionLinks(context, cluster, {
      commit: target.commit,
      policyAt: tip,
      pulls: under,
      inApplyJob: true,
    });
    return await withClusterRun({ host, cluster, root, phase: "apply", pins, recorded, links }, async (clusterRun) => {
      await writeRecoveryNote(host, cluster.name, {
        root,
        commit: target.commit,
        pins,
        approvedPlans,
        protection,
        isTeardown: isTeardown(cluster),
      });
      return {
        ...(await applyCluster(
          clusterRun,
          clusterLock,
          { ...guards, checkFolders },
          commitStore(context, visibleCommit(target)),
        )),
        seen,
      };
    });
  } finally {
    for (const one of [checkout, ...(await Promise.all(forChecks.values()))]) await one.remove();
  }
}

/** Commits assets to the repository. `commit` is the one that was applied. */
export function commitStore(context: ActionContext, commit: string): AssetStore {
  const { repo, forge, host, branch, assetsParent } = context;
  return {
    parent: assetsParent,
    async save(request) {
      await context.waitForOthers?.("assets");
      return commitAssets({ ...request, repo, forge, clock: host.clock, defaultBranch: branch, commit });
    },
  };
}

/** After the unlock. An apply that was blocked on its plan is planned again, for people to approve. */
async function toWorkResult(
  context: ActionContext,
  ending: TargetApplyEnding,
  record: ClusterRecord,
): Promise<WorkResult> {
  const { result, pending, authorization, before, threads = [] } = ending;
  const { blockers } = result;
  const isTold = (number: number) => number !== ending.targetApply?.keptIssue;
  const threadRefs = threadRefsOf(pending).filter(({ number }) => isTold(number));
  const isFirst = hasConverged(result) && !before.converged && !pending.target.reservation;
  // The apply is done, and its outcome must not be lost over whom else to tell.
  const earlier = isFirst ? await findPullsBeforeValidSpec(context, pending).catch(() => []) : [];
  const workResult: WorkResult = {
    result,
    threadRefs,
    closeIssue: hasConverged(result) && record.issue === undefined ? before.issue : undefined,
    superseded: hasConverged(result) ? ending.targetApply?.superseded : undefined,
    waitingOn: await findBlockingThreads(context, threadRefs, blockers),
    alsoNotify: [...new Set([...before.threads, ...earlier])].filter(
      (number) => isTold(number) && !threads.includes(number),
    ),
  };
  const isBlockedOnPlan = result.result === "blocked" && needsNewPlan(blockers);
  const isStoppedTeardown =
    isTeardown(pending.cluster) && record.parked && (isBlockedOnPlan || result.result === "failed");
  // An open pull request is planned in its own way, which the unlock has asked for.
  if (!isStoppedTeardown && (!isBlockedOnPlan || pending.target.reservation)) return workResult;

  const snapshot = await context.ledger.read();
  const { approvalRequest, job } = await buildApprovalRequest(
    context,
    pending,
    { ...authorization, blockers: withStoppedTeardown(pending.cluster, blockers) },
    snapshot,
  );
  const { planData } = await runPlan(context, result.name, { ...job, inApplyJob: true });
  const resumeCounts = record.parked?.resumeCounts ?? approvalRequest.resumeCounts;
  return { ...workResult, planData, approvalRequest: { ...approvalRequest, resumeCounts } };
}
