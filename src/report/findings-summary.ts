import type { Finding } from "../model/problem.ts";
import { findingLine } from "./finding.ts";
import { commentFormatter } from "./formatter.ts";
import { joinBlocks } from "./markdown.ts";
import { bulletList } from "./parked.ts";
import { plural } from "./phrases.ts";

/** Heads the job summary of a run that fails for a reason which is no cluster's. It leaves out what `rest` has already. */
export function findingsSummary(findings: Finding[], rest: string[] = []): string {
  const lines = findings
    .map((finding) => findingLine(finding, commentFormatter("/")))
    .filter((line) => !rest.some((part) => part.includes(line)));
  if (lines.length === 0) return "";
  return `${joinBlocks(`## The run failed: ${plural(lines.length, "problem")} to fix`, bulletList(lines))}\n`;
}
