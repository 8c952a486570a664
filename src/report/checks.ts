import type { CheckReport } from "../model/check.ts";
import type { PlanRecord } from "../model/plan-record.ts";
import { groupBy } from "./group-by.ts";
import { codeBlock, codeSpan, escapeBlockLine, escapeName, joinBlocks } from "./markdown.ts";
import { joinList } from "./phrases.ts";
import { splitToolOutput, truncate } from "./plain.ts";
import { byteLength, shareBytes, takeLines, type SizedWriter } from "./size-limit.ts";

/** What the ledger keeps of one report, and of all of a cluster's. */
const REPORT_BYTES = 4000;
const CLUSTER_BYTES = 20_000;
/** A report needs at least this much of a comment to be useful. */
const MIN_REPORT_BYTES = 400;

const VERDICTS = { passed: "passed", warned: "failed, which does not block", failed: "failed" };

/** Cuts reports to size. Their secrets must be hidden by now, because half of one would not be found. */
export function boundReports(reports: CheckReport[]): CheckReport[] {
  const each = Math.min(REPORT_BYTES, CLUSTER_BYTES / reports.length);
  return reports.map((report) => {
    const lines = splitToolOutput(report.text).map((line) => truncate(line, 300));
    return { ...report, text: takeLines(lines, each).join("\n") };
  });
}

export function checkHeadline({ name, outcome }: CheckReport, where: string, code: (name: string) => string): string {
  return `${outcome === "warned" ? "Warning: the" : "The"} check ${code(name)} on ${where} ${VERDICTS[outcome]}.`;
}

/** Each report in a code block, where nothing is read as Markdown. Stages that got the same report share it. */
export function checksText(records: PlanRecord[], maxBytes: number): string {
  const all = records.flatMap(({ plan, view }) =>
    (view.checks ?? []).map((report) => ({
      report,
      place: plan.stages.length > 1 ? `${plan.cluster}/${report.stage}` : plan.cluster,
    })),
  );
  const groups = [...groupBy(all, ({ report }) => JSON.stringify([report.name, report.outcome, report.text])).values()];
  const writers = groups.flatMap((group) =>
    group.slice(0, 1).map(({ report }): SizedWriter => {
      const where = joinList(group, ({ place }) => escapeName(place));
      const title = `**${checkHeadline(report, where, (name) => codeSpan(name, 100))}**`;
      const lines = report.text ? report.text.split("\n").map(escapeBlockLine) : [];
      return (bytes) => joinBlocks(title, codeBlock(takeLines(lines, bytes - byteLength(title) - 16)));
    }),
  );
  const shown = writers.slice(0, Math.max(0, maxBytes / MIN_REPORT_BYTES));
  const notice = shown.length < writers.length ? "*More checks reported than fit here.*" : "";
  return joinBlocks(...shareBytes(shown, maxBytes - byteLength(notice) - 2), notice);
}
