import * as z from "zod";
import type { Digest } from "../lib/digest.ts";
import type { Span } from "../lib/spans.ts";

/** An integer that a double cannot hold is a bigint. */
export type Scalar = string | number | bigint | boolean;

/** An attribute's value. `L` is `Scalar` in a fresh plan and `Digest` in a fingerprint. A null is `absent`. */
export type Value<L = Scalar> =
  | { kind: "known"; leaf: L }
  | { kind: "unknown" }
  | { kind: "absent" }
  | SecretValue
  | { kind: "list" | "set"; items: Value<L>[] }
  | { kind: "map"; entries: Record<string, Value<L>> };

/** A value that an engine marked as sensitive, or an unmarked one that has a secret in it. */
export interface SecretValue {
  kind: "secret";
  hmac?: Digest;
  /** In a redacted plan, of an unmarked value: the text before, between and after its secrets. */
  around?: string[];
  /** In a fingerprint that was made with no `hash-key`: the digest of that text. */
  rest?: Digest;
  /** Where the secrets stand, so that a run which does not know them can find that text again. */
  hidden?: Span[];
}

export const fingerprintSchema: z.ZodType<Value<Digest>> = z.lazy(() =>
  z.discriminatedUnion("kind", [
    z.object({ kind: z.literal("known"), leaf: z.string() }),
    z.object({ kind: z.literal("unknown") }),
    z.object({ kind: z.literal("absent") }),
    z.object({
      kind: z.literal("secret"),
      hmac: z.string().optional(),
      rest: z.string().optional(),
      hidden: z.array(z.tuple([z.number(), z.number()])).optional(),
    }),
    z.object({ kind: z.enum(["list", "set"]), items: z.array(fingerprintSchema) }),
    z.object({ kind: z.literal("map"), entries: z.record(z.string(), fingerprintSchema) }),
  ]),
);

export const ABSENT = { kind: "absent" } as const;
export const UNKNOWN = { kind: "unknown" } as const;

export function valueOf(json: unknown): Value {
  if (json === null || json === undefined) return ABSENT;
  if (Array.isArray(json)) return { kind: "list", items: json.map(valueOf) };
  if (typeof json !== "object") return { kind: "known", leaf: json as Scalar };
  return mapOf(Object.entries(json).map(([key, item]) => [key, valueOf(item)]));
}

/** A map leaves its absent entries out, so that a null and a missing key are one thing. */
export function mapOf<L>(entries: [string, Value<L>][]): Value<L> {
  return { kind: "map", entries: Object.fromEntries(entries.filter(([, value]) => value.kind !== "absent")) };
}

/** The keys of a map, or the indexes of a list or set. */
export function keysOf<L>(value: Value<L>): string[] {
  if (value.kind === "map") return Object.keys(value.entries);
  return "items" in value ? Object.keys(value.items) : [];
}

/** Every part of an unknown is unknown. */
export function childOf<L>(value: Value<L>, key: string): Value<L> {
  if (value.kind === "unknown") return value;
  if (value.kind === "map") return (Object.hasOwn(value.entries, key) ? value.entries[key] : undefined) ?? ABSENT;
  return ("items" in value ? value.items[Number(key)] : undefined) ?? ABSENT;
}

export function valueAt<L>(value: Value<L>, path: readonly string[]): Value<L> {
  return path.reduce(childOf, value);
}

/** Rebuilds a list, set or map from its mapped children. */
export function mapChildren<L, M>(
  value: Extract<Value<L>, { kind: "list" | "set" | "map" }>,
  change: (child: Value<L>, key: string) => Value<M>,
): Value<M> {
  if (value.kind === "map") return mapOf(Object.entries(value.entries).map(([key, item]) => [key, change(item, key)]));
  return { kind: value.kind, items: value.items.map((item, index) => change(item, String(index))) };
}

/** Certainly equal. An unknown equals nothing, and neither does a secret that has no HMAC. */
export function sameValue<L>(a: Value<L>, b: Value<L>): boolean {
  switch (a.kind) {
    case "known":
      return b.kind === "known" && a.leaf === b.leaf;
    case "absent":
      return b.kind === "absent";
    case "unknown":
      return false;
    case "secret":
      return b.kind === "secret" && a.hmac !== undefined && a.hmac === b.hmac;
    default: {
      if (a.kind === "map" ? b.kind !== "map" : !("items" in b)) return false;
      const keys = keysOf(a);
      return keys.length === keysOf(b).length && keys.every((key) => sameValue(childOf(a, key), childOf(b, key)));
    }
  }
}
