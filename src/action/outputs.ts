import type { FleetReport } from "../flows/fleet/modes.ts";
import { resumeText } from "../flows/fleet/resume.ts";
import { summariseRun } from "../flows/run-totals.ts";
import { runner } from "../github/runner.ts";
import { runReportJson } from "../report/run-report.ts";
import { findingsText, resultText } from "../report/terminal.ts";
import type { OUTPUTS } from "./inputs.ts";
import { writeReportFile } from "./report-file.ts";

/** The entries of one wave, for `strategy.matrix.include`. */
function matrixJson(dispatch: FleetReport["dispatch"], wave: number): string {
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

  const { result, failed } = summariseRun({ results, findings });
  const hasChanges = results.some(
    ({ result, stages }) => result === "changes" || stages.some((stage) => stage.changes.length > 0),
  );
  const outputs: Record<(typeof OUTPUTS)[number], string> = {
    result,
    clusters: JSON.stringify(results.map(({ name }) => name)),
    "has-changes": String(hasChanges),
    phase: dispatch?.phase ?? "",
    matrix: matrixJson(dispatch, 0),
    "matrix-2": matrixJson(dispatch, 1),
    "matrix-3": matrixJson(dispatch, 2),
    "route-digest": dispatch?.digest ?? "",
    resume: resume ? resumeText(resume) : "",
    "assets-commit": results.findLast(({ assets }) => assets?.commit)?.assets?.commit ?? "",
    report: writeReportFile(runReportJson(result, results, findings)),
  };
  for (const [name, value] of Object.entries(outputs)) runner.output(name, value);
  if (failed) process.exitCode = 1;
}
