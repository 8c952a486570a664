import type { LockHolder } from "../model/ledger.ts";
import { inert, visible } from "./plain.ts";
import { present, sentences, series, shortSha } from "./words.ts";

const REASONS = {
  "never-applied": "It was never applied.",
  "inputs-changed": "Its files here differ from those that were applied.",
  unfinished: "An apply did not finish.",
  requested: "Somebody asked it to try again.",
  "no-spec": "It has no spec here.",
  blocked: "It waits for an approval or a command.",
  failed: "Its apply failed.",
  waits: "It waits for other clusters to converge.",
  killed: "An apply was killed, so it needs a person.",
  "unsaved-state": "Its state could not be saved, so it needs a person.",
  tool: "Its tool is stuck, so it needs a person.",
};

/** One entry of `slipway status --json`. Times are ISO 8601. */
export interface ClusterStatus {
  name: string;
  state: "applied" | "due" | "parked" | "locked" | "drifted" | "unreadable";
  why?: keyof typeof REASONS;
  /** The pull requests and issues where commands for it are given. */
  threads: number[];
  /** When it last matched git. */
  applied?: { commit: string; at: string };
  lock?: { holder: LockHolder; since: string };
  waitsFor?: string[];
  rescued?: string;
}

function timeOf(iso: string): string {
  return `${iso.slice(0, 16).replace("T", " ")} UTC`;
}

function holderOf(holder: LockHolder): string {
  return holder.kind === "person" ? holder.name : `workflow run ${holder.run}, attempt ${holder.attempt},`;
}

function remarkOf({ state, why, threads, applied, lock, waitsFor, rescued }: ClusterStatus): string {
  return sentences(
    lock && `Held by ${holderOf(lock.holder)} since ${timeOf(lock.since)}.`,
    state === "drifted" && "It was changed outside git.",
    why === "waits" && waitsFor ? `It waits for ${series(waitsFor, String)} to converge.` : why && REASONS[why],
    rescued && `The state was rescued to ${rescued}.`,
    threads.length > 0 && `See ${series(threads, (number) => `#${number}`)}.`,
    applied && `${sentences("Last matched", shortSha(applied.commit))} on ${timeOf(applied.at)}.`,
  );
}

/** One line a cluster. */
export function statusText(clusters: ClusterStatus[]): string {
  if (clusters.length === 0) return "There is no cluster spec, and the ledger has no record.";
  const widest = (texts: string[]) => texts.reduce((most, { length }) => Math.max(most, length), 0);
  const [names, states] = [widest(clusters.map(({ name }) => name)), widest(clusters.map(({ state }) => state))];
  return clusters
    .map((one) =>
      present([one.name.padEnd(names), one.state.padEnd(states), remarkOf(one)])
        .join("  ")
        .trimEnd(),
    )
    .map((line) => inert(visible(line)))
    .join("\n");
}
