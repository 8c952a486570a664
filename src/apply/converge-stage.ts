import type { Mandate } from "../gate/mandate.ts";
import { isProtected } from "../gate/protected.ts";
import type { Blocker } from "../model/approval.ts";
import { keyOf, type Change } from "../model/change.ts";
import { succeeded, type Diagnostic, type Outcome } from "../model/diagnostic.ts";
import type { Digest } from "../model/digest.ts";
import type { ApplyReport } from "../model/engine.ts";
import type { Pins } from "../model/plan.ts";
import type { StageResult } from "../model/result.ts";
import { sameValue } from "../model/value.ts";
import { redactAddress } from "../plan/fingerprint.ts";
import type { StageRun } from "../plan/stage-run.ts";
import { backOff, Halt, haltIfDue } from "../retry/attempts.ts";
import { classifyAll } from "../retry/classify.ts";
import { timeoutOf } from "../retry/schedule.ts";
import { applyStep } from "./apply-step.ts";
import type { Custody } from "./custody.ts";
import { freshPlan, objectionsTo, owedReplacements, type Fresh } from "./fresh-plan.ts";
import { begun, ended } from "./journal.ts";

/** What may be done now. It is asked again before every stage and every retry. */
export type Authorize = () => Promise<Mandate>;

/** What the stages of one cluster share while they are applied. */
export interface Course {
  custody: Custody;
  authorize: Authorize;
  /** `/unlock` was given. */
  unlock: boolean;
  /** By stage: the versions of each that was applied, or found to match. */
  reached: Map<string, Pins>;
  applied: boolean;
  unsaved?: { stage: string; state: Uint8Array };
}

export type Ending = { kind: "converged" } | { kind: "failed" | "blocked"; blockers: Blocker[] };

/** Plan, check that the plan is covered, apply that very plan, and plan again; as often as the retry policy allows. */
export async function convergeStage(run: StageRun, course: Course): Promise<Ending> {
  const { custody } = course;
  for (let n = 1, first = true; ; n++, first = false) {
    const mandate = await course.authorize();
    if (mandate.blockers.length > 0) return { kind: "blocked", blockers: mandate.blockers };
    const fresh = await prepare(run, course, mandate, { n, first });
    if (!fresh.ok) return fail(run, fresh.diagnostics);
    const { planned, prints } = fresh.value;
    const idle = mandate.grants.length === 0 ? prints.every(({ volatile }) => volatile) : prints.length === 0;
    if (idle && planned.outputs.length === 0) {
      course.reached.set(run.stage.name, planned.pins);
      return { kind: "converged" };
    }

    list(run.result, prints, mandate);
    const blockers = await objectionsTo(run, fresh.value, mandate, custody.record);
    if (blockers.length > 0) return { kind: "blocked", blockers };

    haltIfDue(run.host);
    const env = await run.ask((bounds) => run.site.env(timeoutOf(run.policy, n), bounds.signal));
    if (!env.ok) return fail(run, env.diagnostics);
    const inFlight = { stage: run.stage.name, sources: sourcesOf(mandate), changes: prints };
    await custody.update(`Apply ${run.subject.cluster}, stage ${run.stage.name}`, (record) => ({
      record: begun(record, inFlight, run.host.clock.now()),
    }));
    course.applied = true;
    course.reached.set(run.stage.name, planned.pins);
    const { report, attempt, n: last } = await applyStep(run, n, env.value);
    await recordApply(run, course, report);

    n = last;
    if (report.outcome.ok) return verify(run, n);
    if (run.host.signal.aborted && !custody.record.needsPerson) throw new Halt("cancelled");
    if (attempt.outcome === "permanent" || n >= run.policy.attempts) return fail(run, report.outcome.diagnostics);
    await backOff(run, attempt, n);
  }
}

/** Carries out `/unlock` and `--untaint`, and gives the plan that follows. */
async function prepare(
  run: StageRun,
  course: Course,
  mandate: Mandate,
  { n, first }: { n: number; first: boolean },
): Promise<Outcome<Fresh>> {
  const { engine, stage } = run;
  const nothing = Promise.resolve(succeeded(undefined));
  if (first && course.unlock) {
    const unlocked = await run.ask((bounds) => engine.unlock?.(bounds) ?? nothing);
    if (!unlocked.ok) return unlocked;
    run.changed();
  }
  const plan = () => freshPlan(run, n, owedReplacements(stage.name, mandate.grants, course.custody.record));
  const fresh = await plan();
  const kept = (fresh.ok && first ? fresh.value.planned.changes : []).filter(
    ({ remnant, address }) => remnant === "tainted" && mandate.untaint.includes(address),
  );
  for (const { address } of kept) {
    const untainted = await run.ask((bounds) => engine.untaint?.(address, bounds) ?? nothing);
    if (!untainted.ok) return untainted;
    run.changed();
  }
  return kept.length > 0 ? plan() : fresh;
}

function sourcesOf({ grants }: Mandate): string[] {
  return [...new Set(grants.map(({ source }) => source))];
}

/** A retry's plan is a remainder, so an object keeps the action that it was first listed with. */
function list(result: StageResult, prints: Change<Digest>[], { protection }: Mandate): void {
  const known = new Set(result.changes.map(({ address }) => address));
  for (const change of prints.filter(({ address }) => !known.has(address))) {
    result.changes.push({ address: change.address, action: change.action, protected: isProtected(change, protection) });
  }
}

/** Journals an apply that has ended, in this process or in one that died. */
export async function recordApply(
  run: StageRun,
  course: Omit<Course, "authorize">,
  report: ApplyReport,
): Promise<void> {
  const { custody } = course;
  const shown = (keys: string[]) => keys.map((key) => redactAddress(key, run.site.secrets));
  const { ok } = report.outcome;
  const progressed = { ok, started: shown(report.started), completed: shown(report.completed), killed: report.killed };
  const completed = new Set(progressed.completed);
  const flying = custody.record.inFlight?.changes ?? [];
  const left = new Set(flying.filter((change) => !ok && !completed.has(keyOf(change))).map(({ address }) => address));
  for (const change of run.result.changes) change.done = !left.has(change.address);

  if (report.unsavedState) course.unsaved = { stage: run.stage.name, state: report.unsavedState };
  await custody.update(`Record the apply of ${run.subject.cluster}, stage ${run.stage.name}`, (known) => {
    const record = ended(known, progressed);
    return { record: report.unsavedState ? { ...record, needsPerson: { why: "unsaved-state" } } : record };
  });
}

/** A difference that remains after a clean apply would remain after the next one too, so it is named, not applied. */
async function verify(run: StageRun, n: number): Promise<Ending> {
  const again = await freshPlan(run, n);
  if (!again.ok) return fail(run, again.diagnostics);
  run.result.unconverged = again.value.prints
    .filter(({ volatile }) => !volatile)
    .map((change) => ({ address: change.address, action: change.action, volatile: volatileLines(change) }));
  return run.result.unconverged.length === 0 ? { kind: "converged" } : { kind: "failed", blockers: [] };
}

function volatileLines({ address, action, attributes }: Change<Digest>): string[] {
  if (action !== "update" && action !== "replace") return [];
  const differing = attributes.filter(({ before, after }) => !sameValue(before, after));
  const causes = differing.filter(({ after, forces }) => (action === "replace" ? forces : after.kind !== "unknown"));
  return (causes.length > 0 ? causes : differing).map(({ path }) => [address, ...path].join("."));
}

function fail(run: StageRun, diagnostics: Diagnostic[]): Ending {
  run.result.diagnostics = diagnostics;
  const stuck = classifyAll(diagnostics, run.policy) === "needs-person";
  return {
    kind: "failed",
    blockers: stuck ? [{ kind: "needs-unlock", cluster: run.subject.cluster, why: "tool" }] : [],
  };
}
