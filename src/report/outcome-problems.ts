import type { ClusterResult, StageResult } from "../model/result.ts";
import { explainBlocker, explanationText } from "./blocker.ts";
import { describePostponed, unconvergedHeading, VOLATILE_ADVICE, volatileLines } from "./cluster-result.ts";
import { findingLine } from "./finding.ts";
import type { Formatter } from "./formatter.ts";
import { alertBlock, bullet, codeBlock, codeSpan, escapeBlockLine, escapeName, joinBlocks } from "./markdown.ts";
import { APPROVABLE } from "./outcome-next-step.ts";
import { nonEmpty } from "./phrases.ts";
import { errorWriter } from "./plan-notices.ts";
import { andMore, byteLength, takeLines, type SizedWriter } from "./size-limit.ts";
import { explainUnlock } from "./unlock.ts";

export function listWriter(lead: string, items: string[]): SizedWriter[] {
  const bullets = items.map(bullet);
  const write: SizedWriter = (maxBytes) =>
    nonEmpty([lead, ...takeLines(bullets, maxBytes - byteLength(lead) - 1, (count) => `- ${andMore(count)}`)]).join(
      "\n",
    );
  return items.length > 0 ? [write] : [];
}

function unconvergedWriters(cluster: string, stage: StageResult, format: Formatter): SizedWriter[] {
  const objects = stage.unconverged.map(({ action, address }) => `${action} ${codeSpan(address)}`);
  const yaml = volatileLines(stage).map(escapeBlockLine);
  const advice: SizedWriter = (maxBytes) =>
    joinBlocks(
      VOLATILE_ADVICE,
      codeBlock(
        takeLines(yaml, maxBytes - 100, (count) => `  # ${andMore(count)}`),
        "yaml",
      ),
    );
  return [
    ...listWriter(`**${escapeName(cluster)}:** ${unconvergedHeading(stage, format)}`, objects),
    ...(yaml.length > 0 ? [advice] : []),
  ];
}

/** Why a cluster has not converged: its errors, its blockers, or why it was postponed. */
export function problemWriters(result: ClusterResult, format: Formatter): SizedWriter[] {
  const cluster = escapeName(result.name);
  const alerts = result.blockers
    .filter((blocker) => blocker.kind === "needs-unlock")
    .map((blocker) => explainUnlock(blocker, format))
    .map(
      ({ what, fix }): SizedWriter =>
        () =>
          alertBlock("CAUTION", `**${what}** ${fix}`),
    );
  const others = result.blockers.filter(({ kind }) => kind !== "needs-unlock");
  const blockers = others.map((blocker): SizedWriter => {
    const { fix, ...rest } = explainBlocker(blocker, format);
    // The `/approve` command is shown once, in the "Next:" line, with the new plan's ID.
    const explanation = APPROVABLE.includes(blocker.kind) ? rest : { ...rest, fix };
    return (maxBytes) =>
      explanationText(explanation, Math.min(10_000, maxBytes - byteLength(explanationText(explanation, 0)) - 1));
  });
  const findings = result.findings.map((finding) => findingLine(finding, format));
  return [
    ...alerts,
    ...listWriter(`**${cluster}:**`, findings),
    ...result.stages.flatMap((stage) => [
      ...(stage.diagnostics.length > 0
        ? [errorWriter(`**${cluster}: stage ${escapeName(stage.name)} failed.**`, stage.diagnostics)]
        : []),
      ...unconvergedWriters(result.name, stage, format),
    ]),
    ...blockers,
    ...(result.result === "postponed" ? [() => `**${cluster}:** ${describePostponed(result, format)}`] : []),
  ];
}
