import type { Mandate } from "../gate/mandate.ts";
import { isProtected } from "../gate/protected.ts";
import type { Blocker } from "../model/approval.ts";
import { succeeded, type Outcome } from "../model/diagnostic.ts";
import { canonical } from "../model/digest.ts";
import type { ClusterRecord } from "../model/ledger.ts";
import type { StageRun } from "../plan/stage-run.ts";
import { backOff, Halt, haltIfDue } from "../retry/attempts.ts";
import { timeoutOf } from "../retry/schedule.ts";
import { applyPlan, sourcesOf } from "./apply-plan.ts";
import { fail, type Course, type Ending, type Stop } from "./course.ts";
import { freshPlan, owedReplacements, type Fresh } from "./fresh-plan.ts";
import { forgotten } from "./learn.ts";
import { refusals, unapproved } from "./objections.ts";
import { nextPhase } from "./phases.ts";
import { awaitReady, checksBetweenPhases } from "./ready.ts";
import { unconverged } from "./unconverged.ts";

/** Where a stage stands between two applies. */
interface Position {
  /** The number of the next attempt. Each phase has its own. */
  n: number;
  first: boolean;
  /** What the phase that has just ended cleanly was to change. */
  applied?: string[];
}

/** Plan, check that the plan is covered, apply that very plan, wait, and plan again; for each phase and each retry. */
export async function convergeStage(run: StageRun, course: Course): Promise<Ending> {
  let at: Position = { n: 1, first: true };
  for (;;) {
    const next = await advance(run, course, at);
    if (!("kind" in next)) at = next;
    else {
      if (next.kind === "converged" && run.stage.state !== "present") {
        await course.custody.update(`Let go of stage ${run.stage.name} of ${run.subject.cluster}`, (record) => ({
          record: forgotten(record, run.stage),
        }));
      }
      return next;
    }
  }
}

function blocked(blockers: Blocker[]): Stop | undefined {
  return blockers.length > 0 ? { kind: "blocked", blockers } : undefined;
}

async function advance(run: StageRun, course: Course, at: Position): Promise<Ending | Position> {
  const { custody } = course;
  const mandate = await course.authorize();
  if (mandate.blockers.length > 0) return { kind: "blocked", blockers: mandate.blockers };
  const planned = await prepare(run, course, mandate, at);
  if (!planned.ok) return fail(run, planned.diagnostics);
  const whole = planned.value;
  const idle =
    whole.planned.outputs.length === 0 && whole.prints.every(({ volatile }) => volatile && mandate.grants.length === 0);
  if (!idle) list(run, whole, mandate);
  const stop =
    unconverged(
      run,
      whole.prints.filter((_, index) => at.applied?.includes(whole.planned.changes[index]?.address ?? "")),
    ) ??
    blocked(await refusals(run, whole.planned, custody.record, course.claims)) ??
    (idle ? undefined : blocked(await unapproved(run, whole, mandate, custody.record)));
  if (stop) return stop;
  if (idle) return finish(run, course, { whole });
  return applyNext(run, course, { mandate, whole, at });
}

async function applyNext(run: StageRun, course: Course, now: { mandate: Mandate; whole: Fresh; at: Position }) {
  const { mandate, whole, at } = now;
  const { custody } = course;
  const owed = owedReplacements(run.stage.name, mandate.grants, custody.record);
  const unready = at.first ? await resumeWait(run, custody.record, mandate, whole) : undefined;
  if (unready) return unready;

  const only = nextPhase({
    ...whole.planned,
    changes: whole.planned.changes.filter((_, index) => !whole.prints[index]?.volatile),
  })?.addresses;
  const laterCreates = whole.planned.changes.some(
    ({ action, address }) => action === "create" && !only?.includes(address),
  );
  const phase = only && {
    stage: run.stage.name,
    sources: sourcesOf(mandate),
    only,
    checks: await checksBetweenPhases(run, laterCreates),
  };
  const planned =
    !only && run.latest?.planned === whole.planned ? succeeded(whole) : await freshPlan(run, at.n, owed, only);
  if (!planned.ok) return fail(run, planned.diagnostics);
  const part = planned.value;
  const stop =
    part.planned === whole.planned ? undefined : blocked(await unapproved(run, part, mandate, custody.record));
  if (stop) return stop;

  haltIfDue(run.host);
  const env = await run.ask((bounds) => run.site.env(timeoutOf(run.policy, at.n), bounds.signal));
  if (!env.ok) return fail(run, env.diagnostics);
  const { report, attempt, n } = await applyPlan(run, course, mandate, { whole, part, phase, n: at.n, env: env.value });
  if (report.outcome.ok && !phase) return finish(run, course, { n });
  if (report.outcome.ok) {
    const ready = await awaitReady(run, phase?.checks ?? []);
    // An engine may have to carry out pending moves by themselves before it can plan a part.
    const moves = part.prints.length > 0 && part.prints.every(({ action }) => action === "move");
    return ready.ok ? { n: 1, first: false, applied: moves ? [] : only } : fail(run, ready.diagnostics);
  }
  if (run.host.signal.aborted && !custody.record.needsPerson) throw new Halt("cancelled");
  if (attempt.outcome === "permanent" || n >= run.policy.attempts) return fail(run, report.outcome.diagnostics);
  await backOff(run, attempt, n);
  return { n: n + 1, first: false };
}

/** A run that ended after a phase was applied may never have seen it ready. New approvals may be the cure, and go on. */
async function resumeWait(
  run: StageRun,
  { phase }: ClusterRecord,
  mandate: Mandate,
  whole: Fresh,
): Promise<Stop | undefined> {
  if (phase?.stage !== run.stage.name || canonical(phase.sources) !== canonical(sourcesOf(mandate))) return undefined;
  if (
    whole.planned.changes.some(({ address }, index) => phase.only.includes(address) && !whole.prints[index]?.volatile)
  )
    return undefined;
  const planned = run.engine.ready ? await freshPlan(run, 1, [], phase.only) : undefined;
  const ready = planned && !planned.ok ? planned : await awaitReady(run, phase.checks);
  return ready.ok ? undefined : fail(run, ready.diagnostics);
}

/** Done means ready, with an empty plan. `whole` is that plan already where nothing was applied. */
async function finish(run: StageRun, course: Course, end: { whole: Fresh } | { n: number }): Promise<Ending> {
  if ("whole" in end) course.reached.set(run.stage.name, end.whole.planned);
  const ready = await awaitReady(run, run.stage.ready);
  if (!ready.ok) return fail(run, ready.diagnostics);
  if ("whole" in end) return { kind: "converged" };
  const again = await freshPlan(run, end.n);
  if (!again.ok) return fail(run, again.diagnostics);
  course.reached.set(run.stage.name, again.value.planned);
  return unconverged(run, again.value.prints) ?? { kind: "converged" };
}

/** Carries out `/unlock` and `--untaint`, and gives the plan that follows. */
async function prepare(
  run: StageRun,
  course: Course,
  mandate: Mandate,
  { n, first }: Position,
): Promise<Outcome<Fresh>> {
  const { engine, stage } = run;
  const nothing = Promise.resolve(succeeded(undefined));
  if (first && course.unlock && stage.state !== "abandoned" && !run.site.known.gone.includes(stage.name)) {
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

/** A retry's plan is a remainder, so an object keeps the action that it was first listed with. */
function list({ result, stage }: StageRun, { prints }: Fresh, { protection, grants }: Mandate): void {
  const known = new Set(result.changes.map(({ address }) => address));
  for (const change of prints.filter(({ address }) => !known.has(address))) {
    result.changes.push({ address: change.address, action: change.action, protected: isProtected(change, protection) });
  }
  result.deferred = grants.some(({ plan }) =>
    plan.stages.some(({ name, kind }) => name === stage.name && kind === "deferred"),
  );
}
