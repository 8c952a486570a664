import type { Digest } from "../lib/digest.ts";
import type { LedgerSnapshot, ClusterRecord } from "../model/ledger.ts";

/** The cluster matches these inputs, as far as the ledger knows. */
export function isConverged(record: ClusterRecord | undefined, inputs: Digest): boolean {
  return record?.converged?.inputs === inputs && !record.unfinished && !record.inFlight;
}

export function readResumeCounts(threads: number[], snapshot: LedgerSnapshot): Record<string, number> {
  return Object.fromEntries(threads.map((number) => [number, snapshot.thread(number)?.resumeCount ?? 0]));
}

/** Somebody asked a parked cluster to try again. */
export function wasAskedToResume({ parked }: ClusterRecord, snapshot: LedgerSnapshot): boolean {
  return Object.entries(parked?.resumeCounts ?? {}).some(([number, count]) => {
    return (snapshot.thread(Number(number))?.resumeCount ?? 0) > count;
  });
}

/** `moves` says whether another cluster has converged, or is about to be tried. */
export function isDue(
  record: ClusterRecord | undefined,
  inputs: Digest,
  snapshot: LedgerSnapshot,
  moves: (cluster: string) => boolean,
): boolean {
  if (!record?.parked) return !isConverged(record, inputs);
  const { parked } = record;
  return parked.inputs !== inputs || wasAskedToResume(record, snapshot) || (parked.waitsFor?.every(moves) ?? false);
}
