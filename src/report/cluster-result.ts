import { formatDuration } from "../lib/duration.ts";
import type { Blocker } from "../model/approval.ts";
import type { Attempt } from "../model/diagnostic.ts";
import type { AssetsResult, ClusterResult, StageResult } from "../model/result.ts";
import { summariseCounts } from "./change.ts";
import { summariseUndone } from "./endings.ts";
import { findingLine } from "./finding.ts";
import type { Formatter } from "./formatter.ts";
import { capitalise, formatCount, joinList, joinSentences, nonEmpty, plural, shortSha } from "./phrases.ts";
import { oneLine } from "./plain.ts";
import { describeWaiting } from "./wait.ts";

/* Text about a cluster's result, shared by the outcome comment and the terminal. */

export const RESULTS_WORST_FIRST: ClusterResult["result"][] = [
  "failed",
  "blocked",
  "postponed",
  "changes",
  "applied",
  "no-changes",
];

export function wasApplied({ result }: ClusterResult, change: StageResult["changes"][number]): boolean {
  return change.done ?? result === "applied";
}

/** "2 added, 1 changed", and what became of the other changes. */
export function summariseChanges(result: ClusterResult): string {
  const changes = result.stages.flatMap((stage) => stage.changes);
  if (result.result === "changes") return summariseCounts(changes);
  const done = changes.filter((change) => wasApplied(result, change));
  const left = changes.filter((change) => !wasApplied(result, change));
  if (result.result === "applied" || result.result === "no-changes") return summariseCounts(done, "done");
  return nonEmpty([summariseCounts(done, "done"), summariseUndone(left)]).join("; ");
}

/** Blockers that are part of the normal flow: nothing is wrong, and nothing needs another review. */
const WAITS: Blocker["kind"][] = ["needs-apply", "waits-for"];

export function resultLabel({ result, stages, blockers, postponed, part }: ClusterResult): string {
  if (part) return "partly applied";
  if (result === "blocked" && blockers[0]?.kind === "partly-applied") return "waiting";
  if (result === "blocked" && blockers.length > 0 && blockers.every(({ kind }) => WAITS.includes(kind)))
    return "waiting";
  if (result === "postponed" && postponed?.why === "cancelled") return "cancelled";
  if (postponed?.why === "never-started") return "never started";
  if (result === "failed" && stages.some(({ unconverged }) => unconverged.length > 0)) return "not converged";
  return { "no-changes": "no changes", changes: "has changes" }[result as string] ?? result;
}

function retryLine(attempt: Attempt, next: Attempt | undefined, format: Formatter): string {
  const had = formatDuration(attempt.timeoutMs);
  const cause = attempt.cause?.trim() ? ` (${format.code(oneLine(attempt.cause), 400)})` : "";
  const then = next && formatDuration(next.timeoutMs);
  if (attempt.outcome === "extended") {
    return `${attempt.step} was still running after ${had}, so its timeout was extended${then ? ` by ${then}` : ""}.`;
  }
  const what = attempt.outcome === "timeout" ? `timed out after ${had}` : "failed";
  return `${attempt.step} ${what}${cause}${then ? `, and was retried with a timeout of ${then}${then === had ? "" : ` instead of ${had}`}` : ""}.`;
}

/** A line for each attempt that was retried or extended: the step, the cause, and the old and new timeout. */
export function retryLines({ name, attempts }: StageResult, format: Formatter): string[] {
  return attempts.flatMap((attempt, index) => {
    if (attempt.outcome === "ok" || attempt.outcome === "permanent") return [];
    const next = attempts.slice(index + 1).find(({ step }) => step === attempt.step);
    return `Stage ${format.name(name)}: ${retryLine(attempt, next, format)}`;
  });
}

const WHY_CUT_SHORT = {
  cancelled: "Cancelled.",
  deadline: "The run's deadline passed.",
  overtaken: "It stopped, and a later merge or run has taken over.",
};

export function describePostponed(result: ClusterResult, format: Formatter): string {
  const { cli, code } = format;
  const { postponed } = result;
  if (postponed?.why === "waits") return describeWaiting(result.name, postponed, format);
  if (postponed?.why === "reserved")
    return `It is reserved by #${postponed.pull}. What was merged since is applied when that ends.`;
  if (postponed?.why === "locked") {
    const holder = postponed.holder.kind === "person" ? code(postponed.holder.name) : "another run";
    return `The cluster is locked by ${holder}. ${cli ? "Run it again" : "It is applied"} once the lock is released.`;
  }
  if (postponed?.why === "never-started") {
    const { environment } = postponed;
    const rejected = environment ? `rejected by the reviewers of the environment ${code(environment)}, ` : "";
    return `The apply never started, and changed nothing. Its job was ${rejected}skipped or cancelled, or failed before it got that far.`;
  }
  if (postponed?.why === "overtaken" && result.driftCheck)
    return "A merge, an apply or a later check overtook this check for drift, so it does not count. The next scheduled run checks again.";
  const changes = result.stages.flatMap((stage) => stage.changes);
  const done = changes.filter((change) => wasApplied(result, change)).length;
  const progress = `${formatCount(done)} of ${plural(changes.length, "change")} ${done === 1 || changes.length === 1 ? "was" : "were"} applied`;
  const begun = summariseUndone(changes.filter(({ done, outcome }) => !done && outcome && outcome !== "not-started"));
  const account = `${progress}${begun && ` (of the rest, ${begun})`}`;
  if (postponed?.why === "overtaken") return `${WHY_CUT_SHORT.overtaken} ${account}.`;
  const resume = cli ? "run it again to finish." : "the next run will finish the work.";
  return joinSentences(
    postponed && WHY_CUT_SHORT[postponed.why],
    changes.length > 0 ? `${account}; ${resume}` : capitalise(resume),
  );
}

export function unconvergedHeading({ name, unconverged }: StageResult, format: Formatter): string {
  const differ = plural(unconverged.length, "object still differs", "objects still differ");
  return `Stage ${format.name(name)} applied cleanly, but ${differ}:`;
}

export const VOLATILE_ADVICE = "If these values differ on every plan, add this to the stage:";

/** The `volatile` setting that would accept the remaining differences, as YAML to paste into the spec. */
export function volatileLines({ unconverged }: StageResult): string[] {
  const patterns = [...new Set(unconverged.flatMap(({ volatile }) => volatile))];
  return patterns.length > 0 ? ["volatile:", ...patterns.map((pattern) => `  - ${JSON.stringify(pattern)}`)] : [];
}

export function assetsLines(assets: AssetsResult | undefined, format: Formatter): string[] {
  if (!assets) return [];
  const { code } = format;
  const { folder, files, leftOut, refused, branch, commit, pull, notice } = assets;
  // These two are Slipway's own references, and are meant to become links.
  const sha = commit && (/^[\da-f]{7,64}$/.test(commit) ? shortSha(commit) : code(commit));
  const where = pull
    ? `The branch is protected, so they are in pull request #${pull}.`
    : sha && `Committed in ${sha}${branch ? ` on ${code(branch)}` : ""}.`;
  return nonEmpty([
    files.length > 0 && joinSentences(`Wrote ${joinList(files, code)} to ${code(folder)}.`, where),
    notice && findingLine(notice, format),
    leftOut.length > 0 &&
      `Left out as sensitive: ${joinList(leftOut, code, "and", 10)}. Set ${code("assets.encryptTo")} to save such files encrypted.`,
    ...refused.map((finding) => `Not saved: ${findingLine(finding, format)}`),
  ]);
}
