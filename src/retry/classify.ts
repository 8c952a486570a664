import type { RetryPolicy } from "../model/cluster.ts";
import type { Diagnostic, ErrorClass } from "../model/diagnostic.ts";
import { ERROR_KINDS } from "./error-kinds.ts";

type RetryOverrides = Pick<RetryPolicy, "on" | "never">;

const MOST_SEVERE_FIRST: ErrorClass[] = ["needs-person", "permanent", "timeout", "transient"];

/** An unrecognised error is permanent. A `needs-person` error is never retried, whatever the policy says. */
export function classify(diagnostic: Diagnostic, policy: RetryOverrides): ErrorClass {
  const text = [diagnostic.summary, diagnostic.detail].filter(Boolean).join("\n");
  const line = toSingleLine(text);
  const byText = ERROR_KINDS.find(({ pattern }) => pattern.test(line))?.class ?? "permanent";
  const matches = (source: string) => [text, line].some((form) => new RegExp(source, "m").test(form));

  if (diagnostic.class === "needs-person" || byText === "needs-person") return "needs-person";
  if (policy.never.some(matches)) return "permanent";
  if (diagnostic.class) return diagnostic.class;
  return byText === "permanent" && policy.on.some(matches) ? "transient" : byText;
}

/** The most severe class among them, so that a step is retried only when every error allows it. */
export function classifyAll(diagnostics: readonly Diagnostic[], policy: RetryOverrides): ErrorClass {
  const classes = diagnostics.map((diagnostic) => classify(diagnostic, policy));
  return MOST_SEVERE_FIRST.find((errorClass) => classes.includes(errorClass)) ?? "permanent";
}

/** Removes colour codes, line wrapping and the box-drawing margin that tools put around an error. */
function toSingleLine(text: string): string {
  // eslint-disable-next-line no-control-regex
  const plain = text.replace(/\u001b\[[\d;]*m/g, "");
  return plain.replace(/[\s│╷╵]+/g, " ").trim();
}
