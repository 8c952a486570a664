import type { FleetReport } from "../flows/fleet/modes.ts";
import { resumeText } from "../flows/fleet/resume.ts";
import { runner } from "../github/runner.ts";
import type { ClusterResult } from "../model/result.ts";
import { findingsText, resultText } from "../report/terminal.ts";
import type { OUTPUTS } from "./inputs.ts";

/** The first of these that any cluster has is the run's. */
const RESULTS = ["failed", "blocked", "postponed", "applied", "changes"] as const;

/** Waiting for `/apply` is how `apply: manual` is meant to go, and a lock's holder takes the work over. */
function fails({ result, blockers, postponed }: ClusterResult): boolean {
  if (result === "blocked") return blockers.some(({ kind }) => kind !== "needs-apply");
  return result === "failed" || postponed?.why === "cancelled";
}

/** The entries of one wave, for `strategy.matrix.include`. */
function matrixOf(dispatch: FleetReport["dispatch"], wave: number): string {
  const jobs = (dispatch?.jobs ?? []).filter((job) => job.wave === wave);
  const phase = dispatch?.phase;
  return JSON.stringify(
    jobs.map(({ clusters, environment, artifact }) => ({ cluster: clusters.join(" "), phase, environment, artifact })),
  );
}

/** Prints a run's report, and sets the step's outputs and exit code. */
export function finishStep({ results, findings, summary, dispatch, resume }: FleetReport): void {
  if (results.length > 0) runner.log(resultText(results, { colour: false, inJob: true }));
  if (findings.length > 0) runner.log(findingsText(findings));
  for (const finding of findings) runner.annotate(finding);
  runner.summarise(summary);

  const has = (kind: ClusterResult["result"]) => results.some(({ result }) => result === kind);
  const changes = results.some(
    ({ result, stages }) => result === "changes" || stages.some((one) => one.changes.length > 0),
  );
  const outputs: Record<(typeof OUTPUTS)[number], string> = {
    result: findings.length > 0 ? "failed" : (RESULTS.find(has) ?? "no-changes"),
    clusters: JSON.stringify(results.map(({ name }) => name)),
    "has-changes": String(changes),
    phase: dispatch?.phase ?? "",
    matrix: matrixOf(dispatch, 0),
    "matrix-2": matrixOf(dispatch, 1),
    "matrix-3": matrixOf(dispatch, 2),
    "route-digest": dispatch?.digest ?? "",
    resume: resume ? resumeText(resume) : "",
    "assets-commit": results.findLast(({ assets }) => assets?.commit)?.assets?.commit ?? "",
  };
  for (const [name, value] of Object.entries(outputs)) runner.output(name, value);
  if (findings.length > 0 || results.some(fails)) process.exitCode = 1;
}
