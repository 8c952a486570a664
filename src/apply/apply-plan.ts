import type { ApplyAuthorization } from "../gate/authorize-apply.ts";
import { changeKey, isControlPlane } from "../model/change.ts";
import { needsCluster } from "../model/engine-traits.ts";
import type { ApplyReport } from "../model/engine.ts";
import type { ClusterRecord } from "../model/ledger.ts";
import type { Env } from "../model/shell.ts";
import type { StageRun } from "../plan/cluster-run.ts";
import { listChangedOutputs } from "../plan/future-outputs.ts";
import { redactAddress } from "../plan/redact.ts";
import { beginApply, endApply, noteOwedReplacements } from "../state/journal.ts";
import { markUnsavedState } from "../state/lock.ts";
import { enterStage, forgetClusterIdentity, recordFetchedModules, recordStage } from "../state/stages.ts";
import { markReaders } from "../state/upstream.ts";
import type { ApplyState } from "./apply-state.ts";
import { applyStep, type ApplyAttempt } from "./apply-step.ts";
import { noteEndings } from "./change-endings.ts";
import { journalSoon } from "./clean-ending.ts";
import type { FreshPlan } from "./fresh-plan.ts";
import { saveChanges } from "./saved-changes.ts";

export interface PhaseToApply {
  /** The plan of the whole stage, and the part of it that the engine planned last. */
  whole: FreshPlan;
  part: FreshPlan;
  phase?: ClusterRecord["phase"];
  n: number;
  env: Env;
}

export function sourcesOf({ approvedPlans }: ApplyAuthorization): string[] {
  return [...new Set(approvedPlans.map(({ source }) => source))].sort();
}

/** Applies the engine's last plan, between two entries in the ledger. */
export async function applyAndRecord(
  run: StageRun,
  applyState: ApplyState,
  authorization: ApplyAuthorization,
  toApply: PhaseToApply,
): Promise<ApplyAttempt> {
  const { whole, part, phase, n, env } = toApply;
  const { stage, host, clusterRun } = run;
  const inPart = new Set(part.fingerprints.map(changeKey));
  // With `replace_triggered_by`, once a phase has applied the trigger no plan shows the replacement any more.
  const leftOut = whole.fingerprints.filter((change) => change.cause && !inPart.has(changeKey(change)));
  const inFlight = { stage: stage.name, sources: sourcesOf(authorization), changes: part.fingerprints };
  await saveChanges(run);
  const { readers = [], pulls = [] } = clusterRun.links ?? {};
  await applyState.clusterLock.update(`Apply ${clusterRun.cluster.name}, stage ${stage.name}`, (known, snapshot) => {
    const staged = recordStage(noteOwedReplacements(known, { ...inFlight, changes: leftOut }), stage, whole.planned);
    const record = recordFetchedModules(staged, stage, whole.planned.pins);
    const marked = markReaders(
      readers,
      { stage: stage.name, outputs: listChangedOutputs(whole.planned), pulls, at: host.clock.now() },
      snapshot,
    );
    return {
      record: beginApply(enterStage(record, clusterRun.cluster, phase), inFlight, host.clock.now()),
      readers: marked,
    };
  });
  applyState.applied = true;
  applyState.reached.set(stage.name, whole.planned);
  const applied = await applyStep(run, n, env).catch((error: unknown) => {
    noteEndings(run, part.fingerprints, undefined);
    throw error;
  });
  await recordApply(run, applyState, applied.report);
  return applied;
}

/** Journals an apply that has ended, in this process or in one that died. */
export async function recordApply(run: StageRun, applyState: ApplyState, report: ApplyReport): Promise<void> {
  const { clusterLock } = applyState;
  const { stage, subject, clusterRun } = run;
  const redactKeys = (keys: string[]) => keys.map((key) => redactAddress(key, clusterRun.secrets));
  const progress = {
    started: redactKeys(report.started),
    completed: redactKeys(report.completed),
    killed: report.killed,
  };
  const inFlightChanges = clusterLock.record.inFlight?.changes ?? [];
  noteEndings(run, inFlightChanges, report);

  const started = new Set([...progress.started, ...progress.completed]);
  const rebuilt = inFlightChanges.some(
    (change) =>
      isControlPlane(change) &&
      (change.action === "replace" || change.action === "create") &&
      started.has(changeKey(change)),
  );
  // The plan before this apply no longer tells which cluster it is.
  if (rebuilt && !needsCluster(stage)) {
    for (const other of clusterRun.stages) if (needsCluster(other.stage)) applyState.reached.delete(other.stage.name);
  }
  if (report.unsavedState) applyState.unsaved = { stage: stage.name, state: report.unsavedState };
  await saveChanges(run);
  const message = `Record the apply of ${subject.cluster}, stage ${stage.name}`;
  const isClean = report.outcome.ok && !report.killed && !report.unsavedState && !rebuilt;
  // A wait for readiness may be long, so no other write is near.
  const isNextWriteNear = stage.ready.length === 0 && !clusterLock.record.phase && !run.host.signal.aborted;
  const mayWait = applyState.hasPostStep && isClean && isNextWriteNear;
  if (mayWait && (await journalSoon(run.host, clusterLock, message, progress))) return;
  await clusterLock.update(message, (known) => {
    const record = endApply(rebuilt && !needsCluster(stage) ? forgetClusterIdentity(known) : known, progress);
    return { record: report.unsavedState ? markUnsavedState(record) : record };
  });
}
