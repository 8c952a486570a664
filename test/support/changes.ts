import type { ApprovedPlan } from "../../src/model/approval.ts";
import { attributesBetween, type Change } from "../../src/model/change.ts";
import type { JournalEntry } from "../../src/model/ledger.ts";
import type { PlannedStage } from "../../src/model/plan.ts";
import type { Secrets } from "../../src/model/secrets.ts";
import { mapOf, UNKNOWN, valueOf, type Value } from "../../src/model/value.ts";
import { fingerprint } from "../../src/plan/fingerprint.ts";
import { createSecrets } from "../../src/system/secrets.ts";

/** In a sketch, a value that is known only after the apply. */
export const LATER = Symbol("known after apply");

/** In a sketch, a sensitive value. */
export class Secret {
  constructor(readonly text: string) {}
}

/** In a sketch, a set. Only the provider's schema tells it from a list, and an approved plan was not asked. */
export class SetValue {
  constructor(readonly items: unknown[]) {}
}

/** A change with its object before and after as plain data. By default it is an update of `thing.a`. */
export type Sketch = Partial<Omit<Change, "attributes">> & { before?: object; after?: object; forcing?: string[] };

export interface FingerprintOptions {
  hashKey?: string;
  volatile?: string[];
  withSets?: boolean;
}

function valueFrom(data: unknown, secrets: Secrets, withSets: boolean): Value {
  const inner = (item: unknown) => valueFrom(item, secrets, withSets);
  if (data === LATER) return UNKNOWN;
  if (data instanceof Secret) return { kind: "secret", hmac: secrets.hmac(data.text) };
  if (data instanceof SetValue) return { kind: withSets ? "set" : "list", items: data.items.map(inner) };
  if (Array.isArray(data)) return { kind: "list", items: data.map(inner) };
  if (typeof data !== "object" || data === null) return valueOf(data);
  return mapOf(Object.entries(data).map(([key, item]) => [key, inner(item)]));
}

/** As an engine makes it. */
export function changeFrom(sketch: Sketch, secrets = createSecrets(), withSets = false): Change {
  const { before, after, forcing = [], action = "update", ...rest } = sketch;
  const [from, to] = [before, after].map((data) => valueFrom(data, secrets, withSets));
  const options = { keepUnchanged: action !== "update", forcing: forcing.map((path) => path.split(".")) };
  return {
    address: "thing.a",
    type: "thing",
    action,
    ...(action !== "create" && { object: "old" }),
    ...rest,
    attributes: after ? attributesBetween(from, to, options) : [],
  };
}

/** Each call stands for another process: without a `hashKey`, its digests of secrets mean nothing to the next. */
export function fingerprintAll(sketches: Sketch[], { hashKey, volatile = [], withSets }: FingerprintOptions = {}) {
  const secrets = createSecrets({ hashKey });
  return fingerprint(
    sketches.map((sketch) => changeFrom(sketch, secrets, withSets)),
    volatile,
    secrets,
  );
}

export function stageOf<L>(changes: Change<L>[], more: Partial<PlannedStage<L>> & { name?: string } = {}) {
  const rest = { drift: [], outputs: [], hooks: [], notes: [], pins: {}, blank: false };
  return { kind: "planned" as const, name: "infra", changes, ...rest, ...more };
}

export function approvedPlanOf(stages: ApprovedPlan["plan"]["stages"], source = "1", seq = 0): ApprovedPlan {
  return { source, seq, plan: { cluster: "prod", stages, objections: [], warnings: [] } };
}

/** By default, completed updates of `thing.a` under the approval "1". */
export function journalOf(entries: Partial<JournalEntry>[]): JournalEntry[] {
  const usual = { stage: "infra", address: "thing.a", action: "update", done: true, sources: ["1"] } as const;
  return entries.map((entry, index) => ({ ...usual, sources: ["1"], attributes: [], seq: index + 1, ...entry }));
}
