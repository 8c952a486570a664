import pLimit from "p-limit";
import type { Trigger } from "../event/trigger.ts";
import type { Digest } from "../model/digest.ts";
import { blankRecord } from "../model/ledger.ts";
import { Problem } from "../model/problem.ts";
import { threadsAwaiting } from "./awaiting.ts";
import { readResult, readRoute, writeResult, writeRoute, type Handover } from "./fleet-files.ts";
import { MATRIX_JOBS, shareOut, type FleetJob } from "./fleet-jobs.ts";
import { RUNS, type Resume } from "./fleet-resume.ts";
import { isChosen, tipOf, type Hub } from "./hub.ts";
import { ROUNDS, run, undone } from "./reconcile.ts";
import { report, type Report } from "./report.ts";
import { routeDue } from "./route-due.ts";
import { route } from "./route.ts";
import { clearDeadRuns } from "./takeover.ts";
import { blankTally, count, totalOf, type Tally } from "./tally.ts";
import type { Done, Routing, Work } from "./work.ts";

/* What `reconcile` does in one process, as three modes. Where that would look again, a fleet starts another run. */

export interface FleetReport extends Report {
  note?: string;
  /** From `route`, when there is work for other jobs. */
  dispatch?: { phase: Work["phase"]; jobs: FleetJob[]; digest: Digest };
  /** From `report`, when there is work for another run. */
  resume?: Resume;
}

/** `mode: route`. What needs no engine, it finishes itself, so that most commands take one job. */
export async function routeFleet(hub: Hub, trigger: Trigger, dir: string, earlier?: Resume): Promise<FleetReport> {
  const tally = blankTally(earlier);
  const first = earlier ? await routeRest(hub, earlier) : await route(hub, trigger);
  const routed = await untilWork(hub, first, tally);
  if (!routed) return { ...totalOf(tally), note: first.note };

  await noteStarts(hub, routed.work);
  const { jobs, taken, left } = shareOut(routed.work);
  const phase = taken[0]?.phase ?? "plan";
  const pull = routed.pull?.seat.number;
  const resume: Resume = {
    run: (earlier?.run ?? 1) + 1,
    skip: [...tally.skip],
    resumed: [...tally.resumed],
    plans: pull !== undefined || (earlier ? earlier.plans : trigger.kind === "sweep") ? restOf(left, pull) : undefined,
  };
  const digest = await writeRoute(hub, dir, {
    run: hub.run.run,
    routed: { ...routed, work: taken },
    jobs,
    awaiting: await threadsAwaiting(hub, taken),
    crowdedOut: pull === undefined ? [] : left,
    resume,
    unfinished: left.length > 0,
  });
  return { ...totalOf(tally), findings: [], dispatch: { phase, jobs, digest } };
}

/** A cluster with no record starts at this run's push. A later run that has to do its work would not know that. */
async function noteStarts({ ledger }: Hub, all: Work[]): Promise<void> {
  const starts = all.flatMap((work) => {
    const since = work.phase === "apply" ? work.since : work.question?.since;
    return since === undefined ? [] : [{ name: work.cluster, since }];
  });
  if (starts.length === 0) return;
  await ledger.update("Note where new clusters start", (books) => {
    const fresh = starts.filter(({ name }) => !books.cluster(name));
    return {
      write: { clusters: fresh.map(({ name, since }) => ({ ...blankRecord(name), since })) },
      result: undefined,
    };
  });
}

/** Due work is found again from the ledger. A pull request's plans and a sweep's are not, so their place is kept. */
function restOf(left: Work[], pull: number | undefined): Resume["plans"] {
  const [from] = left.flatMap(({ phase, environment = "" }) => (phase === "plan" ? [environment] : [])).sort();
  return from === undefined ? undefined : { pull, from };
}

async function routeRest(hub: Hub, { plans, skip }: Resume): Promise<Routing> {
  const skipped = new Set(skip);
  if (!plans) return routeDue(hub, await tipOf(hub), { skip: skipped, everywhere: true });
  const { pull: number, from } = plans;
  const routed = await route(hub, number === undefined ? { kind: "sweep" } : { kind: "pull", number, readOnly: false });
  const isLeft = ({ cluster, phase, environment = "" }: Work) =>
    !skipped.has(cluster) && (phase === "apply" || environment >= from);
  const done = routed.done.filter(({ result }) => !skipped.has(result.name));
  return { ...routed, work: routed.work.filter(isLeft), done };
}

/** Reports routings that need no engine, and looks again, until there is one that does or nothing is left. */
async function untilWork(hub: Hub, first: Routing, tally: Tally): Promise<Routing | undefined> {
  let routed = first;
  for (let round = 1; routed.work.length === 0; round++) {
    count(tally, await report(hub, routed, [], tally.resumed));
    if (!routed.looksAgain || routed.done.length === 0 || round >= ROUNDS) return undefined;
    routed = await routeDue(hub, await tipOf(hub), { skip: tally.skip });
  }
  return routed;
}

/** `mode: run`: one leg of a matrix. It tells no thread, and a plan writes nothing but its result. */
export async function runFleetJob(hub: Hub, handover: Handover): Promise<FleetReport> {
  const { routed, jobs } = await readRoute(hub, handover);
  const [job, other] = jobs.filter(({ clusters }) => clusters.some((name) => isChosen(hub, name)));
  if (!job || other) {
    throw new Problem({
      what: `The input clusters names ${job ? "the clusters of several jobs" : "no cluster that this run works on"}.`,
      fix: "Give it the `cluster` of one entry of the matrix.",
    });
  }
  const own = routed.work.filter(({ cluster }) => job.clusters.includes(cluster) && isChosen(hub, cluster));
  const results = await pLimit(hub.parallel).map(own, async (work) => {
    // When failed jobs are run again, the attempt before may have died with the lock.
    if (work.phase === "apply" && hub.run.attempt > 1) await clearDeadRuns(hub, work.cluster, await hub.ledger.read());
    const done = await run({ ...hub, appliesOnly: true }, work);
    await writeResult(hub, handover, job, work, done);
    return done?.result ?? [];
  });
  return { results: results.flat(), findings: [], summary: [] };
}

const CROWDED_OUT = new Problem({
  what: `This run had no job left for it: GitHub allows ${MATRIX_JOBS}, and each environment needs its own.`,
  fix: "The next run of the workflow plans it.",
});

/** `mode: report`. A cluster whose result is missing or unsound has failed, and stops no other. */
export async function reportFleet(hub: Hub, handover: Handover): Promise<FleetReport> {
  const { routed, jobs, awaiting, crowdedOut, resume, unfinished } = await readRoute(hub, handover);
  const jobOf = new Map(jobs.flatMap((job) => job.clusters.map((name) => [name, job] as const)));
  const finished: Done[] = crowdedOut.map((work) => undone(work, CROWDED_OUT));
  for (const work of routed.work) {
    const job = jobOf.get(work.cluster);
    try {
      const done = job && (await readResult(hub, handover, job, work));
      if (done) finished.push(done);
    } catch (error) {
      if (!(error instanceof Problem)) throw error;
      finished.push(undone(work, error, awaiting[work.cluster]));
    }
  }

  const tally = blankTally(resume);
  count(tally, await report(hub, routed, finished, tally.resumed));
  const lookAgain = async () => untilWork(hub, await routeDue(hub, await tipOf(hub), { skip: tally.skip }), tally);
  const more = unfinished || (routed.looksAgain && (await lookAgain()) !== undefined);
  const total = totalOf(tally);
  if (!more) return total;
  if (resume.run <= RUNS)
    return { ...total, resume: { ...resume, skip: [...tally.skip], resumed: [...tally.resumed] } };
  const stopped = { what: `Work is still due after ${RUNS} runs in a row.`, fix: "Start the workflow by hand." };
  return { ...total, findings: [...total.findings, stopped] };
}
