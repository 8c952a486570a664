import { unlessThrown } from "../../lib/unless-thrown.ts";
import type { PullRequest } from "../../model/forge.ts";
import type { LedgerSnapshot } from "../../model/ledger.ts";

/**
 * Whether a pull request with another base was merged into the default branch before that was renamed. Slipway keeps
 * threads only for the default branch, but a base can be changed. So the old name must be gone, or a cluster must have
 * been found to wait for this very pull request.
 */
export async function wasMergedBeforeRename(
  { number, state, baseBranch }: PullRequest,
  snapshot: LedgerSnapshot,
  tipOf: (branch: string) => Promise<string | undefined>,
): Promise<boolean> {
  if (state !== "merged") return false;
  await snapshot.recall(number);
  if (!snapshot.thread(number)) return false;
  const waitsForIt = (name: string) => unlessThrown(() => snapshot.cluster(name))?.threads.includes(number);
  return snapshot.clusterNames().some(waitsForIt) || (await tipOf(baseBranch)) === undefined;
}
