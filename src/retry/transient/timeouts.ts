import { defineKinds } from "../define-kinds.ts";

/** The operation may still be running. */
export const WAIT_TIMEOUTS = defineKinds("timeout", {
  "a wait timed out": [
    /time(?:d )?out (?:while |when )?waiting (?:for|on|until|to) (?!plugin|connection)|exceeded max wait time|exceeded wait attempts/,
    /exceeded its progress deadline|would exceed context deadline|Future#WaitForCompletion: context has been cancel/,
    /did not validate within|wait time exceeded|timeout - last error|waiter context canceled|ProgressDeadlineExceeded/,
    /PodEvictionFailure|max retries while trying to evict|drain did not complete|global timeout reached/,
    /waiting for rollout to finish|\bNotStabilized|did not stabilize|waiter \w+ failed: max attempts|still waiting for/,
    /g[ai]v(?:e|ing) up waiting|stopped waiting|never became (?:ready|healthy|available|active)|(?:not|n't) (?:ready|healthy|available) after \d/,
    // Helm 4 names the object's status, which alone would read as a busy object.
    /not ready\. status: .{0,500}context deadline exceeded/,
    // The provider lost sight of the operation, and names no cause.
    /^(?:Error:? )*waiting for [^:]+:?$/,
  ],
});

export const DEADLINES = defineKinds("timeout", {
  "a deadline passed": [
    /deadline[ _]?exceeded|timed[ -]?out|(?:did not|didn't|failed to) (?:complete|finish|start|respond|become \w+) (?:with)?in (?:time|\d|the)/,
    /time-?out (?:was |has )?(?:exceeded|expired|reached|after|during|while|occurred|error|elapsed|trying)|occurred: .{0,300} timeout$/,
    /(?:exceeded|reached|got|hit|due to|because of) (?:the |an? )?time-?out|(?:^|: )time-?out(?:$|[:.] |\.$)|took too long/,
    /(?:Operation|Provisioning|Deployment|Connect|Read|Socket)Timeout(?:Error|Exception)?\b(?! ?[=:] ?\d)|Timeout(?:Error|Exception)/,
  ],
});
