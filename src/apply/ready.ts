import type { ReadyCheck } from "../model/cluster.ts";
import { failed, succeeded, type Diagnostic, type Outcome } from "../model/diagnostic.ts";
import type { AttemptContext } from "../model/engine.ts";
import type { StageRun } from "../plan/cluster-run.ts";
import { listNodes } from "../plan/nodes.ts";
import { poll } from "../retry/poll.ts";
import { describeCheck, runReadyCheck, type CheckFailure } from "./ready-check.ts";

/** While a check fails, the stage's own objects are looked at again this often. */
const RECHECK_MS = 30_000;

/** Waits for the stage's own objects, and then for each check. A wait that runs out says what it was waiting for. */
export async function waitForStage(run: StageRun, checks: ReadyCheck[]): Promise<Outcome<void>> {
  const { engine, host, clusterRun, subject, stage } = run;
  if (stage.state !== "present" || (checks.length === 0 && !engine.ready)) return succeeded(undefined);
  let lastReason: string | undefined;
  const waiting = (reason: string) => {
    if (reason !== lastReason)
      host.onProgress({ kind: "waiting", ...subject, reason: clusterRun.secrets.redact((lastReason = reason)) });
  };

  return run.step("ready", async (attempt) => {
    const own = await engine.ready?.(attempt, waiting);
    if (own && !own.ok) return own;
    for (const check of checks) {
      const passed = await waitForCheck(run, check, attempt, waiting);
      if (!passed.ok) return passed;
    }
    return succeeded(undefined);
  });
}

async function waitForCheck(
  run: StageRun,
  check: ReadyCheck,
  attempt: AttemptContext,
  waiting: (reason: string) => void,
): Promise<Outcome<void>> {
  const { clock } = run.host;
  let failure: CheckFailure | undefined = { reason: `${describeCheck(check)}: it has not answered` };
  let own: Diagnostic[] = [];
  let ownCheckedAt = clock.now();
  const checkOnce = async () => {
    const missing = await runReadyCheck(run, check, attempt);
    // A check that the deadline cut short says less than the one before it.
    if (missing === undefined || !attempt.signal.aborted) failure = missing;
    if (failure === undefined) return true;
    waiting(failure.reason);
    if (failure.fix) return true;
    if (attempt.signal.aborted || clock.now() - ownCheckedAt < Math.min(RECHECK_MS, attempt.timeoutMs / 4))
      return false;
    own = await recheckOwnObjects(run, attempt, waiting);
    ownCheckedAt = clock.now();
    return own.some((one) => one.class === "permanent");
  };
  await poll({ clock, signal: attempt.signal, firstMs: 250 }, checkOnce, Boolean);
  if (failure === undefined) return succeeded(undefined);
  const { reason, output, fix } = failure;
  const summary = run.clusterRun.secrets.redact(`${fix ? "Cannot wait" : "Still waiting"} for ${reason}`);
  return failed(
    { summary, class: fix ? "permanent" : "timeout", ...(output && { source: output }), ...(fix && { fix }) },
    ...own,
  );
}

/** A check often fails because a workload that was ready has crashed since. Gives what is wrong with the stage's objects. */
async function recheckOwnObjects(run: StageRun, attempt: AttemptContext, waiting: (reason: string) => void) {
  let hasWaited = false;
  const own = await run.engine.ready?.(attempt, (reason) => {
    hasWaited = true;
    waiting(reason);
  });
  // An error in reading them is no reason to give up on the check.
  return own && !own.ok && hasWaited ? own.diagnostics.filter(({ address }) => address) : [];
}

/**
 * The checks to wait for after a phase that is not the last. Later phases may create or grow what a check needs, so
 * it asks for no more nodes than are ready now, and a check that fails now is left for the end.
 */
export async function checksBetweenPhases(run: StageRun, createsInLaterPhase: boolean): Promise<ReadyCheck[]> {
  const { clusterRun, stage } = run;
  const relaxed = await run.quietStep(async (attempt) => {
    const checks: ReadyCheck[] = [];
    for (const check of stage.ready) {
      if ("nodes" in check) {
        const nodes = await listNodes(clusterRun, attempt);
        const ready = nodes.ok ? nodes.value.filter((node) => node.ready).length : 0;
        checks.push({ nodes: { min: Math.min(check.nodes.min, ready) } });
      } else if (!createsInLaterPhase || (await runReadyCheck(run, check, attempt)) === undefined) checks.push(check);
    }
    return succeeded(checks);
  });
  return relaxed.ok ? relaxed.value : stage.ready;
}
