import type { ReadyCheck } from "../model/cluster.ts";
import { failed, succeeded, type Diagnostic, type Outcome } from "../model/diagnostic.ts";
import type { Try } from "../model/engine.ts";
import type { Node } from "../model/probe.ts";
import type { Site } from "../plan/site.ts";
import type { StageRun } from "../plan/stage-run.ts";
import { poll } from "../retry/poll.ts";

const NAMED_NODES = 5;

/** Waits for the stage's own objects, and then for each check. A wait that runs out says what it was waiting for. */
export async function awaitReady(run: StageRun, checks: ReadyCheck[]): Promise<Outcome<void>> {
  const { engine, host, site, subject, stage } = run;
  if (stage.state !== "present" || (checks.length === 0 && !engine.ready)) return succeeded(undefined);
  let told: string | undefined;
  const waiting = (reason: string) => {
    if (reason !== told) host.tell({ kind: "waiting", ...subject, reason: site.secrets.redact((told = reason)) });
  };

  return run.step("ready", async (bounds) => {
    const own = await engine.ready?.(bounds, waiting);
    if (own && !own.ok) return own;
    for (const check of checks) {
      let reason: string | undefined = `${nameOf(check)}: it has not answered`;
      const look = async () => {
        const missing = await missingFor(site, check, bounds);
        // A look that the deadline cut short says less than the one before it.
        if (missing === undefined || !bounds.signal.aborted) reason = missing;
        if (reason !== undefined) waiting(reason);
      };
      await poll({ clock: host.clock, signal: bounds.signal, firstMs: 250 }, look, () => reason === undefined);
      if (reason !== undefined)
        return failed({ summary: site.secrets.redact(`Still waiting for ${reason}`), class: "timeout" });
    }
    return succeeded(undefined);
  });
}

/**
 * The checks to wait for after a phase that is not the last. They ask for no more than held before it, where later
 * phases have yet to create or grow what they may count on.
 */
export async function checksBetweenPhases(run: StageRun, laterCreates: boolean): Promise<ReadyCheck[]> {
  const { site, stage } = run;
  const relaxed = await run.ask(async (bounds) => {
    const checks: ReadyCheck[] = [];
    for (const check of stage.ready) {
      if ("nodes" in check) {
        const nodes = await nodesOf(site, bounds);
        const ready = nodes.ok ? nodes.value.filter((node) => node.ready).length : 0;
        checks.push({ nodes: { min: Math.min(check.nodes.min, ready) } });
      } else if (!laterCreates || (await missingFor(site, check, bounds)) === undefined) checks.push(check);
    }
    return succeeded(checks);
  });
  return relaxed.ok ? relaxed.value : stage.ready;
}

export async function nodesOf(site: Site, bounds: Try): Promise<Outcome<Node[]>> {
  const reached = await site.reach(bounds);
  return reached.ok ? site.host.probe.nodes(bounds) : reached;
}

export function unreadyIn(nodes: Node[]): string {
  const unready = nodes.filter(({ ready }) => !ready);
  const named = unready.slice(0, NAMED_NODES).map(({ name, reason }) => (reason ? `${name} (${reason})` : name));
  return named.join(", ") + (unready.length > NAMED_NODES ? ` and ${unready.length - NAMED_NODES} more` : "");
}

function nameOf(check: ReadyCheck): string {
  if ("nodes" in check) return `${check.nodes.min} ready ${check.nodes.min === 1 ? "node" : "nodes"}`;
  return "http" in check ? check.http : `the command ${check.command}`;
}

/** One look. Nothing when the check passes. An error is a reason to wait: a new cluster refuses much at first. */
async function missingFor(site: Site, check: ReadyCheck, bounds: Try): Promise<string | undefined> {
  const because = (why: string | Diagnostic[]) =>
    `${nameOf(check)}: ${typeof why === "string" ? why : why.map(({ summary }) => summary).join("; ")}`;
  if ("http" in check) {
    const answer = await site.host.probe.http(check.http, bounds);
    return answer.ok ? undefined : because(answer.diagnostics);
  }
  if ("nodes" in check) {
    const nodes = await nodesOf(site, bounds);
    if (!nodes.ok) return because(nodes.diagnostics);
    const ready = nodes.value.filter((node) => node.ready).length;
    const others = unreadyIn(nodes.value);
    return ready >= check.nodes.min
      ? undefined
      : because(`${ready} of ${nodes.value.length} are ready${others && `, and not ${others}`}`);
  }
  if (site.cluster.kubeconfig) await site.reach(bounds);
  const cwd = `${site.root}/${site.cluster.dir}`;
  const { code, stdout, stderr } = await site.host.shell.run({
    run: check.command,
    cwd,
    env: bounds.env,
    signal: bounds.signal,
  });
  const said = site.secrets.redact(`${stdout}\n${stderr}`).trim().split("\n").at(-1);
  return code === 0 ? undefined : because(`it exits with code ${code}${said ? `, saying: ${said.slice(0, 300)}` : ""}`);
}
