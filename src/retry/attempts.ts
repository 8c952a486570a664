import { formatDuration } from "../lib/duration.ts";
import type { RetryPolicy } from "../model/cluster.ts";
import type { Attempt, Diagnostic, Outcome, Step } from "../model/diagnostic.ts";
import type { Host } from "../model/host.ts";
import { classifyAll } from "./classify.ts";
import { within } from "./deadline.ts";
import { withRetryPatterns } from "./retry-pattern.ts";
import { backoffOf, timeoutOf } from "./schedule.ts";

/** The run was cancelled or is past its `deadline`, so no further step starts. What is left stays due. */
export class Interrupted extends Error {
  constructor(readonly why: "cancelled" | "deadline") {
    super(why === "cancelled" ? "The run was cancelled." : "The run's deadline has passed.");
  }
}

export interface RetryContext {
  host: Host;
  policy: RetryPolicy;
  subject: { cluster: string; stage: string };
  /** Each attempt is appended to this list. */
  attempts: Attempt[];
  beforeRetry(): void;
}

export function throwIfInterrupted(host: Host): void {
  if (host.signal.aborted) throw new Interrupted("cancelled");
  if (host.deadline !== undefined && host.clock.now() >= host.deadline) throw new Interrupted("deadline");
}

/** Runs a read-only step with retries. An attempt is stopped at its timeout, and the next one gets a longer timeout. */
export async function withRetries<T>(
  context: RetryContext,
  { step, quiet }: { step: Step; quiet: boolean },
  act: (timeoutMs: number, signal: AbortSignal) => Promise<Outcome<T>>,
): Promise<Outcome<T>> {
  const { host, policy, subject, attempts } = context;
  for (let n = 1; ; n++) {
    // A quiet step always gets its first attempt, so that an interrupted run can still save its assets.
    if (!quiet || n > 1) throwIfInterrupted(host);
    const signal = host.signal.aborted ? new AbortController().signal : host.signal;
    const timeoutMs = timeoutOf(policy, n);
    if (!quiet) host.onProgress({ kind: "step", ...subject, step, attempt: n, attempts: policy.attempts, timeoutMs });
    const { value, timedOut } = await within({ clock: host.clock, timeoutMs, signal }, (own) => act(timeoutMs, own));
    if (value.ok) {
      if (!quiet || n > 1) attempts.push({ step, timeoutMs, outcome: "ok" });
      return value;
    }
    if (host.signal.aborted) throw new Interrupted("cancelled");

    const diagnostics = timedOut ? diagnoseTimeout(step, timeoutMs, value.diagnostics) : value.diagnostics;
    const attempt = failedAttempt({ step, timeoutMs }, diagnostics, policy);
    attempts.push(attempt);
    if (attempt.outcome === "permanent" || n >= policy.attempts)
      return { ok: false, diagnostics: withRetryPatterns(diagnostics, policy) };
    await backOff(context, attempt, n);
  }
}

/** Keeps timeout diagnostics, which say what was being waited for. The rest is a tool's noise on being interrupted. */
function diagnoseTimeout(step: Step, timeoutMs: number, diagnostics: Diagnostic[]): Diagnostic[] {
  const own = diagnostics.filter((diagnostic) => diagnostic.class === "timeout");
  return own.length > 0 ? own : [timeoutDiagnostic(step, timeoutMs)];
}

export function timeoutDiagnostic(step: Step, timeoutMs: number): Diagnostic {
  return {
    summary: `The ${step} step did not finish within ${formatDuration(timeoutMs)}`,
    class: "timeout",
    fix: "If it needs longer, raise `retry.timeout` or `retry.maxTimeout` in the spec.",
  };
}

export function failedAttempt(
  tried: Pick<Attempt, "step" | "timeoutMs">,
  diagnostics: Diagnostic[],
  policy: RetryPolicy,
): Attempt {
  const kind = classifyAll(diagnostics, policy);
  return { ...tried, outcome: kind === "needs-person" ? "permanent" : kind, cause: summariseCause(diagnostics) };
}

const MAX_CAUSE_LENGTH = 300;

/** A summary such as "local-exec provisioner error" names no cause, so the detail's last line follows it. */
function summariseCause([first]: Diagnostic[]): string | undefined {
  if (!first) return undefined;
  const last = first.detail?.trim().split("\n").at(-1)?.trim();
  const room = Math.max(MAX_CAUSE_LENGTH - first.summary.length, 80);
  const tail = last && last.length > room ? `…${last.slice(-room)}` : last;
  return [first.summary.slice(0, MAX_CAUSE_LENGTH), tail].filter(Boolean).join(": ");
}

/** Waits after attempt `n` failed. */
export async function backOff(context: RetryContext, { step, cause = "" }: Attempt, n: number): Promise<void> {
  const { host, policy, subject } = context;
  const waitMs = backoffOf(policy, n, host.clock.random());
  host.onProgress({ kind: "retry", ...subject, step, cause, waitMs, timeoutMs: timeoutOf(policy, n + 1) });
  await host.clock.sleep(waitMs, host.signal);
  context.beforeRetry();
}
