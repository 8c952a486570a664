import type { Finding } from "../model/problem.ts";
import { goesBack } from "../model/skew.ts";
import type { StageRun } from "../plan/cluster-run.ts";
import { scopeOf, splitIntoPhases } from "../plan/phases.ts";
import { planStage } from "../plan/plan-stages.ts";

/** In a rollback the nodes go first. A plan of them alone shows whether they can, before anybody approves. */
export async function checkNodesGoFirst(run: StageRun): Promise<Finding[]> {
  const { wholePlan: whole } = run;
  const groups = whole?.versions?.filter((one) => one.role === "node-group" && goesBack(one)) ?? [];
  const targets = whole?.changes.filter(({ address }) => groups.some((group) => group.address === address)) ?? [];
  if (!whole?.changes.some(({ rollsBack }) => rollsBack) || targets.length === 0) return [];

  const earlier = "roll the node groups back in a pull request of their own first.";
  const refuse = (why: string, fix: string) => [
    { what: `The nodes of stage ${run.stage.name} must be rolled back before their control plane, but ${why}.`, fix },
  ];
  if (splitIntoPhases(whole).length === 0)
    return refuse("the stage is applied in one phase", `Remove \`rollout: single\`, or ${earlier}`);
  const part = await planStage(run, { n: 1, replace: [], ...scopeOf(targets, whole.changes) });
  if (!part.ok)
    return refuse(`a plan of them alone failed (${part.diagnostics[0]?.summary ?? ""})`, `Plan again, or ${earlier}`);
  const stuck = groups.find(
    ({ address }) => !part.value.versions?.some((one) => one.address === address && goesBack(one)),
  );
  return stuck
    ? refuse(
        `\`${stuck.address}\` cannot be planned without it`,
        `Give its version from a variable, not from the cluster's resource, and keep \`moved\` blocks for another change; or ${earlier}`,
      )
    : [];
}
