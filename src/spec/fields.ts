import * as z from "zod";
import { DURATION, parseDuration } from "../lib/duration.ts";
import { didYouMean, quote } from "./suggest.ts";

/*
 * The building blocks of the schemas. They read data in which every scalar is text, and each describes what a
 * user may write when it is given to `z.toJSONSchema(schema, { io: "input" })`.
 */

/** Options for `refine`, which report that the value is not `kind`. */
export function mustBe(kind: string, fix: string) {
  return { error: (issue: { input?: unknown }) => `${quote(String(issue.input))} is not ${kind}.`, params: { fix } };
}

export function matching(pattern: RegExp, kind: string, fix: string) {
  return z
    .string()
    .refine((value) => pattern.test(value), mustBe(kind, fix))
    .meta({ pattern: pattern.source });
}

export const nonEmptyText = z.string().refine((value) => value.trim() !== "", {
  error: "The value is empty.",
  params: { fix: "Write a value, or remove it." },
});

/** For `meta`: editors should accept an unquoted number or boolean here. */
export const UNQUOTED = { type: ["string", "number", "boolean"] };

export const scalar = z.string().meta(UNQUOTED);

export const booleanFlag = z.preprocess((value) => {
  if (typeof value !== "string") return value;
  return /^(?:true|yes|on)$/i.test(value) ? true : /^(?:false|no|off)$/i.test(value) ? false : value;
}, z.boolean());

export function numeric(schema: z.ZodNumber) {
  return z.preprocess(
    (value) => (typeof value === "string" && /^[-+]?\d+(?:\.\d+)?$/.test(value) ? Number(value) : value),
    schema,
  );
}

export function duration({ least }: { least: 0 | 1 }) {
  return z
    .string()
    .refine(
      (value) => (parseDuration(value) ?? -1) >= least,
      mustBe(least ? "a duration above zero" : "a duration", "Write it with its unit, as in 90s, 1h30m or 14d."),
    )
    .meta({ pattern: DURATION.source })
    .transform((value) => parseDuration(value) ?? 0);
}

/** A list, where one item may stand alone and an empty value is an empty list. */
export function listOf<T extends z.ZodType>(item: T) {
  return z.union([z.array(item), item.transform((one) => [one]), z.null().transform((): z.output<T>[] => [])]);
}

/** A key with nothing under it, as when its lines are commented out, reads as an empty mapping. */
export function orEmpty<T extends z.ZodType>(schema: T) {
  return z.preprocess((value) => value ?? {}, schema);
}

/** Rejects unknown keys. The message of that issue is the list of known keys, for `fixForUnknownKey`. */
export function mapping<Shape extends z.ZodRawShape>(shape: Shape) {
  const known = Object.keys(shape).join(", ");
  return z.strictObject(shape, { error: (issue) => (issue.code === "unrecognized_keys" ? known : undefined) });
}

export function fixForUnknownKey(key: string, known: string): string {
  if (/^\w+[:=]/.test(key)) return 'Write it as "key: value", with a space after the colon.';
  return didYouMean(key, known.split(", ")) ?? `Remove it, or check its indentation. The keys here are: ${known}.`;
}

export function regexError(source: string): string | undefined {
  try {
    new RegExp(source);
    return undefined;
  } catch (error) {
    return String(error).split(": ").pop();
  }
}
