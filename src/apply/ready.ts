import { holderOf, type ReadyCheck } from "../model/cluster.ts";
import { failed, succeeded, type Diagnostic, type Outcome } from "../model/diagnostic.ts";
import type { AttemptContext } from "../model/engine.ts";
import type { StageRun } from "../plan/cluster-run.ts";
import { describeUnready, listNodes } from "../plan/nodes.ts";
import { poll } from "../retry/poll.ts";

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
      let reason: string | undefined = `${describeCheck(check)}: it has not answered`;
      const checkOnce = async () => {
        const missing = await runReadyCheck(run, check, attempt);
        // A check that the deadline cut short says less than the one before it.
        if (missing === undefined || !attempt.signal.aborted) reason = missing;
        if (reason !== undefined) waiting(reason);
      };
      await poll({ clock: host.clock, signal: attempt.signal, firstMs: 250 }, checkOnce, () => reason === undefined);
      if (reason !== undefined)
        return failed({ summary: clusterRun.secrets.redact(`Still waiting for ${reason}`), class: "timeout" });
    }
    return succeeded(undefined);
  });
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

function describeCheck(check: ReadyCheck): string {
  if ("nodes" in check) return `${check.nodes.min} ready ${check.nodes.min === 1 ? "node" : "nodes"}`;
  return "http" in check ? check.http : `the command ${check.command}`;
}

/** Runs a check once, and gives why it does not pass. An error is a reason to wait: a new cluster refuses much at first. */
async function runReadyCheck(
  { clusterRun, stage }: StageRun,
  check: ReadyCheck,
  attempt: AttemptContext,
): Promise<string | undefined> {
  const because = (why: string | Diagnostic[]) =>
    `${describeCheck(check)}: ${typeof why === "string" ? why : why.map(({ summary }) => summary).join("; ")}`;
  if ("http" in check) {
    const answer = await clusterRun.host.probe.http(check.http, attempt);
    return answer.ok ? undefined : because(answer.diagnostics);
  }
  if ("nodes" in check) {
    const nodes = await listNodes(clusterRun, attempt);
    if (!nodes.ok) return because(nodes.diagnostics);
    const ready = nodes.value.filter((node) => node.ready).length;
    const others = describeUnready(nodes.value);
    return ready >= check.nodes.min
      ? undefined
      : because(`${ready} of ${nodes.value.length} are ready${others && `, and not ${others}`}`);
  }
  if (clusterRun.cluster.kubeconfig) await clusterRun.loadKubeconfig(attempt);
  const cwd = `${clusterRun.root}/${holderOf(clusterRun.cluster, "ready", stage).dir}`;
  const { code, stdout, stderr } = await clusterRun.host.shell.run({
    run: check.command,
    cwd,
    env: attempt.env,
    signal: attempt.signal,
  });
  const lastLine = clusterRun.secrets.redact(`${stdout}\n${stderr}`).trim().split("\n").at(-1);
  return code === 0
    ? undefined
    : because(`it exits with code ${code}${lastLine ? `, saying: ${lastLine.slice(0, 300)}` : ""}`);
}
