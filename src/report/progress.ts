import { formatDuration } from "../lib/duration.ts";
import type { Progress } from "../model/result.ts";
import { oneLine } from "./plain.ts";
import type { Formatter } from "./formatter.ts";
import { formatCount } from "./phrases.ts";

const STEPS = { init: "initialising", plan: "planning", apply: "applying", ready: "checking readiness" };

/** What is happening, without the cluster's name. */
export function describeProgress(progress: Progress, { code, text }: Formatter): string {
  switch (progress.kind) {
    case "step": {
      const attempt = progress.attempt > 1 ? `attempt ${progress.attempt} of ${progress.attempts}, ` : "";
      return `${STEPS[progress.step]} (${attempt}timeout ${formatDuration(progress.timeoutMs)})`;
    }
    case "retry":
      return `${progress.step} failed (${code(oneLine(progress.cause), 400)}); retrying in ${formatDuration(progress.waitMs)}, with a timeout of ${formatDuration(progress.timeoutMs)}`;
    case "extended":
      return `still applying; timeout extended by ${formatDuration(progress.timeoutMs)}`;
    case "change":
      return `${progress.state} ${code(progress.address)} (${formatCount(progress.done)} of ${formatCount(progress.total)} done)`;
    case "waiting":
      return `waiting: ${text(progress.reason)}`;
    case "output":
      return text(progress.line);
  }
}
