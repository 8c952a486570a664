import { rmSync } from "node:fs";
import { join } from "node:path";
import { failed, succeeded, type Diagnostic } from "../../model/diagnostic.ts";
import type { ApplyReport, AttemptContext, OnChange } from "../../model/engine.ts";
import type { Exit } from "../../model/shell.ts";
import { lockTimeout, runCli, varFiles, type Call, type Cli, type Site } from "./cli.ts";
import { errorsIn, eventsIn, failureOf } from "./diagnostics.ts";
import { readBytes, readJson, readText, writeJson } from "./files.ts";
import { parseExact } from "./json.ts";
import type { PlanJson, ValuesJson } from "./plan-format.ts";
import { learnFromPlan, learnFromState } from "./plan-secrets.ts";
import { planPaths, timeoutVariable, type SavedPlan } from "./plan.ts";
import { Progress, type Expected } from "./progress.ts";
import { declarationsIn, learnVariables } from "./variables.ts";

const CRASHED = /^panic: |^fatal error: |(?:TERRAFORM|OPENTOFU) CRASH/m;
const READ_BACK_MS = 60_000;
const KILLED: Diagnostic = {
  summary: "The engine was killed during the apply, so it may have made things that its state does not record.",
  class: "needs-person",
  fix: "Compare what exists with the state, import or delete what is missing from it, then unlock the cluster.",
};

export async function applyPlan(
  cli: Cli,
  plan: SavedPlan,
  attempt: AttemptContext,
  onChange: OnChange,
): Promise<ApplyReport> {
  const { site } = cli;
  const { expected } = plan;
  const { log, record } = applyPaths(site);
  for (const file of [`${log}.out`, `${log}.err`]) rmSync(file, { force: true });
  writeJson(record, { version: 1, expected });
  const progress = new Progress(expected, onChange);
  const exit = await runCli(
    cli,
    {
      ...callFor(cli, plan, attempt),
      mutates: true,
      prints: true,
      log,
      onEvent: (event) => progress.take(event),
    },
    attempt,
  );
  if (exit.code !== 0 && progress.completed.size > 0) await learnNewSecrets(cli, attempt);
  // A SIGINT that comes before the engine can handle it ends it before it has done anything.
  const stoppedEarly = attempt.signal.aborted && progress.started.size === 0;
  return reportOf(site, expected, progress, exit, exit.code === null && !stoppedEarly);
}

/** Terraform will not apply a plan of moves alone. A refresh records them, and changes no object. */
function callFor(cli: Cli, { moves }: SavedPlan, attempt: AttemptContext): Call {
  const flags = ["-json", "-input=false", lockTimeout(attempt)];
  if (moves) {
    const args = [...flags, ...moves.map((address) => `-target=${address}`)];
    return { command: ["refresh"], args, variables: true, env: timeoutVariable(attempt.timeoutMs) };
  }
  return {
    command: ["apply"],
    args: [...flags, planPaths(cli.site).binary],
    variables: cli.declarations.neededAtApply,
  };
}

/** For the post step. The exit code was lost with the process that waited for it, so only the log shows what happened. */
export function readAftermath(site: Site): ApplyReport {
  const { log, record } = applyPaths(site);
  const stdout = readText(`${log}.out`);
  const expected = (readJson(record) as { expected: Expected[] } | undefined)?.expected;
  if (stdout === undefined || !expected) return notApplied("The run ended before the engine began to apply.");

  const { dir, shell, secrets } = site;
  learnVariables(declarationsIn(dir), { dir, files: varFiles(site), env: shell.env }, secrets);
  const plan = readJson(planPaths(site).json);
  if (plan) learnFromPlan(plan as PlanJson, secrets);

  const events = eventsIn(stdout);
  const progress = new Progress(expected);
  for (const event of events) progress.take(event);
  const output = { stdout, stderr: readText(`${log}.err`) ?? "" };
  const erred = errorsIn(output, site).length > 0;
  const finished = events.some(({ type, changes }) => type === "change_summary" && changes?.operation !== "plan");
  const exit = { ...output, code: erred ? 1 : finished ? 0 : null };
  return reportOf(site, expected, progress, exit, exit.code === null && progress.started.size > 0);
}

export function notApplied(summary: string): ApplyReport {
  return { outcome: failed({ summary }), started: [], completed: [], killed: false };
}

function reportOf(site: Site, expected: Expected[], progress: Progress, exit: Exit, died: boolean): ApplyReport {
  const ok = exit.code === 0;
  const killed = died || (!ok && gaveUp(exit));
  const unsavedState = ok ? undefined : unsavedStateOf(site, exit);
  const saved = progress.started.size > 0 && !killed && !unsavedState;
  for (const change of expected) if (ok || (saved && change.immediate)) progress.complete(change);
  return {
    outcome: ok ? succeeded(undefined) : failed(...(killed ? [KILLED] : []), ...failureOf("The apply", exit, site)),
    started: [...progress.started],
    completed: [...progress.completed],
    killed,
    ...(unsavedState ? { unsavedState } : {}),
  };
}

/** A panic with exit code 1 is a provider's: the engine itself survived, and reported it. */
function gaveUp({ code, stdout, stderr }: Exit): boolean {
  return (stdout + stderr).includes("Two interrupts received") || (code !== 1 && CRASHED.test(stderr));
}

/** The file stays where the engine put it: until somebody has pushed it, it is the only record of what was made. */
function unsavedStateOf({ dir }: Site, { stdout, stderr }: Exit): Uint8Array | undefined {
  const dumped = eventsIn(stdout).find((event) => event.state)?.state;
  if (dumped) return Buffer.from(JSON.stringify(dumped));
  return (stdout + stderr).includes("errored.tfstate") ? readBytes(join(dir, "errored.tfstate")) : undefined;
}

/** An error or an asset may hold a secret that this apply created, so the state is read even after an interruption. */
async function learnNewSecrets(cli: Cli, attempt: AttemptContext): Promise<void> {
  const signal = attempt.signal.aborted ? AbortSignal.timeout(READ_BACK_MS) : attempt.signal;
  const shown = await runCli(cli, { command: ["show"], args: ["-json"] }, { ...attempt, signal });
  if (shown.code === 0) learnFromState((parseExact(shown.stdout) as { values?: ValuesJson }).values, cli.site.secrets);
}

function applyPaths({ scratch }: Site) {
  return { log: join(scratch, "apply"), record: join(scratch, "apply-expected.json") };
}
