import type { ClusterResult, StageResult } from "../model/result.ts";
import type { Formatter } from "./formatter.ts";
import { alertBlock } from "./markdown.ts";
import { formatCount } from "./phrases.ts";
import { andMore, takeLines } from "./size-limit.ts";

type ReportedChange = StageResult["changes"][number];

/** The words for each way in which a change can be left undone, gravest first: in a count, and about one object. */
const ENDINGS = {
  lost: ["destroyed and not recreated", "destroyed, and not recreated"],
  lostTainted: ["destroyed and left tainted", "destroyed, and not recreated cleanly: the new object is tainted"],
  lostUnknown: ["destroyed and perhaps not recreated", "destroyed, and it is unknown whether it was recreated"],
  deposedTainted: ["created but tainted", "created anew but tainted, with the old object left deposed"],
  deposed: ["left deposed", "created anew, with the old object left deposed"],
  tainted: ["created but tainted", "created but tainted"],
  unknown: ["with an unknown result", "started, with an unknown result"],
  failed: ["failed", "failed, and may be partly applied"],
  notStarted: ["never started", "never started"],
  notApplied: ["not applied", "not applied"],
} as const;
type EndingName = keyof typeof ENDINGS;

const GRAVEST_FIRST = Object.keys(ENDINGS) as EndingName[];
/** An object is missing or broken, or there is one more than git declares. */
const HALF_DONE = GRAVEST_FIRST.slice(0, GRAVEST_FIRST.indexOf("unknown"));

function nameEnding({ outcome, oldObject }: ReportedChange): EndingName {
  if (oldObject === "destroyed")
    return outcome === "tainted" ? "lostTainted" : outcome === "unknown" ? "lostUnknown" : "lost";
  if (oldObject === "deposed") return outcome === "tainted" ? "deposedTainted" : "deposed";
  if (outcome === "tainted" || outcome === "unknown" || outcome === "failed") return outcome;
  return outcome === "not-started" ? "notStarted" : "notApplied";
}

/** What became of a change that is not done. */
export function describeUndone(change: ReportedChange): string {
  return ENDINGS[nameEnding(change)][1];
}

/** "1 destroyed and not recreated, 2 never started", for changes that are not done. */
export function summariseUndone(changes: ReportedChange[]): string {
  const words = changes.map((change) => ENDINGS[nameEnding(change)][0]);
  return [...new Set(GRAVEST_FIRST.map((name) => ENDINGS[name][0]))]
    .map((word) => ({ word, count: words.filter((one) => one === word).length }))
    .flatMap(({ word, count }) => (count > 0 ? `${formatCount(count)} ${word}` : []))
    .join(", ");
}

/** A sentence for each object that an apply left half done, gravest first. Reports begin with these. */
export function halfDoneLines(results: ClusterResult[], format: Formatter): string[] {
  const all = results.flatMap(({ name, stages }) =>
    stages.flatMap(({ changes }) => changes.map((change) => ({ cluster: name, change, ending: nameEnding(change) }))),
  );
  return HALF_DONE.flatMap((name) => all.filter(({ ending }) => ending === name)).map(
    ({ cluster, change }) => `${format.name(cluster)}: ${format.code(change.address)} was ${describeUndone(change)}.`,
  );
}

/** The same, as the alert at the top of a comment. */
export function halfDoneAlert(results: ClusterResult[], format: Formatter, maxBytes: number): string {
  const quoted = halfDoneLines(results, format).map((line) => `> - ${line}`);
  const kept = takeLines(quoted, Math.min(maxBytes, 20_000) - 20, (count) => `> - ${andMore(count)}`);
  return alertBlock("CAUTION", kept.map((line) => line.slice(2)).join("\n"));
}
