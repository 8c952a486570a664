import type { LockHolder } from "../model/lock-holder.ts";
import { joinList, joinSentences, nonEmpty, shortSha } from "./phrases.ts";
import { escapeInvisible, escapeWorkflowCommands } from "./plain.ts";

const REASONS = {
  "never-applied": "Slipway has no record of it yet. If it is running already, its plan will be empty.",
  "inputs-changed": "Its files have changed since the last apply.",
  "upstream-changed": "An output that it reads has changed since the last apply.",
  "changed-input": "An input from outside git has changed its plan.",
  "partly-applied": "It is partly applied.",
  unfinished: "An apply did not finish.",
  postponed: "It is approved, and waits for a freeze, a window or a soak.",
  requested: "A retry was requested.",
  "no-spec": "It has no spec in this checkout.",
  blocked: "It is waiting for an approval or a command.",
  failed: "Its apply failed.",
  waits: "It is waiting for other clusters to be applied.",
  killed: "An apply was killed. Check its state, then unlock it.",
  "unsaved-state": "Its state could not be saved. Restore the state, then unlock it.",
  tool: "Terraform or Helm left a lock, or the state is not the one expected. Check it, then unlock it.",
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

function formatTime(iso: string): string {
  return `${iso.slice(0, 16).replace("T", " ")} UTC`;
}

function describeHolder(holder: LockHolder): string {
  return holder.kind === "person" ? holder.name : `workflow run ${holder.run}, attempt ${holder.attempt},`;
}

function describeStatus({ state, why, threads, applied, lock, waitsFor, rescued }: ClusterStatus): string {
  return joinSentences(
    lock && `Locked by ${describeHolder(lock.holder)} since ${formatTime(lock.since)}.`,
    state === "drifted" && !why && "It was changed outside git.",
    why === "waits" && waitsFor
      ? `It is waiting for ${joinList(waitsFor, String)} to be applied.`
      : why && REASONS[why],
    rescued && `The state was rescued to ${rescued}.`,
    threads.length > 0 && `See ${joinList(threads, (number) => `#${number}`)}.`,
    applied && `Last in sync with ${shortSha(applied.commit)} on ${formatTime(applied.at)}.`,
  );
}

/** One line per cluster. */
export function statusText(clusters: ClusterStatus[]): string {
  if (clusters.length === 0) return "There is no cluster spec, and the ledger has no record.";
  const widest = (texts: string[]) => texts.reduce((most, { length }) => Math.max(most, length), 0);
  const [names, states] = [widest(clusters.map(({ name }) => name)), widest(clusters.map(({ state }) => state))];
  return clusters
    .map((one) =>
      nonEmpty([one.name.padEnd(names), one.state.padEnd(states), describeStatus(one)])
        .join("  ")
        .trimEnd(),
    )
    .map((line) => escapeWorkflowCommands(escapeInvisible(line)))
    .join("\n");
}
