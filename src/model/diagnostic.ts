import type { Location } from "./problem.ts";

export type ErrorClass = "transient" | "timeout" | "permanent" | "needs-person";

/** One error from a tool. Its text is already free of the secrets known when it was made. */
export interface Diagnostic {
  summary: string;
  detail?: string;
  address?: string;
  at?: Location;
  /** Set only by a source that knows better than the text tells. */
  class?: ErrorClass;
  fix?: string;
}

export type Outcome<T> = { ok: true; value: T } | { ok: false; diagnostics: Diagnostic[] };

export function succeeded<T>(value: T): Outcome<T> {
  return { ok: true, value };
}

export function failed(...diagnostics: Diagnostic[]): Outcome<never> {
  return { ok: false, diagnostics };
}

export type Step = "init" | "plan" | "apply" | "ready";

export interface Attempt {
  step: Step;
  timeoutMs: number;
  /** "extended": the time ran out on an apply, which went on with the next attempt's. */
  outcome: "ok" | "transient" | "permanent" | "timeout" | "extended";
  cause?: string;
}
