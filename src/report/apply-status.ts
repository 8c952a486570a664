import type { Gate } from "../model/approval.ts";
import { GOVERNANCE } from "../model/plan-record.ts";
import type { Waiting } from "../model/wait.ts";
import type { Formatter } from "./formatter.ts";
import { alertBlock, joinBlocks } from "./markdown.ts";
import { seeThreads } from "./parked.ts";
import { joinList, joinSentences } from "./phrases.ts";
import { describeWaits, formatTime } from "./wait.ts";
import { groupBy } from "./group-by.ts";

/** What a plan comment says of its clusters beside their gate. */
export interface ApplyStatus {
  /** On an open pull request: the clusters that a merge would not apply at once, and the parked cluster to blame. */
  waits: { cluster: string; parked: string; threads: number[]; held?: boolean }[];
  /** After the merge: the clusters whose apply has failed, and the comment that says how. */
  failed: string[];
  /** Each of them failed in its plan. */
  inPlan?: boolean;
  outcomeComment?: number;
  outdated?: OutdatedPlan[];
  postponed?: PostponedCluster[];
  /** For the clusters with an emergency: the other threads whose approved changes wait, and will go along. */
  carries?: { cluster: string; threads: number[] }[];
  /** The same for the clusters that are applied before the merge. */
  goesAlong?: { cluster: string; threads: number[] }[];
  previews?: RunningPreview[];
}

/** A cluster that waits for a freeze, a window or a soak, or will after the merge. `carries` are the threads whose changes go along. */
export interface PostponedCluster extends Waiting {
  cluster: string;
  carries: number[];
  /** On an open pull request, where it is not after the merge. */
  when?: "now" | "after-apply";
}

/** For the plan comment: whether a preview runs, as its record has it. */
export interface RunningPreview {
  cluster: string;
  /** Missing until its first apply. */
  expiresAt?: number;
  /** The token of the edits that it is to match. */
  edits: string;
  /** Its apply has failed, or was blocked by something that no command lifts. */
  hasStopped: boolean;
}

/** A merged pull request's plan that no longer decides anything: its cluster was applied, or `issue` asks in its place. */
export interface OutdatedPlan {
  cluster: string;
  issue?: number;
}

const MOST_WAITS = 5;

export function failedTitle({ failed, inPlan }: ApplyStatus, format: Formatter): string | undefined {
  if (failed.length === 0) return undefined;
  return `${inPlan ? "Merged, but a new plan" : "Apply"} failed for ${joinList(failed, format.name, "and", 3)}`;
}

/** What is left of a gate without its outdated plans. A hold counts for as long as it is there. */
export function withoutOutdated(gate: Gate, outdated: OutdatedPlan[] = []): Gate {
  if (outdated.length === 0) return gate;
  const clusters = gate.clusters.filter((one) => outdated.every(({ cluster }) => cluster !== one.cluster));
  if (clusters.some(({ cluster }) => cluster !== GOVERNANCE)) return { ...gate, clusters };
  return { ...gate, clusters: [], blockers: gate.blockers.filter(({ kind }) => kind === "held") };
}

/** For a gate in which only outdated plans are blocked. */
export function outdatedVerdict(outdated: OutdatedPlan[], format: Formatter) {
  const issues = outdated.flatMap(({ issue }) => issue ?? []);
  if (issues.length > 0)
    return { state: "pending", title: `Merged, but waiting on ${joinList(issues, (number) => `#${number}`)}` } as const;
  const names = joinList(outdated, ({ cluster }) => format.name(cluster), "and", 3);
  return { state: "success", title: `Merged: nothing is left to apply to ${names}` } as const;
}

export function outdatedText({ outdated = [] }: ApplyStatus, format: Formatter): string {
  const applied = outdated.filter(({ issue }) => issue === undefined).map(({ cluster }) => cluster);
  const moved = outdated.filter(({ issue }) => issue !== undefined).slice(0, MOST_WAITS);
  return joinSentences(
    applied.length > 0 &&
      `This plan of ${joinList(applied, format.name)} is out of date: a later apply has gone past this pull request.`,
    ...moved.map(
      ({ cluster, issue }) => `This plan of ${format.name(cluster)} no longer counts: #${issue} asks in its place.`,
    ),
  );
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

/** Clusters that wait for the same share a line. */
export function postponedText({ postponed = [] }: ApplyStatus, isOpen: boolean, format: Formatter): string {
  const describe = ({ waits, until, carries }: PostponedCluster) =>
    joinSentences(
      `${describeWaits(waits, format)}.`,
      until !== undefined && `The first run after ${formatTime(until)} applies it.`,
      carries.length > 0 &&
        `This plan carries along ${joinList(carries, (number) => `#${number}`)}, which ${carries.length > 1 ? "wait" : "waits"} too.`,
    );
  const groups = [...groupBy(postponed, (one) => `${one.when} ${describe(one)}`)].map(([, all]) => all);
  const namesOf = (all: PostponedCluster[]) => joinList(all, ({ cluster }) => format.name(cluster));
  const lines = groups.slice(0, MOST_WAITS).map((all) => {
    const first = all[0] as PostponedCluster;
    const lead =
      isOpen && first.when !== "now"
        ? `After ${first.when ? format.command("apply") : "the merge"}, ${namesOf(all)} will wait`
        : `${namesOf(all)} ${all.length > 1 ? "wait" : "waits"}`;
    return `**${lead}** ${describe(first)}`;
  });
  const others = groups.slice(MOST_WAITS).flat();
  return alertBlock("NOTE", joinBlocks(...lines, others.length > 0 && `There is also a wait for ${namesOf(others)}.`));
}
