import { formatDuration } from "../lib/duration.ts";
import type { Finding } from "../model/problem.ts";
import type { Tree } from "../model/repo.ts";
import type { ApplyWindow } from "../model/wait.ts";
import { nextOpening } from "../model/window.ts";
import { readClusters } from "./discover.ts";
import { readGovernance } from "./governance.ts";
import { readSchedule, type NextRun } from "./workflow-schedule.ts";

const MINUTE = 60_000;
const DAY = 24 * 60 * MINUTE;
/** A week of winter and one of summer, because a cron is in UTC and a window need not be. */
const SAMPLE_WEEKS = [Date.UTC(2029, 0, 1), Date.UTC(2029, 6, 2)];

/** Only a run ends a wait or a preview, so what counts in hours needs a schedule that does too. */
export async function findScheduleWarnings(tree: Tree): Promise<Finding[]> {
  const { governance, policyDocument } = await readGovernance(tree);
  const { rules } = governance.policy;
  const isTimed = rules.some(({ soakMs, windows, driftEveryMs }) => [soakMs, windows, driftEveryMs].some(Boolean));
  const { templates } = await readClusters(tree);
  const nextRun = isTimed || templates.length > 0 ? await readSchedule(tree) : undefined;
  if (!nextRun) return [];
  const gap = findLongestGap(nextRun);
  const rarity =
    gap === Infinity
      ? "The workflow has no schedule"
      : `The workflow's scheduled runs are up to ${formatDuration(gap)} apart`;
  const fix =
    'Give the workflow a more frequent "schedule", such as cron: "17 * * * *". "driftEvery" keeps its plans rare.';
  const what = `${rarity}, so a preview may run much longer than its ttl.`;
  const ofTemplates = templates.flatMap(({ file, preview }) =>
    preview && gap >= preview.ttlMs ? { at: { file, key: "preview.ttl" }, what, fix } : [],
  );
  if (!policyDocument) return ofTemplates;
  const ofRules = rules.flatMap(({ soakMs, driftEveryMs, windows = [] }, index) => {
    const warn = (path: (string | number)[], what: string) => [
      policyDocument.finding(["rules", index, ...path], what, fix),
    ];
    return [
      ...(soakMs && gap >= soakMs ? warn(["soak"], `${rarity}, so a change may wait much longer than its soak.`) : []),
      ...(driftEveryMs && gap > driftEveryMs
        ? warn(["driftEvery"], `${rarity}, so drift is looked for less often than this.`)
        : []),
      ...windows.flatMap((window, place) =>
        isEverMissed(window, nextRun)
          ? warn(
              ["windows", place],
              "This window can open and close with no scheduled run in it, so what waits for it would go on waiting.",
            )
          : [],
      ),
    ];
  });
  return [...ofRules, ...ofTemplates];
}

function findLongestGap(nextRun: NextRun): number {
  const [start = 0] = SAMPLE_WEEKS;
  let longest = 0;
  let at = nextRun(start);
  for (const end = at + 7 * DAY; at < end;) {
    const next = nextRun(at + MINUTE);
    longest = Math.max(longest, next - at);
    at = next;
  }
  return longest || Infinity;
}

function isEverMissed(window: ApplyWindow, nextRun: NextRun): boolean {
  const length = ((window.to - window.from) * MINUTE + DAY) % DAY || DAY;
  // Its first minute alone, so that a search never starts in the middle of it.
  const firstMinute = [[{ ...window, to: window.from + 1 }]];
  return SAMPLE_WEEKS.some((start) => {
    for (let at = nextOpening(firstMinute, start); at !== undefined && at < start + 7 * DAY;) {
      if (nextRun(at) >= at + length) return true;
      at = nextOpening(firstMinute, at + MINUTE);
    }
    return false;
  });
}
