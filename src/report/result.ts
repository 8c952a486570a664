import { formatDuration } from "../lib/duration.ts";
import type { Blocker } from "../model/approval.ts";
import type { Attempt } from "../model/diagnostic.ts";
import type { AssetsResult, ClusterResult, StageResult } from "../model/result.ts";
import { tally } from "./actions.ts";
import { oneLine } from "./plain.ts";
import { findingLine, type Voice } from "./voice.ts";
import { capitalised, number, plural, present, sentences, series, shortSha } from "./words.ts";

/* The words for a result that a comment and a terminal share. */

/** The worst first. */
export const RESULTS: ClusterResult["result"][] = [
  "failed",
  "blocked",
  "postponed",
  "changes",
  "applied",
  "no-changes",
];

export function isDone({ result }: ClusterResult, change: StageResult["changes"][number]): boolean {
  return change.done ?? result === "applied";
}

/** "2 added, 1 changed", and how much was left. */
export function workOf(result: ClusterResult): string {
  const changes = result.stages.flatMap((stage) => stage.changes);
  if (result.result === "changes") return tally(changes);
  const done = changes.filter((change) => isDone(result, change));
  const left = changes.length - done.length;
  if (result.result === "applied" || result.result === "no-changes") return tally(done, "done");
  return present([tally(done, "done"), left > 0 && `${number(left)} not applied`]).join("; ");
}

/** Blockers that are part of the normal flow: nothing is wrong, and nothing needs another review. */
const WAITS: Blocker["kind"][] = ["needs-apply", "waits-for"];

export function resultWord({ result, stages, blockers, postponed }: ClusterResult): string {
  if (result === "blocked" && blockers.length > 0 && blockers.every(({ kind }) => WAITS.includes(kind)))
    return "waiting";
  if (result === "postponed" && postponed?.why === "cancelled") return "cancelled";
  if (result === "failed" && stages.some(({ unconverged }) => unconverged.length > 0)) return "not converged";
  return { "no-changes": "no changes", changes: "has changes" }[result as string] ?? result;
}

function retryLine(attempt: Attempt, next: Attempt | undefined, voice: Voice): string {
  const had = formatDuration(attempt.timeoutMs);
  const cause = attempt.cause?.trim() ? ` (${voice.code(oneLine(attempt.cause), 400)})` : "";
  const then = next && formatDuration(next.timeoutMs);
  if (attempt.outcome === "extended") {
    return `${attempt.step} was still running after ${had}, so its timeout was extended${then ? ` by ${then}` : ""}.`;
  }
  const what = attempt.outcome === "timeout" ? `timed out after ${had}` : "failed";
  return `${attempt.step} ${what}${cause}${then ? `, and was retried with a timeout of ${then}${then === had ? "" : ` instead of ${had}`}` : ""}.`;
}

/** Each attempt that did not end its step: the step, the cause, and the time before and after. */
export function retryLines({ name, attempts }: StageResult, voice: Voice): string[] {
  return attempts.flatMap((attempt, index) => {
    if (attempt.outcome === "ok" || attempt.outcome === "permanent") return [];
    const next = attempts.slice(index + 1).find(({ step }) => step === attempt.step);
    return `Stage ${voice.name(name)}: ${retryLine(attempt, next, voice)}`;
  });
}

export function postponedLine(result: ClusterResult, { cli, code }: Voice): string {
  const { postponed } = result;
  if (postponed?.why === "locked") {
    const holder = postponed.holder.kind === "person" ? code(postponed.holder.name) : "another run";
    return `The cluster is locked by ${holder}. ${cli ? "Run it again" : "It is applied"} once the lock is released.`;
  }
  const changes = result.stages.flatMap((stage) => stage.changes);
  const done = changes.filter((change) => isDone(result, change)).length;
  const progress = `${number(done)} of ${plural(changes.length, "change")} ${done === 1 || changes.length === 1 ? "was" : "were"} applied`;
  const resume = cli ? "run it again to finish." : "the next run will finish the work.";
  return sentences(
    postponed && (postponed.why === "cancelled" ? "Cancelled." : "The run's deadline passed."),
    changes.length > 0 ? `${progress}; ${resume}` : capitalised(resume),
  );
}

/** What happened to a cluster that needs a person, and what that person does. */
export function unlockWords(blocker: Extract<Blocker, { kind: "needs-unlock" }>, voice: Voice) {
  const { cli, code, command } = voice;
  const { why, rescued } = blocker;
  const cluster = `Cluster ${voice.name(blocker.cluster)}`;
  const resume = cli ? "apply again" : `comment ${command("unlock", blocker.cluster)}`;
  const [push, unlock] = [code("tofu state push"), code("tofu force-unlock")];
  if (why === "killed") {
    return {
      what: `The apply of ${voice.name(blocker.cluster)} was killed, so it may have created objects that are not in the state.`,
      fix: `Import or delete them, ${cli ? `clear the state's lock (${unlock}), ` : ""}then ${resume}.`,
    };
  }
  if (why === "tool") {
    return {
      what: `${cluster} is still locked by an earlier Terraform or Helm run, or its state is not the one expected.`,
      fix: `Check the cluster and its state, ${cli ? `clear the lock (${unlock}, ${code("helm rollback")}), ` : ""}then ${resume}.`,
    };
  }
  const unsaved = `${cluster} has state that could not be saved to its backend.`;
  if (cli && !rescued) {
    return {
      what: `${unsaved} Slipway kept NO copy: the only one is ${code("errored.tfstate")} in the stage's folder, on the machine that applied.`,
      fix: `Upload it with ${push}, and delete it; if it is gone, import what the apply made. Then ${resume}.`,
    };
  }
  if (rescued) {
    return {
      what: `${unsaved} The state was rescued to ${code(rescued)}.`,
      fix: `Decrypt it with ${code("age -d")}, upload it with ${push}, ${cli ? `delete ${code("errored.tfstate")}, ` : ""}then ${resume}.`,
    };
  }
  return {
    what: `${unsaved} It was NOT rescued, so the state is missing what this apply changed, and applying again may create things twice.`,
    fix: `Import or delete each object that the apply made, then ${resume}. Slipway can rescue state only where ${code("assets.encryptTo")} is set.`,
  };
}

export function unconvergedLead({ name, unconverged }: StageResult, voice: Voice): string {
  const differ = plural(unconverged.length, "object still differs", "objects still differ");
  return `Stage ${voice.name(name)} applied cleanly, but ${differ}:`;
}

export const VOLATILE_ADVICE = "If these values differ on every plan, add this to the stage:";

/** YAML to paste. */
export function volatileLines({ unconverged }: StageResult): string[] {
  const patterns = [...new Set(unconverged.flatMap(({ volatile }) => volatile))];
  return patterns.length > 0 ? ["volatile:", ...patterns.map((pattern) => `  - ${JSON.stringify(pattern)}`)] : [];
}

export function assetsLines(assets: AssetsResult | undefined, voice: Voice): string[] {
  if (!assets) return [];
  const { code } = voice;
  const { folder, files, leftOut, refused, branch, commit, pull } = assets;
  // These two are Slipway's own references, and are meant to become links.
  const sha = commit && (/^[\da-f]{7,64}$/.test(commit) ? shortSha(commit) : code(commit));
  const where = pull
    ? `The branch is protected, so they are in pull request #${pull}.`
    : sha && `Committed in ${sha}${branch ? ` on ${code(branch)}` : ""}.`;
  return present([
    files.length > 0 && sentences(`Wrote ${series(files, code)} to ${code(folder)}.`, where),
    leftOut.length > 0 &&
      `Left out as sensitive: ${series(leftOut, code, "and", 10)}. Set ${code("assets.encryptTo")} to save such files encrypted.`,
    ...refused.map((finding) => `Not saved: ${findingLine(finding, voice)}`),
  ]);
}
