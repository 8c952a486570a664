import type { DependencyGraph } from "../../inputs/dependency-graph.ts";
import { tokensHandedOn } from "../../inputs/upstream-edits.ts";
import { digestOf, type Digest } from "../../lib/digest.ts";
import { isLive } from "../../model/dependency.ts";
import type { UpstreamFuture } from "../../model/future-outputs.ts";
import type { Edits, PlanMetadata } from "../../model/plan-record.ts";
import { hasFailed, type PlanData } from "../../model/plan.ts";
import { Problem } from "../../model/problem.ts";
import { findUpstreamFuture } from "../../plan/future-outputs.ts";

/** The clusters that a pull request has planned so far. "later" stands for a plan that is yet to be made. */
export type PlansSoFar = Map<string, { planData: PlanData; edits: Edits } | "later">;

/** What a pull request's other plans mean for one cluster. */
export interface UpstreamPlans {
  metadata: Pick<PlanMetadata, "after" | "upstream" | "links" | "previewOf">;
  future?: UpstreamFuture;
  /** The edits that its approval binds to, beside its own. */
  tokens: Record<string, Digest>;
  /** Nobody knows what the outputs that it reads will be. */
  problem?: Problem;
}

export function findUpstreamPlans(graph: DependencyGraph, name: string, plans: PlansSoFar): UpstreamPlans | "later" {
  const [reads, readers, after] = [graph.readsOf(name).filter(isLive), graph.readersOf(name), graph.afterOf(name)];
  if (reads.some(({ upstream }) => plans.get(upstream.cluster) === "later")) return "later";
  const madeFor = (cluster: string) => [plans.get(cluster)].find((one) => one !== "later");
  const { future, changed } = findUpstreamFuture(reads, (cluster) => madeFor(cluster)?.planData);
  const tokens = changed.flatMap(({ cluster }) => {
    const made = madeFor(cluster);
    return made ? Object.entries(tokensHandedOn(cluster, made.edits)) : [];
  });
  const broken = [...graph.ancestorsOf(name)].findLast((cluster) => {
    const made = madeFor(cluster);
    return made && hasFailed(made.planData.plan);
  });
  return {
    metadata: {
      after: after.length > 0 ? after : undefined,
      upstream: changed.length > 0 ? changed : undefined,
      links: readers.length + changed.length > 0 ? digestOf([readers, future]) : undefined,
    },
    future: changed.length > 0 ? future : undefined,
    tokens: Object.fromEntries(tokens),
    problem:
      broken === undefined
        ? undefined
        : new Problem({
            what: `Not planned, because it depends on the outputs of ${broken}, whose plan failed.`,
            fix: "Fix that plan first.",
          }),
  };
}
