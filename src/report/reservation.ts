import type { Blocker, Gate } from "../model/approval.ts";
import type { ReservationEnd } from "../model/reservation.ts";
import { commentFormatter, type Formatter } from "./formatter.ts";
import { joinList, joinSentences, listThreads } from "./phrases.ts";

/* The words for a cluster that an open pull request has reserved. */

export function explainNotApplied({ cluster, progress }: Extract<Blocker, { kind: "not-applied" }>, format: Formatter) {
  const [name, apply] = [format.name(cluster), format.command("apply")];
  switch (progress) {
    case "unasked":
      return { what: `Cluster ${name} is applied before the merge.`, fix: `Comment ${apply}.` };
    case "postponed":
      return { what: `This pull request has reserved ${name}, whose apply has to wait.` };
    case "due":
      return { what: `This pull request has reserved ${name}, whose apply has not finished yet.` };
    case "failed":
      return {
        what: `The apply of ${name} failed. This pull request keeps it reserved.`,
        fix: `Push a fix and get it approved, or comment ${apply} to try again.`,
      };
    case "stopped":
      return {
        what: `The apply of ${name} has stopped, and its outcome says why. This pull request keeps it reserved.`,
      };
  }
}

/** Of the clusters that have come least well. */
export function notAppliedTitle(blockers: Blocker[], format: Formatter): { title: string; hint?: string } {
  const order = ["failed", "stopped", "unasked", "due", "postponed"] as const;
  const [failed, stopped, unasked, due, postponed] = order.map((progress) => {
    const own = blockers.flatMap((one) => (one.kind === "not-applied" && one.progress === progress ? one.cluster : []));
    return joinList(own, format.name, "and", 2);
  });
  if (failed) return { title: `Apply failed for ${failed}` };
  if (stopped) return { title: `Apply stopped for ${stopped}` };
  if (unasked) return { title: `Waiting for ${format.command("apply")}`, hint: unasked };
  return { title: due ? `Applying ${due}` : `Apply postponed for ${postponed}` };
}

/** What a gate's clusters under `apply: before-merge` mean for the merge. */
export function beforeMergeText(
  { clusters }: Gate,
  goesAlong: { cluster: string; threads: number[] }[],
  format: Formatter,
): string {
  const [applied, left] = (["applied", "left"] as const).map((progress) =>
    joinList(
      clusters.filter(({ beforeMerge }) => beforeMerge === progress),
      ({ cluster }) => format.name(cluster),
    ),
  );
  return joinSentences(
    applied && `**Applied to ${applied}**, which this pull request reserves until it is merged or closed.`,
    goesAlong.length > 0 &&
      `The apply of ${joinList(goesAlong, ({ cluster }) => format.name(cluster))} carries along ${listThreads([...new Set(goesAlong.flatMap(({ threads }) => threads))])}, which the default branch has already.`,
    left && `Only the merge applies ${left}: ${WHY_LEFT}.`,
  );
}

export const WHY_LEFT = "a cluster that is renamed, or that follows one which the merge applies, cannot go first";

/** For a pull request that was merged while another held its cluster. */
export function waitsForReservationNote(cluster: string, pull: number, prefix: string): string {
  const { name, command } = commentFormatter(prefix);
  return joinSentences(
    `**The apply of ${name(cluster)} waits: it is reserved by #${pull}.**`,
    `This change is applied once that pull request is merged or closed, or along with its next ${command("apply")}.`,
    `To end the reservation sooner, comment ${command("unlock", cluster)}.`,
  );
}

export function reservationEndedNote(
  cluster: string,
  { why, by = "", started, hasSpec }: ReservationEnd & { started?: boolean; hasSpec: boolean },
  prefix: string,
): string {
  const { name, code, command } = commentFormatter(prefix);
  const causes = {
    merged: "it was merged",
    closed: "it is no longer open against the default branch",
    unlocked: `${code(by)} unlocked it`,
    emergency: `${code(by)} declared an emergency`,
    dropped: "it no longer changes that cluster",
  };
  const wayBack = hasSpec
    ? "Where the cluster differs from the default branch, a cluster issue asks about the way back."
    : `The default branch has no spec for it, so nothing manages it. To keep it, merge its spec. To remove it, apply that spec with ${code("state: absent")}.`;
  return joinSentences(
    `**This pull request no longer reserves ${name(cluster)}:** ${causes[why]}.`,
    started
      ? `What it applied stays, since nothing is rolled back unasked. ${wayBack}`
      : "The cluster has none of its changes.",
    (why === "unlocked" || why === "emergency") && `To reserve it again, comment ${command("apply")}.`,
  );
}
