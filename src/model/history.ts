import type { RunId } from "./forge.ts";

/** A thread that an apply served. Nobody has approved one that needed no review. */
export interface ServedThread {
  number: number;
  approvedBy: string[];
}

/** One apply, as its cluster's record keeps it. */
export interface HistoryEntry {
  /** When it ended. */
  at: number;
  /** "stopped": it changed something, and was then blocked or cancelled. */
  result: "applied" | "partly-applied" | "no-changes" | "failed" | "stopped";
  commit?: string;
  threads: ServedThread[];
  /** Who declared the emergencies that it ran under. */
  emergencyBy?: string[];
  /** Who applied it from a terminal. Otherwise `run` did. */
  by?: string;
  run?: RunId;
  /** Its changes are the journal's entries after `after`, up to `upTo`. */
  journal: { after: number; upTo: number };
}
