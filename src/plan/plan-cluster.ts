import type { ClusterPlan, StagePlan } from "../model/plan.ts";
import type { Finding } from "../model/problem.ts";
import { timeoutOf } from "../retry/schedule.ts";
import { runChecks, type Checks } from "./checks.ts";
import { concealPlan } from "./fingerprint.ts";
import { needsOf, unsettled, varsOf } from "./needs.ts";
import type { Site } from "./site.ts";
import type { StageRun } from "./stage-run.ts";

export interface PlanOptions {
  /** Addresses to replace, in whichever stage has them. */
  replace: string[];
  checks?: Checks;
}

/** Plans every stage, and changes nothing. The plan holds no secret. */
export async function planCluster(site: Site, { replace, checks }: PlanOptions): Promise<ClusterPlan> {
  const plan: ClusterPlan = { cluster: site.cluster.name, stages: [], objections: [], warnings: [] };
  for (const run of site.stages) {
    const stage = await planStage(run, plan.stages, replace);
    plan.stages.push({ ...stage, name: run.stage.name });
    if (checks && stage.kind === "planned") plan.objections.push(...(await runChecks(run, checks)));
  }
  plan.warnings.push(...unmatched(replace, plan));
  return concealPlan(plan, site.secrets);
}

async function planStage(run: StageRun, earlier: ClusterPlan["stages"], replace: string[]): Promise<StagePlan> {
  const needs = needsOf(run.stage);
  const broken = earlier.find(({ kind, name }) => kind === "failed" && needs.some(({ stage }) => stage === name));
  if (broken) {
    const summary = `Not planned, because it needs an output of stage ${broken.name}, whose plan failed`;
    return { kind: "failed", diagnostics: [{ summary, class: "permanent" }] };
  }
  const waitsFor = unsettled(needs, earlier).map(({ stage, output }) => `${stage}.${output}`);
  if (waitsFor.length > 0) return { kind: "deferred", waitsFor: [...new Set(waitsFor)], preview: [], pins: {} };

  const vars = await varsOf(run.site, run.stage);
  const applyTimeoutMs = timeoutOf(run.policy, 1);
  const planned = vars.ok ? await run.plan({ applyTimeoutMs, vars: vars.value, replace, destroy: false }) : vars;
  return planned.ok ? planned.value : { kind: "failed", diagnostics: planned.diagnostics };
}

function unmatched(replace: string[], { stages }: ClusterPlan): Finding[] {
  if (stages.some(({ kind }) => kind === "failed")) return [];
  const changes = stages.flatMap((stage) => (stage.kind === "planned" ? stage.changes : []));
  return replace
    .filter((address) => !changes.some((change) => change.address === address))
    .map((address) => ({
      what: `Nothing is replaced for --replace ${address}: no stage that could be planned has such an object.`,
      fix: "Give the address as the state lists it, with its index.",
    }));
}
