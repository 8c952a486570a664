import type { Formatter } from "./formatter.ts";
import { alertBlock, joinBlocks } from "./markdown.ts";
import { seeThreads } from "./parked.ts";
import { joinList, joinSentences } from "./phrases.ts";

/** What a plan comment says of its clusters beside their gate. */
export interface ApplyStatus {
  /** On an open pull request: the clusters that a merge would not apply at once, and the parked cluster to blame. */
  waits: { cluster: string; parked: string; threads: number[]; held?: boolean }[];
  /** After the merge: the clusters whose apply has failed, and the comment that says how. */
  failed: string[];
  outcomeComment?: number;
}

const MOST_WAITS = 5;

export function failedTitle({ failed }: ApplyStatus, format: Formatter): string | undefined {
  return failed.length > 0 ? `Apply failed for ${joinList(failed, format.name, "and", 3)}` : undefined;
}

export function outcomeLink({ failed, outcomeComment }: ApplyStatus): string {
  if (failed.length === 0) return "";
  const outcome = outcomeComment === undefined ? "The outcome" : `[The outcome](#issuecomment-${outcomeComment})`;
  return `${outcome} says what was applied, and what to do next. This comment shows what was planned.`;
}

export function waitsText({ waits }: ApplyStatus, format: Formatter): string {
  const lines = waits.slice(0, MOST_WAITS).map(({ cluster, parked, threads, held }) => {
    const name = format.name(cluster);
    if (held && cluster === parked)
      return joinSentences(
        `**After the merge, ${name} will wait:** its cluster issue is on hold.`,
        seeThreads(threads),
      );
    return joinSentences(
      cluster === parked
        ? `**After the merge, ${name} may have to wait:** it is parked on an earlier change, and all its changes are applied together.`
        : `**After the merge, ${name} will wait** for ${format.name(parked)}, which is parked.`,
      seeThreads(threads),
    );
  });
  const others = waits.slice(MOST_WAITS);
  const more = others.length > 0 && `The same goes for ${joinList(others, ({ cluster }) => format.name(cluster))}.`;
  return alertBlock("WARNING", joinBlocks(...lines, more));
}
