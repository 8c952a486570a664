import { resultOfError } from "../../apply/converge-cluster.ts";
import { readInputs } from "../../inputs/edits.ts";
import type { ClusterPlan } from "../../model/plan.ts";
import { findingsOf, Problem } from "../../model/problem.ts";
import type { Checkout } from "../../model/repo.ts";
import type { ClusterResult } from "../../model/result.ts";
import { withClusterRun } from "../../plan/cluster-run.ts";
import { Interrupted } from "../../retry/attempts.ts";
import { checkoutName, type ActionContext } from "../action-context.ts";
import type { PlanJob } from "../work.ts";
import { planCluster, resultOfPlan, type PlanData } from "./plan-cluster.ts";

/** Plans one cluster in a checkout of its own. It takes no lock, and writes nothing to GitHub or the ledger. */
export async function runPlan(
  context: ActionContext,
  name: string,
  job: PlanJob,
): Promise<{ result: ClusterResult; planData?: PlanData }> {
  const { repo, host } = context;
  const checkouts: Checkout[] = [];
  const checkOut = async (commit: string, folder: string) => {
    const checkout = await repo.checkout(commit, folder);
    checkouts.push(checkout);
    return checkout.dir;
  };
  try {
    const commit = await commitOf(context, job);
    const { cluster } = await readInputs(await repo.tree(commit), name);
    if (!cluster) throw new Problem({ what: `No valid spec names ${name}.`, fix: "Run `slipway validate`." });
    let checksRoot: Promise<string> | undefined;
    const checks = { commands: job.checks, root: () => (checksRoot ??= checkOut(job.checksAt, `checks-${name}`)) };
    const place = {
      host,
      cluster,
      root: await checkOut(commit, checkoutName(name)),
      phase: "plan",
      pins: job.pins,
      recorded: job.known,
    } as const;
    const { result, planData } = await withClusterRun(place, (clusterRun) =>
      planCluster(clusterRun, { ...job, checks }),
    );
    return { result: { ...result, commit: job.head ?? job.base }, planData };
  } catch (error) {
    if (error instanceof Interrupted) return { result: resultOfError(name, error) };
    const planData = failedPlan(name, error);
    return { result: resultOfPlan(planData.plan, job.protection), planData };
  } finally {
    await Promise.all(checkouts.map((checkout) => checkout.remove()));
  }
}

async function commitOf({ repo }: ActionContext, { base, head, checksAt }: PlanJob): Promise<string> {
  for (const commit of [base, head ?? base, checksAt]) {
    if (!(await repo.fetchCommit(commit))) {
      throw new Problem({ what: `The commit ${commit} is gone from the repository.`, fix: "Plan again." });
    }
  }
  const merged = head === undefined ? { commit: base } : await repo.merge(base, head);
  if ("commit" in merged) return merged.commit;
  throw new Problem({ what: `${merged.conflicts.join(", ")} cannot be merged.`, fix: "Resolve the conflict." });
}

/** A cluster that could not be planned at all still stands in the comment, as failed. */
export function failedPlan(cluster: string, error: unknown): PlanData {
  const diagnostics = findingsOf(error).map(({ what, fix, at }) => ({ summary: what, fix, at }));
  const plan: ClusterPlan<string> = {
    cluster,
    stages: [{ kind: "failed", name: "plan", diagnostics }],
    objections: [],
    warnings: [],
  };
  return { plan, view: {} };
}
