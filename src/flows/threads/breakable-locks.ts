import { resolveName } from "../../gate/commands/command-context.ts";
import type { LedgerSnapshot } from "../../model/ledger.ts";
import type { ActionContext } from "../action-context.ts";
import { fetchRunState } from "../default-branch/stale-locks.ts";

/** Asks after the locks of the clusters that `/unlock` names. What it gives says which of them may not be broken at a later moment. */
export async function findBreakableLocks(
  context: ActionContext,
  typed: string[],
  snapshot: LedgerSnapshot,
): Promise<(now: LedgerSnapshot) => string[]> {
  const tokens = new Map<string, string | undefined>();
  for (const cluster of typed) {
    const name = resolveName(snapshot.clusterNames(), cluster);
    const lock = snapshot.cluster(name)?.lock;
    // Where GitHub no longer knows the run, or the holder is a person, whoever unlocks is trusted.
    const isAlive = lock?.holder.kind === "run" && (await fetchRunState(context, lock.holder)) === "running";
    tokens.set(name, isAlive ? undefined : lock?.token);
  }
  return (now) =>
    [...tokens].flatMap(([name, token]) => ([undefined, token].includes(now.cluster(name)?.lock?.token) ? [] : name));
}
