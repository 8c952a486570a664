import type { Digest } from "../lib/digest.ts";
import type { Review } from "../model/forge.ts";
import type { Emergency } from "../model/override.ts";
import type { PlanRecord } from "../model/plan-record.ts";
import { hasSucceeded, type ClusterResult } from "../model/result.ts";
import {
  applyRequestFor,
  editsDigest,
  planRequestFor,
  type ApplyRequest,
  type Approval,
  type Hold,
  type PartRequest,
  type Requests,
  type ThreadRecord,
} from "../model/thread.ts";

/* The transitions of a thread's record that commands and reviews cause. Those of its plans are in revisions.ts. */

export function newThreadRecord(number: number, kind: ThreadRecord["kind"], authors: string[]): ThreadRecord {
  return {
    number,
    kind,
    authors,
    revisions: [],
    plans: {},
    commentTexts: [],
    shown: [],
    approvals: [],
    lgtms: [],
    holds: [],
    trustedCommits: [],
    requests: { replace: {}, apply: {} },
    labels: [],
    resumeCount: 0,
    seenComments: [],
    seenReviews: {},
  };
}

/** Clusters that are parked on this thread become due again: those that are named, or else all. */
function askToResume(thread: ThreadRecord, clusters: string[] = []): ThreadRecord {
  if (clusters.length === 0) return { ...thread, resumeCount: thread.resumeCount + 1 };
  const counts = new Map(Object.entries(thread.clusterResumeCounts ?? {}));
  for (const cluster of clusters) counts.set(cluster, (counts.get(cluster) ?? 0) + 1);
  return { ...thread, clusterResumeCounts: Object.fromEntries(counts) };
}

export function addApprovals(thread: ThreadRecord, approvals: Approval[]): ThreadRecord {
  const clusters = approvals.map(({ cluster }) => cluster);
  return askToResume({ ...thread, approvals: [...thread.approvals, ...approvals] }, clusters);
}

export function removeApprovals(thread: ThreadRecord, isRemoved: (approval: Approval) => boolean): ThreadRecord {
  return { ...thread, approvals: thread.approvals.filter((approval) => !isRemoved(approval)) };
}

export function addLgtm(thread: ThreadRecord, by: string, edits: Digest): ThreadRecord {
  return askToResume({ ...thread, lgtms: [...thread.lgtms.filter((lgtm) => lgtm.by !== by), { by, edits }] });
}

/** An author takes back everybody's, and anybody else their own. */
export function cancelLgtm(thread: ThreadRecord, by: string): ThreadRecord {
  return { ...thread, lgtms: thread.authors.includes(by) ? [] : thread.lgtms.filter((lgtm) => lgtm.by !== by) };
}

export function addHold(thread: ThreadRecord, hold: Hold): ThreadRecord {
  return { ...thread, holds: [...thread.holds.filter(({ by }) => by !== hold.by), hold] };
}

export function liftHolds(thread: ThreadRecord, holders: string[]): ThreadRecord {
  return askToResume({ ...thread, holds: thread.holds.filter(({ by }) => !holders.includes(by)) });
}

/** `/ok-to-test` */
export function trustCommit(thread: ThreadRecord, commit: string): ThreadRecord {
  return { ...thread, trustedCommits: [...new Set([...thread.trustedCommits, commit])] };
}

/** `/plan`. It adds to a request that no run has served yet. `replace` and `part` replace what was asked for the clusters in `replace`. */
export function requestPlan(
  thread: ThreadRecord,
  { at, clusters, upgrade }: NonNullable<Requests["plan"]>,
  replace: Requests["replace"],
  part?: PartRequest,
): ThreadRecord {
  const pending = thread.requests.plan;
  const isForAll = clusters.length === 0 || pending?.clusters.length === 0;
  const plan = {
    at,
    clusters: isForAll ? [] : [...new Set([...(pending?.clusters ?? []), ...clusters])],
    upgrade: upgrade || (pending?.upgrade ?? false),
  };
  const requests = { ...thread.requests, plan, replace: { ...thread.requests.replace, ...replace } };
  return { ...thread, requests: withPart(requests, Object.keys(replace), part) };
}

function withPart(requests: Requests, clusters: string[], part?: PartRequest): Requests {
  const others = Object.entries(requests.parts ?? {}).filter(([name]) => !clusters.includes(name));
  const all = [...others, ...(part ? clusters.map((name) => [name, part] as const) : [])];
  return { ...requests, parts: all.length > 0 ? Object.fromEntries(all) : undefined };
}

export function addAuthors(thread: ThreadRecord, authors: string[]): ThreadRecord {
  return { ...thread, authors: [...new Set([...thread.authors, ...authors])] };
}

/** `/apply`. One that named no cluster also resumes those that the thread knows nothing of. */
export function requestApply(
  thread: ThreadRecord,
  clusters: string[],
  request: ApplyRequest,
  { named = false } = {},
): ThreadRecord {
  const apply = { ...thread.requests.apply, ...Object.fromEntries(clusters.map((cluster) => [cluster, request])) };
  return askToResume({ ...thread, requests: { ...thread.requests, apply } }, named ? clusters : []);
}

/** The `--skip-after` for these clusters came from one of their approvers. */
export function endSoaks(thread: ThreadRecord, clusters: string[]): ThreadRecord {
  const apply = Object.entries(thread.requests.apply).map(
    ([cluster, request]) => [cluster, clusters.includes(cluster) ? { ...request, skipSoak: true } : request] as const,
  );
  return { ...thread, requests: { ...thread.requests, apply: Object.fromEntries(apply) } };
}

/** After an apply. `--untaint` is for one apply; `/apply` lasts until the cluster matches, so `/approve` can resume it. */
export function completeRequests(thread: ThreadRecord, result: ClusterResult): ThreadRecord {
  const { name } = result;
  const { requests } = thread;
  const without = <T>(all: Record<string, T>) =>
    Object.fromEntries(Object.entries(all).filter(([key]) => key !== name));
  if (hasSucceeded(result)) {
    // A `/plan` that came during a partial apply is about the rest.
    const left = result.part && planRequestFor(thread, name) ? requests : withPart(requests, [name]);
    const replace = result.part ? requests.replace : without(requests.replace);
    return { ...thread, requests: { ...left, apply: without(requests.apply), replace } };
  }
  const request = applyRequestFor(thread, name);
  if (!request || result.stages.length === 0) return thread;
  return { ...thread, requests: { ...requests, apply: { ...requests.apply, [name]: { ...request, untaint: [] } } } };
}

/** An apply has converged or was parked, which spends the emergencies that it ran `under`. One that succeeds leaves none. */
export function spendEmergencies(thread: ThreadRecord, result: ClusterResult, under: Emergency[] = []): ThreadRecord {
  const isSpent = ({ cluster, by, at }: Approval) =>
    cluster === result.name &&
    (hasSucceeded(result) || under.some((one) => one.thread === thread.number && one.by === by && one.at === at));
  const approvals = thread.approvals.map((one) =>
    one.emergency && isSpent(one) ? { ...one, emergency: { ...one.emergency, spent: true } } : one,
  );
  return { ...thread, approvals };
}

export function addOwnLabels(thread: ThreadRecord, labels: string[]): ThreadRecord {
  return { ...thread, labels: [...new Set([...(thread.labels ?? []), ...labels])] };
}

export function dropOwnLabels(thread: ThreadRecord, labels: string[]): ThreadRecord {
  return { ...thread, labels: thread.labels?.filter((label) => !labels.includes(label)) };
}

export function markCommentSeen(thread: ThreadRecord, id: number): ThreadRecord {
  return { ...thread, seenComments: [...thread.seenComments, id] };
}

export function markReviewSeen(thread: ThreadRecord, { id, state }: Review): ThreadRecord {
  return { ...thread, seenReviews: { ...thread.seenReviews, [id]: state } };
}

/** A cluster was renamed after this thread was planned. Its plans keep their IDs, and stay under the old name's rules too. */
export function renameInThread(thread: ThreadRecord, { from, to }: { from: string; to: string }): ThreadRecord {
  const rename = (name: string) => (name === from ? to : name);
  const renameKeys = <T>(all: Record<string, T>) =>
    Object.fromEntries(Object.entries(all).map(([name, one]) => [rename(name), one]));
  const renamePlan = (record: PlanRecord): PlanRecord =>
    record.plan.cluster === from
      ? { ...record, plan: { ...record.plan, cluster: to }, governs: [from, ...(record.governs ?? [])] }
      : record;
  const { plan, replace, parts, apply } = thread.requests;
  const plans = Object.fromEntries(Object.entries(thread.plans).map(([id, record]) => [id, renamePlan(record)]));
  const renameLgtm = (lgtm: ThreadRecord["lgtms"][number]) =>
    lgtm.edits === editsDigest(thread) ? { ...lgtm, edits: editsDigest({ ...thread, plans }) } : lgtm;
  const wasAsked = Object.hasOwn(thread.clusterResumeCounts ?? {}, from);
  return {
    ...(wasAsked ? askToResume(thread, [to]) : thread),
    lgtms: thread.lgtms.map(renameLgtm),
    plans,
    approvals: thread.approvals.map((approval) => ({ ...approval, cluster: rename(approval.cluster) })),
    requests: {
      plan: plan && { ...plan, clusters: plan.clusters.map(rename) },
      replace: renameKeys(replace),
      parts: parts && renameKeys(parts),
      apply: renameKeys(apply),
    },
  };
}
