import type { Trigger } from "../../event/trigger.ts";
import type { Digest } from "../../lib/digest.ts";
import { unlessThrown } from "../../lib/unless-thrown.ts";
import { JUST_READ_MS } from "../../model/ledger.ts";
import { newClusterRecord, startAt } from "../../state/cluster.ts";
import type { ActionContext } from "../action-context.ts";
import { withDashboard } from "../dashboard/update-dashboard.ts";
import { addStillParked, concerns } from "../default-branch/still-parked.ts";
import { followOvertakingRenames } from "../default-branch/unused-record.ts";
import { findWaitingThreads } from "../default-branch/waiting-threads.ts";
import { finishRound } from "../finish-round.ts";
import { leaveDependantsToNextRun } from "../pull-request/plan-dependants.ts";
import { announcePlans } from "../pull-request/unfinished-gate.ts";
import { MAX_ROUNDS, routeAfterRound, routeNextRound } from "../reconcile.ts";
import { updateOpenPulls } from "../reservation/update-pulls.ts";
import { route } from "../route.ts";
import { addToTotals, newTotals, summariseRun, totalReport, type RunReport, type RunTotals } from "../run-totals.ts";
import { pruneFinishedThreads } from "../threads/prune-threads.ts";
import type { Routing, Work } from "../work.ts";
import { readRoute, writeRoute, type ArtifactDir, type Route } from "./artifacts.ts";
import { collectResults, findWaitingAgain } from "./collect-results.ts";
import { assignJobs, type FleetJob } from "./matrix.ts";
import { NO_JOB_ANSWERED } from "./missing-result.ts";
import { MAX_CHAINED_RUNS, type Resume } from "./resume.ts";

/* What `reconcile` does in one process, as three modes, of which `run` is in run-job.ts. Each further round is another workflow run. */

export interface FleetReport extends RunReport {
  note?: string;
  /** From `route`, when there is work for other jobs. In the phase "resume" it is all for another run, which `report` starts. */
  dispatch?: { phase: Work["phase"] | "resume"; jobs: FleetJob[]; digest: Digest };
  /** From `report`, when there is work for another run. */
  resume?: Resume;
}

/** `mode: route`. It finishes whatever needs no engine itself, so that most commands take one job. */
export async function routeFleet(
  context: ActionContext,
  trigger: Trigger,
  dir: string,
  previous?: Resume,
): Promise<FleetReport> {
  const first = previous
    ? await routeRemaining(context, previous)
    : await route({ ...context, canChainRun: true }, trigger);
  await announcePlans(context, first);
  return withDashboard(context, first, () => dispatchWork(context, trigger, first, dir, previous));
}

async function dispatchWork(
  context: ActionContext,
  trigger: Trigger,
  first: Routing,
  dir: string,
  previous?: Resume,
): Promise<FleetReport> {
  const totals = newTotals(previous);
  if (first.looksAgain && !previous) await pruneFinishedThreads(context);
  const sweep = previous ? previous.sweep : trigger.kind === "sweep" || undefined;
  const due = first.needsDefaultBranch ? first : await routeUntilWork(context, first, totals, sweep);
  const mayUpdate = !due?.pull && !("dependabot" in trigger && trigger.dependabot);
  const updates = mayUpdate ? await updateOpenPulls(context, first) : { findings: [] };
  addToTotals(totals, { results: [], findings: updates.findings, summary: [] });
  const routed = due ?? updates.left;
  if (!routed) {
    if (first.looksAgain) await addStillParked(context, concerns(context, trigger), totals);
    return { ...totalReport(totals), note: first.note };
  }

  await recordStartCommits(context, routed.work);
  const { jobs, taken, left } = assignJobs(routed.work);
  const phase = taken[0]?.phase ?? "resume";
  const pull = routed.pull?.threadRef.number;
  const resume: Resume = {
    run: (previous?.run ?? 1) + 1,
    skip: [...totals.skip],
    resumed: [...totals.resumed],
    sweep,
    plans:
      pull !== undefined || (previous ? previous.plans : trigger.kind === "sweep")
        ? remainingPlans(left, pull)
        : undefined,
  };
  const snapshot = await context.ledger.read(JUST_READ_MS);
  const journalLength = (name: string) => unlessThrown(() => snapshot.cluster(name))?.seq ?? 0;
  const digest = await writeRoute(context, dir, {
    run: context.run.run,
    routed: { ...routed, work: taken },
    jobs,
    waitingThreads: await findWaitingThreads(context, taken),
    journalLengths: Object.fromEntries(taken.map(({ cluster }) => [cluster, journalLength(cluster)])),
    keyed: context.host.newSecrets().keyed,
    overflow: pull === undefined ? [] : left,
    resume,
    unfinished: left.length > 0 || taken.length === 0,
  });
  return { ...totalReport(totals), findings: [], dispatch: { phase, jobs, digest } };
}

/** A cluster with no record starts at this run's push. A later run that has to do its work would not know that. */
async function recordStartCommits(context: ActionContext, all: Work[]): Promise<void> {
  const starts = all.flatMap((work) => {
    const since = work.phase === "apply" ? work.since : work.approvalRequest?.since;
    return since === undefined ? [] : [{ name: work.cluster, since }];
  });
  if (starts.length === 0) return;
  const started = await context.ledger.update("Note where new clusters start", (snapshot) => {
    const unrecorded = starts.filter(({ name }) => !snapshot.cluster(name));
    return {
      write: { clusters: unrecorded.map(({ name, since }) => startAt(newClusterRecord(name), since)) },
      result: unrecorded.map(({ name }) => name),
    };
  });
  await followOvertakingRenames(context, started);
}

/** Due work is found again from the ledger. A pull request's plans and a sweep's are not, so a position is saved. */
function remainingPlans(left: Work[], pull: number | undefined): Resume["plans"] {
  const [from] = left.flatMap(({ phase, environment = "" }) => (phase === "plan" ? [environment] : [])).sort();
  return from === undefined ? undefined : { pull, from };
}

async function routeRemaining(context: ActionContext, { plans, skip, sweep }: Resume): Promise<Routing> {
  const skipped = new Set(skip);
  if (!plans) return routeNextRound(context, { skip: skipped, allThreads: true }, sweep);
  const { pull: number, from } = plans;
  const routed = await route(
    context,
    number === undefined ? { kind: "sweep" } : { kind: "pull", number, readOnly: false },
  );
  const isRemaining = ({ cluster, phase, environment = "" }: Work) =>
    !skipped.has(cluster) && (phase === "apply" || environment >= from);
  const done = routed.results.filter(({ result }) => !skipped.has(result.name));
  return { ...routed, work: routed.work.filter(isRemaining), results: done };
}

/** Finishes rounds that need no engine and routes again, until there is work for an engine or nothing is left. */
async function routeUntilWork(
  context: ActionContext,
  first: Routing,
  totals: RunTotals,
  isSweep?: boolean,
): Promise<Routing | undefined> {
  let routed = first;
  for (let round = 1; routed.work.length === 0; round++) {
    addToTotals(totals, await finishRound(context, routed, [], totals.resumed));
    if (!routed.looksAgain || routed.results.length === 0 || round >= MAX_ROUNDS) return undefined;
    routed = await routeAfterRound(context, totals, isSweep);
  }
  return routed;
}

/** `mode: report`. It may come days after the route, or be run again, so it goes by what is true now. */
export async function reportFleet(context: ActionContext, artifacts: ArtifactDir): Promise<FleetReport> {
  const route = await readRoute(context, artifacts);
  return withDashboard(context, route.routed, () => reportResults(context, artifacts, route));
}

async function reportResults(context: ActionContext, artifacts: ArtifactDir, route: Route): Promise<FleetReport> {
  if (route.routed.pull) context.onPlanning?.(route.routed.pull.revision.head);
  const { finished, moved, isSilent } = await collectResults(context, artifacts, route);
  const current = { ...route.routed, results: await findWaitingAgain(context, route) };
  const { routing: routed, needsRun } = await leaveDependantsToNextRun(context, current, finished);
  const isReplanned = needsRun || moved.some(({ approvalRequest }) => !approvalRequest || approvalRequest.drift);
  const resume = isReplanned
    ? { ...route.resume, plans: { pull: routed.pull?.threadRef.number, from: "" } }
    : route.resume;
  const unfinished = route.unfinished || isReplanned;

  const totals = newTotals(resume);
  addToTotals(totals, await finishRound(context, routed, finished, totals.resumed));
  const routeAgain = async () =>
    routeUntilWork(context, await routeAfterRound(context, totals, resume.sweep), totals, resume.sweep);
  const needsAnotherRun = unfinished || (routed.looksAgain && (await routeAgain()) !== undefined);
  const names = routed.work.map(({ cluster }) => cluster);
  if (!routed.pull) await addStillParked(context, ({ name }) => names.includes(name), totals);
  const updates = await updateOpenPulls(context, routed);
  addToTotals(totals, { results: [], findings: updates.findings, summary: [] });
  const toPlan = updates.left?.pull?.threadRef.number;
  const total = totalReport(totals);
  // A job with an environment has more likely been rejected.
  if (isSilent && summariseRun(total).failed && route.jobs.some(({ environment }) => !environment))
    total.findings = [...total.findings, NO_JOB_ANSWERED];
  if (!needsAnotherRun && toPlan === undefined) return total;
  const next = needsAnotherRun
    ? { ...resume, skip: [...totals.skip], resumed: [...totals.resumed] }
    : { ...resume, skip: [], plans: { pull: toPlan, from: "" } };
  if (resume.run <= MAX_CHAINED_RUNS) return { ...total, resume: next };
  const stopped = {
    what: `Work is still due after ${MAX_CHAINED_RUNS} runs in a row.`,
    fix: "Start the workflow by hand.",
  };
  return { ...total, findings: [...total.findings, stopped] };
}
