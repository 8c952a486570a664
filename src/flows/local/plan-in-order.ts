import pLimit from "p-limit";
import { resultOfError } from "../../apply/converge-cluster.ts";
import { readDependencyGraph } from "../../inputs/dependency-graph.ts";
import type { Cluster } from "../../model/cluster.ts";
import { isLive } from "../../model/dependency.ts";
import type { LedgerSnapshot } from "../../model/ledger.ts";
import type { PlanPart } from "../../model/part.ts";
import { findUpstreamPlans, type PlansSoFar } from "../pull-request/upstream-plans.ts";
import type { CliContext } from "./cli-context.ts";
import { planLocally, type LocalPlan } from "./plan.ts";

export interface OrderedPlanOptions {
  /** For the named clusters only. */
  replace: string[];
  part?: PlanPart;
  upgrade: boolean;
  parallel: number;
  /** Also plan each cluster that reads an output which these plans change. */
  withDependants: boolean;
}

/** Plans each cluster after those that it reads, with the outputs that they will have. */
export async function planInOrder(
  context: CliContext,
  named: Cluster[],
  snapshot: LedgerSnapshot,
  { parallel, withDependants, ...flags }: OrderedPlanOptions,
): Promise<LocalPlan[]> {
  const graph = await readDependencyGraph(context.tree);
  const names = new Set(named.map(({ name }) => name));
  const limit = pLimit(parallel);
  // Their engines may put a file into a folder that they share, which another's `init` must not see come or go.
  const readersOfState = pLimit(1);
  const made: PlansSoFar = new Map();
  const started = new Map<string, Promise<LocalPlan | undefined>>();
  const planInTurn = async (cluster: Cluster) => {
    const { name } = cluster;
    const reads = graph.readsOf(name).filter(isLive);
    await Promise.all(reads.flatMap(({ upstream }) => started.get(upstream.cluster) ?? []));
    const upstream = findUpstreamPlans(graph, name, made);
    if (upstream === "later" || !(names.has(name) || (withDependants && upstream.future))) return undefined;
    if (upstream.problem) return { result: resultOfError(name, upstream.problem) };
    const own = names.has(name) ? flags : { replace: [], upgrade: false };
    const run = () => limit(() => planLocally(context, cluster, snapshot, { ...own, upstream }));
    const plan = await (upstream.future && reads.some(({ handle }) => handle) ? readersOfState(run) : run());
    if (plan.record) made.set(name, { planData: plan.record, edits: plan.record.edits });
    return plan;
  };
  for (const cluster of graph.clusters) started.set(cluster.name, planInTurn(cluster));
  return (await Promise.all(started.values())).filter((plan) => plan !== undefined);
}
