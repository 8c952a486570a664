import pLimit from "p-limit";
import type { Trigger } from "../../event/trigger.ts";
import type { Digest } from "../../lib/digest.ts";
import { Problem } from "../../model/problem.ts";
import { newClusterRecord, startAt } from "../../state/cluster.ts";
import { fetchTip, isSelected, type ActionContext } from "../action-context.ts";
import { routeDue } from "../default-branch/route-due.ts";
import { clearDeadRuns } from "../default-branch/stale-locks.ts";
import { findWaitingThreads } from "../default-branch/waiting-threads.ts";
import { finishRound } from "../finish-round.ts";
import { MAX_ROUNDS } from "../reconcile.ts";
import { route } from "../route.ts";
import { addToTotals, newTotals, totalReport, type RunReport, type RunTotals } from "../run-totals.ts";
import { failedWork, runWork } from "../run-work.ts";
import type { Routing, Work, WorkResult } from "../work.ts";
import { readResult, readRoute, writeResult, writeRoute, type ArtifactDir } from "./artifacts.ts";
import { assignJobs, MAX_MATRIX_JOBS, type FleetJob } from "./matrix.ts";
import { MAX_CHAINED_RUNS, type Resume } from "./resume.ts";

/* What `reconcile` does in one process, as three modes. Each further round is another workflow run. */

export interface FleetReport extends RunReport {
  note?: string;
  /** From `route`, when there is work for other jobs. */
  dispatch?: { phase: Work["phase"]; jobs: FleetJob[]; digest: Digest };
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
  const totals = newTotals(previous);
  const first = previous ? await routeRemaining(context, previous) : await route(context, trigger);
  const routed = await routeUntilWork(context, first, totals);
  if (!routed) return { ...totalReport(totals), note: first.note };

  await recordStartCommits(context, routed.work);
  const { jobs, taken, left } = assignJobs(routed.work);
  const phase = taken[0]?.phase ?? "plan";
  const pull = routed.pull?.threadRef.number;
  const resume: Resume = {
    run: (previous?.run ?? 1) + 1,
    skip: [...totals.skip],
    resumed: [...totals.resumed],
    plans:
      pull !== undefined || (previous ? previous.plans : trigger.kind === "sweep")
        ? remainingPlans(left, pull)
        : undefined,
  };
  const digest = await writeRoute(context, dir, {
    run: context.run.run,
    routed: { ...routed, work: taken },
    jobs,
    waitingThreads: await findWaitingThreads(context, taken),
    overflow: pull === undefined ? [] : left,
    resume,
    unfinished: left.length > 0,
  });
  return { ...totalReport(totals), findings: [], dispatch: { phase, jobs, digest } };
}

/** A cluster with no record starts at this run's push. A later run that has to do its work would not know that. */
async function recordStartCommits({ ledger }: ActionContext, all: Work[]): Promise<void> {
  const starts = all.flatMap((work) => {
    const since = work.phase === "apply" ? work.since : work.approvalRequest?.since;
    return since === undefined ? [] : [{ name: work.cluster, since }];
  });
  if (starts.length === 0) return;
  await ledger.update("Note where new clusters start", (snapshot) => {
    const unrecorded = starts.filter(({ name }) => !snapshot.cluster(name));
    return {
      write: { clusters: unrecorded.map(({ name, since }) => startAt(newClusterRecord(name), since)) },
      result: undefined,
    };
  });
}

/** Due work is found again from the ledger. A pull request's plans and a sweep's are not, so a position is saved. */
function remainingPlans(left: Work[], pull: number | undefined): Resume["plans"] {
  const [from] = left.flatMap(({ phase, environment = "" }) => (phase === "plan" ? [environment] : [])).sort();
  return from === undefined ? undefined : { pull, from };
}

async function routeRemaining(context: ActionContext, { plans, skip }: Resume): Promise<Routing> {
  const skipped = new Set(skip);
  if (!plans) return routeDue(context, await fetchTip(context), { skip: skipped, allThreads: true });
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
async function routeUntilWork(context: ActionContext, first: Routing, totals: RunTotals): Promise<Routing | undefined> {
  let routed = first;
  for (let round = 1; routed.work.length === 0; round++) {
    addToTotals(totals, await finishRound(context, routed, [], totals.resumed));
    if (!routed.looksAgain || routed.results.length === 0 || round >= MAX_ROUNDS) return undefined;
    routed = await routeDue(context, await fetchTip(context), { skip: totals.skip });
  }
  return routed;
}

/** `mode: run`: one leg of a matrix. It posts no outcome, and a plan writes nothing but its result. */
export async function runFleetJob(context: ActionContext, artifacts: ArtifactDir): Promise<FleetReport> {
  const { routed, jobs } = await readRoute(context, artifacts);
  const [job, other] = jobs.filter(({ clusters }) => clusters.some((name) => isSelected(context, name)));
  if (!job || other) {
    throw new Problem({
      what: `The input clusters names ${job ? "the clusters of several jobs" : "no cluster that this run works on"}.`,
      fix: "Give it the `cluster` of one entry of the matrix.",
    });
  }
  const jobWork = routed.work.filter(({ cluster }) => job.clusters.includes(cluster) && isSelected(context, cluster));
  const results = await pLimit(context.parallel).map(jobWork, async (work) => {
    // When failed jobs are run again, the attempt before may have died with the lock.
    if (work.phase === "apply" && context.run.attempt > 1)
      await clearDeadRuns(context, work.cluster, await context.ledger.read());
    const done = await runWork({ ...context, appliesOnly: true }, work);
    await writeResult(context, artifacts, job, work, done);
    return done?.result ?? [];
  });
  return { results: results.flat(), findings: [], summary: [] };
}

const MATRIX_FULL = new Problem({
  what: `This run had no job left for it: GitHub allows ${MAX_MATRIX_JOBS}, and each environment needs its own.`,
  fix: "The next run of the workflow plans it.",
});

/** `mode: report`. A cluster whose result is missing or invalid has failed, and stops no other. */
export async function reportFleet(context: ActionContext, artifacts: ArtifactDir): Promise<FleetReport> {
  const { routed, jobs, waitingThreads, overflow, resume, unfinished } = await readRoute(context, artifacts);
  const jobByCluster = new Map(jobs.flatMap((job) => job.clusters.map((name) => [name, job] as const)));
  const finished: WorkResult[] = overflow.map((work) => failedWork(work, MATRIX_FULL));
  for (const work of routed.work) {
    const job = jobByCluster.get(work.cluster);
    try {
      const done = job && (await readResult(context, artifacts, job, work));
      if (done) finished.push(done);
    } catch (error) {
      if (!(error instanceof Problem)) throw error;
      finished.push(failedWork(work, error, waitingThreads[work.cluster]));
    }
  }

  const totals = newTotals(resume);
  addToTotals(totals, await finishRound(context, routed, finished, totals.resumed));
  const routeAgain = async () =>
    routeUntilWork(context, await routeDue(context, await fetchTip(context), { skip: totals.skip }), totals);
  const needsAnotherRun = unfinished || (routed.looksAgain && (await routeAgain()) !== undefined);
  const total = totalReport(totals);
  if (!needsAnotherRun) return total;
  if (resume.run <= MAX_CHAINED_RUNS)
    return { ...total, resume: { ...resume, skip: [...totals.skip], resumed: [...totals.resumed] } };
  const stopped = {
    what: `Work is still due after ${MAX_CHAINED_RUNS} runs in a row.`,
    fix: "Start the workflow by hand.",
  };
  return { ...total, findings: [...total.findings, stopped] };
}
