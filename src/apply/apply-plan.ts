import type { Mandate } from "../gate/mandate.ts";
import { keyOf } from "../model/change.ts";
import type { ApplyReport } from "../model/engine.ts";
import type { ClusterRecord } from "../model/ledger.ts";
import type { Env } from "../model/shell.ts";
import { redactAddress } from "../plan/fingerprint.ts";
import { isKubernetes } from "../plan/order.ts";
import type { StageRun } from "../plan/stage-run.ts";
import { applyStep, type Applied } from "./apply-step.ts";
import type { Progression } from "./course.ts";
import type { Fresh } from "./fresh-plan.ts";
import { begun, ended } from "./journal.ts";
import { learnt, refounded } from "./learn.ts";

export interface Applying {
  /** The plan of the whole stage, and the part of it that the engine planned last. */
  whole: Fresh;
  part: Fresh;
  phase?: ClusterRecord["phase"];
  n: number;
  env: Env;
}

export function sourcesOf({ grants }: Mandate): string[] {
  return [...new Set(grants.map(({ source }) => source))].sort();
}

/** Applies the engine's last plan, between two entries in the ledger. */
export async function applyPlan(
  run: StageRun,
  course: Progression,
  mandate: Mandate,
  applying: Applying,
): Promise<Applied> {
  const { whole, part, phase, n, env } = applying;
  const { stage, host, site } = run;
  const inPart = new Set(part.prints.map(keyOf));
  // A phase may apply the trigger of a replacement that it leaves out, after which no plan shows that any more.
  const deferred = whole.prints.filter((change) => change.cause && !inPart.has(keyOf(change)));
  const inFlight = { stage: stage.name, sources: sourcesOf(mandate), changes: part.prints };
  await course.custody.update(`Apply ${site.cluster.name}, stage ${stage.name}`, (known) => {
    const owed = ended(
      { ...known, inFlight: { ...inFlight, changes: deferred } },
      { ok: false, started: [], completed: [], killed: false },
    );
    const born = known.born ?? { name: site.cluster.name, dir: site.cluster.dir };
    return { record: { ...begun(learnt(owed, stage, whole.planned), inFlight, host.clock.now()), born, phase } };
  });
  course.applied = true;
  course.reached.set(stage.name, whole.planned);
  const applied = await applyStep(run, n, env);
  await recordApply(run, course, applied.report);
  return applied;
}

/** Journals an apply that has ended, in this process or in one that died. */
export async function recordApply(run: StageRun, course: Progression, report: ApplyReport): Promise<void> {
  const { custody } = course;
  const { stage, subject, site } = run;
  const shown = (keys: string[]) => keys.map((key) => redactAddress(key, site.secrets));
  const { ok } = report.outcome;
  const progressed = { ok, started: shown(report.started), completed: shown(report.completed), killed: report.killed };
  const completed = new Set(progressed.completed);
  const flying = custody.record.inFlight?.changes ?? [];
  const done = new Map<string, boolean>();
  for (const change of flying)
    done.set(change.address, (done.get(change.address) ?? true) && (ok || completed.has(keyOf(change))));
  for (const change of run.result.changes) change.done = done.get(change.address) ?? change.done ?? false;

  const started = new Set([...progressed.started, ...progressed.completed]);
  const rebuilt = flying.some(
    (change) =>
      (change.role === "cluster" || change.role === "control-plane") &&
      (change.action === "replace" || change.action === "create") &&
      (ok || started.has(keyOf(change))),
  );
  // The plan before this apply no longer tells which cluster it is.
  if (rebuilt && !isKubernetes(stage)) {
    for (const other of site.stages) if (isKubernetes(other.stage)) course.reached.delete(other.stage.name);
  }
  if (report.unsavedState) course.unsaved = { stage: stage.name, state: report.unsavedState };
  await custody.update(`Record the apply of ${subject.cluster}, stage ${stage.name}`, (known) => {
    const record = ended(rebuilt && !isKubernetes(stage) ? refounded(known) : known, progressed);
    return { record: report.unsavedState ? { ...record, needsPerson: { why: "unsaved-state" } } : record };
  });
}
