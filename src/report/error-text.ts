import type { ClusterResult } from "../model/result.ts";
import { explainBlocker } from "./blocker.ts";
import { describePostponed, unconvergedHeading } from "./cluster-result.ts";
import { diagnosticLines, findingLine } from "./finding.ts";
import { plainFormatter } from "./formatter.ts";
import { describeParked } from "./parked.ts";
import { joinList, joinSentences, nonEmpty } from "./phrases.ts";

/** Why a cluster failed, was blocked or was cut short, as plain text. Empty for any other result. */
export function errorText(result: ClusterResult): string {
  const format = plainFormatter("/");
  const why = result.postponed?.why;
  return nonEmpty([
    ...result.findings.map((finding) => findingLine(finding, format)),
    ...result.stages.flatMap((stage) => [
      ...stage.diagnostics.flatMap(diagnosticLines),
      stage.unconverged.length > 0 &&
        `${unconvergedHeading(stage, format)} ${joinList(stage.unconverged, ({ address }) => format.code(address))}`,
    ]),
    // Their fixes name commands, whose prefix is not known here.
    ...result.blockers.map((blocker) => {
      const { what, items = [] } = explainBlocker(blocker, format);
      return joinSentences(what, joinList(items, String));
    }),
    (why === "cancelled" || why === "never-started") && describePostponed(result, format),
    describeParked(result, format),
  ]).join("\n");
}
