import type { Decide } from "../../model/ledger.ts";
import type { ActionContext } from "../action-context.ts";

/** Each pruning adds a line to the ledger's index, so a few threads are pruned together. */
const PRUNE_BATCH = 8;

/**
 * Takes the records of finished threads off the ledger's tip. Nothing is lost by that, so one that was taken too early
 * only costs a fetch, and a failure is left to the next push. `withNextWrite` is for a job that is about to take a lock.
 */
export async function pruneFinishedThreads(context: ActionContext, { withNextWrite = false } = {}): Promise<void> {
  const { ledger, forge, pruneBatch = PRUNE_BATCH } = context;
  try {
    const idle = (await ledger.read(Infinity)).idleThreads();
    if (idle.length < pruneBatch) return;
    const open = new Set(await forge.activePulls());
    const prune = idle.filter((number) => !open.has(number));
    if (prune.length < pruneBatch) return;
    const message = "Prune finished threads";
    const decide: Decide<void> = () => ({ write: { prune }, result: undefined });
    if (withNextWrite) ledger.updateLater(message, decide);
    else await ledger.update(message, decide);
  } catch {
    // Whatever stopped it stops the run's real work too, and is reported there.
  }
}
