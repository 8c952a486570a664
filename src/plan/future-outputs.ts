import { canonical } from "../lib/digest.ts";
import { isLive, outputName, readAmong, type ChangedOutputs, type Dependency } from "../model/dependency.ts";
import type { FutureOutput, FutureOutputs, UpstreamFuture } from "../model/future-outputs.ts";
import type { ClusterPlan, PlanData, PlannedStage } from "../model/plan.ts";
import type { Secrets } from "../model/secrets.ts";

/* How the outputs of one cluster's plan reach the plans of its readers. They may pass the ledger, so they hold no secret. */

/** What the readers need of a fresh plan. Nothing when no output that they read changes. */
export function describeFutureOutputs(plan: ClusterPlan, readers: Dependency[], secrets: Secrets) {
  const stages = plan.stages.flatMap((stage): [string, FutureOutputs[string]][] => {
    const own = readers.filter((one) => isLive(one) && one.upstream.stage === stage.name);
    if (stage.kind !== "planned" || own.length === 0) return [];
    const all = [...new Set([...Object.keys(stage.outputValues ?? {}), ...listChangedOutputs(stage)])];
    const read = all.filter((name) => own.some((one) => readAmong(one, [name]).length > 0));
    const outputs = read.map((name) => [name, describeOutput(stage, name, secrets)] as const);
    return outputs.some(([, { changes }]) => changes) ? [[stage.name, Object.fromEntries(outputs)]] : [];
  });
  return stages.length > 0 ? Object.fromEntries(stages) : undefined;
}

export function listChangedOutputs({ outputs }: PlannedStage<unknown>): string[] {
  return outputs.flatMap(({ path }) => path.slice(0, 1));
}

function describeOutput({ outputs, outputValues = {} }: PlannedStage, name: string, secrets: Secrets): FutureOutput {
  const change = outputs.find(({ path }) => path[0] === name);
  const output = Object.hasOwn(outputValues, name) ? outputValues[name] : undefined;
  const changes = change !== undefined;
  if (!output) return { changes, lacks: change?.after.kind === "absent" ? "removed" : "unknown" };
  const isSecret = output.sensitive || change?.after.kind === "secret" || secrets.foundIn(canonical(output.value));
  return isSecret ? { changes, lacks: "sensitive" } : { changes, value: output.value, type: output.type };
}

/** What the plans of other clusters mean for a cluster that has these `reads`. */
export function findUpstreamFuture(
  reads: Dependency[],
  planOf: (cluster: string) => Pick<PlanData, "plan" | "outputs"> | undefined,
): { future: UpstreamFuture; changed: ChangedOutputs[] } {
  const future: UpstreamFuture = {};
  const changed = new Map<string, string[]>();
  for (const dependency of reads.filter(isLive)) {
    const { upstream } = dependency;
    const { plan, outputs = {} } = planOf(upstream.cluster) ?? {};
    const isDeferred = plan?.stages.some(({ name, kind }) => name === upstream.stage && kind === "deferred");
    const ofStage = (Object.hasOwn(outputs, upstream.stage) && outputs[upstream.stage]) || {};
    const names = isDeferred ? [undefined] : findChangingReads(dependency, ofStage);
    if (names.length === 0) continue;
    future[outputName(upstream)] = isDeferred ? "deferred" : ofStage;
    const all = [...(changed.get(upstream.cluster) ?? []), ...names.map((name) => outputName(upstream, name))];
    changed.set(upstream.cluster, [...new Set(all)].sort());
  }
  return { future, changed: [...changed].map(([cluster, outputs]) => ({ cluster, outputs })) };
}

export function findChangingReads(dependency: Dependency, outputs: FutureOutputs[string]): string[] {
  return readAmong(dependency, Object.keys(outputs)).filter((name) => outputs[name]?.changes);
}
