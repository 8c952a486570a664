import type { Digest } from "../model/digest.ts";
import type { Books, ClusterRecord } from "../model/ledger.ts";

/** The cluster matches these inputs, as far as the ledger knows. */
export function isSettled(record: ClusterRecord | undefined, inputs: Digest): boolean {
  return record?.converged?.inputs === inputs && !record.unfinished && !record.inFlight;
}

export function nudgesOf(threads: number[], books: Books): Record<string, number> {
  return Object.fromEntries(threads.map((number) => [number, books.thread(number)?.nudges ?? 0]));
}

/** Somebody asked a parked cluster to try again. */
export function wasNudged({ parked }: ClusterRecord, books: Books): boolean {
  return Object.entries(parked?.nudges ?? {}).some(([number, count]) => {
    return (books.thread(Number(number))?.nudges ?? 0) > count;
  });
}

/** `moves` says whether another cluster has converged, or is about to be tried. */
export function isDue(
  record: ClusterRecord | undefined,
  inputs: Digest,
  books: Books,
  moves: (cluster: string) => boolean,
): boolean {
  if (!record?.parked) return !isSettled(record, inputs);
  const { parked } = record;
  return parked.inputs !== inputs || wasNudged(record, books) || (parked.waitsFor?.every(moves) ?? false);
}
