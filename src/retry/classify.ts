import type { RetryPolicy } from "../model/cluster.ts";
import type { Diagnostic, ErrorClass } from "../model/diagnostic.ts";
import { ERROR_KINDS } from "./error-kinds.ts";

type Overrides = Pick<RetryPolicy, "on" | "never">;

const GRAVEST_FIRST: ErrorClass[] = ["needs-person", "permanent", "timeout", "transient"];

/** An error that nothing recognises is permanent. No setting retries one that needs a person. */
export function classify(diagnostic: Diagnostic, policy: Overrides): ErrorClass {
  const text = [diagnostic.summary, diagnostic.detail].filter(Boolean).join("\n");
  const line = unwrap(text);
  const byText = ERROR_KINDS.find(({ pattern }) => pattern.test(line))?.class ?? "permanent";
  const matches = (source: string) => [text, line].some((form) => new RegExp(source, "m").test(form));

  if (diagnostic.class === "needs-person" || byText === "needs-person") return "needs-person";
  if (policy.never.some(matches)) return "permanent";
  if (diagnostic.class) return diagnostic.class;
  return byText === "permanent" && policy.on.some(matches) ? "transient" : byText;
}

/** The gravest class among them, so that a step is retried only when every error allows it. */
export function classifyAll(diagnostics: readonly Diagnostic[], policy: Overrides): ErrorClass {
  const classes = diagnostics.map((diagnostic) => classify(diagnostic, policy));
  return GRAVEST_FIRST.find((errorClass) => classes.includes(errorClass)) ?? "permanent";
}

/** Tools colour their errors, and wrap them at any word behind a bar. */
function unwrap(text: string): string {
  // eslint-disable-next-line no-control-regex
  const plain = text.replace(/\u001b\[[\d;]*m/g, "");
  return plain.replace(/[\s│╷╵]+/g, " ").trim();
}
