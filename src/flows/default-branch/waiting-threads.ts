import { readInputs } from "../../inputs/edits.ts";
import { fetchTip, type ActionContext } from "../action-context.ts";
import type { Work } from "../work.ts";
import { findPendingChanges, threadRefsOf } from "./pending-changes.ts";

/** The threads that wait for each of these applies, to be told when one never gives a result of its own. */
export async function findWaitingThreads(context: ActionContext, all: Work[]): Promise<Record<string, number[]>> {
  const applies = all.filter(({ phase }) => phase === "apply");
  if (applies.length === 0) return {};
  const [tip, snapshot] = await Promise.all([fetchTip(context), context.ledger.read()]);
  const threads: [string, number[]][] = [];
  for (const { cluster: name } of applies) {
    const { cluster } = await readInputs(await context.repo.tree(tip), name);
    const threadRefs = cluster ? threadRefsOf(await findPendingChanges(context, cluster, tip, snapshot)) : [];
    threads.push([name, threadRefs.map(({ number }) => number)]);
  }
  return Object.fromEntries(threads);
}
