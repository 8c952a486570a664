import { findingsOf } from "../model/problem.ts";
import { clusterResult, type ClusterResult } from "../model/result.ts";
import type { ClusterRun } from "../plan/cluster-run.ts";
import { narrowTo } from "../plan/narrow.ts";
import { Interrupted } from "../retry/attempts.ts";
import type { AuthorizedApply } from "./apply-state.ts";
import { convergeStage } from "./converge-stage.ts";

/** Makes each stage match in turn, and stops at the first that does not. Whatever happens, it gives a result. */
export async function convergeCluster(clusterRun: ClusterRun, applyState: AuthorizedApply): Promise<ClusterResult> {
  const { name } = clusterRun.cluster;
  const stages = clusterRun.stages.map(({ result }) => result);
  const { part } = applyState;
  try {
    for (const run of narrowTo(clusterRun, part)) {
      const ending = await convergeStage(run, applyState);
      if (ending.kind !== "converged") return clusterResult(name, ending.kind, { stages, blockers: ending.blockers });
    }
    return clusterResult(name, applyState.applied ? "applied" : "no-changes", { stages, ...(part && { part }) });
  } catch (error) {
    return { ...resultOfError(name, error), stages };
  }
}

/** The result of work that an error cut short. */
export function resultOfError(name: string, error: unknown): ClusterResult {
  return error instanceof Interrupted
    ? clusterResult(name, "postponed", { postponed: { why: error.why } })
    : clusterResult(name, "failed", { findings: findingsOf(error) });
}
