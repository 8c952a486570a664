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

/* The files that the jobs of a fleet pass to each other, in one folder for each artifact. */

const VERSION = 2;
const ROUTE_PATH = "slipway-route/route.json";
/** Where the download action puts an artifact when the run has no other. */
const SINGLE_ARTIFACT_ROUTE_PATH = "route.json";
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
  waitingThreads: Record<string, number[]>;
  /** By cluster: the length of its journal, which tells whether a job that left no result began any change. */
  journalLengths?: Record<string, number>;
  /** The route job has a `hash-key`, so the other jobs must have one. */
  keyed?: boolean;
  /** An open pull request's plans that did not fit in this run's matrix. */
  overflow: Work[];
  /** The `resume` input of the next run, if there is one. */
  resume: Resume;
  /** Work was left over, so another run is needed whatever the results of this one. */
  unfinished: boolean;
}

export async function writeRoute({ host, job }: ActionContext, dir: string, route: Route): Promise<Digest> {
  // The job's ID is random, so that no earlier attempt of the run can know this digest.
  const text = JSON.stringify({ version: VERSION, job, ...route });
  await host.disk.write(`${dir}/${ROUTE_PATH}`, text);
  return digestOf(text);
}

export async function readRoute({ host, run }: ActionContext, { dir, digest }: ArtifactDir): Promise<Route> {
  const bytes =
    (await host.disk.read(`${dir}/${ROUTE_PATH}`)) ?? (await host.disk.read(`${dir}/${SINGLE_ARTIFACT_ROUTE_PATH}`));
  const problem = (what: string, fix = "Run all jobs of the workflow again.") => new Problem({ what, fix });
  if (!bytes) throw problem("results-dir holds no route.", "Download the artifact slipway-route into it first.");
  const text = new TextDecoder().decode(bytes);
  if (digestOf(text) !== digest) throw problem("The route in results-dir is not the one that route-digest names.");
  const route = JSON.parse(text) as Route & { version: number };
  if (route.version !== VERSION) {
    throw problem("The route was made by another version of Slipway.", "Use one version in all jobs.");
  }
  if (route.run !== run.run) throw problem("The route in results-dir was made by another run.");
  return route;
}

function resultPath(job: FleetJob, { cluster }: Work): string {
  return `${job.artifact}/${job.clusters.indexOf(cluster) + 1}.json`;
}

/** With no `done`, the job found that its work was no longer to be done by it. */
export async function writeResult(
  { host, run }: ActionContext,
  { dir, digest }: ArtifactDir,
  job: FleetJob,
  work: Work,
  done?: WorkResult,
) {
  const attempts = Object.fromEntries((done?.result.stages ?? []).map((stage) => [stage.name, stage.attempts]));
  const planned = { planData: done?.planData, attempts, postponed: done?.result.postponed };
  const body: unknown = JSON.parse(JSON.stringify(work.phase === "plan" && done ? planned : { done, idle: !done }));
  const result = {
    version: VERSION,
    route: digest,
    cluster: work.cluster,
    attempt: run.attempt,
    sum: digestOf(body),
    body,
  };
  await host.disk.write(`${dir}/${resultPath(job, work)}`, JSON.stringify(result));
}

const envelopeSchema = z.object({
  version: z.number(),
  route: z.string(),
  cluster: z.string(),
  attempt: z.number().default(1),
  sum: z.string(),
  body: z.unknown(),
});
const planBodySchema = z.union([
  z.object({ planData: planDataSchema, attempts: z.record(z.string(), z.array(attemptSchema)) }),
  z.object({ postponed: z.object({ why: z.enum(["deadline", "cancelled"]) }) }),
  z.object({ idle: z.literal(true) }),
]);

/** Returns `undefined` if the job left no result, and no `done` if it had nothing to do. Throws a `Problem` if the result is invalid. */
export async function readResult(
  { host, run }: ActionContext,
  { dir, digest }: ArtifactDir,
  job: FleetJob,
  work: Work,
) {
  const problem = (why: string) =>
    new Problem({
      what: `The job that was to ${work.phase} ${work.cluster} ${why}.`,
      fix: "See its log, and run the failed jobs again.",
    });
  const [file] = await host.disk.find(dir, [resultPath(job, work)]);
  if (!file) return undefined;
  if (file.escapes) throw problem("ended with no result");
  if (file.size > RESULT_BYTES) throw problem(`gave a result of more than ${RESULT_BYTES / 2 ** 20} MiB`);
  const bytes = await host.disk.read(`${dir}/${file.path}`);
  try {
    const { version, route, cluster, attempt, sum, body } = envelopeSchema.parse(
      JSON.parse(new TextDecoder().decode(bytes)),
    );
    if (version !== VERSION) throw problem("ran another version of Slipway");
    // "Re-run all jobs" makes a new route, and keeps the old artifact of a job that leaves none this time.
    if (route !== digest && attempt < run.attempt) return undefined;
    if (route !== digest) throw problem("gave a result for another commit or run");
    if (cluster !== work.cluster) throw problem("gave the result of another cluster");
    if (sum !== digestOf(body)) throw problem("gave a damaged result");
    const done = work.phase === "plan" ? parsePlanResult(body, work) : (body as { done?: WorkResult }).done;
    if (done && done.result.name !== work.cluster) throw problem("gave the result of another cluster");
    return { done, attempt };
  } catch (error) {
    throw error instanceof Problem ? error : problem("gave a damaged result");
  }
}

/** A plan job runs unapproved code, so only its plan is taken, and the result is recomputed from that. */
function parsePlanResult(body: unknown, work: PlanWork): WorkResult | undefined {
  const checked = planBodySchema.parse(body);
  if ("idle" in checked) return undefined;
  if ("postponed" in checked)
    return planWorkResult(work, { result: clusterResult(work.cluster, "postponed", checked) });
  // From the raw body, because parsing drops the fields that the schema does not name.
  const { plan, view } = (body as { planData: PlanData }).planData;
  const { observation, outputs } = checked.planData;
  const { protection, head, base } = work.job;
  const result = { ...resultOfPlan(plan, protection, checked.attempts), commit: head ?? base };
  return planWorkResult(work, { result, planData: { plan, view, observation, outputs } });
}
