import { matchesPattern } from "../lib/pattern.ts";
import { succeeded, type Outcome } from "../model/diagnostic.ts";
import { ownsState, traitsOf } from "../model/engine-traits.ts";
import type { PlanScope, StagePlanRequest } from "../model/engine.ts";
import type { PlanPart } from "../model/part.ts";
import type { ClusterPlan, PlannedStage, StagePlan } from "../model/plan.ts";
import type { Finding } from "../model/problem.ts";
import { timeoutOf } from "../retry/schedule.ts";
import { runChecks, type Checks } from "./checks.ts";
import type { ClusterRun, StageRun } from "./cluster-run.ts";
import { findUpstreamWaits } from "./defer-upstream.ts";
import { outputsNeeded, findAwaited } from "./defer.ts";
import { checkTeardownOrder, keepIfTargeted, narrowTo, resolvePart } from "./narrow.ts";
import { readVarsFrom } from "./stage-outputs.ts";
import { explainUnknownOutputs, readGivenOutputs } from "./upstream-outputs.ts";

export interface PlanOptions {
  /** Addresses to replace, in whichever stage has them. */
  replace: string[];
  /** By stage: those of `replace` that it has replaced already. */
  replaced?: Record<string, string[]>;
  checks?: Checks;
  part?: PlanPart;
}

/** Plans every stage, and changes nothing. Its secrets are yet to be redacted. */
export async function planStages(clusterRun: ClusterRun, options: PlanOptions): Promise<ClusterPlan> {
  const { replace, checks, part } = options;
  const replaced = new Map(Object.entries(options.replaced ?? {}));
  const plan: ClusterPlan = { cluster: clusterRun.cluster.name, stages: [], objections: [], warnings: [] };
  plan.warnings.push(...(clusterRun.links?.warnings ?? []));
  for (const run of narrowTo(clusterRun, part)) {
    const left = replace.filter((address) => !replaced.get(run.stage.name)?.includes(address));
    const stage = keepIfTargeted(run, await planOrDefer(run, plan.stages, left));
    if (!stage) continue;
    plan.stages.push({ ...stage, name: run.stage.name });
    if (checks && run.lastPlan) plan.objections.push(...(await runChecks(run, checks)));
    if (stage.kind === "planned" && !run.targets) plan.warnings.push(...warnOfUnmatchedRoles(run, stage));
  }
  plan.warnings.push(...warnOfUnmatchedReplacements(replace, plan));
  if (!part) return plan;
  checkTeardownOrder(clusterRun, plan);
  return { ...plan, part: resolvePart(part, plan) };
}

async function planOrDefer(run: StageRun, earlier: ClusterPlan["stages"], replace: string[]): Promise<StagePlan> {
  const needs = run.stage.state === "abandoned" ? [] : outputsNeeded(run);
  const broken = earlier.find(({ kind, name }) => kind === "failed" && needs.some(({ stage }) => stage === name));
  if (broken) {
    const summary = `Not planned, because it needs an output of stage ${broken.name}, whose plan failed`;
    return { kind: "failed", diagnostics: [{ summary, class: "permanent" }] };
  }
  const upstream = findUpstreamWaits(run);
  if (!upstream.ok) return { kind: "failed", diagnostics: upstream.diagnostics };
  const own = run.stage.state === "present" ? await findAwaited(run, earlier) : [];
  const awaited = [...new Set([...upstream.value.map(({ name }) => name), ...own])];
  if (awaited.length > 0) {
    const preview = await run.preview();
    if (!preview.ok) return { kind: "failed", diagnostics: preview.diagnostics };
    const { changes, pins } = preview.value;
    const because = upstream.value[0]?.because;
    return { kind: "deferred", waitsFor: awaited, ...(because && { because }), preview: changes, pins };
  }
  const followsChanges = earlier.some((one) => one.kind !== "planned" || one.changes.length > 0);
  const planned = await planStage(run, { n: 1, replace, ...(followsChanges ? { followsChanges } : {}) });
  return planned.ok ? planned.value : { kind: "failed", diagnostics: explainUnknownOutputs(run, planned.diagnostics) };
}

/** Plans a stage for attempt `n` of its apply, from the other stages' outputs as they are stored now. */
export async function planStage(
  run: StageRun,
  asked: Pick<StagePlanRequest, "replace" | "followsChanges" | keyof PlanScope> & { n: number },
): Promise<Outcome<PlannedStage>> {
  const { stage } = run;
  if (stage.state === "abandoned") {
    const note = "Slipway stops managing this stage. What it made stays as it is, and nothing is destroyed.";
    return succeeded({ ...emptyPlan(note), abandoned: true });
  }
  const destroy = stage.state === "absent";
  if (destroy && (await isGone(run))) return succeeded(emptyPlan("This stage is gone."));
  const vars = await readVarsFrom(run);
  if (!vars.ok) return vars;
  const given = await readGivenOutputs(run);
  if (!given.ok) return given;
  const { n, replace, ...scope } = asked;
  return run.plan({
    applyTimeoutMs: timeoutOf(run.policy, n),
    vars: vars.value,
    ...(given.value && { given: given.value }),
    replace: destroy ? [] : replace,
    ...(run.targets && { only: run.targets }),
    ...scope,
    destroy,
  });
}

function emptyPlan(note: string): PlannedStage {
  return { kind: "planned", changes: [], drift: [], outputs: [], hooks: [], notes: [note], pins: {}, blank: false };
}

/** A stage that was torn down cannot be planned once the stages that it depended on are gone too. */
async function isGone(run: StageRun): Promise<boolean> {
  const { clusterRun, stage } = run;
  if (clusterRun.recorded.gone.includes(stage.name)) return true;
  if (Object.hasOwn(clusterRun.recorded.identity, stage.name) || ownsState(stage)) return false;
  for (const { stage: name } of outputsNeeded(run)) {
    const outputs = await clusterRun.stages
      .find((one) => one.stage.name === name && one.stage.state === "absent")
      ?.outputs();
    if (outputs?.ok && Object.keys(outputs.value).length === 0) return true;
  }
  return false;
}

function warnOfUnmatchedRoles({ clusterRun, stage }: StageRun, { addresses }: PlannedStage): Finding[] {
  if (stage.state !== "present" || !addresses) return [];
  return Object.entries(traitsOf(stage).roles).flatMap(([role, patterns]) =>
    patterns
      .filter((pattern) => !addresses.some((address) => matchesPattern(pattern, address)))
      .map((pattern) => ({
        at: { file: clusterRun.cluster.file, key: `roles.${role}` },
        what: `The pattern \`${pattern}\` matches nothing in stage ${stage.name}, so it protects and orders nothing.`,
        fix: "Write it as the state lists the address. Only `*` is special.",
      })),
  );
}

function warnOfUnmatchedReplacements(replace: string[], { stages }: ClusterPlan): Finding[] {
  if (stages.some(({ kind }) => kind === "failed")) return [];
  const changes = stages.flatMap((stage) => (stage.kind === "planned" ? stage.changes : []));
  return replace
    .filter((address) => !changes.some((change) => change.address === address))
    .map((address) => ({
      what: `Nothing is replaced for --replace ${address}: no stage that could be planned has such an object.`,
      fix: "Give the address as the state lists it, with its index.",
    }));
}
