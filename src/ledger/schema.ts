import * as z from "zod";
import { attributeSchema, changeSchema } from "../model/change.ts";
import type { FreezeRecord } from "../model/freeze.ts";
import type { ClusterRecord, DashboardRecord } from "../model/ledger.ts";
import type { NotifiedRecord } from "../model/notice.ts";
import { planPartSchema } from "../model/part.ts";
import { pinsSchema, planDataSchema } from "../model/plan.ts";
import { Problem } from "../model/problem.ts";
import type { ThreadRecord } from "../model/thread.ts";
import { CLUSTER_FIELDS, fromStoredNames, THREAD_FIELDS, toStoredNames, type FieldNames } from "./field-names.ts";

export const LEDGER_VERSION = 1;
/** Of a cluster that may have changes which are not merged. A release that would apply the tip over them refuses it. */
const UNMERGED_VERSION = 2;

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

/** By path: what this process encoded last. It is read straight back, and need not be parsed and checked again. */
const recentlyEncoded = new Map<string, { text: string; data: object }>();
const MAX_RECENTLY_ENCODED = 16;

/** Returns a frozen record. `location` tells a user where the ledger is, as in "on the branch slipway/ledger". */
export function decode<R, Key>(format: RecordFormat<R, Key>, key: Key, stored: string, location: string): R {
  const cached = recentlyEncoded.get(format.pathOf(key));
  if (cached?.text === stored) return deepFreeze(fromStoredNames(cached.data, format.fields)) as R;
  const path = format.pathOf(key);
  const record = parseStored(path, stored, location, format.schema);
  if (format.keyOf(record as R) !== key)
    throw damaged(path, location, "it holds the record of another cluster or thread");
  return deepFreeze(fromStoredNames(record, format.fields)) as R;
}

/** Any file of the ledger, checked, and without its version. */
export function parseStored(path: string, stored: string, location: string, schema: z.ZodType): object {
  let data: unknown;
  try {
    data = JSON.parse(stored.replace(/^\uFEFF/, ""));
  } catch {
    throw damaged(path, location, "it is not JSON");
  }
  const { version, ...record } = (data ?? {}) as Record<string, unknown>;
  const newest = versionOf(record);
  if (typeof version === "number" && version > newest) {
    throw new Problem({
      what: `The ledger's ${path} ${location} has version ${version}, and this Slipway reads version ${newest}.`,
      fix: "Upgrade Slipway to the release that wrote it, or a newer one.",
    });
  }
  const schemaError = version === newest ? findSchemaError({ schema }, record) : "it has no version";
  if (schemaError) throw damaged(path, location, schemaError);
  return record;
}

function versionOf(data: object): number {
  return "reservation" in data || "unmerged" in data ? UNMERGED_VERSION : LEDGER_VERSION;
}

export function formatStored(data: object): string {
  return `${formatJson({ version: versionOf(data), ...data }, "")}\n`;
}

export function damaged(path: string, location: string, why: string): Problem {
  return new Problem({
    what: `The ledger's ${path} ${location} is damaged: ${why}.`,
    fix: "Restore its last good version, or fix it by hand. Slipway does not overwrite it.",
  });
}

/** A reviver could do this, but makes parsing five times slower. */
function deepFreeze(data: unknown): unknown {
  if (typeof data === "object" && data !== null) for (const item of Object.values(data)) deepFreeze(item);
  return Object.freeze(data);
}

/** Refuses a record that could not be read back. */
export function encode<R, Key>(format: RecordFormat<R, Key>, record: R): string {
  const path = format.pathOf(format.keyOf(record));
  const data = JSON.parse(JSON.stringify(toStoredNames(record as object, format.fields))) as object;
  const schemaError = findSchemaError(format, data);
  if (schemaError) throw new Error(`Refused to write an invalid ${path}: ${schemaError}.`);
  const text = formatStored(data);
  recentlyEncoded.delete(path);
  recentlyEncoded.set(path, { text, data });
  for (const oldest of recentlyEncoded.keys())
    if (recentlyEncoded.size > MAX_RECENTLY_ENCODED) recentlyEncoded.delete(oldest);
  return text;
}

function findSchemaError({ schema }: { schema: z.ZodType }, data: unknown): string | undefined {
  // A run reads too few records for compiling their schemas to pay.
  const issue = schema.safeParse(data, { jitless: true }).error?.issues[0];
  return issue && `${issue.path.join(".")} is missing or wrong`;
}

/** Indented, but with each change and each short value on one line: plain indenting would spread a plan over thousands. */
function formatJson(data: unknown, indent: string): string {
  if (typeof data !== "object" || data === null || "address" in data) return JSON.stringify(data);
  const flat = indent && !containsPlans(data) && JSON.stringify(data);
  if (flat && flat.length <= 140) return flat;
  const inner = `${indent}  `;
  const list = Array.isArray(data);
  const lines = Object.entries(data).map(
    ([key, item]) => `${inner}${list ? "" : `${JSON.stringify(key)}: `}${formatJson(item, inner)}`,
  );
  return `${list ? "[" : "{"}\n${lines.join(",\n")}\n${indent}${list ? "]" : "}"}`;
}

/** Plans never fit on a line, so it is not worth serialising them to find out. */
function containsPlans(data: object): boolean {
  const isLong = (item: unknown) =>
    typeof item === "object" &&
    item !== null &&
    ("plan" in item ? "seq" in item : "stages" in item || "changes" in item);
  return isLong(data) || Object.values(data).some(isLong);
}
