import { expect, test } from "vitest";
import { applyStep } from "../../src/apply/apply-step.ts";
import { manualClock } from "../support/manual-clock.ts";

const MINUTE = 60_000;
const policy = { attempts: 3, timeoutMs: 20 * MINUTE, extend: 2, maxTimeoutMs: 120 * MINUTE, on: [], never: [] };
const WAITED = "timeout while waiting for state to become 'ACTIVE'";

test.each([
  { rule: "a quick failure uses one attempt", at: 5, error: WAITED, used: 1, tries: "20 timeout" },
  { rule: "a slow success is extended", at: 70, used: 3, tries: "20 extended, 40 extended, 80 ok" },
  {
    rule: "a tool whose own wait runs out still gets the next time",
    at: 21,
    error: WAITED,
    used: 1,
    tries: "20 timeout",
  },
  { rule: "a lasting error stays as it came", at: 21, error: "no", used: 2, tries: "20 extended, 40 permanent" },
  {
    rule: "time that it ran through is used up",
    at: 61,
    error: WAITED,
    used: 3,
    tries: "20 extended, 40 extended, 80 timeout",
  },
  { rule: "it is interrupted after the last", at: 141, used: 3, tries: "20 extended, 40 extended, 80 timeout" },
])("$rule", async ({ at, error, used, tries }) => {
  const clock = manualClock();
  const reportOf = (summary) => ({ outcome: summary ? { ok: false, diagnostics: [{ summary }] } : { ok: true } });
  const apply = ({ signal }) =>
    new Promise((resolve) => {
      clock.after(at * MINUTE, () => resolve(reportOf(error)));
      signal.addEventListener("abort", () => resolve(reportOf("execution halted")));
    });
  const host = { clock, signal: new AbortController().signal, onProgress() {} };
  const run = { host, policy, subject: {}, clusterRun: {}, attempts: [], engine: { apply }, invalidate() {} };

  const applied = applyStep(run, 1, {});
  await clock.pass(200 * MINUTE);
  expect((await applied).n).toBe(used);
  expect(run.attempts.map(({ timeoutMs, outcome }) => `${timeoutMs / MINUTE} ${outcome}`).join(", ")).toBe(tries);
});
