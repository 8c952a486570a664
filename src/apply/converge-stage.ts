import type { ApplyAuthorization } from "../gate/authorize-apply.ts";
import { canonical } from "../lib/digest.ts";
import type { Blocker } from "../model/approval.ts";
import { succeeded, type Outcome } from "../model/diagnostic.ts";
import type { ClusterRecord } from "../model/ledger.ts";
import type { StageRun } from "../plan/cluster-run.ts";
import { backOff, Interrupted, throwIfInterrupted } from "../retry/attempts.ts";
import { withRetryPatterns } from "../retry/retry-pattern.ts";
import { timeoutOf } from "../retry/schedule.ts";
import { checkStageSafety } from "../safety/check-safety.ts";
import { forgetStage } from "../state/stages.ts";
import { applyAndRecord, sourcesOf } from "./apply-plan.ts";
import { failStage, type AuthorizedApply, type StageOutcome, type StageStop } from "./apply-state.ts";
import { settleEndings } from "./change-endings.ts";
import { checkCoverage } from "./check-coverage.ts";
import { checkDeferredStage } from "./deferred-checks.ts";
import { owedReplacements, planAgain, type FreshPlan } from "./fresh-plan.ts";
import { listChanges } from "./list-changes.ts";
import { planNextPhase } from "./next-phase.ts";
import { checksBetweenPhases, waitForStage } from "./ready.ts";
import { checkConverged } from "./unconverged.ts";

/** A stage's progress between two applies. */
interface StageProgress {
  /** The number of the next attempt. Each phase has its own. */
  n: number;
  first: boolean;
  /** What the phase that has just ended cleanly was to change. */
  applied?: string[];
}

/** Plan, check that the plan is covered, apply that very plan, wait, and plan again; for each phase and each retry. */
export async function convergeStage(run: StageRun, applyState: AuthorizedApply): Promise<StageOutcome> {
  let progress: StageProgress = { n: 1, first: true };
  for (;;) {
    const next = await planAndCheck(run, applyState, progress);
    if (!("kind" in next)) progress = next;
    else {
      if (next.kind === "converged" && run.stage.state !== "present" && !run.targets) {
        await applyState.clusterLock.update(`Forget stage ${run.stage.name} of ${run.subject.cluster}`, (record) => ({
          record: forgetStage(record, run.stage),
        }));
      }
      return next;
    }
  }
}

function blockedBy(blockers: Blocker[]): StageStop | undefined {
  return blockers.length > 0 ? { kind: "blocked", blockers } : undefined;
}

async function planAndCheck(
  run: StageRun,
  applyState: AuthorizedApply,
  progress: StageProgress,
): Promise<StageOutcome | StageProgress> {
  const { clusterLock } = applyState;
  const authorization = await applyState.authorize();
  if (authorization.blockers.length > 0) return { kind: "blocked", blockers: authorization.blockers };
  await clusterLock.restoreJournal(Math.min(...authorization.approvedPlans.map(({ seq }) => seq)));
  const planned = await repairAndPlan(run, applyState, authorization, progress);
  if (!planned.ok) return failStage(run, planned.diagnostics);
  const whole = planned.value;
  const hasNothingToApply =
    whole.planned.outputs.length === 0 &&
    whole.fingerprints.every(({ volatile }) => volatile && authorization.approvedPlans.length === 0);
  settleEndings(run, whole.fingerprints);
  if (!hasNothingToApply) listChanges(run, whole.fingerprints, authorization);
  const stop =
    checkConverged(
      run,
      whole.fingerprints.filter((_, index) => progress.applied?.includes(whole.planned.changes[index]?.address ?? "")),
    ) ??
    blockedBy(
      await checkStageSafety(run, whole.planned, clusterLock.record, applyState.stateUses, authorization.approvedPlans),
    ) ??
    (hasNothingToApply ? undefined : blockedBy(await checkCoverage(run, whole, authorization, applyState)));
  if (stop) return stop;
  if (hasNothingToApply) return verifyConverged(run, applyState, { whole });
  const failedChecks = blockedBy(await checkDeferredStage(run, authorization, applyState));
  if (failedChecks) return failedChecks;
  return applyNextPhase(run, applyState, { authorization, whole, progress });
}

async function applyNextPhase(
  run: StageRun,
  applyState: AuthorizedApply,
  now: { authorization: ApplyAuthorization; whole: FreshPlan; progress: StageProgress },
) {
  const { authorization, whole, progress } = now;
  const { clusterLock } = applyState;
  const owed = owedReplacements(run.stage.name, authorization.approvedPlans, clusterLock.record);
  const unready = progress.first ? await waitForResumedPhase(run, clusterLock.record, authorization, whole) : undefined;
  if (unready) return unready;

  const planned = await planNextPhase(run, whole, { n: progress.n, owed });
  if (!planned.ok) return failStage(run, planned.diagnostics);
  const { part, only } = planned.value;
  const stop =
    part.planned === whole.planned ? undefined : blockedBy(await checkCoverage(run, part, authorization, applyState));
  if (stop) return stop;
  const createsInLaterPhase = whole.planned.changes.some(
    ({ action, address }) => action === "create" && !only?.includes(address),
  );
  const phase = only && {
    stage: run.stage.name,
    sources: sourcesOf(authorization),
    only,
    checks: await checksBetweenPhases(run, createsInLaterPhase),
  };

  throwIfInterrupted(run.host);
  const env = await run.quietStep(({ signal }) => run.clusterRun.env(timeoutOf(run.policy, progress.n), signal));
  if (!env.ok) return failStage(run, env.diagnostics);
  const { report, attempt, n } = await applyAndRecord(run, applyState, authorization, {
    whole,
    part,
    phase,
    n: progress.n,
    env: env.value,
  });
  if (report.outcome.ok && !phase) return verifyConverged(run, applyState, { n });
  if (report.outcome.ok) {
    const ready = await waitForStage(run, phase?.checks ?? []);
    // An engine may have to carry out pending moves by themselves before it can plan a part.
    const moves = part.fingerprints.length > 0 && part.fingerprints.every(({ action }) => action === "move");
    return ready.ok ? { n: 1, first: false, applied: moves ? [] : only } : failStage(run, ready.diagnostics);
  }
  if (run.host.signal.aborted && !clusterLock.record.needsUnlock) throw new Interrupted("cancelled");
  if (attempt.outcome === "permanent" || n >= run.policy.attempts)
    return failStage(run, withRetryPatterns(report.outcome.diagnostics, run.policy));
  await backOff(run, attempt, n);
  return { n: n + 1, first: false };
}

/** A run may have ended before its last phase was ready, so wait for that first. A newly approved change may be the fix, and does not wait. */
async function waitForResumedPhase(
  run: StageRun,
  { phase }: ClusterRecord,
  authorization: ApplyAuthorization,
  whole: FreshPlan,
): Promise<StageStop | undefined> {
  if (phase?.stage !== run.stage.name || canonical(phase.sources) !== canonical(sourcesOf(authorization)))
    return undefined;
  if (
    whole.planned.changes.some(
      ({ address }, index) => phase.only.includes(address) && !whole.fingerprints[index]?.volatile,
    )
  )
    return undefined;
  const planned = run.engine.ready ? await planAgain(run, 1, [], { only: phase.only }) : undefined;
  const ready = planned && !planned.ok ? planned : await waitForStage(run, phase.checks);
  return ready.ok ? undefined : failStage(run, ready.diagnostics);
}

/** Done means ready, with an empty plan. `whole` is that plan already where nothing was applied. */
async function verifyConverged(
  run: StageRun,
  applyState: AuthorizedApply,
  end: { whole: FreshPlan } | { n: number },
): Promise<StageOutcome> {
  if ("whole" in end) applyState.reached.set(run.stage.name, end.whole.planned);
  // The stage's own checks are about all of it.
  const ready = await waitForStage(run, run.targets ? [] : run.stage.ready);
  if (!ready.ok) return failStage(run, ready.diagnostics);
  if ("whole" in end) return { kind: "converged" };
  const again = await planAgain(run, end.n);
  if (!again.ok) return failStage(run, again.diagnostics);
  applyState.reached.set(run.stage.name, again.value.planned);
  settleEndings(run, again.value.fingerprints);
  return checkConverged(run, again.value.fingerprints) ?? { kind: "converged" };
}

/** Carries out `/unlock` and `--untaint`, and gives the plan that follows. */
async function repairAndPlan(
  run: StageRun,
  applyState: AuthorizedApply,
  authorization: ApplyAuthorization,
  { n, first }: StageProgress,
): Promise<Outcome<FreshPlan>> {
  const { engine, stage } = run;
  const nothing = Promise.resolve(succeeded(undefined));
  if (first && applyState.unlock && stage.state !== "abandoned" && !run.clusterRun.recorded.gone.includes(stage.name)) {
    const unlocked = await run.quietStep((attempt) => engine.unlock?.(attempt) ?? nothing);
    if (!unlocked.ok) return unlocked;
    run.invalidate();
  }
  const plan = () =>
    planAgain(run, n, owedReplacements(stage.name, authorization.approvedPlans, applyState.clusterLock.record));
  const fresh = await plan();
  const kept = (fresh.ok && first ? fresh.value.planned.changes : []).filter(
    ({ remnant, address }) => remnant === "tainted" && authorization.untaint.includes(address),
  );
  for (const { address } of kept) {
    const untainted = await run.quietStep((attempt) => engine.untaint?.(address, attempt) ?? nothing);
    if (!untainted.ok) return untainted;
    run.invalidate();
  }
  return kept.length > 0 ? plan() : fresh;
}
