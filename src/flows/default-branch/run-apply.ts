import { acquireLock, type ClusterLock } from "../../apply/cluster-lock.ts";
import { resultOfError } from "../../apply/converge-cluster.ts";
import { commitAssets } from "../../assets/commit.ts";
import type { Judgement } from "../../gate/authorize-apply.ts";
import { carryOverPins, mergePins, pinsOf } from "../../gate/coverage/pins.ts";
import { readInputs } from "../../inputs/edits.ts";
import type { ClusterRecord, LedgerSnapshot, Parked } from "../../model/ledger.ts";
import type { Pins } from "../../model/plan.ts";
import { clusterResult, hasConverged, type ClusterResult } from "../../model/result.ts";
import type { ThreadRecord } from "../../model/thread.ts";
import { scratchDir, withClusterRun } from "../../plan/cluster-run.ts";
import { throwIfInterrupted } from "../../retry/attempts.ts";
import type { StateUse } from "../../safety/declared-states.ts";
import { othersClaims } from "../../safety/shared-state.ts";
import { recordedIdentity } from "../../state/identity.ts";
import { settled } from "../../state/stages.ts";
import { isDue, readResumeCounts } from "../../state/status.ts";
import { checkoutName, fetchTip, type ActionContext } from "../action-context.ts";
import { buildApprovalRequest, needsNewPlan } from "../approval-request/build-request.ts";
import { applyCluster, type Applied, type AssetStore } from "../cluster/apply-cluster.ts";
import { runPlan } from "../cluster/run-plan.ts";
import { processCommands, processCommandsIfStale } from "../threads/process-commands.ts";
import { withProgressComment } from "../threads/progress-comment.ts";
import type { WorkResult } from "../work.ts";
import { findPendingChanges, holding, judged, threadRefsOf, type PendingChanges } from "./pending-changes.ts";

/** What the post step needs to finish an apply whose process died. */
export interface Note {
  root: string;
  commit: string;
  pins: Record<string, Pins>;
}

export function notePath(context: ActionContext, name: string): string {
  return `${scratchDir({ host: context.host, cluster: { name }, phase: "apply" })}/note.json`;
}

export function keeperOf({ repo, forge, host, branch, assetsParent }: ActionContext, commit: string): AssetStore {
  return {
    parent: assetsParent,
    keep: (request) => commitAssets({ ...request, repo, forge, clock: host.clock, defaultBranch: branch, commit }),
  };
}

/** Applies one due cluster under its lock. Nothing when it turns out that there is nothing for this run to apply. */
export async function runApply(context: ActionContext, name: string, since?: string): Promise<WorkResult | undefined> {
  let clusterLock: ClusterLock | undefined;
  try {
    throwIfInterrupted(context.host);
    context.onLock();
    const lock = {
      holder: { kind: "run" as const, ...context.run },
      token: context.job,
      since: context.host.clock.now(),
    };
    const taken = await acquireLock(context.ledger, { name, lock, since });
    if ("holder" in taken) {
      return {
        result: clusterResult(name, "postponed", { postponed: { why: "locked", holder: taken.holder } }),
        threadRefs: [],
      };
    }
    clusterLock = taken;
    return await underLock(context, taken);
  } catch (error) {
    // What went wrong is not the cluster's doing, so it stays due. The post step tries again to unlock.
    if (clusterLock?.record.lock) await clusterLock.release(`Unlock ${name}`).catch(() => undefined);
    return { result: resultOfError(name, error), threadRefs: [] };
  }
}

/** Only the tip that is fetched under the lock is ever applied, whichever event started the run. */
async function underLock(context: ActionContext, clusterLock: ClusterLock): Promise<WorkResult | undefined> {
  const { name } = clusterLock.record;
  const tip = await fetchTip(context);
  const { cluster, digest } = await readInputs(await context.repo.tree(tip), name);
  let snapshot = await context.ledger.read();
  const pending =
    cluster &&
    isDue(clusterLock.record, digest, snapshot, () => true) &&
    (await findPendingChanges(context, cluster, tip, snapshot));
  if (!pending) return void (await clusterLock.release(`Unlock ${name}`));

  const threadRefs = threadRefsOf(pending);
  let judgement: Judgement | undefined;
  const authorize = async () => {
    for (const threadRef of threadRefs)
      await (judgement ? processCommands : processCommandsIfStale)(context, threadRef, tip);
    snapshot = await context.ledger.read();
    return (judgement = await judged(context, pending, snapshot));
  };
  const first = await authorize();
  if (context.appliesOnly && needsNewPlan(first.blockers)) return void (await clusterLock.release(`Unlock ${name}`));
  const claims = await othersClaims(await context.repo.tree(tip), name, snapshot);
  const numbers = threadRefs.map(({ number }) => number);
  const { result, learnt } =
    first.blockers.length > 0
      ? { result: clusterResult(name, "blocked", { blockers: first.blockers }), learnt: {} }
      : await withProgressComment(context, clusterLock, numbers, (watched) =>
          applyTip(watched, clusterLock, pending, { first, authorize, claims }),
        );

  const asOf = snapshot;
  const done: WorkResult = { result: { ...result, commit: tip }, threadRefs: [...threadRefs] };
  const told = clusterLock.record.threads;
  if (hasConverged(result)) done.closeIssue = clusterLock.record.issue;
  await clusterLock.release(`Unlock ${name}: ${result.result}`, (record, now) => {
    const threads = threadRefs
      .flatMap(({ number }) => now.thread(number) ?? [])
      .map((thread) => served(thread, result));
    return { record: recorded(context, { ...record, ...learnt }, pending, result, asOf), threads };
  });
  done.waitingOn = await holding(context, threadRefs, result.blockers);
  done.alsoNotify = told.filter((number) => !threadRefs.some((threadRef) => threadRef.number === number));
  if (result.result !== "blocked" || !needsNewPlan(result.blockers) || !judgement) return done;

  snapshot = await context.ledger.read();
  const { approvalRequest, job } = await buildApprovalRequest(
    context,
    pending,
    { ...judgement, blockers: result.blockers },
    snapshot,
  );
  const { planData } = await runPlan(context, name, job);
  return {
    ...done,
    planData,
    approvalRequest: {
      ...approvalRequest,
      resumeCounts: clusterLock.record.parked?.resumeCounts ?? approvalRequest.resumeCounts,
    },
  };
}

async function applyTip(
  context: ActionContext,
  clusterLock: ClusterLock,
  { cluster, tip }: PendingChanges,
  { first, authorize, claims }: { first: Judgement; authorize: () => Promise<Judgement>; claims: StateUse[] },
): Promise<Applied> {
  const { host } = context;
  const checkout = await context.repo.checkout(tip, checkoutName(cluster.name));
  const pins = mergePins(
    carryOverPins(clusterLock.record.pins),
    ...first.approvedPlans.map(({ plan }) => pinsOf(plan)),
  );
  let unused: Judgement | undefined = first;
  const next = async () => {
    const authorization = unused ?? (await authorize());
    unused = undefined;
    return authorization;
  };
  try {
    return await withClusterRun(
      { host, cluster, root: checkout.dir, phase: "apply", pins, recorded: recordedIdentity(clusterLock.record) },
      async (clusterRun) => {
        await host.disk.write(
          notePath(context, cluster.name),
          JSON.stringify({ root: checkout.dir, commit: tip, pins } satisfies Note),
        );
        return applyCluster(clusterRun, clusterLock, { authorize: next, stateUses: claims }, keeperOf(context, tip));
      },
    );
  } finally {
    await checkout.remove();
  }
}

/** A failure that belongs to no stage, such as one of GitHub's, leaves the cluster due. Others park it. */
function recorded(
  context: ActionContext,
  record: ClusterRecord,
  pending: PendingChanges,
  result: ClusterResult,
  snapshot: LedgerSnapshot,
): ClusterRecord {
  const { tip, inputs } = pending;
  if (hasConverged(result)) {
    return {
      ...settled(record, pending.cluster, { commit: tip, inputs, at: context.host.clock.now() }),
      since: tip,
      issue: undefined,
    };
  }
  const seated = threadRefsOf(pending).map(({ number }) => number);
  // Where no thread answers for it, those that were last told can still free it.
  const threads = seated.length > 0 ? seated : record.threads;
  const stopped = result.stages.some(({ diagnostics, unconverged }) => diagnostics.length + unconverged.length > 0);
  if (result.result !== "blocked" && !stopped) return { ...record, threads, parked: undefined, unfinished: true };
  return { ...record, threads, parked: parkedAt(context, result, inputs, readResumeCounts(threads, snapshot)) };
}

export function parkedAt(
  { run }: ActionContext,
  result: ClusterResult,
  inputs: string,
  resumeCounts: Parked["resumeCounts"],
): Parked {
  const [only, other] = result.blockers;
  const waitsFor = only?.kind === "waits-for" && !other ? only.after : undefined;
  return {
    why: result.result === "blocked" ? "blocked" : "failed",
    inputs,
    resumeCounts: resumeCounts,
    waitsFor,
    unreportedBy: run,
  };
}

/** `--untaint` is for one apply. `/apply` itself holds until the cluster matches, so that `/approve` can resume it. */
function served(thread: ThreadRecord, result: ClusterResult): ThreadRecord {
  const { name } = result;
  const without = <T>(all: Record<string, T>) =>
    Object.fromEntries(Object.entries(all).filter(([key]) => key !== name));
  const { requests } = thread;
  if (hasConverged(result)) {
    return { ...thread, requests: { ...requests, apply: without(requests.apply), replace: without(requests.replace) } };
  }
  const asked = Object.hasOwn(requests.apply, name) ? requests.apply[name] : undefined;
  if (!asked || result.stages.length === 0) return thread;
  return { ...thread, requests: { ...requests, apply: { ...requests.apply, [name]: { ...asked, untaint: [] } } } };
}
