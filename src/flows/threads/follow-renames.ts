import type { LedgerSnapshot } from "../../model/ledger.ts";
import { readClusters } from "../../spec/discover.ts";
import { renameInThread } from "../../state/thread.ts";
import type { ActionContext } from "../action-context.ts";
import type { ThreadRef } from "../work.ts";
import { threadRecord } from "./review-context.ts";

/**
 * Moves a thread's plans, approvals and requests to the new names of clusters that were renamed under it, in the commit
 * that it is based on. True when the ledger changed.
 */
export async function followRenames(
  { repo, ledger }: ActionContext,
  threadRef: ThreadRef,
  snapshot: LedgerSnapshot,
): Promise<boolean> {
  const { number, policyAt } = threadRef;
  const planned = new Set(Object.values(snapshot.thread(number)?.plans ?? {}).map(({ plan }) => plan.cluster));
  if (planned.size === 0) return false;
  const { clusters } = await readClusters(await repo.tree(policyAt));
  const renames = clusters.flatMap(({ name, renamedFrom }) =>
    renamedFrom !== undefined && planned.has(renamedFrom) && !planned.has(name)
      ? [{ from: renamedFrom, to: name }]
      : [],
  );
  if (renames.length === 0) return false;
  await ledger.update(`Follow the rename of ${renames.map(({ from }) => from).join(", ")} on #${number}`, (now) => ({
    write: { threads: [renames.reduce(renameInThread, threadRecord(threadRef, now))] },
    result: undefined,
  }));
  return true;
}
