import type { ClusterRecord } from "../model/ledger.ts";
import type { Notice, NoticeEvent } from "../model/notice.ts";
import type { Override } from "../model/override.ts";
import { failedToPlan, type ClusterResult } from "../model/result.ts";
import { summariseCounts } from "./change.ts";
import { errorText } from "./error-text.ts";
import { plainFormatter } from "./formatter.ts";
import { describeOverride } from "./override.ts";
import { joinList, nonEmpty } from "./phrases.ts";
import { splitToolOutput, truncate } from "./plain.ts";

const MAX_DETAIL_LINES = 12;
const MAX_DETAIL_LENGTH = 1200;

export function describeState(
  event: NoticeEvent,
  result: ClusterResult,
  record: ClusterRecord | undefined,
): Pick<Notice, "headline" | "detail"> {
  if (event !== "drift") return { headline: describeStop(result, record), detail: errorText(result) };
  const changes = result.stages.flatMap((stage) => stage.changes);
  const addresses = result.parked?.changed ?? changes.map(({ address }) => address);
  return {
    headline: record?.parked?.changedInput ? "an input from outside git has changed" : "it no longer matches git",
    detail: nonEmpty([summariseCounts(changes), joinList(addresses, String)]).join(": "),
  };
}

function describeStop(result: ClusterResult, record: ClusterRecord | undefined): string {
  if (record?.needsUnlock) return "the apply was interrupted, and somebody must unlock it";
  if (result.postponed)
    return result.postponed.why === "cancelled" ? "the apply was cancelled" : "the apply never started";
  if (result.result === "blocked") return "the apply is blocked";
  if (result.driftCheck ?? result.parked?.why === "blocked") return "the check for drift failed";
  return failedToPlan(result) || record?.parked?.inPlan ? "the plan failed" : "the apply failed";
}

/** `issue` asks for its review. */
export function overrideNotice(cluster: string, override: Override, issue: number): Notice {
  const what = override.kind === "emergency" ? "an emergency" : "a break-glass";
  return {
    event: "emergency",
    cluster,
    headline: `${what} went around the rules, and needs a review`,
    detail: describeOverride(cluster, override, plainFormatter("/")),
    thread: { number: issue, kind: "issue" },
  };
}

/** As Slack's `mrkdwn`, which has no escape for its markup. So all that is not Slipway's own stands in code. */
export function slackText({ cluster, headline, detail }: Notice, url: string): string {
  const lines = splitToolOutput(detail).filter((line) => line.trim());
  const kept = lines.length > MAX_DETAIL_LINES ? [...lines.slice(0, MAX_DETAIL_LINES), "…"] : lines;
  const block = kept.length > 0 && `\`\`\`\n${escapeSlack(truncate(kept.join("\n"), MAX_DETAIL_LENGTH))}\n\`\`\``;
  return nonEmpty([`\`${escapeSlack(cluster)}\`: ${headline}.`, block, url]).join("\n");
}

/** A backtick would end the code. Some receivers also take a bare `@channel` for a mention. */
function escapeSlack(text: string): string {
  return text
    .replaceAll("&", "&amp;")
    .replaceAll("<", "&lt;")
    .replaceAll(">", "&gt;")
    .replaceAll("`", "'")
    .replace(/(?<![a-z\d])@/gi, "@\u200b");
}
