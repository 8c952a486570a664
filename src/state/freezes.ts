import { freezesCluster, type Freeze, type FreezeRecord } from "../model/freeze.ts";

/* The transitions of the record of freezes. */

const KEPT_COMMENTS = 200;

/** Those that ran out before it go. */
export function addFreeze(record: FreezeRecord, freeze: Freeze): FreezeRecord {
  return { ...record, freezes: [...record.freezes.filter(({ until = Infinity }) => until > freeze.at), freeze] };
}

/** Each cluster is given by its names. A freeze goes once it holds none of `all`. */
export function liftFreezes(record: FreezeRecord, lifted: string[][], all: string[][]): FreezeRecord {
  const freezes = record.freezes.map((freeze) => ({
    ...freeze,
    except: [...freeze.except, ...lifted.filter((names) => freezesCluster(freeze, names)).flat()],
  }));
  return { ...record, freezes: freezes.filter((freeze) => all.some((names) => freezesCluster(freeze, names))) };
}

/** Each freeze treats the new name as it did the old one, also once the spec has lost its `renamedFrom`. */
export function renameInFreezes(record: FreezeRecord, from: string, to: string): FreezeRecord {
  const freezes = record.freezes.map((freeze) => {
    if (freeze.except.includes(from)) return { ...freeze, except: [...freeze.except, to] };
    return freezesCluster(freeze, [from]) ? { ...freeze, clusters: [...freeze.clusters, to] } : freeze;
  });
  return { ...record, freezes };
}

export function markFreezeCommentSeen(record: FreezeRecord, id: number): FreezeRecord {
  return { ...record, seenComments: [...record.seenComments, id].slice(-KEPT_COMMENTS) };
}

/** A job that is run again may bring a comment from before those that are kept. */
export function wasFreezeCommentSeen({ seenComments }: FreezeRecord, id: number): boolean {
  return seenComments.includes(id) || (seenComments.length >= KEPT_COMMENTS && id < Math.min(...seenComments));
}

export function markCommentsRead(record: FreezeRecord, upTo: number): FreezeRecord {
  return { ...record, readUpTo: Math.max(record.readUpTo ?? 0, upTo) };
}
