import type { Attempt } from "../model/diagnostic.ts";
import type { ApplyReport } from "../model/engine.ts";
import type { Env } from "../model/shell.ts";
import type { StageRun } from "../plan/cluster-run.ts";
import { redactAddress } from "../plan/redact.ts";
import { failedAttempt, timeoutDiagnostic } from "../retry/attempts.ts";
import { within } from "../retry/deadline.ts";
import { timeoutOf } from "../retry/schedule.ts";

export interface ApplyAttempt {
  report: ApplyReport;
  /** The number of the last attempt that it used up. */
  n: number;
  attempt: Attempt;
}

/**
 * Applies the stage's last plan as attempt `first`. A running apply is never killed to be retried: when its time is up
 * it goes on as the next attempt, with that one's time, and only after the last is it interrupted.
 */
export async function applyStep(run: StageRun, first: number, env: Env): Promise<ApplyAttempt> {
  const { host, policy, subject, clusterRun } = run;
  const total = run.lastPlan?.planned.changes.length ?? 0;
  let n = first;
  let done = 0;
  const extend = () => {
    if (n >= policy.attempts) return undefined;
    run.attempts.push({ step: "apply", timeoutMs: timeoutOf(policy, n), outcome: "extended" });
    host.onProgress({ kind: "extended", ...subject, timeoutMs: timeoutOf(policy, ++n) });
    return timeoutOf(policy, n);
  };

  const timeoutMs = timeoutOf(policy, n);
  host.onProgress({ kind: "step", ...subject, step: "apply", attempt: n, attempts: policy.attempts, timeoutMs });
  const { value, timedOut } = await within({ clock: host.clock, timeoutMs, signal: host.signal, extend }, (signal) =>
    run.engine.apply({ timeoutMs, signal, env }, (address, state) => {
      if (state === "completed") done = Math.min(done + 1, total);
      host.onProgress({
        kind: "change",
        ...subject,
        address: redactAddress(address, clusterRun.secrets),
        state,
        done,
        total,
      });
    }),
  );
  run.invalidate();

  const tried = { step: "apply", timeoutMs: timeoutOf(policy, n) } as const;
  let report = value;
  let attempt: Attempt = { ...tried, outcome: "ok" };
  if (!value.outcome.ok) {
    const stopped = timedOut ? [timeoutDiagnostic("apply", tried.timeoutMs)] : [];
    report = { ...value, outcome: { ok: false, diagnostics: [...stopped, ...value.outcome.diagnostics] } };
    attempt = failedAttempt(tried, timedOut ? stopped : value.outcome.diagnostics, policy);
    if (value.killed || value.unsavedState) attempt.outcome = "permanent";
    // The tool was told the first attempt's time, so its own wait runs out just after the first extension began. If
    // that used up an attempt, the tool would never be given that attempt's time.
    if (attempt.outcome !== "permanent" && !timedOut && n === first + 1) {
      run.attempts.pop();
      attempt.timeoutMs = timeoutMs;
      n = first;
    }
  }
  run.attempts.push(attempt);
  return { report, n, attempt };
}
