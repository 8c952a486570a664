/** What an apply was seen to do to one object. */
export interface ChangeEnding {
  /**
   * "failed" may be partly applied. "tainted" was created, and then failed. "unknown" was started, and nothing says
   * how it ended.
   */
  outcome: "done" | "not-started" | "failed" | "tainted" | "unknown";
  /** For a replacement that stopped half-way: the old object is gone, or still exists beside the new one. */
  oldObject?: "destroyed" | "deposed";
}
