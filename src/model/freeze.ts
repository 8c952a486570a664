import { matchesAny } from "../lib/pattern.ts";

/** `/freeze` */
export interface Freeze {
  /** Patterns, so that it also holds for a cluster that is added later. */
  clusters: string[];
  /** Names that were unfrozen since, or that were not its author's to freeze. */
  except: string[];
  by: string;
  reason: string;
  /** Where it was typed. */
  thread: number;
  at: number;
  until?: number;
}

/** The ledger's one record of freezes. Only the transitions in `state/` build or change it. */
export interface FreezeRecord {
  /** Oldest first. */
  freezes: Freeze[];
  /** The repository's comments up to this time, by GitHub's clock, were searched for `/freeze` and `/unfreeze`. */
  readUpTo?: number;
  /** The newest of those that held one. */
  seenComments: number[];
}

export const NO_FREEZES: FreezeRecord = { freezes: [], seenComments: [] };

export function freezesCluster({ clusters, except }: Freeze, names: string[]): boolean {
  return names.some((name) => matchesAny(clusters, name)) && !names.some((name) => except.includes(name));
}

/** Those in force for a cluster, under its present name or a former one. */
export function freezesOf({ freezes }: FreezeRecord, names: string[], now: number): Freeze[] {
  return freezes.filter((freeze) => now < (freeze.until ?? Infinity) && freezesCluster(freeze, names));
}
