import { resultOfError } from "../../apply/converge-cluster.ts";
import { checkAssetsBranch } from "../../assets/branch.ts";
import { toObservation } from "../../inputs/observe.ts";
import { readInputs } from "../../inputs/read-inputs.ts";
import { Problem } from "../../model/problem.ts";
import type { Checkout } from "../../model/repo.ts";
import type { CheckFolders } from "../../plan/checks.ts";
import { Interrupted } from "../../retry/attempts.ts";
import { withTeardown } from "../../spec/to-preview.ts";
import type { ActionContext } from "../action-context.ts";
import type { PlanJob, WorkResult } from "../work.ts";
import { checkOutCluster, checkOutForChecks, watchCheckout } from "./check-out.ts";
import { openActionLinks } from "./open-links.ts";
import { planCheckout } from "./plan-cluster.ts";
import { failedPlan, resultOfPlan } from "./plan-result.ts";

/** Plans one cluster in a checkout of its own. It takes no lock, and writes nothing to GitHub or the ledger. */
export async function runPlan(
  context: ActionContext,
  name: string,
  job: PlanJob,
): Promise<Pick<WorkResult, "result" | "planData">> {
  const { repo } = context;
  const checkouts: Checkout[] = [];
  const removeLater = (checkout: Checkout) => {
    checkouts.push(checkout);
    return checkout;
  };
  try {
    const commit = await fetchCommitToPlan(context, job);
    const tree = await repo.tree(commit);
    const { cluster: spec } = await readInputs(tree, name);
    const cluster = spec && withTeardown(spec, job.recorded.preview);
    if (!cluster) throw new Problem({ what: `No valid spec names ${name}.`, fix: "Run `slipway validate`." });
    if (cluster.assets.branch) await checkAssetsBranch(repo, cluster, context.branch);
    const checkout = removeLater(await checkOutCluster(repo, commit, cluster));
    const { host, seen } = await watchCheckout(context.host, checkout, tree, cluster);
    let folders: CheckFolders | undefined;
    const checkOutChecks = async () =>
      (folders ??= {
        policy: removeLater(await checkOutForChecks(repo, job.checksAt, `checks-${name}`)).dir,
        source: removeLater(await checkOutCluster(repo, commit, cluster, `source-${name}`)).dir,
      });
    const { future, inApplyJob } = job;
    const links = await openActionLinks(context, cluster, { commit, policyAt: job.checksAt, future, inApplyJob });
    await host.loadEngines?.();
    await context.announced;
    const { result, planData } = await planCheckout({ host, cluster, root: checkout.dir, links }, job, checkOutChecks);
    const observation = toObservation(seen, job.observed);
    return { result: { ...result, commit: job.head ?? job.base }, planData: { ...planData, observation } };
  } catch (error) {
    if (error instanceof Interrupted) return { result: resultOfError(name, error) };
    const planData = failedPlan(name, error);
    return { result: resultOfPlan(planData.plan, job.protection), planData };
  } finally {
    await Promise.all(checkouts.map((checkout) => checkout.remove()));
  }
}

async function fetchCommitToPlan({ repo }: ActionContext, { base, head, checksAt }: PlanJob): Promise<string> {
  for (const commit of [base, head ?? base, checksAt]) {
    if (!(await repo.fetchCommit(commit))) {
      throw new Problem({ what: `The commit ${commit} is gone from the repository.`, fix: "Plan again." });
    }
  }
  const merged = head === undefined ? { commit: base } : await repo.merge(base, head);
  if ("commit" in merged) return merged.commit;
  throw new Problem({ what: `${merged.conflicts.join(", ")} cannot be merged.`, fix: "Resolve the conflict." });
}
