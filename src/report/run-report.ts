import { ACTIONS } from "../model/change.ts";
import type { Finding } from "../model/problem.ts";
import type { ClusterResult } from "../model/result.ts";
import { countAction } from "./change.ts";
import { errorText } from "./error-text.ts";
import { jsonText, resultJson } from "./json.ts";

/** The action's output `report`: what the CLI's `--json` prints, and what a workflow would otherwise have to work out. */
export function runReportJson(result: ClusterResult["result"], results: ClusterResult[], findings: Finding[]): string {
  const clusters = results.map((one) => {
    const changes = one.stages.flatMap((stage) => stage.changes);
    const counts = Object.fromEntries(ACTIONS.map((action) => [action, countAction(changes, action)]));
    return { ...one, counts, error: errorText(one) || null, thread: one.thread ?? null };
  });
  return jsonText({ result, ...resultJson(results, findings), clusters });
}
