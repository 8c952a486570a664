import { Problem } from "../../model/problem.ts";
import { fetchTip, isSelected, type ActionContext } from "../action-context.ts";
import { findPendingChanges } from "../default-branch/pending-changes.ts";
import { clearDeadRuns } from "../default-branch/stale-locks.ts";
import { findStillParked } from "../default-branch/still-parked.ts";
import { readTarget } from "../reservation/target.ts";
import { failedWork, runSideBySide, runWork } from "../run-work.ts";
import { withThread, type Work, type WorkResult } from "../work.ts";
import { readRoute, writeResult, type ArtifactDir, type Route } from "./artifacts.ts";
import type { FleetReport } from "./modes.ts";
import { hasOtherPlanEnvironment } from "./plan-environment.ts";

/** `mode: run`: one leg of a matrix. It posts no outcome, and a plan writes nothing but its result. */
export async function runFleetJob(context: ActionContext, artifacts: ArtifactDir): Promise<FleetReport> {
  const route = await readRoute(context, artifacts);
  const [job, other] = route.jobs.filter(({ clusters }) => clusters.some((name) => isSelected(context, name)));
  if (!job || other) {
    throw new Problem({
      what: `The input clusters names ${job ? "the clusters of several jobs" : "no cluster that this run works on"}.`,
      fix: "Give it the `cluster` of one entry of the matrix.",
    });
  }
  const own = route.routed.work.filter(({ cluster }) => job.clusters.includes(cluster) && isSelected(context, cluster));
  const notes: string[] = [];
  const finished = await runSideBySide(context, own, async (within, work) => {
    const done = await runIfCurrent(within, route, work);
    await writeResult(context, artifacts, job, work, done);
    if (!done) notes.push(await explainIdle(context, work));
    return done ? withThread(done, route.routed) : [];
  });
  const results = finished.flat();
  const applies = own.flatMap(({ phase, cluster }) => (phase === "apply" ? cluster : []));
  const findings =
    applies.length > 0 ? await findStillParked(context, ({ name }) => applies.includes(name), results) : [];
  return { results, findings, summary: [], note: notes.join(" ") };
}

async function runIfCurrent(context: ActionContext, route: Route, work: Work): Promise<WorkResult | undefined> {
  if (route.keyed && !context.host.newSecrets().keyed) {
    const problem = new Problem({
      what: `The job that was to ${work.phase} ${work.cluster} has no input hash-key, although the route job has.`,
      fix: "Give every job of the workflow the same `hash-key`.",
    });
    return failedWork(work, problem, route.waitingThreads[work.cluster]);
  }
  if (work.phase === "plan" && (await hasOtherPlanEnvironment(context, route, work))) return undefined;
  // When failed jobs are run again, the attempt before may have died with the lock.
  if (work.phase === "apply" && context.run.attempt > 1)
    await clearDeadRuns(context, work.cluster, await context.ledger.read());
  return runWork({ ...context, appliesOnly: true }, work);
}

async function explainIdle(context: ActionContext, { cluster: name, phase, environment }: Work): Promise<string> {
  if (phase === "plan") return `The policy now gives ${name} another planEnvironment, so it is routed again.`;
  const [tip, snapshot] = await Promise.all([fetchTip(context), context.ledger.read()]);
  const { cluster } = await readTarget(context.repo, name, tip, snapshot.cluster(name));
  const now = cluster && (await findPendingChanges(context, cluster, tip, snapshot)).rules.environment;
  if (!cluster || now === environment) return `${name} is no longer ready to be applied by this job.`;
  return `The policy now gives ${name} ${now ? `the environment "${now}"` : "no environment"}, so it is routed again.`;
}
