import { javaScriptMatcher, type BoundedMatcher } from "../lib/bounded-regex.ts";
import { memoize } from "../lib/memoize.ts";
import type { RetryPolicy } from "../model/cluster.ts";
import type { Diagnostic, ErrorClass } from "../model/diagnostic.ts";
import type { ErrorKind } from "./define-kinds.ts";
import { ERROR_KINDS } from "./error-kinds.ts";

export type RetryOverrides = Pick<RetryPolicy, "on" | "never">;

const matchers = new Map<string, BoundedMatcher>();
const MOST_SEVERE_FIRST: ErrorClass[] = ["needs-person", "permanent", "timeout", "transient"];

/** An unrecognised error is permanent. A `needs-person` error is never retried, whatever the policy says. */
export function classify(diagnostic: Diagnostic, policy: RetryOverrides): ErrorClass {
  const byText = findKind(diagnostic)?.class ?? "permanent";

  if (diagnostic.class === "needs-person" || byText === "needs-person") return "needs-person";
  // A pattern that could not be decided in time leads to no retry.
  if (policy.never.some((source) => matchesError(source, diagnostic) ?? true)) return "permanent";
  if (diagnostic.class) return diagnostic.class;
  return byText === "permanent" && policy.on.some((source) => matchesError(source, diagnostic)) ? "transient" : byText;
}

/** The most severe class among them, so that a step is retried only when every error allows it. */
export function classifyAll(diagnostics: readonly Diagnostic[], policy: RetryOverrides): ErrorClass {
  const classes = diagnostics.map((diagnostic) => classify(diagnostic, policy));
  return MOST_SEVERE_FIRST.find((errorClass) => classes.includes(errorClass)) ?? "permanent";
}

/** Nothing says whether it is transient: not its source, not its text, and not the spec. */
export function isUnrecognised(diagnostic: Diagnostic, { on, never }: RetryOverrides): boolean {
  if (diagnostic.class ?? findKind(diagnostic)) return false;
  return ![...on, ...never].some((source) => matchesError(source, diagnostic));
}

export function findKind(diagnostic: Diagnostic): ErrorKind | undefined {
  const line = toSingleLine(textOf(diagnostic));
  const withAddress = `${line} ${diagnostic.address ?? ""}`;
  return ERROR_KINDS.find(({ pattern, unless }) => pattern.test(line) && !unless?.test(withAddress));
}

function matchesError(source: string, diagnostic: Diagnostic): boolean | undefined {
  const text = textOf(diagnostic);
  const matches = memoize(matchers, source, () => javaScriptMatcher(new RegExp(source, "m")));
  return matches(text) || matches(toSingleLine(text));
}

function textOf({ summary, detail }: Diagnostic): string {
  return [summary, detail].filter(Boolean).join("\n");
}

/** Removes colour codes, line wrapping and the box-drawing margin that tools put around an error. */
export function toSingleLine(text: string): string {
  // eslint-disable-next-line no-control-regex
  const plain = text.replace(/\u001b\[[\d;]*m/g, "");
  return plain.replace(/[\s│╷╵]+/g, " ").trim();
}
