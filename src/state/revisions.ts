import { createHash } from "node:crypto";
import { canonical, digestOf, type Digest } from "../lib/digest.ts";
import { memoizeByText } from "../lib/memoize.ts";
import type { Comment } from "../model/forge.ts";
import type { PlanRecord } from "../model/plan-record.ts";
import { isReservedIn, latestPlan, plansOf, type Revision, type ThreadRecord } from "../model/thread.ts";

/** Enough for an approval that was typed while newer plans came in. Older ones live in the ledger's history. */
const KEPT_REVISIONS = 5;
const KEPT_TEXTS = 20;
const KEPT_SHOWN = 20;

/** In `ThreadRecord.shown`, stands for a text that was not Slipway's. */
const TAMPERED = "tampered";

export function newPlanRecord(parts: Omit<PlanRecord, "id">): PlanRecord {
  const { inputs, seq, edits, governs, guarded, previewOf } = parts;
  // Where the key matters, it shows in the fingerprints.
  const plan = { ...parts.plan, keyCheck: undefined };
  const ofPreview = previewOf && { requestedAt: previewOf.requestedAt };
  return { id: digestOf({ plan, inputs, seq, token: edits.token, governs, guarded, ...ofPreview }), ...parts };
}

/** Makes a revision the current one, and forgets plans that nothing refers to any more. What was on show at `mergedAt` stays. */
export function addRevision(
  thread: ThreadRecord,
  parts: Omit<Revision, "id" | "plans">,
  records: PlanRecord[],
  mergedAt?: number,
): ThreadRecord {
  const plans = records.map(({ id }) => id);
  const { head, findings, conflicts, untrusted, reserved } = parts;
  const text = canonical({ head, findings, conflicts, untrusted, reserved, plans });
  const id = createHash("sha256").update(text).digest("hex").slice(0, 8);
  // The same plan again keeps its link, so that the comment need not change.
  const url = thread.revisions.find((known) => known.id === id)?.url ?? parts.url;
  const others = thread.revisions.filter((known) => known.id !== id);
  const atMerge = mergedAt === undefined ? undefined : shownDuring(thread, mergedAt, mergedAt).at(-1);
  const revisions = [...others, { ...parts, id, plans, url }].filter(
    (one, index, all) => one === atMerge || index >= all.length - KEPT_REVISIONS,
  );
  const wanted = new Set([...revisions.flatMap((one) => one.plans), ...thread.approvals.map(({ plan }) => plan)]);
  const all = [...Object.values(thread.plans), ...records].filter((record) => wanted.has(record.id));
  return { ...thread, revisions, plans: Object.fromEntries(all.map((record) => [record.id, record])) };
}

/** What is recorded on a thread together with its new plans. */
export interface RevisionContext {
  policyAt: string | undefined;
  /** The time of the `/plan` that the plans answer. A newer `/plan` stays pending. */
  request?: number;
  /** On a cluster issue: further pushers. */
  authors?: string[];
  mergedAt?: number;
}

export function recordPlans(
  thread: ThreadRecord,
  revision: Omit<Revision, "id" | "plans">,
  records: PlanRecord[],
  { policyAt, request, authors = [], mergedAt }: RevisionContext,
): ThreadRecord {
  const { plan } = thread.requests;
  const requests = { ...thread.requests, plan: plan?.at === request ? undefined : plan };
  const updated = { ...thread, requests, policyAt, authors: [...new Set([...thread.authors, ...authors])] };
  return addRevision(updated, revision, records, mergedAt);
}

/** A pull request was merged while another held its cluster. It gets back the plan that it had of these `edits`, if any. */
export function restorePlan(thread: ThreadRecord, cluster: string, edits: Digest, mergedAt?: number): ThreadRecord {
  const [revision, record] = [thread.revisions.at(-1), latestPlan(thread, cluster)];
  if (!revision || !isReservedIn(revision, cluster) || record?.edits.token !== edits) return thread;
  const others = revision.reserved?.filter(({ names }) => !names.includes(cluster)) ?? [];
  const parts = { ...revision, reserved: others.length > 0 ? others : undefined };
  return addRevision(thread, parts, [record, ...plansOf(thread)], mergedAt);
}

/** GitHub may trim a body and change its line ends. */
export const textDigest = memoizeByText((body) => digestOf(body.replace(/\r\n/g, "\n").trim()));

/** Notes a text before it is written, so that any run can tell Slipway's own words from an edit by hand. */
export function addCommentText(thread: ThreadRecord, body: string, revision: string): ThreadRecord {
  const text = textDigest(body);
  const others = thread.commentTexts.filter((known) => known.text !== text);
  return { ...thread, commentTexts: [...others, { text, revision }].slice(-KEPT_TEXTS) };
}

/** The revision that a comment shows, unless its text is not Slipway's. */
export function revisionIn(thread: ThreadRecord, comment: Comment): string | undefined {
  const text = textDigest(comment.body);
  return thread.commentTexts.find((known) => known.text === text)?.revision;
}

/** The plan comment, also when the run that wrote it died before it could record its ID. A person's copy is none. */
export function findPlanComment(comments: Comment[], thread: ThreadRecord): Comment | undefined {
  const recorded = comments.find(({ id }) => id === thread.comment);
  return recorded ?? comments.find((comment) => comment.bot && revisionIn(thread, comment) !== undefined);
}

/** Records what the plan comment was seen to show, and from when by GitHub's clock. */
export function markShown(thread: ThreadRecord, comment: Comment): ThreadRecord {
  const revision = revisionIn(thread, comment) ?? TAMPERED;
  const last = thread.shown.at(-1);
  if (last?.revision === revision || (last?.at ?? 0) > comment.updatedAt) return thread;
  return { ...thread, shown: [...thread.shown, { revision, at: comment.updatedAt }].slice(-KEPT_SHOWN) };
}

export function setPlanComment(thread: ThreadRecord, comment: Comment): ThreadRecord {
  return { ...markShown(thread, comment), comment: comment.id };
}

/** Whether the plan comment held somebody else's text at that time, even if it has been put right since. */
export function wasTampered({ shown }: ThreadRecord, time: number): boolean {
  return shown.findLast(({ at }) => at <= time)?.revision === TAMPERED;
}

export function hasUnshownPlan(thread: ThreadRecord | undefined): boolean {
  const revision = thread?.revisions.at(-1);
  return revision !== undefined && revision.plans.length > 0 && revision.id !== thread?.shown.at(-1)?.revision;
}

/** Whether the record still tells that the comment showed no plan yet at that time. */
export function wasBeforeFirstPlan({ shown }: ThreadRecord, time: number): boolean {
  return shown.length < KEPT_SHOWN && shown.every(({ at }) => at > time);
}

/** What was on show at some time in a span, oldest first. A revision that is no longer kept, or a forged text, is `undefined`. */
export function shownDuring(thread: ThreadRecord, from: number, to: number): (Revision | undefined)[] {
  return thread.shown
    .filter(({ at }, index) => at <= to && (thread.shown[index + 1]?.at ?? Infinity) > from)
    .map((shown) => thread.revisions.find(({ id }) => id === shown.revision));
}
