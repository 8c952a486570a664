import * as z from "zod";
import { digestOf, type Digest } from "../../lib/digest.ts";
import { attemptSchema } from "../../model/diagnostic.ts";
import { planDataSchema, type PlanData } from "../../model/plan.ts";
import { Problem } from "../../model/problem.ts";
import { clusterResult } from "../../model/result.ts";
import type { ActionContext } from "../action-context.ts";
import { resultOfPlan } from "../cluster/plan-result.ts";
import { planWorkResult } from "../run-work.ts";
import type { PlanWork, Routing, Work, WorkResult } from "../work.ts";
import type { FleetJob } from "./matrix.ts";
import type { Resume } from "./resume.ts";

/* The files that the jobs of a fleet hand on, in one folder for each artifact. */

const VERSION = 2;
const ROUTE = "slipway-route/route.json";
/** Where the download action puts an artifact when the run has no other. */
const LONE_ROUTE = "route.json";
export const RESULT_BYTES = 64 * 1024 * 1024;

/** `results-dir`, and the digest of the route in it, which comes as a job's output and so cannot be replaced. */
export interface ArtifactDir {
  dir: string;
  digest: Digest;
}

export interface Route {
  run: number;
  routed: Routing;
  jobs: FleetJob[];
  /** By cluster: the threads that wait for its apply. */
  awaiting: Record<string, number[]>;
  /** An open pull request's plans that this run has no room for. */
  crowdedOut: Work[];
  /** What the next run is told, and whether it is needed whatever this one comes to. */
  resume: Resume;
  unfinished: boolean;
}

export async function writeRoute({ host, job }: ActionContext, dir: string, route: Route): Promise<Digest> {
  // The job's ID is random, so that no earlier attempt of the run can know this digest.
  const text = JSON.stringify({ version: VERSION, job, ...route });
  await host.disk.write(`${dir}/${ROUTE}`, text);
  return digestOf(text);
}

export async function readRoute({ host, run }: ActionContext, { dir, digest }: ArtifactDir): Promise<Route> {
  const bytes = (await host.disk.read(`${dir}/${ROUTE}`)) ?? (await host.disk.read(`${dir}/${LONE_ROUTE}`));
  const refuse = (what: string, fix = "Run all jobs of the workflow again.") => new Problem({ what, fix });
  if (!bytes) throw refuse("results-dir holds no route.", "Download the artifact slipway-route into it first.");
  const text = new TextDecoder().decode(bytes);
  if (digestOf(text) !== digest) throw refuse("The route in results-dir is not the one that route-digest names.");
  const route = JSON.parse(text) as Route & { version: number };
  if (route.version !== VERSION) {
    throw refuse("The route was made by another version of Slipway.", "Use one version in all jobs.");
  }
  if (route.run !== run.run) throw refuse("The route in results-dir was made by another run.");
  return route;
}

function pathOf(job: FleetJob, { cluster }: Work): string {
  return `${job.artifact}/${job.clusters.indexOf(cluster) + 1}.json`;
}

export async function writeResult(
  { host }: ActionContext,
  { dir, digest }: ArtifactDir,
  job: FleetJob,
  work: Work,
  done?: WorkResult,
) {
  const attempts = Object.fromEntries((done?.result.stages ?? []).map((stage) => [stage.name, stage.attempts]));
  const planned = { planData: done?.planData, attempts, postponed: done?.result.postponed };
  const body: unknown = JSON.parse(JSON.stringify(work.phase === "plan" ? planned : { done }));
  const result = { version: VERSION, route: digest, cluster: work.cluster, sum: digestOf(body), body };
  await host.disk.write(`${dir}/${pathOf(job, work)}`, JSON.stringify(result));
}

const envelope = z.object({
  version: z.number(),
  route: z.string(),
  cluster: z.string(),
  sum: z.string(),
  body: z.unknown(),
});
const planBody = z.union([
  z.object({ planData: planDataSchema, attempts: z.record(z.string(), z.array(attemptSchema)) }),
  z.object({ postponed: z.object({ why: z.enum(["deadline", "cancelled"]) }) }),
]);

/** Nothing when an apply job found nothing to apply. Throws a `Problem` when there is no result to go by. */
export async function readResult({ host }: ActionContext, { dir, digest }: ArtifactDir, job: FleetJob, work: Work) {
  const refuse = (why: string) =>
    new Problem({
      what: `The job that was to ${work.phase} ${work.cluster} ${why}.`,
      fix: "See its log, and run the failed jobs again.",
    });
  const [file] = await host.disk.find(dir, [pathOf(job, work)]);
  if (!file || file.escapes) throw refuse("ended with no result");
  if (file.size > RESULT_BYTES) throw refuse(`gave a result of more than ${RESULT_BYTES / 2 ** 20} MiB`);
  const bytes = await host.disk.read(`${dir}/${file.path}`);
  try {
    const { version, route, cluster, sum, body } = envelope.parse(JSON.parse(new TextDecoder().decode(bytes)));
    if (version !== VERSION) throw refuse("ran another version of Slipway");
    if (route !== digest) throw refuse("gave a result for another commit or run");
    if (cluster !== work.cluster) throw refuse("gave the result of another cluster");
    if (sum !== digestOf(body)) throw refuse("gave a damaged result");
    const done = work.phase === "plan" ? plannedIn(body, work) : (body as { done?: WorkResult }).done;
    if (done && done.result.name !== work.cluster) throw refuse("gave the result of another cluster");
    return done;
  } catch (error) {
    throw error instanceof Problem ? error : refuse("gave a damaged result");
  }
}

/** Only the plan is taken from a plan job. What it comes to is worked out here. */
function plannedIn(body: unknown, work: PlanWork): WorkResult {
  const checked = planBody.parse(body);
  if ("postponed" in checked)
    return planWorkResult(work, { result: clusterResult(work.cluster, "postponed", checked) });
  // As it was written, because a check drops the fields that it does not name.
  const { plan, view } = (body as { planData: PlanData }).planData;
  const { protection, head, base } = work.job;
  const result = { ...resultOfPlan(plan, protection, checked.attempts), commit: head ?? base };
  return planWorkResult(work, { result, planData: { plan, view } });
}
