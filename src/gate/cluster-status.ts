import { canonical, type Digest } from "../lib/digest.ts";
import type { ClusterStatus, PreviewStatus } from "../model/cluster-status.ts";
import { freezesOf } from "../model/freeze.ts";
import type { ClusterRecord, LedgerSnapshot } from "../model/ledger.ts";
import type { Governance } from "../model/policy.ts";
import { expiryOf, type PreviewRecord } from "../model/preview.ts";
import { isTargetApplied } from "../state/reservation.ts";
import { isConverged, stateOf, wasAskedToResume } from "../state/status.ts";
import { listApplies } from "./apply-log.ts";
import { findNextCommands } from "./next-commands.ts";
import { freezeWait } from "./waits.ts";

export interface StatusSubject {
  name: string;
  /** With its former one. */
  names: string[];
  record?: ClusterRecord;
  /** Missing when it has no valid spec. */
  inputs?: Digest;
}

export interface StatusFacts {
  snapshot: LedgerSnapshot;
  governance: Governance;
  now: number;
  /** The inputs are the default branch's. A clone may be behind that, so its files never make a parked cluster look due. */
  isTip: boolean;
}

const toIso = (at: number) => new Date(at).toISOString();

/** The one view of a cluster, for the dashboard, `/status` and `slipway status`. */
export function clusterStatus(subject: StatusSubject, facts: StatusFacts): ClusterStatus {
  const { name, record } = subject;
  const { snapshot, governance } = facts;
  // Nothing on its pull request bears on a teardown.
  const pulls = record?.preview?.teardown ? [] : (record?.threads ?? []).concat(record?.reservation?.pull ?? []);
  const threads = [...new Set(pulls.concat(record?.issue ?? []))];
  const served = threads.flatMap((number) => snapshot.thread(number) ?? []);
  const holds = served.flatMap(({ number, holds }) => holds.map(({ by, reason }) => ({ by, reason, thread: number })));
  const status: ClusterStatus = {
    name,
    ...(record ? describeState(record, subject.inputs, facts) : { state: "due", why: "never-applied" }),
    threads,
    ...(record && describeRecord(record, snapshot)),
    ...findWaits(subject, facts),
    ...(holds.length > 0 && { holds }),
  };
  if (status.why === "failed") status.error = record?.parked?.error;
  if (status.why === "waits") status.waitsFor = record?.parked?.waitsFor;
  const next = findNextCommands(status, { record, served, governance });
  return next.length > 0 ? { ...status, next } : status;
}

function describeRecord(record: ClusterRecord, snapshot: LedgerSnapshot): Partial<ClusterStatus> {
  const { converged, lock, needsUnlock, kubernetes = {}, reservation, unmerged } = record;
  const [last] = listApplies(record, snapshot, 1).map(({ cluster, changes, ...rest }) => rest);
  return {
    ...(reservation && {
      reservation: { pull: reservation.pull, head: reservation.head, by: reservation.by, at: toIso(reservation.at) },
    }),
    ...(record.preview && { preview: toPreviewStatus(record.preview) }),
    ...(unmerged && { unmerged: unmerged.pulls }),
    applied: converged && {
      commit: reservation && isTargetApplied(record) ? reservation.head : converged.commit,
      at: toIso(converged.at),
    },
    kubernetes: [...new Set(Object.values(kubernetes))].join(", ") || undefined,
    last,
    lock: lock && { holder: lock.holder, since: toIso(lock.since) },
    rescued: needsUnlock?.rescued,
  };
}

function toPreviewStatus(preview: PreviewRecord): PreviewStatus {
  const { template, pull, code, teardown } = preview;
  return { template, pull, ...(teardown ? { teardown } : code && { expires: toIso(expiryOf(preview)) }) };
}

/** The freezes are those in force now, which the last run that found it waiting may not have known. */
function findWaits({ names, record }: StatusSubject, { snapshot, now }: StatusFacts): Partial<ClusterStatus> {
  const { waits: recorded = [], until } = (record?.lock ? undefined : record?.waiting) ?? {};
  const waits = [
    ...freezesOf(snapshot.freezes(), names, now).map(freezeWait),
    ...recorded.filter(({ kind }) => kind !== "freeze"),
  ];
  if (waits.length === 0) return {};
  const isAsRecorded = canonical(waits.map(canonical).sort()) === canonical(recorded.map(canonical).sort());
  return { waits, until: isAsRecorded && until !== undefined ? toIso(until) : undefined };
}

function describeState(
  record: ClusterRecord,
  inputs: Digest | undefined,
  { snapshot, isTip }: StatusFacts,
): Pick<ClusterStatus, "state" | "why"> {
  const { parked } = record;
  const state = stateOf(record);
  if (state === "locked") return { state };
  if (state === "needs-unlock") return { state: "parked", why: record.needsUnlock?.why ?? "killed" };
  if (record.reservation) return describeReserved(record, snapshot);
  if (isTip && inputs === undefined) return { state: state === "converged" ? "applied" : "parked", why: "no-spec" };
  switch (state) {
    case "drifted":
    case "parked":
      if (wasAskedToResume(record, snapshot)) return { state: "due", why: "requested" };
      if (isTip && parked?.inputs !== inputs) return { state: "due", why: "inputs-changed" };
      if (parked?.changedInput) return { state, why: "changed-input" };
      if (state === "drifted" && parked?.why !== "failed") return { state };
      if (record.unmerged && !record.unmerged.mergeCommit && parked?.why === "blocked" && !parked.waitsFor)
        return { state, why: "unmerged" };
      return { state, why: parked?.waitsFor ? "waits" : parked?.why };
    case "waiting":
      return { state: "due", why: "postponed" };
    case "partly-applied":
      return { state: parked ? "parked" : "due", why: state };
    case "unfinished":
      return { state: "due", why: state };
    case "new":
      return { state: "due", why: "never-applied" };
    case "converged":
      if (inputs === undefined) return { state: "applied", why: "no-spec" };
      if (record.upstream && record.converged?.inputs === inputs) return { state: "due", why: "upstream-changed" };
      if (!isConverged(record, inputs)) return { state: "due", why: "inputs-changed" };
      return record.retired ? { state: "applied", why: "retired" } : { state: "applied" };
  }
}

/** Its target is a pull request, so the tree's files say nothing of it. */
function describeReserved(record: ClusterRecord, snapshot: LedgerSnapshot): Pick<ClusterStatus, "state" | "why"> {
  const { parked, waiting, reservation } = record;
  if (reservation?.state === "held") return { state: "parked", why: "reserved" };
  if (waiting) return { state: "due", why: "postponed" };
  if (parked && !wasAskedToResume(record, snapshot))
    return { state: "parked", why: parked.waitsFor ? "waits" : parked.why };
  return { state: isTargetApplied(record) ? "applied" : "due", why: "reserved" };
}
