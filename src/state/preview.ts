import { isScriptOutput, type Change } from "../model/change.ts";
import type { ClusterRecord } from "../model/ledger.ts";
import type { PlanRecord } from "../model/plan-record.ts";
import {
  createdIn,
  previewName,
  type PlannedPreview,
  type PreviewRecord,
  type PreviewRequest,
  type TeardownCause,
} from "../model/preview.ts";
import type { ThreadRecord } from "../model/thread.ts";
import { addThreads, markDue } from "./cluster.ts";
import { endWait } from "./waiting.ts";

/* The transitions of a preview, from `/preview` to its teardown. */

/** `/preview`. One that stands already is kept, with its cluster. */
export function requestPreview(thread: ThreadRecord, request: PreviewRequest): ThreadRecord {
  const { previews = [] } = thread;
  return previews.some(({ template }) => template === request.template)
    ? thread
    : { ...thread, previews: [...previews, request] };
}

/** Nothing that was approved or asked for this preview counts for a later one of its name. */
export function withdrawPreview(thread: ThreadRecord, template: string): ThreadRecord {
  const name = previewName(template, thread.number);
  const without = <T>(all: Record<string, T>) =>
    Object.fromEntries(Object.entries(all).filter(([key]) => key !== name));
  const previews = thread.previews?.filter((request) => request.template !== template);
  const { requests } = thread;
  return {
    ...thread,
    previews: previews?.length ? previews : undefined,
    approvals: thread.approvals.filter(({ cluster }) => cluster !== name),
    requests: { ...requests, apply: without(requests.apply), replace: without(requests.replace) },
  };
}

/** Its plan is approved for the first time. */
export function startPreview(
  record: ClusterRecord,
  { template, pull, ttlMs, requestedAt }: PlannedPreview,
  { spec = "" }: Pick<PlanRecord, "spec">,
  now: number,
): ClusterRecord {
  return {
    ...record,
    preview: record.preview ?? { template, pull, ttlMs, requestedAt, spec, renewedAt: now, created: {} },
  };
}

/** An apply of approved code begins, or has ended. */
export function renewPreview(
  record: ClusterRecord,
  change: Pick<PreviewRecord, "renewedAt"> & Partial<Pick<PreviewRecord, "code" | "ttlMs">>,
): ClusterRecord {
  const { preview } = record;
  return preview && !preview.teardown ? { ...record, preview: { ...preview, ...change } } : record;
}

/** The journal keeps only its newest entries, so what they create is noted apart. A creation counts once it has begun. */
export function noteCreated(
  record: ClusterRecord,
  stage: string,
  changes: (Change<unknown> & { done: boolean })[],
): ClusterRecord {
  const { preview } = record;
  if (!preview) return record;
  const own = new Set(createdIn(preview.created, stage));
  for (const change of changes) {
    const { address, action, movedFrom, remnant, done } = change;
    const wasMoved = movedFrom !== undefined && own.has(movedFrom);
    if (action === "create" || wasMoved || isScriptOutput(change)) own.add(address);
    if (wasMoved && done) own.delete(movedFrom);
    // A deposed object may outlast the one that took its address.
    const hasOther = () => changes.some((other) => other.address === address && !other.done);
    if (action === "delete" && done && remnant !== "deposed" && !hasOther()) own.delete(address);
  }
  return { ...record, preview: { ...preview, created: { ...preview.created, [stage]: [...own].sort() } } };
}

/** There is no way back: its reservation stays, and is due, until nothing is left of it. */
export function beginTeardown(record: ClusterRecord, cause: TeardownCause, at: number): ClusterRecord {
  const { preview, reservation } = record;
  if (!preview || !reservation || preview.teardown) return record;
  return {
    ...addThreads(markDue(endWait(record, at)), [preview.pull]),
    // The code that was applied last, whatever was approved since. The later time tells it from an apply that still runs.
    reservation: { ...reservation, ...preview.code, at: Math.max(at, reservation.at + 1), state: "due" },
    preview: { ...preview, teardown: cause },
  };
}

/** Nothing is left but its branch and its record. */
export function hasNothingLeft({ preview, retired }: ClusterRecord): boolean {
  return preview?.teardown !== undefined && (retired === true || !preview.code);
}

/** And no apply that began before its end is still running. */
export function isTornDown(record: ClusterRecord): boolean {
  return hasNothingLeft(record) && !record.lock;
}
