import { recordApply } from "../../apply/apply-plan.ts";
import type { ApplyState } from "../../apply/apply-state.ts";
import { noteEndings } from "../../apply/change-endings.ts";
import { journalCleanEnding } from "../../apply/clean-ending.ts";
import { resumeLock, type ClusterLock } from "../../apply/cluster-lock.ts";
import { resultOfError } from "../../apply/converge-cluster.ts";
import { planAgain } from "../../apply/fresh-plan.ts";
import { listChanges } from "../../apply/list-changes.ts";
import { restoreChanges } from "../../apply/saved-changes.ts";
import { readInputs } from "../../inputs/read-inputs.ts";
import { unlessThrown } from "../../lib/unless-thrown.ts";
import type { Blocker } from "../../model/approval.ts";
import { succeeded } from "../../model/diagnostic.ts";
import type { ClusterRecord } from "../../model/ledger.ts";
import { clusterResult } from "../../model/result.ts";
import type { ClusterRun } from "../../plan/cluster-run.ts";
import { withClusterRun } from "../../plan/open-cluster.ts";
import { withTeardown } from "../../spec/to-preview.ts";
import { dashboardIssue } from "../../state/dashboard.ts";
import { recordedIdentity } from "../../state/identity.ts";
import { abandonApply } from "../../state/journal.ts";
import { threadsToNotify } from "../../state/lock.ts";
import type { ActionContext } from "../action-context.ts";
import { completeApply, newApplyState, type ApplyOutcome } from "../cluster/apply-cluster.ts";
import { workAndUnlock } from "../cluster/under-lock.ts";
import { withDashboard } from "../dashboard/update-dashboard.ts";
import { finishRound } from "../finish-round.ts";
import type { RunReport } from "../run-totals.ts";
import { clearProgress } from "../threads/progress-comment.ts";
import { newRouting, type WorkResult } from "../work.ts";
import { readRecoveryNote, type RecoveryNote } from "./recovery-note.ts";
import { commitStore } from "./run-apply.ts";

/**
 * The post step, once the engines of the dead main step have ended: it journals what they did, saves the assets and
 * unlocks. What is left stays due.
 */
export async function runPostStep(context: ActionContext): Promise<RunReport> {
  const snapshot = await context.ledger.read();
  // A record that cannot be read was not locked by this job.
  const records = snapshot.clusterNames().flatMap((name) => unlessThrown(() => snapshot.cluster(name)) ?? []);
  const locked = records.filter(({ lock }) => lock?.token === context.job);
  const routing = newRouting({ hasDashboard: locked.length > 0 && dashboardIssue(snapshot) !== undefined });
  return withDashboard(context, routing, async () =>
    finishRound(context, routing, await Promise.all(locked.map((record) => recoverCluster(context, record)))),
  );
}

async function recoverCluster(context: ActionContext, record: ClusterRecord): Promise<WorkResult> {
  const { name } = record;
  const threads = threadsToNotify(record);
  const clusterLock = resumeLock(context.ledger, record);
  const { result } = await workAndUnlock(clusterLock, async () => {
    const outcome = await recoverApply(context, clusterLock).catch((error: unknown) => ({
      result: resultOfError(name, error),
    }));
    return { ...outcome, threads };
  });
  for (const thread of record.threads)
    await clearProgress(context, thread, ({ job }) => job === context.job).catch(() => undefined);
  // Also when the recovery failed, people must hear that the cluster needs one of them.
  const { needsUnlock } = clusterLock.record;
  const blockers: Blocker[] = needsUnlock ? [{ kind: "needs-unlock", cluster: name, ...needsUnlock }] : result.blockers;
  return { result: { ...result, blockers }, threadRefs: [], alsoNotify: threads };
}

async function recoverApply(context: ActionContext, clusterLock: ClusterLock): Promise<ApplyOutcome> {
  const { host, repo } = context;
  await journalCleanEnding(host, clusterLock);
  const { record } = clusterLock;
  const cancelled = clusterResult(record.name, "postponed", { postponed: { why: "cancelled" } });
  const note = await readRecoveryNote(host, record.name);
  if (!note || !record.unfinished) return { result: cancelled };
  const { root, commit, pins } = note;
  const { cluster: spec } = await readInputs(await repo.tree(commit), record.name);
  const cluster = spec && note.isTeardown ? withTeardown(spec, record.preview) : spec;
  if (!cluster) return { result: cancelled };

  return withClusterRun(
    { host, cluster, root, phase: "apply", pins, recorded: recordedIdentity(record) },
    async (clusterRun) => {
      const applyState = { ...newApplyState(clusterLock), applied: true };
      await journalInterruptedApply(clusterRun, applyState, note);
      const lastStage = record.inFlight?.stage ?? clusterLock.record.journal.at(-1)?.stage;
      const knowsSecrets = await findSecretsAgain(clusterRun, applyState, lastStage);
      const stages = clusterRun.stages.map(({ result }) => ({ ...result, attempts: [] }));
      const assetStore = { ...commitStore(context, commit), allSensitive: !knowsSecrets };
      const { result, facts } = await completeApply(
        clusterRun,
        applyState,
        { ...cancelled, stages, commit },
        assetStore,
      );
      // These plans were not checked against an approval, so their versions and identities must not pass for applied ones.
      return { result, facts: { ...facts, stages: [] } };
    },
  );
}

async function journalInterruptedApply(
  { stages }: ClusterRun,
  applyState: ApplyState,
  note: RecoveryNote,
): Promise<void> {
  const { clusterLock } = applyState;
  const { name, inFlight, needsUnlock } = clusterLock.record;
  for (const run of stages) await restoreChanges(run);
  const interrupted = stages.find(({ stage }) => stage.name === inFlight?.stage);
  const report = await interrupted?.engine.recoverApply?.();
  if (inFlight && interrupted && report) {
    listChanges(interrupted, inFlight.changes, note);
    const earlier = interrupted.result.changes;
    await recordApply(interrupted, applyState, report);
    // The state tells more than the log, but it is slow to read, so the journal is written first.
    if (Object.keys(report.unfinished ?? {}).length > 0 && !report.killed && !report.unsavedState) {
      const withState = await interrupted
        .quietStep(async (attempt) => succeeded(await interrupted.engine.recoverApply?.(attempt)))
        .catch(() => undefined);
      interrupted.result.changes = earlier;
      noteEndings(interrupted, inFlight.changes, withState?.ok ? withState.value : report);
    }
  } else if (inFlight)
    await clusterLock.update(`Record the end of ${name}`, (record) => ({ record: abandonApply(record) }));

  // The main step may have died between recording the apply and rescuing its state.
  for (const run of needsUnlock?.why === "unsaved-state" && !needsUnlock.rescued ? stages : []) {
    const state = (await run.engine.recoverApply?.())?.unsavedState;
    if (state) applyState.unsaved = { stage: run.stage.name, state };
  }
}

/** The known secrets died with the main step. Planning the stages that it reached finds them again, if that works. */
async function findSecretsAgain(
  { stages }: ClusterRun,
  applyState: ApplyState,
  lastStage: string | undefined,
): Promise<boolean> {
  let foundAll = true;
  for (const run of stages.slice(0, stages.findIndex(({ stage }) => stage.name === lastStage) + 1)) {
    const fresh = applyState.unsaved ? undefined : await planAgain(run, 1).catch(() => undefined);
    if (fresh?.ok) applyState.reached.set(run.stage.name, fresh.value.planned);
    else foundAll = false;
  }
  return foundAll;
}
