import { resultOfError } from "../../apply/converge-cluster.ts";
import { readDependencyGraph, type DependencyGraph } from "../../inputs/dependency-graph.ts";
import { basisOf } from "../../inputs/read-inputs.ts";
import { unlessThrown } from "../../lib/unless-thrown.ts";
import type { Blocker } from "../../model/approval.ts";
import { isTeardown, type Cluster } from "../../model/cluster.ts";
import { JUST_READ_MS, type LedgerSnapshot } from "../../model/ledger.ts";
import type { LockHolder } from "../../model/lock-holder.ts";
import { findingsOf } from "../../model/problem.ts";
import { reservationKey, visibleCommit } from "../../model/reservation.ts";
import { clusterResult, lockedResult } from "../../model/result.ts";
import { readClusters } from "../../spec/discover.ts";
import { dashboardIssue } from "../../state/dashboard.ts";
import { findFormerRecord } from "../../state/identity.ts";
import { isTornDown } from "../../state/preview.ts";
import { wasTakenFrom } from "../../state/reservation.ts";
import { isConverged, isDue } from "../../state/status.ts";
import { isSelected, type ActionContext } from "../action-context.ts";
import { buildApprovalRequest, needsNewPlan, threadsAskingForPlan } from "../approval-request/build-request.ts";
import { closeStaleIssues } from "../approval-request/cluster-issue.ts";
import { buildDriftCheck, mayHaveDrifted } from "../approval-request/drift.ts";
import { isDriftCheckDue } from "../approval-request/drift-every.ts";
import { buildWaitResult } from "../approval-request/record-wait.ts";
import { awaitsReplacementPlan } from "../approval-request/replacements-left.ts";
import { carryOutRename } from "../cluster/under-lock.ts";
import { warnOfUnmatchedPatterns } from "../clusters-input.ts";
import { fetchGovernance } from "../fetch-policy.ts";
import { attendToMergesBehind, restoreHiddenPlans } from "../reservation/merges-behind.ts";
import { withReservedClusters } from "../reservation/reserved-clusters.ts";
import { settleReservations } from "../reservation/settle.ts";
import { readTarget, type TargetInputs } from "../reservation/target.ts";
import { followRenames } from "../threads/follow-renames.ts";
import { takeInUnfreezes } from "../threads/freezes.ts";
import { postLostOutcomes } from "../threads/lost-outcomes.ts";
import { processCommandsIfStale } from "../threads/process-commands.ts";
import { newRouting, toPlanWork, type Routing, type Work } from "../work.ts";
import { authorizePending } from "./authorize.ts";
import { stopForBrokenSpecs } from "./broken-specs.ts";
import { decideStart, isWaitingAlready } from "./decide-start.ts";
import { checkDeletedSpecs, mayLackSpecs } from "./deleted-specs.ts";
import { findExpectedUpstream, requestMissingOutputs } from "./expected-readers.ts";
import {
  acceptHarmlessRewrite,
  recordFollowedRewrite,
  resumeForOtherThreads,
  resumeWithoutThread,
} from "./history-changes.ts";
import { accountForParked } from "./parked-clusters.ts";
import { findPendingChanges, threadRefsOf, type PendingChanges } from "./pending-changes.ts";
import { areThreadsQuiet } from "./quiet-threads.ts";
import { clearDeadRuns } from "./stale-locks.ts";
import { forgetOldName } from "./unused-record.ts";
import { upgradeInputs } from "./upgrade-inputs.ts";

export interface RouteDueOptions {
  /** Clusters that this run has given up on. */
  skip?: ReadonlySet<string>;
  /** Only these. */
  only?: string[];
  /** Also run the pending commands on the threads of parked clusters, in case the run for them was dropped. */
  allThreads?: boolean;
  /** Also plan the clusters that are not due, to find what was changed outside git, and name the parked ones. */
  drift?: boolean;
  /** Somebody started this sweep, so `driftEvery` spares no cluster. */
  byHand?: boolean;
  /** The thread whose comment started the run. */
  thread?: number;
}

/** The routing of the default branch, while it is worked out. */
interface DueScan extends RouteDueOptions {
  context: ActionContext;
  tip: string;
  /** Each cluster's target, and the digest of its inputs there. */
  targets: Map<string, TargetInputs>;
  snapshot: LedgerSnapshot;
  routing: Routing;
  graph: DependencyGraph;
  /** The clusters that this round applies. */
  applying: Map<string, PendingChanges>;
  /** The clusters that this round has found to wait. For those in `undecided`, the next round knows until when. */
  waiting: Set<string>;
  undecided: Set<string>;
}

/** Works out from the ledger and git which clusters are due, and whether each is applied or needs a person. */
export async function routeDue(context: ActionContext, tip: string, options: RouteDueOptions): Promise<Routing> {
  const tree = await context.repo.tree(tip);
  const [specs, policy] = await Promise.all([readClusters(tree), fetchGovernance(context, tip)]);
  const routing = newRouting({
    findings: [...specs.findings, ...policy.findings],
    looksAgain: true,
    listsParked: options.drift,
  });
  const { snapshot: seen, errors } = await upgradeInputs(context, specs.clusters, tip);
  const settled = await settleReservations(context, tip, seen);
  if (settled.tip !== tip) return routeDue(context, settled.tip, options);
  const isWanted = (name: string) =>
    isSelected(context, name) && !options.skip?.has(name) && (options.only?.includes(name) ?? true);
  const behind =
    options.allThreads || options.thread !== undefined
      ? await attendToMergesBehind(
          context,
          specs.clusters.filter(({ name }) => isWanted(name)),
          tip,
          seen,
        )
      : undefined;
  const snapshot = settled.hasChanged || behind ? await context.ledger.read() : seen;
  routing.hasDashboard = policy.governance.policy.dashboard || dashboardIssue(snapshot) !== undefined;
  const graph = await readDependencyGraph(tree);
  const scan: DueScan = {
    ...options,
    context,
    tip,
    targets: new Map(),
    snapshot,
    routing,
    graph,
    applying: new Map(),
    waiting: new Set(),
    undecided: new Set(),
  };
  const clusters = await withReservedClusters(context.repo, { tip, graph }, snapshot, errors);
  const digestInputs = async () => {
    for (const one of clusters) {
      const record = unlessThrown(() => scan.snapshot.cluster(one.name));
      scan.targets.set(one.name, await readTarget(context.repo, one.name, tip, record, basisOf(one, scan.snapshot)));
    }
  };
  await digestInputs();
  if (
    await requestMissingOutputs(context, { tree, graph, ...policy.governance, snapshot }, (name) =>
      matchesTarget(scan, name),
    )
  )
    scan.snapshot = await context.ledger.read();

  const prefix = policy.governance.policy.commandPrefix;
  routing.findings.push(
    ...(await postLostOutcomes(context, scan.snapshot, { prefix, isSweep: options.drift }).catch(findingsOf)),
  );
  if (
    options.allThreads &&
    specs.broken.length === 0 &&
    !(await mayLackSpecs(context, specs.clusters, tip, scan.snapshot))
  ) {
    const deleted = await checkDeletedSpecs(context, specs.clusters, scan.snapshot).catch(findingsOf);
    if (options.drift)
      routing.findings.push(
        ...deleted,
        ...(await closeStaleIssues(context, specs.clusters, scan.snapshot).then(() => [], findingsOf)),
      );
  }
  if (options.allThreads || options.thread !== undefined) {
    routing.warnings = warnOfUnmatchedPatterns(context, specs);
    await stopForBrokenSpecs(context, specs, scan.snapshot, options.thread).then(
      (stopped) => routing.results.push(...stopped),
      (error: unknown) => routing.findings.push(...findingsOf(error)),
    );
  }
  /** One cluster's trouble, such as a damaged record, stops no other. */
  const failCluster = (name: string) => (error: unknown) =>
    void routing.results.push({ result: resultOfError(name, error), threadRefs: [] });
  const selected = clusters.filter(({ name }) => isWanted(name));
  for (const [name, error] of errors)
    if (isWanted(name) && clusters.every((one) => one.name !== name)) failCluster(name)(error);
  const candidates = new Map<string, PendingChanges>();
  for (const cluster of selected) {
    const fail = failCluster(cluster.name);
    const pending = errors.has(cluster.name)
      ? fail(errors.get(cluster.name))
      : await prepareCluster(scan, cluster).catch(fail);
    if (pending) candidates.set(cluster.name, pending);
  }
  await takeInUnfreezes(context, [...candidates.values()], scan).catch((error: unknown) =>
    routing.findings.push(...findingsOf(error)),
  );
  scan.snapshot = await context.ledger.read();
  // Another run may have learnt an input meanwhile.
  await digestInputs();
  for (const cluster of selected) {
    const pending = candidates.get(cluster.name);
    try {
      const current = !(await routeExpected(scan, cluster)) && pending && (await withoutApplied(scan, pending));
      if (current) await routeCluster(scan, current);
    } catch (error) {
      failCluster(cluster.name)(error);
    }
  }
  const isRouted = (name: string) =>
    [...routing.work.map((one) => one.cluster), ...routing.results.map((one) => one.result.name)].includes(name);
  for (const result of behind ?? []) if (!isRouted(result.name)) routing.results.push({ result, threadRefs: [] });
  return routing;
}

/** Brings a cluster's record and its threads' commands up to date. Nothing when there is surely no work for it. */
async function prepareCluster(scan: DueScan, cluster: Cluster): Promise<PendingChanges | undefined> {
  const { context, tip } = scan;
  const { name } = cluster;
  if (await clearDeadRuns(context, name, scan.snapshot)) scan.snapshot = await context.ledger.read();
  const former = findFormerRecord(cluster, scan.snapshot);
  if (former) {
    await clearDeadRuns(context, former.name, scan.snapshot);
    const holder = await carryOutRename(context.ledger, cluster);
    scan.snapshot = await context.ledger.read();
    if (holder) return postponeLocked(scan, name, holder);
  } else await forgetOldName(context, cluster, scan.snapshot);
  const record = scan.snapshot.cluster(name);
  // Another run has torn it down meanwhile.
  if (cluster.previewOf && !record?.preview) return undefined;
  const replans = !record?.reservation && awaitsReplacementPlan(record, scan.snapshot);
  if (record && matchesTarget(scan, name) && !record.parked && !record.waiting) {
    await acceptHarmlessRewrite(context, record, tip);
    if (!scan.drift && !replans) return undefined;
  }
  const isCommentedOn = scan.thread !== undefined && record?.threads.includes(scan.thread);
  const isAsked = scan.allThreads === true || isCommentedOn === true || replans;
  if (!isDueNow(scan, name) && !isAsked && !record?.parked?.waitsFor) return undefined;
  if (await staysParked(scan, name)) return undefined;
  let pending = await findPendingChanges(context, cluster, tip, scan.snapshot);
  for (const { threadRef } of cluster.renamedFrom === undefined ? [] : pending.pulls) {
    // Commands that were typed under the old name are bound to their plan first.
    await processCommandsIfStale(context, threadRef, tip);
    if (!(await followRenames(context, threadRef, await context.ledger.read(JUST_READ_MS)))) continue;
    scan.snapshot = await context.ledger.read(JUST_READ_MS);
    pending = await findPendingChanges(context, cluster, tip, scan.snapshot);
  }
  await restoreHiddenPlans(context, pending, scan.snapshot);
  await recordFollowedRewrite(context, pending, record);
  await resumeForOtherThreads(context, pending, scan.snapshot);
  if (scan.drift) await resumeWithoutThread(context, record);
  for (const threadRef of threadRefsOf(pending)) await processCommandsIfStale(context, threadRef, tip);
  return pending;
}

/** It is not due, has no command waiting, and neither has one of the clusters that it may be waiting for. */
async function staysParked(scan: DueScan, name: string, seen: string[] = []): Promise<boolean> {
  const record = scan.snapshot.cluster(name);
  if (!record || seen.includes(name) || isDueNow(scan, name)) return false;
  if (!(await areThreadsQuiet(scan.context, record, scan))) return false;
  const { waitsFor } = record.parked ?? {};
  for (const other of waitsFor ?? []) if (await staysParked(scan, other, [...seen, name])) return true;
  return waitsFor === undefined;
}

/** Another run may have applied some of the changes while their threads were read, or a command moved the target. */
async function withoutApplied({ context, snapshot, targets }: DueScan, pending: PendingChanges) {
  const { tip, since, target } = pending;
  const record = snapshot.cluster(pending.cluster.name);
  const isSameTarget = reservationKey(record?.reservation) === reservationKey(target.reservation);
  if (isSameTarget && (record?.since ?? since) === since) return pending;
  const { cluster } = targets.get(pending.cluster.name) ?? {};
  return cluster && findPendingChanges(context, cluster, tip, snapshot);
}

/** Adds the cluster's apply, its plan for an approval request, its drift check, or why it waits. */
async function routeCluster(scan: DueScan, pending: PendingChanges): Promise<void> {
  const { context, snapshot, routing } = scan;
  const { cluster, rules, target } = pending;
  const { reservation } = target;
  const { name } = cluster;
  const record = snapshot.cluster(name);
  if (record && isTornDown(record)) return;
  const due = isDueNow(scan, name);
  const isPlannedHere = !reservation || isTeardown(cluster);
  const replan = isPlannedHere && threadsAskingForPlan(pending, snapshot).length > 0;
  if (!due && !replan) {
    const isIdle = record && matchesTarget(scan, name) && mayHaveDrifted(record) && !pending.issue.cause;
    if (!scan.drift || (reservation && record?.parked?.target !== reservationKey(reservation))) return;
    const checksDrift =
      !reservation && (scan.byHand === true || isDriftCheckDue(record, rules, context.host.clock.now()));
    if (isIdle) routing.work.push(...(checksDrift ? [await buildDriftCheck(context, pending, snapshot)] : []));
    else if (record?.parked && record.lock) postponeLocked(scan, name, record.lock.holder);
    else await accountForParked(context, routing, pending, snapshot, { checksDrift });
    return;
  }
  if (record?.lock) return postponeLocked(scan, name, record.lock.holder);

  const authorization = await authorizePending(context, pending, snapshot);
  // A cluster that a failed plan parked still has to ask for its approval, once a new plan succeeds.
  const asksAgain = record?.parked?.why === "failed" && !record.unfinished && needsNewPlan(authorization.blockers);
  const blockers = due || asksAgain ? authorization.blockers.filter((blocker) => !endsInThisRun(scan, blocker)) : [];
  if (!replan) {
    const start = await decideStart(
      context,
      pending,
      { ...authorization, blockers },
      snapshot,
      (other) => scan.waiting.has(other) || findApply(scan, other) !== undefined,
    );
    const followsThisRound =
      blockers.length < authorization.blockers.length || blockers.some((one) => isUndecided(scan, one));
    if (start.waiting) {
      scan.waiting.add(name);
      if (followsThisRound) scan.undecided.add(name);
      else routing.results.push(await buildWaitResult(context, pending, start.waiting, snapshot));
      return;
    }
    if (blockers.length === 0) return addApply(scan, pending, authorization.blockers);
  }
  const { approvalRequest, job } = await buildApprovalRequest(
    context,
    pending,
    { ...authorization, blockers },
    snapshot,
  );
  if (replan || (needsNewPlan(blockers) && isPlannedHere))
    routing.work.push({ ...toPlanWork(name, job, rules), approvalRequest });
  else {
    const result = clusterResult(name, "blocked", {
      blockers,
      commit: visibleCommit(target),
      ...(reservation && { reservedBy: reservation.pull }),
    });
    routing.results.push({ result, threadRefs: approvalRequest.threadRefs, approvalRequest });
  }
}

/** Adds the apply of a cluster that is not due yet, but that this round will make due, if nothing else holds it up. */
async function routeExpected(scan: DueScan, cluster: Cluster): Promise<boolean> {
  const { context, snapshot, routing, tip } = scan;
  const { name } = cluster;
  const expected = findExpectedUpstream(scan.graph, name, scan.applying, snapshot);
  if (expected.length === 0 || routing.results.some(({ result }) => result.name === name)) return false;
  const { lock, reservation } = snapshot.cluster(name) ?? {};
  if (isDueNow(scan, name) || lock || reservation) return false;
  const pending = await findPendingChanges(context, cluster, tip, snapshot, expected);
  const authorization = await authorizePending(context, pending, snapshot);
  const { blockers } = authorization;
  if (!blockers.every((blocker) => endsInThisRun(scan, blocker))) return false;
  if ((await decideStart(context, pending, { ...authorization, blockers: [] }, snapshot)).waiting) return false;
  addApply(scan, pending, blockers);
  return true;
}

function endsInThisRun(scan: DueScan, blocker: Blocker): boolean {
  return blocker.kind === "waits-for" && blocker.after.every((other) => findApply(scan, other));
}

function isUndecided(scan: DueScan, blocker: Blocker): boolean {
  return (
    blocker.kind === "waits-for" && blocker.after.some((other) => scan.undecided.has(other) || findApply(scan, other))
  );
}

/** In the wave after the last of those that it waits for, or whose outputs are about to change under it. */
function addApply(scan: DueScan, pending: PendingChanges, blockers: Blocker[]): void {
  const { graph, applying, snapshot, routing } = scan;
  const { cluster, rules, since } = pending;
  const before = [
    ...graph.afterOf(cluster.name),
    ...blockers.flatMap((blocker) => (blocker.kind === "waits-for" ? blocker.after : [])),
    ...findExpectedUpstream(graph, cluster.name, applying, snapshot).map((one) => one.cluster),
  ];
  const wave = Math.max(-1, ...before.map((other) => findApply(scan, other)?.wave ?? -1)) + 1;
  routing.work.push({
    cluster: cluster.name,
    phase: "apply",
    environment: rules.environment,
    wave,
    since,
    ...(cluster.previewOf && { isPreview: true }),
  });
  // The readers that a pull request has not reserved wait for its merge.
  if (!pending.target.reservation) applying.set(cluster.name, pending);
}

function matchesTarget({ snapshot, targets }: DueScan, name: string): boolean {
  const record = snapshot.cluster(name);
  return (
    isConverged(record, targets.get(name)?.inputs ?? "") && (record?.reservation?.state ?? "applied") === "applied"
  );
}

function isDueNow(scan: DueScan, name: string): boolean {
  const { snapshot, targets } = scan;
  const record = snapshot.cluster(name);
  const isOnItsWay = (other: string) =>
    !wasTakenFrom(record?.reservation, other, snapshot) &&
    (matchesTarget(scan, other) ||
      findApply(scan, other) !== undefined ||
      scan.waiting.has(other) ||
      isWaitingAlready(other, snapshot));
  return isDue(record, targets.get(name)?.inputs ?? "", snapshot, isOnItsWay);
}

function findApply({ routing }: DueScan, name: string): Work | undefined {
  return routing.work.find(({ cluster, phase }) => cluster === name && phase === "apply");
}

function postponeLocked({ routing }: DueScan, name: string, holder: LockHolder): undefined {
  routing.results.push({ result: lockedResult(name, holder), threadRefs: [] });
}
