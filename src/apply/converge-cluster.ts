import { findingsOf } from "../model/problem.ts";
import { bareResult, type ClusterResult } from "../model/result.ts";
import type { Site } from "../plan/site.ts";
import { Halt } from "../retry/attempts.ts";
import { convergeStage } from "./converge-stage.ts";
import type { Course } from "./course.ts";

/** Makes each stage match in turn, and stops at the first that does not. Whatever happens, it gives a result. */
export async function convergeCluster(site: Site, course: Course): Promise<ClusterResult> {
  const { name } = site.cluster;
  const stages = site.stages.map(({ result }) => result);
  try {
    for (const run of site.stages) {
      const ending = await convergeStage(run, course);
      if (ending.kind !== "converged") return bareResult(name, ending.kind, { stages, blockers: ending.blockers });
    }
    return bareResult(name, course.applied ? "applied" : "no-changes", { stages });
  } catch (error) {
    return { ...interrupted(name, error), stages };
  }
}

/** The result of work that an error cut short. */
export function interrupted(name: string, error: unknown): ClusterResult {
  return error instanceof Halt
    ? bareResult(name, "postponed", { postponed: { why: error.why } })
    : bareResult(name, "failed", { findings: findingsOf(error) });
}
