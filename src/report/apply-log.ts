import type { ClusterStatus, LoggedApply } from "../model/cluster-status.ts";
import { CLI_FORMATTER, type Formatter } from "./formatter.ts";
import { formatIsoTime, joinList, listThreads, nonEmpty, shortSha } from "./phrases.ts";
import { alignColumns } from "./plain.ts";
import { andMore } from "./size-limit.ts";

/** `--json` has the rest. */
const SHOWN_CHANGES = 10;

/** Who stood behind an apply, as in "#12, approved by bob". */
export function describeOrigin(
  { threads, by, emergencyBy }: NonNullable<ClusterStatus["last"]>,
  { code }: Formatter,
): string {
  if (by !== undefined) return nonEmpty([by && `by ${code(by)}`, "from a terminal"]).join(", ");
  if (threads.length === 0) return "no pull request";
  const approvers = [...new Set(threads.flatMap(({ approvedBy }) => approvedBy))];
  const others = approvers.filter((login) => !emergencyBy?.includes(login));
  const emergency = emergencyBy && `in an emergency by ${joinList(emergencyBy, code, "and", 3)}`;
  const approval = others.length > 0 && `${emergency ? "also " : ""}approved by ${joinList(others, code, "and", 3)}`;
  const review = nonEmpty([emergency, approval]).join(", ") || "with no review";
  return `${listThreads(threads.map(({ number }) => number).reverse())}, ${review}`;
}

function describeTime({ at, before }: LoggedApply): string {
  return at ? formatIsoTime(at) : before ? `by ${formatIsoTime(before)}` : "time not recorded";
}

function listChanges({ changes }: LoggedApply): string[] {
  const lines = changes.map(({ stage, address, action, done }) => [
    `    ${action} ${stage}/${address}${done ? "" : " (did not finish)"}`,
  ]);
  const more = lines.length > SHOWN_CHANGES ? [[`    ${andMore(lines.length - SHOWN_CHANGES)}`]] : [];
  return alignColumns([...lines.slice(0, SHOWN_CHANGES), ...more]);
}

/** A line for each apply, with its changes below. */
export function logText(applies: LoggedApply[]): string {
  if (applies.length === 0) return "The ledger has no record of an apply.";
  const headings = alignColumns(
    applies.map((one) => [
      describeTime(one),
      one.cluster,
      one.result,
      shortSha(one.commit ?? ""),
      nonEmpty([describeOrigin(one, CLI_FORMATTER), one.run && `in run ${one.run.run}`]).join(", "),
    ]),
  );
  return applies.flatMap((one, index) => [headings[index], ...listChanges(one)]).join("\n");
}
