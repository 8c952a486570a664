import type { Edits } from "./plan-record.ts";

/** An open pull request's claim on a cluster. While it lasts, the cluster's target is `head` merged into `base`. */
export interface Reservation {
  pull: number;
  authors: string[];
  /** The last accepted command, by GitHub's clock. */
  by: string;
  at: number;
  /** The default branch's tip and the pull request's head, as both were then. */
  base: string;
  head: string;
  /** Those of the plan that was on show. Only an approval of these counts. */
  edits: Edits;
  /** All the clusters that the pull request had a plan for. */
  clusters: string[];
  /** "held": the command named other clusters, so nothing is to be applied here yet. */
  state: "held" | "due" | "applied";
  /** The cluster may have some of the pull request's changes, from this target or an earlier one. */
  started?: boolean;
  /** It ends as soon as the cluster's lock is released. */
  ending?: ReservationEnd;
}

export interface ReservationEnd {
  /** "dropped": the pull request no longer changes the cluster. */
  why: "merged" | "closed" | "unlocked" | "emergency" | "dropped";
  at: number;
  /** Who gave the command. */
  by?: string;
  mergeCommit?: string;
}

/** What reservations that have ended may have left in a cluster, and is not known to be in the default branch. */
export interface Unmerged {
  pulls: number[];
  /** Who asked for the way back, and so cannot approve it: whoever ended one by a command, or else its authors. */
  authors: string[];
  /** When the last one ended. No approval from before then covers the way back. */
  at: number;
  mergeCommit?: string;
}

/** The comments of open pull requests may not say yet what has happened to a cluster's reservation. */
export interface PullsToUpdate {
  /** Tells one such event from the next. */
  count: number;
  ended?: (ReservationEnd & { pull: number; started?: boolean })[];
}

/** What a cluster is to match. `commit` is the tip, or the merge that a reservation names, which is on no branch. */
export interface Target {
  commit: string;
  /** The newest commit of the default branch that it has. */
  base: string;
  reservation?: Reservation;
}

/** Tells the targets of two commands apart. */
export function reservationKey(reservation: Reservation | undefined): string | undefined {
  return reservation && [reservation.pull, reservation.at, reservation.base, reservation.head].join(" ");
}

/** The commit to name to people, who cannot look up a merge that is on no branch. */
export function visibleCommit({ commit, reservation }: Target): string {
  return reservation?.head ?? commit;
}
