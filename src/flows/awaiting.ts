import { inputsAt } from "../plan/edits.ts";
import { tipOf, type Hub } from "./hub.ts";
import { seatsOf, survey } from "./survey.ts";
import type { Work } from "./work.ts";

/** The threads that wait for each of these applies, to be told when one never gives a result of its own. */
export async function threadsAwaiting(hub: Hub, all: Work[]): Promise<Record<string, number[]>> {
  const applies = all.filter(({ phase }) => phase === "apply");
  if (applies.length === 0) return {};
  const [tip, books] = await Promise.all([tipOf(hub), hub.ledger.read()]);
  const threads: [string, number[]][] = [];
  for (const { cluster: name } of applies) {
    const { cluster } = await inputsAt(await hub.repo.tree(tip), name);
    const seats = cluster ? seatsOf(await survey(hub, cluster, tip, books)) : [];
    threads.push([name, seats.map(({ number }) => number)]);
  }
  return Object.fromEntries(threads);
}
