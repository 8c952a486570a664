import * as z from "zod";
import { parseStored } from "./encoding.ts";

export const INDEX_PATH = "pruned.json";

/** How many thread numbers share one line of `older`. */
const PAGE = 200;
/** How many numbers below the highest page are listed one by one. */
const MAX_STRAGGLERS = 50;

const commitId = z.string().regex(/^[0-9a-f]{40}$/);
const schema = z.object({
  recent: z.record(commitId, z.array(z.number().int().nonnegative())),
  older: z.record(z.string().regex(/^\d+$/), commitId),
});

/**
 * Where in the log to look for a thread that the tip lacks. That commit has the thread's last record, or an index of its
 * own that leads further back. `recent` lists numbers by commit, and `older` has a commit for each page, by its first number.
 */
export type PrunedIndex = z.infer<typeof schema>;

const pageOf = (number: number) => number - (number % PAGE);

export function decodeIndex(text: string | undefined, location: string): PrunedIndex {
  if (text === undefined) return { recent: {}, older: {} };
  return parseStored(INDEX_PATH, text, location, schema) as PrunedIndex;
}

/** Nothing when the thread was never pruned. */
export function commitHolding({ recent, older }: PrunedIndex, number: number): string | undefined {
  return Object.keys(recent).find((commit) => recent[commit]?.includes(number)) ?? older[pageOf(number)];
}

/** The index after `commit`, which is the last one to have these threads. */
export function addPruned(index: PrunedIndex, numbers: number[], commit: string): PrunedIndex {
  const commits = new Map(
    Object.entries(index.recent).flatMap(([id, all]) => all.map((number) => [number, id] as const)),
  );
  for (const number of numbers) commits.set(number, commit);
  const listed = [...commits].sort(([a], [b]) => a - b);
  // The highest page is always listed, so that a new pull request is known to have no record without a fetch.
  const highest = pageOf(listed.at(-1)?.[0] ?? 0);
  const folds = listed.filter(([number]) => number < highest).length > MAX_STRAGGLERS;
  const next: PrunedIndex = { recent: {}, older: { ...index.older } };
  for (const [number, id] of listed) {
    if (folds && number < highest) next.older[pageOf(number)] = commit;
    else (next.recent[id] ??= []).push(number);
  }
  return next;
}
