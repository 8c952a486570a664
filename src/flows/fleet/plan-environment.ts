import { readInputs } from "../../inputs/read-inputs.ts";
import { canonical } from "../../lib/digest.ts";
import { namesOf, rulesInForce } from "../../spec/rules.ts";
import { fetchTip, type ActionContext } from "../action-context.ts";
import { fetchGovernance } from "../fetch-policy.ts";
import type { PlanWork } from "../work.ts";
import type { Route } from "./artifacts.ts";

/** Whether the policy has changed the cluster's `planEnvironment` since the route, for any author of what is planned. */
export async function hasOtherPlanEnvironment(
  context: ActionContext,
  { routed }: Route,
  { cluster: name, job, approvalRequest }: PlanWork,
): Promise<boolean> {
  const tip = await fetchTip(context);
  const routedAt = approvalRequest?.tip ?? job.base;
  // If a force-push has taken the commit away, the plan fails and says so.
  if (tip === routedAt || !(await context.repo.fetchCommit(routedAt))) return false;
  const { cluster } = await readInputs(await context.repo.tree(tip), name);
  const names = cluster ? namesOf(cluster) : [name];
  const threadRefs = approvalRequest?.threadRefs ?? routed.threadRefs;
  const authorsOfEach = [...threadRefs, ...(approvalRequest?.targets ?? [])].map(({ authors }) => authors);
  const environmentsAt = async (commit: string) => {
    const { policy } = (await fetchGovernance(context, commit)).governance;
    return canonical(authorsOfEach.map((authors) => rulesInForce(policy, { names, authors }).planEnvironment ?? ""));
  };
  return (await environmentsAt(routedAt)) !== (await environmentsAt(tip));
}
