import type { Cluster } from "../model/cluster.ts";
import type { PlanKind } from "../model/plan-kind.ts";
import type { RulesInForce } from "../model/policy.ts";
import { readGovernance } from "../spec/governance.ts";
import { namesOf, needsReview, rulesInForce } from "../spec/rules.ts";
import type { ActionContext } from "./action-context.ts";

/** The policy, OWNERS and CODEOWNERS at a commit, and what is wrong with them. */
export async function fetchGovernance({ repo }: Pick<ActionContext, "repo">, commit: string) {
  return readGovernance(await repo.tree(commit));
}

export async function fetchCommandPrefix(context: ActionContext, tip: string): Promise<string> {
  return (await fetchGovernance(context, tip)).governance.policy.commandPrefix;
}

/** The rules in force for a change by `authors`, under the policy at `commit`. */
export async function fetchRules(
  context: ActionContext,
  commit: string,
  cluster: Cluster,
  authors: string[],
  plan?: PlanKind,
): Promise<RulesInForce> {
  const { governance } = await fetchGovernance(context, commit);
  return rulesInForce(governance.policy, { names: namesOf(cluster), authors, plan });
}

/** Whether a person is sure to see the changes of a thread's next plan, which a rule with `plan` may match. */
export async function isSureOfReview(
  context: ActionContext,
  commit: string,
  cluster: Cluster,
  authors: string[],
): Promise<boolean> {
  const usual = await fetchRules(context, commit, cluster, authors);
  return needsReview(usual) && needsReview(await fetchRules(context, commit, cluster, authors, "no-destroy"));
}
