import type { ClusterGate } from "../model/approval.ts";
import type { Override, OverrideEnding } from "../model/override.ts";
import type { ApplyStatus } from "./apply-status.ts";
import { changeHeadline, riskiestFirst } from "./change.ts";
import { commentFormatter, plainFormatter, type Formatter } from "./formatter.ts";
import { alertBlock, codeBlock, escapeBlockLine, joinBlocks } from "./markdown.ts";
import { joinList, joinSentences, shortSha } from "./phrases.ts";
import { andMore, takeLines } from "./size-limit.ts";
import { describeWaits, formatTime } from "./wait.ts";

const MOST_EMERGENCIES = 5;
const MOST_THREADS = 30;
const CHANGES_BYTES = 30_000;

const RESULTS: Record<OverrideEnding["result"], string> = {
  applied: "The apply succeeded.",
  "no-changes": "Nothing was left to apply.",
  blocked: "The apply was stopped.",
  failed: "The apply failed.",
  interrupted: "The apply was cut short.",
};

const listThreads = (threads: number[]) => joinList(threads, (number) => `#${number}`, "and", MOST_THREADS);

/** For the plan comment. */
export function emergenciesAlert(clusterGates: ClusterGate[], { carries }: ApplyStatus, format: Formatter): string {
  const lines = clusterGates.flatMap(({ cluster, emergencies = [] }) => {
    const along = carries?.find((one) => one.cluster === cluster)?.threads ?? [];
    return emergencies.map(({ by, reason }) =>
      joinSentences(
        `**Emergency in ${format.name(cluster)},** declared by ${format.code(by)}: “${format.text(reason)}”.`,
        "For one apply, it needs no other approval, and waits for no soak, window, freeze or other cluster.",
        along.length > 0 && `It takes along ${listThreads(along)}.`,
      ),
    );
  });
  const more = lines.length - MOST_EMERGENCIES;
  return alertBlock("WARNING", joinBlocks(...lines.slice(0, MOST_EMERGENCIES), more > 0 && andMore(more)));
}

/** Who did it and why, in one sentence. */
export function describeOverride(cluster: string, { kind, by, reason, thread }: Override, format: Formatter): string {
  const [who, name] = [format.code(by), format.name(cluster)];
  const why = reason ? `: “${format.text(reason)}”.` : ", and gave no reason.";
  return kind === "emergency"
    ? `On #${thread}, ${who} declared an emergency in ${name}${why}`
    : `From a terminal, ${who} ran ${format.code("--break-glass")} on ${name}${why}`;
}

/** Otherwise the changes that waited may still wait. */
function appliedAll({ runsFrom, ending }: Override): boolean {
  return runsFrom === undefined && !ending?.part && (ending?.result === "applied" || ending?.result === "no-changes");
}

function describeOvertaken(override: Override): string {
  const { kind, overtook } = override;
  if (overtook.length === 0) return "";
  if (kind === "break-glass") return `It overtook ${listThreads(overtook)}.`;
  return `It ${appliedAll(override) ? "took" : "set out to take"} along ${listThreads(overtook)}.`;
}

function describeEnding({ runsFrom, ending }: Override, { code }: Formatter): string {
  if (runsFrom !== undefined || !ending) return "The apply has not reported its end yet.";
  const { result, part } = ending;
  const limits = part && (part.targets.length > 0 ? part.targets : part.stages);
  return joinSentences(RESULTS[result], limits && `It was limited to ${joinList(limits, code)}.`);
}

function changesBlock({ changes, more }: OverrideEnding): string {
  const lines = riskiestFirst(changes).map((change) =>
    escapeBlockLine(changeHeadline(change, `stage ${change.stage}`, !change.done && "not known to have finished")),
  );
  const kept = takeLines(lines, CHANGES_BYTES, (count) => `# ${andMore(count)}`);
  return codeBlock(more > 0 ? [...kept, `# ${andMore(more)}`] : kept, "diff");
}

export function reviewIssueText(cluster: string, override: Override, prefix: string): { title: string; body: string } {
  const { kind, at, commit, uncommitted = [], passed = [], ending } = override;
  const format = commentFormatter(prefix);
  const source = commit ? `commit ${format.code(shortSha(commit))}` : "a clone with no commit";
  const edits = uncommitted.length > 0 ? `, with uncommitted edits to ${joinList(uncommitted, format.code)}` : "";
  const body = joinBlocks(
    describeOverride(cluster, override, format),
    joinSentences(
      `It began on ${formatTime(at)}, from ${source}${edits}.`,
      passed.length > 0 && `It did not wait ${describeWaits(passed, format, "or")}.`,
      describeOvertaken(override),
    ),
    describeEnding(override, format),
    ending && changesBlock(ending),
    joinSentences(
      "**Next:** somebody else reviews what was done, and closes this issue.",
      kind === "break-glass" &&
        "What is not on the default branch needs a pull request, or a later apply takes it back.",
    ),
  );
  const name = plainFormatter(prefix)
    .name(cluster)
    .replace(/[@#<`]/g, "_");
  return {
    title: `Review the ${kind === "emergency" ? "emergency" : "break-glass apply"} in ${name}`,
    body: `${body}\n`,
  };
}

/** What one thread is told. */
export function overrideNote(
  cluster: string,
  override: Override,
  to: { thread: number; issue: number },
  prefix: string,
) {
  const format = commentFormatter(prefix);
  return joinSentences(
    describeOverride(cluster, override, format),
    describeEffect(override, to.thread, format),
    `#${to.issue} says what was applied, and asks for a review.`,
  );
}

function describeEffect(override: Override, thread: number, format: Formatter): string {
  const { kind, overtook, ending } = override;
  if (kind === "break-glass")
    return "No plan of that cluster from before then can be applied, and its approvals are void.";
  if (overtook.includes(thread))
    return appliedAll(override)
      ? "The change here was approved and waiting, so it went along."
      : `The change here was approved and waiting, so it was to go along. ${describeEnding(override, format)}`;
  if (thread !== override.thread) return "It went through the freeze that was set here, and did not end it.";
  const wasStopped = ending?.result === "failed" || ending?.result === "blocked";
  return joinSentences(
    describeOvertaken(override),
    wasStopped &&
      `${RESULTS[ending.result]} To pass the rules again, approve with ${format.code("--emergency")} once more.`,
  );
}
