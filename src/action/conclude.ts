import type { Report } from "../flows/report.ts";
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

/** Prints a run's report, and sets the step's outputs and exit code. */
export function conclude({ results, findings, summary }: Report): void {
  if (results.length > 0) runner.log(resultText(results, { colour: false }));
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
    matrix: "",
    "assets-commit": results.findLast(({ assets }) => assets?.commit)?.assets?.commit ?? "",
  };
  for (const [name, value] of Object.entries(outputs)) runner.output(name, value);
  if (findings.length > 0 || results.some(fails)) process.exitCode = 1;
}
