import * as z from "zod";
import { locationSchema } from "./finding.ts";

const errorClassSchema = z.enum(["transient", "timeout", "permanent", "needs-person"]);
export type ErrorClass = z.infer<typeof errorClassSchema>;

/** One error from a tool. Its text is already free of the secrets known when it was made. */
export const diagnosticSchema = z.object({
  summary: z.string(),
  detail: z.string().optional(),
  address: z.string().optional(),
  at: locationSchema.optional(),
  /** What it quotes: the lines at `at` with their values, or a pod's events and log. It is shown, and never used to class the error. */
  source: z.string().optional(),
  /** Set only by a source that knows better than the text tells. */
  class: errorClassSchema.optional(),
  fix: z.string().optional(),
  /** For an error that is not recognised: a pattern for `retry.on` that would retry it. */
  retryOn: z.string().optional(),
});
export type Diagnostic = z.infer<typeof diagnosticSchema>;

export type Outcome<T> = { ok: true; value: T } | { ok: false; diagnostics: Diagnostic[] };

export function succeeded<T>(value: T): Outcome<T> {
  return { ok: true, value };
}

export function failed(...diagnostics: Diagnostic[]): Outcome<never> {
  return { ok: false, diagnostics };
}

export const attemptSchema = z.object({
  step: z.enum(["init", "plan", "apply", "ready"]),
  timeoutMs: z.number(),
  /** "extended": the time ran out on an apply, which went on with the next attempt's. */
  outcome: z.enum(["ok", "transient", "permanent", "timeout", "extended"]),
  cause: z.string().optional(),
});
export type Attempt = z.infer<typeof attemptSchema>;
export type Step = Attempt["step"];
