import { failedToPlan, hasSucceeded, type ClusterResult, type Progress } from "../model/result.ts";
import { changeHeadline, riskiestFirst } from "./change.ts";
import {
  assetsLines,
  resultLabel,
  RESULTS_WORST_FIRST,
  retryLines,
  summariseChanges,
  wasApplied,
} from "./cluster-result.ts";
import { describeUndone, halfDoneAlert } from "./endings.ts";
import { commentFormatter } from "./formatter.ts";
import { observationLines } from "./inputs.ts";
import {
  codeBlock,
  codeSpan,
  detailsBlock,
  escapeBlockLine,
  escapeName,
  footer,
  htmlName,
  joinBlocks,
  markdownLink,
  tableRow,
} from "./markdown.ts";
import { outcomeNextStep } from "./outcome-next-step.ts";
import { listWriter, problemWriters } from "./outcome-problems.ts";
import { describePartlyApplied } from "./part.ts";
import { capitalise, joinList, nonEmpty, plural, shortSha } from "./phrases.ts";
import { previewOutcomeText } from "./preview.ts";
import { describeProgress } from "./progress.ts";
import {
  andMore,
  byteLength,
  fitSections,
  fixedSection,
  linesByteLength,
  shareBytes,
  takeLines,
  type SizedWriter,
} from "./size-limit.ts";

function outcomeTitle(results: ClusterResult[]): string {
  const [worst] = results;
  if (!worst) return "Nothing to apply";
  const alike = results.filter(({ result }) => result === worst.result);
  const names = alike.length > 3 ? plural(alike.length, "cluster") : joinList(alike, (one) => escapeName(one.name));
  const all = (word: string): boolean => alike.every((one) => resultLabel(one) === word);
  const isDriftCheck = alike.every(({ driftCheck }) => driftCheck);
  if (alike.every(({ preview }) => preview?.teardown)) {
    if (hasSucceeded(worst)) return `Torn down: ${names}`;
    if (worst.result !== "postponed")
      return `Teardown ${worst.result === "failed" ? "failed" : "stopped"} for ${names}`;
  }
  if (all("partly applied")) return `Partly applied: ${names}`;
  switch (worst.result) {
    case "failed":
      if (isDriftCheck) return `Drift check failed for ${names}`;
      if (alike.every(failedToPlan)) return `Plan failed for ${names}`;
      return all("not converged") ? `Not converged: ${names}` : `Apply failed for ${names}`;
    case "blocked":
      return all("waiting") ? `Waiting to apply ${names}` : `Apply stopped for ${names}`;
    case "postponed":
      if (isDriftCheck && alike.every(({ postponed }) => postponed?.why === "overtaken"))
        return `Drift check overtaken for ${names}`;
      return `${isDriftCheck ? "Drift check" : "Apply"} ${["cancelled", "never started"].find(all) ?? "postponed"} for ${names}`;
    case "changes":
      return `Changes to apply in ${names}`;
    case "applied":
      return `Applied ${names}`;
    case "no-changes":
      if (alike.every(({ abandoned }) => abandoned)) return `No longer managed: ${names}`;
      if (alike.some(({ abandoned }) => abandoned)) return `Nothing to apply in ${names}`;
      return `Nothing to apply: ${names} ${alike.length > 1 ? "are" : "is"} up to date`;
  }
}

function tableWithin(titles: string[], rows: string[][], maxBytes: number): string {
  const head = [tableRow(titles), `|${":--|".repeat(titles.length)}`];
  const kept = takeLines(rows.map(tableRow), maxBytes - linesByteLength(head), (count) => tableRow([andMore(count)]));
  return kept.length > 0 ? [...head, ...kept].join("\n") : "";
}

/** One cluster needs no table: the title has its result. */
function overviewText(results: ClusterResult[], maxBytes: number): string {
  if (results.length < 2)
    return nonEmpty(results.map(summariseChanges))
      .map((work) => `${work}.`)
      .join("");
  const rows = results.map((result) => {
    const word = result.superseded ? "Superseded" : capitalise(resultLabel(result));
    const bad = result.result === "failed" || resultLabel(result) === "blocked";
    return [escapeName(result.name), bad ? `**${word}**` : word, summariseChanges(result) || "–"];
  });
  return tableWithin(["Cluster", "Result", "Changes"], rows, maxBytes);
}

function changesWriters(result: ClusterResult): SizedWriter[] {
  const changes = result.stages.flatMap((stage) => stage.changes);
  if (changes.length === 0) return [];
  const lines = riskiestFirst(changes).map((change) =>
    escapeBlockLine(changeHeadline(change, !wasApplied(result, change) && describeUndone(change))),
  );
  const summary = `<b>${htmlName(result.name)}</b>: ${summariseChanges(result) || plural(changes.length, "change")}`;
  const more = (count: number): string => `# ${andMore(count)}`;
  return [
    (maxBytes) => detailsBlock(summary, codeBlock(takeLines(lines, maxBytes - byteLength(summary) - 70, more), "diff")),
  ];
}

/** Joins the writers. If they do not fit, the space is shared among as many as can still say something useful. */
function combineWriters(writers: SizedWriter[]): SizedWriter {
  return (maxBytes) => {
    const whole = joinBlocks(...writers.map((write) => write(Infinity)));
    if (byteLength(whole) <= maxBytes) return whole;
    const notice = "*Shortened to fit.* The run's log has the rest.";
    const left = maxBytes - byteLength(notice) - 2;
    return joinBlocks(...shareBytes(writers.slice(0, Math.max(0, left / 600)), left), notice);
  };
}

/** `plan` is the ID of the new plan that awaits approval. */
export function outcomeComment(input: {
  results: ClusterResult[];
  prefix: string;
  url?: string;
  plan?: string;
}): string {
  const format = commentFormatter(input.prefix);
  const results = RESULTS_WORST_FIRST.flatMap((kind) => input.results.filter(({ result }) => result === kind));
  const own = results.filter((one) => !one.superseded);
  const superseded = joinList(
    results.filter((one) => one.superseded),
    ({ name }) => escapeName(name),
  );
  const abandoned = joinList(
    results.filter((one) => one.abandoned),
    ({ name }) => escapeName(name),
  );
  const title = superseded && own.length === 0 ? `Superseded: the change to ${superseded}` : outcomeTitle(own);
  const each = (linesOf: (result: ClusterResult) => string[]): string[] =>
    results.flatMap((one) =>
      linesOf(one).map((line) => (results.length > 1 ? `${escapeName(one.name)} · ${line}` : line)),
    );
  const retries = each(({ stages }) => stages.flatMap((stage) => retryLines(stage, format)));
  const inputs = results.flatMap(({ name, observation }) => observationLines(name, observation, format));
  const assets = each((result) => assetsLines(result.assets, format));
  const commits = [...new Set(results.flatMap(({ commit }) => (commit ? shortSha(commit) : [])))];
  return fitSections([
    fixedSection(`## ${title}`),
    fixedSection(
      superseded &&
        `This pull request's change to ${superseded} was superseded: a later commit took it back before it was fully applied. What runs now matches the default branch, without it. Any changes below are those that brought it there.`,
    ),
    fixedSection(
      abandoned &&
        `Slipway no longer manages ${abandoned}. What runs stays as it is, and changes that still waited were not applied.`,
    ),
    fixedSection(
      joinBlocks(
        ...results
          .filter(({ part }) => part)
          .slice(0, 5)
          .map((one) => describePartlyApplied(one, format)),
      ),
    ),
    { rank: 0, write: (maxBytes) => halfDoneAlert(results, format, maxBytes) },
    { rank: 2, minBytes: 15_000, write: (maxBytes) => overviewText(results, maxBytes) },
    { rank: 1, write: combineWriters(results.flatMap((result) => problemWriters(result, format))) },
    fixedSection(outcomeNextStep(results, input.plan, format)),
    {
      rank: 3,
      write: combineWriters(
        results.flatMap((one) => (one.preview ? (maxBytes: number) => previewOutcomeText(one, format, maxBytes) : [])),
      ),
    },
    { rank: 3, minBytes: 4000, write: combineWriters(listWriter("**Retries**", retries)) },
    { rank: 4, minBytes: 4000, write: combineWriters(listWriter("**Assets**", assets)) },
    { rank: 4, minBytes: 2000, write: combineWriters(listWriter("**Inputs**", inputs)) },
    { rank: 5, write: combineWriters(results.flatMap(changesWriters)) },
    fixedSection(
      footer(
        commits.length > 0 && `At ${joinList(commits, codeSpan)}`,
        markdownLink("Full output", input.url),
        format.command("help"),
      ),
    ),
  ]);
}

/** A table of each cluster's latest progress event. */
export function progressComment({ progress, url }: { progress: Progress[]; url?: string }): string {
  const format = commentFormatter("/");
  const latest = new Map<string, Progress>();
  for (const event of progress) if (event.kind !== "output") latest.set(event.cluster, event);
  const rows = [...latest.values()].map((event) => [
    escapeName(event.cluster),
    event.stage ? escapeName(event.stage) : "–",
    describeProgress(event, format),
  ]);
  return fitSections([
    fixedSection("## Applying…"),
    { rank: 1, write: (maxBytes) => tableWithin(["Cluster", "Stage", "Latest"], rows, maxBytes) },
    fixedSection(footer(markdownLink("Follow the run", url))),
  ]);
}
