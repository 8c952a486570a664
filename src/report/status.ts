import type { ClusterStatus, StatusReason } from "../model/cluster-status.ts";
import type { LockHolder } from "../model/lock-holder.ts";
import type { Wait } from "../model/wait.ts";
import { describeOrigin } from "./apply-log.ts";
import { CLI_FORMATTER, type Formatter } from "./formatter.ts";
import { formatIsoTime, joinList, joinSentences, listThreads, shortSha } from "./phrases.ts";
import { alignColumns } from "./plain.ts";
import { describePreview } from "./preview.ts";
import { describeWaits } from "./wait.ts";

const REASONS: Record<Exclude<StatusReason, "reserved">, string> = {
  "never-applied": "Slipway has no record of it yet. If it is running already, its plan will be empty.",
  "inputs-changed": "Its files have changed since the last apply.",
  "upstream-changed": "An output that it reads has changed since the last apply.",
  "changed-input": "An input from outside git has changed its plan.",
  "partly-applied": "It is partly applied.",
  unfinished: "An apply did not finish.",
  postponed: "It is approved, and the next run applies it.",
  requested: "A retry was requested.",
  "no-spec": "It has no spec in this checkout.",
  retired: "It was torn down or abandoned.",
  unmerged: "It has changes that were applied before a merge which never came.",
  blocked: "It is waiting for an approval or a command.",
  failed: "Its apply failed.",
  waits: "It is waiting for other clusters to be applied.",
  killed: "An apply was killed. Check its state, then unlock it.",
  "unsaved-state": "Its state could not be saved. Restore the state, then unlock it.",
  tool: "Terraform or Helm left a lock, or the state is not the one expected. Check it, then unlock it.",
};

function describeHolder(holder: LockHolder, { code }: Formatter): string {
  return holder.kind === "person" ? code(holder.name) : `workflow run ${holder.run}, attempt ${holder.attempt},`;
}

function describeFreeze(wait: Wait, { code, text }: Formatter): string | false {
  if (wait.kind !== "freeze") return false;
  const until = wait.until === undefined ? "" : ` until ${formatIsoTime(new Date(wait.until).toISOString())}`;
  return `Frozen by ${code(wait.by)} on #${wait.thread}${until} (“${text(wait.reason)}”).`;
}

function describeReason({ state, why, waitsFor, waits, holds, error, next }: ClusterStatus, format: Formatter) {
  if (why === "waits" && waitsFor) return `It is waiting for ${joinList(waitsFor, format.name)} to be applied.`;
  if (why === "no-spec" && !format.cli) return "Its spec is gone or invalid, so nothing manages it.";
  if (why === "partly-applied" && state === "parked") return "It is partly applied. The rest needs approval.";
  if (why === "failed" && error) {
    const offersUnlock = next?.some(({ command }) => command[0] === "unlock");
    return `It failed: ${format.code(error, 200)}.${offersUnlock ? " Unlock it only if that lock is stale." : ""}`;
  }
  if (why === "reserved" || (why === "postponed" && waits) || (why === "blocked" && holds)) return undefined;
  if (state === "unreadable" && !format.cli) return "Its record in the ledger cannot be read.";
  return why ? REASONS[why] : state === "drifted" && "It was changed outside git.";
}

/** Why a cluster is not as git has it, or would not follow a change. Empty when all is well. */
export function describeStanding(status: ClusterStatus, format: Formatter): string {
  const { lock, reservation, rescued, holds = [], waits = [], until } = status;
  const { code, text } = format;
  const timed = waits.filter(({ kind }) => kind !== "freeze");
  return joinSentences(
    lock && `Locked by ${describeHolder(lock.holder, format)} since ${formatIsoTime(lock.since)}.`,
    status.preview && describePreview(status.preview, format),
    reservation &&
      !status.preview &&
      `It is reserved by #${reservation.pull}, since ${code(reservation.by)} asked for ${shortSha(reservation.head)} on ${formatIsoTime(reservation.at)}.`,
    describeReason(status, format),
    rescued && `The state was rescued to ${code(rescued)}.`,
    ...holds.map(({ by, reason, thread }) =>
      joinSentences(`On hold by ${code(by)} on #${thread}`, reason.trim() && `(“${text(reason)}”)`).concat("."),
    ),
    ...waits.map((wait) => describeFreeze(wait, format)),
    timed.length > 0 && `Waits ${describeWaits(timed, format)}.`,
    until && `The first run after ${formatIsoTime(until)} applies it.`,
  );
}

function describeStatus(status: ClusterStatus): string {
  const { threads, applied, kubernetes, last } = status;
  return joinSentences(
    describeStanding(status, CLI_FORMATTER),
    threads.length > 0 && `See ${listThreads(threads)}.`,
    applied && `Last in sync with ${shortSha(applied.commit)} on ${formatIsoTime(applied.at)}.`,
    kubernetes && `Kubernetes ${kubernetes}.`,
    last && `Last change: ${describeOrigin(last, CLI_FORMATTER)}.`,
  );
}

/** One line per cluster. */
export function statusText(clusters: ClusterStatus[]): string {
  if (clusters.length === 0) return "There is no cluster spec, and the ledger has no record.";
  return alignColumns(clusters.map((one) => [one.name, one.state, describeStatus(one)])).join("\n");
}
