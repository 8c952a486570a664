import * as z from "zod";
import { attributeSchema, changeSchema } from "../model/change.ts";
import type { FreezeRecord } from "../model/freeze.ts";
import type { ClusterRecord, DashboardRecord } from "../model/ledger.ts";
import type { NotifiedRecord } from "../model/notice.ts";
import { planPartSchema } from "../model/part.ts";
import { pinsSchema, planDataSchema } from "../model/plan.ts";
import type { ThreadRecord } from "../model/thread.ts";
import { CLUSTER_FIELDS, THREAD_FIELDS, type FieldNames } from "./field-names.ts";

/*
 * The schemas validate the fields that locks, approvals and coverage depend on. A record is returned as it was
 * stored, so that fields which they do not name survive a read and a write.
 */
const text = z.string();
const texts = z.array(text);
const count = z.number().int().nonnegative();
const time = z.number();
const byName = <T extends z.ZodType>(item: T) => z.record(text, item);

const attributes = z.array(attributeSchema);

const holder = z.discriminatedUnion("kind", [
  z.object({ kind: z.literal("run"), run: count, attempt: count }),
  z.object({ kind: z.literal("person"), name: text }),
]);

const cluster = z.object({
  name: text,
  since: text.optional(),
  converged: z.object({ commit: text, inputs: text, at: time }).optional(),
  inputRules: z.number().optional(),
  observed: z.object({ plan: z.array(z.string()), apply: z.array(z.string()) }).optional(),
  unfinished: z.boolean().optional(),
  partlyApplied: z.object({ at: time, pulls: z.array(count), authors: texts }).optional(),
  upstream: z
    .array(
      z.object({
        id: count,
        cluster: text,
        outputs: texts,
        pulls: z.array(z.object({ number: count, policyAt: text, tokens: byName(text) })),
      }),
    )
    .optional(),
  outputs: byName(byName(z.object({}))).optional(),
  reservation: z
    .object({
      pull: count,
      authors: texts,
      at: time,
      base: text,
      head: text,
      edits: z.object({ token: text }),
      clusters: texts,
      state: z.enum(["held", "due", "applied"]),
    })
    .optional(),
  unmerged: z.object({ pulls: z.array(count), authors: texts, at: time }).optional(),
  pullsToUpdate: z.object({ count, ended: z.array(z.object({ pull: count, at: time })).optional() }).optional(),
  inFlight: z.object({ stage: text, sources: texts, changes: z.array(changeSchema) }).optional(),
  parked: z
    .object({ why: text, inputs: text, nudges: byName(count), blockers: texts.optional(), error: text.optional() })
    .optional(),
  waiting: z.object({ waits: z.array(z.object({ kind: text })), since: time, told: byName(count) }).optional(),
  waited: z.array(z.object({ from: time, to: time.optional(), threads: z.array(count) })).optional(),
  driftCheckedAt: time.optional(),
  needsPerson: z.object({ why: text }).optional(),
  lock: z.object({ holder, token: text, since: time }).optional(),
  threads: z.array(count),
  listedIn: count.optional(),
  unreported: z
    .array(
      z.object({
        by: z.object({ run: count, attempt: count }),
        threads: z.array(count),
        result: z.object({ name: text }),
      }),
    )
    .optional(),
  pins: byName(pinsSchema),
  identity: byName(text),
  kubernetes: byName(text).optional(),
  firstApplyAt: time.optional(),
  sealedAssets: byName(text),
  seq: count,
  journal: z.array(
    z.object({ seq: count, stage: text, address: text, action: text, done: z.boolean(), sources: texts, attributes }),
  ),
  history: z
    .array(
      z.object({
        at: time,
        threads: z.array(z.object({ number: count, approvedBy: texts })),
        emergencyBy: texts.optional(),
        journal: z.object({ after: count, upTo: count }),
      }),
    )
    .optional(),
  archive: z.object({ commit: text, name: text, upTo: count }).optional(),
  voidBefore: count.optional(),
  overrides: z
    .array(z.object({ id: text, kind: text, by: text, at: time, commit: text, overtook: z.array(count) }))
    .optional(),
  preview: z
    .object({
      template: text,
      pull: count,
      ttlMs: time,
      requestedAt: time,
      renewedAt: time,
      code: z.object({ base: text, head: text }).optional(),
      created: byName(texts),
      teardown: text.optional(),
    })
    .optional(),
});

const planRecord = planDataSchema.extend({ id: text, inputs: text, seq: count, edits: z.object({ token: text }) });

const thread = z.object({
  number: count,
  kind: z.enum(["pull", "issue"]),
  authors: texts,
  revisions: z.array(
    z.object({
      id: text,
      head: text,
      startedAt: time,
      recordedAt: time.optional(),
      plans: texts,
      reserved: z.array(z.object({ names: texts, pull: count })).optional(),
    }),
  ),
  plans: byName(planRecord),
  drafts: z.array(z.object({ text, revision: text })),
  shown: z.array(z.object({ revision: text, at: time })),
  approvals: z.array(
    z.object({
      by: text,
      cluster: text,
      plan: text,
      at: time,
      allowDestroy: z.boolean(),
      allowSkew: z.boolean().optional(),
      emergency: z.object({ reason: text, spent: z.boolean().optional() }).optional(),
    }),
  ),
  lgtms: z.array(z.object({ by: text, edits: text })),
  holds: z.array(z.object({ by: text })),
  vouched: texts,
  labels: texts.optional(),
  requests: z.object({
    replace: byName(texts),
    parts: byName(planPartSchema.extend({ by: text, at: time })).optional(),
    apply: byName(z.object({ by: text, at: time.optional() })),
  }),
  previews: z.array(z.object({ template: text, by: text, at: time })).optional(),
  nudges: count,
  clusterResumeCounts: byName(count).optional(),
  seenComments: z.array(count),
  seenReviews: byName(text),
});

const freezes = z.object({
  freezes: z.array(
    z.object({ clusters: texts, except: texts, by: text, reason: text, thread: count, until: time.optional() }),
  ),
  readUpTo: time.optional(),
  seenComments: z.array(count),
});

/** The ledger's files at one moment. */
export interface LedgerFiles {
  exists: boolean;
  /** Only a ledger that has a log has one, and only such a ledger is pruned. */
  commit?: string;
  /** Where a user finds them, as in "on the branch slipway/ledger". */
  location: string;
  paths: string[];
  text(path: string): string | undefined;
}

/** One kind of record: where it is stored, and how it is validated. */
export interface RecordFormat<R, Key> {
  /** Validates the stored form, with the stored field names. */
  schema: z.ZodType;
  fields: FieldNames;
  keyOf(record: R): Key;
  pathOf(key: Key): string;
}

export const CLUSTERS: RecordFormat<ClusterRecord, string> = {
  schema: cluster,
  fields: CLUSTER_FIELDS,
  keyOf: ({ name }) => name,
  pathOf: (name) => `clusters/${encodeURIComponent(name)}.json`,
};

/** A thousand to a folder, so that a write never rewrites a long listing. */
export const THREADS: RecordFormat<ThreadRecord, number> = {
  schema: thread,
  fields: THREAD_FIELDS,
  keyOf: ({ number }) => number,
  pathOf: (number) => `threads/${Math.floor(number / 1000)}/${number}.json`,
};

export const FREEZES: RecordFormat<FreezeRecord, undefined> = {
  schema: freezes,
  fields: {},
  keyOf: () => undefined,
  pathOf: () => "freezes.json",
};

export const DASHBOARD: RecordFormat<DashboardRecord, undefined> = {
  schema: z.object({ issue: count.optional() }),
  fields: {},
  keyOf: () => undefined,
  pathOf: () => "dashboard.json",
};

export const NOTIFIED: RecordFormat<NotifiedRecord, undefined> = {
  schema: z.object({ notified: z.array(z.object({ cluster: text, event: text, occasion: text })) }),
  fields: {},
  keyOf: () => undefined,
  pathOf: () => "notified.json",
};

export function clusterNameAt(path: string): string | undefined {
  const name = /^clusters\/([^/]+)\.json$/.exec(path)?.[1];
  try {
    return name && decodeURIComponent(name);
  } catch {
    return name;
  }
}

export function threadNumberAt(path: string): number | undefined {
  const number = Number(/^threads\/\d+\/(\d+)\.json$/.exec(path)?.[1]);
  return Number.isSafeInteger(number) && THREADS.pathOf(number) === path ? number : undefined;
}
