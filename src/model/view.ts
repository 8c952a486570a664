/**
 * What a comment shows of a plan beyond its fingerprints. The ledger keeps it, so that the comment can be written
 * again without running an engine: it is plain JSON, bounded in size, and holds no secret. Whatever it lacks is
 * shown from the fingerprint, by name alone.
 */
export interface ClusterView {
  stages?: StageView[];
}

/** Each list of strings is the lines of a diff, with the sign in the first column. */
export interface StageView {
  name: string;
  /** The changes that there was room for, riskiest first. */
  changes: ChangeView[];
  outputs: string[];
  /** What was changed outside git. */
  drift: Listing;
  /** What a deferred stage could render. */
  preview: Listing;
}

export interface ChangeView {
  /** As `keyOf` gives it. */
  key: string;
  lines: string[];
  /** What forces a replacement. The values are left out when they cannot be told apart in a few words. */
  forcedBy?: { path: string; before?: string; after?: string }[];
}

export interface Listing {
  /** Of objects, also those that there was no room for. */
  count: number;
  lines: string[];
}
