import { rmSync } from "node:fs";
import { join } from "node:path";
import { failed, succeeded, type Diagnostic } from "../../model/diagnostic.ts";
import type { ApplyReport, AttemptContext, OnChange } from "../../model/engine.ts";
import type { Exit } from "../../model/shell.ts";
import { retryIfJustCreated } from "../../retry/just-created.ts";
import { readBoundedOutput } from "../../system/bounded-output.ts";
import { describeUnfinished, indexStateObjects, type StateObjects } from "./apply-endings.ts";
import { ApplyProgressTracker, type ExpectedChange } from "./apply-progress.ts";
import {
  ENGINE_PROGRESS,
  listVarFiles,
  lockTimeoutFlag,
  runTerraform,
  type TerraformCli,
  type TerraformCommand,
  type TerraformStage,
} from "./cli.ts";
import { explainCommandFailure, parseTerraformErrors, parseTerraformEvents } from "./diagnostics.ts";
import { readBytesIfExists, readJsonIfValid, writePrivateJson } from "./files.ts";
import { parseJsonExact } from "./json.ts";
import { listStateResources, type PlanJson, type ValuesJson } from "./plan-format.ts";
import { planPaths, timeoutVariable, type TerraformPlan } from "./plan.ts";
import { listProvisionerOutput, printProvisionerOutput, withoutProvisionerOutput } from "./provisioner-output.ts";
import { registerPlanSecrets, registerStateSecrets } from "./register-secrets.ts";
import { readVariableDeclarations, registerVariableSecrets } from "./variables.ts";

const CRASHED = /^panic: |^fatal error: |(?:TERRAFORM|OPENTOFU) CRASH/m;
const READ_BACK_MS = 60_000;
const KILLED: Diagnostic = {
  summary: "The engine was killed during the apply, so it may have made things that its state does not record.",
  class: "needs-person",
  fix: "Compare what exists with the state, import or delete what is missing from it, then unlock the cluster.",
};

export async function applyTerraformPlan(
  cli: TerraformCli,
  plan: TerraformPlan,
  attempt: AttemptContext,
  onChange: OnChange,
): Promise<ApplyReport> {
  const { stage } = cli;
  const { expected } = plan;
  const { log, record } = applyPaths(stage);
  forgetTerraformApply(stage);
  writePrivateJson(record, { version: 1, expected });
  const progress = new ApplyProgressTracker(expected, onChange);
  const exit = await runTerraform(
    cli,
    {
      ...buildApplyCommand(cli, plan, attempt),
      mutates: true,
      prints: true,
      log,
      onEvent: (event) => progress.handleEvent(event),
    },
    attempt,
  );
  const heldBack = listProvisionerOutput(exit.stdout);
  const needsState = exit.code !== 0 || plan.makesSecrets || heldBack.length > 0;
  const state = needsState && progress.started.size > 0 ? await readStateBack(cli, attempt) : undefined;
  // A SIGINT that comes before the engine can handle it ends it before it has done anything.
  const stoppedEarly = attempt.signal.aborted && progress.started.size === 0;
  const report = buildApplyReport(stage, expected, progress, exit, exit.code === null && !stoppedEarly, state);
  printProvisionerOutput(stage, heldBack, state !== undefined && !report.killed && !report.unsavedState);
  return report;
}

/** Terraform will not apply a plan of moves alone. A refresh records them, and changes no object. */
function buildApplyCommand(cli: TerraformCli, { moves }: TerraformPlan, attempt: AttemptContext): TerraformCommand {
  const flags = ["-json", "-input=false", lockTimeoutFlag(attempt)];
  if (moves) {
    const args = [...flags, ...moves.map((address) => `-target=${address}`)];
    return { command: ["refresh"], args, variables: true, env: timeoutVariable(attempt.timeoutMs) };
  }
  return {
    command: ["apply"],
    args: [...flags, planPaths(cli.stage).binary],
    variables: needsVariablesAtApply(cli, attempt),
  };
}

/** A saved plan lacks ephemeral values, and cannot be decrypted without those that make its key. */
function needsVariablesAtApply({ binary, declarations, rootSettings, stage }: TerraformCli, attempt: AttemptContext) {
  const { TF_ENCRYPTION = "" } = { ...stage.shell.env, ...attempt.env };
  const encrypted = rootSettings.encrypted || (binary.name === "tofu" && /\b(?:var|local)\b/.test(TF_ENCRYPTION));
  return encrypted || declarations.hasEphemerals;
}

/** For the post step. The exit code was lost with the process that waited for it, so only the log shows what happened. */
export function recoverTerraformApply(stage: TerraformStage, state?: StateObjects): ApplyReport {
  const { log, record } = applyPaths(stage);
  const stdout = readBoundedOutput(`${log}.out`, ENGINE_PROGRESS);
  const expected = (readJsonIfValid(record) as { expected: ExpectedChange[] } | undefined)?.expected;
  if (stdout === undefined || !expected)
    return failedBeforeTerraform("The run ended before the engine began to apply.");

  const { dir, shell, secrets } = stage;
  registerVariableSecrets(readVariableDeclarations(dir), { dir, files: listVarFiles(stage), env: shell.env }, secrets);
  const plan = readJsonIfValid(planPaths(stage).json);
  if (plan) registerPlanSecrets(plan as PlanJson, secrets);

  const events = parseTerraformEvents(stdout);
  const progress = new ApplyProgressTracker(expected);
  for (const event of events) progress.handleEvent(event);
  const output = { stdout, stderr: readBoundedOutput(`${log}.err`) ?? "" };
  const erred = parseTerraformErrors(output, stage).length > 0;
  const finished = events.some(({ type, changes }) => type === "change_summary" && changes?.operation !== "plan");
  const exit = { ...output, code: erred ? 1 : finished ? 0 : null };
  return buildApplyReport(stage, expected, progress, exit, exit.code === null && progress.started.size > 0, state);
}

export function forgetTerraformApply(stage: TerraformStage): void {
  const { log } = applyPaths(stage);
  for (const file of [`${log}.out`, `${log}.err`]) rmSync(file, { force: true });
}

export function failedBeforeTerraform(summary: string): ApplyReport {
  return { outcome: failed({ summary }), started: [], completed: [], killed: false };
}

function buildApplyReport(
  stage: TerraformStage,
  expected: ExpectedChange[],
  progress: ApplyProgressTracker,
  exit: Exit,
  died: boolean,
  stored: StateObjects | undefined,
): ApplyReport {
  const ok = exit.code === 0;
  const killed = died || (!ok && exitedAbruptly(exit));
  const unsavedState = ok ? undefined : readUnsavedState(stage, exit);
  const saved = progress.started.size > 0 && !killed && !unsavedState;
  const state = saved ? stored : undefined;
  for (const change of expected) {
    const forgotten = change.forgets && state && !state.has(change.address);
    // OpenTofu exits 0 when it has skipped part of a targeted plan, so success vouches only for what has no events.
    if ((ok && change.steps.length === 0) || (saved && change.immediate) || forgotten) progress.complete(change);
  }
  const explain = () =>
    explainCommandFailure("The apply", exit, stage)
      .map((error) => retryIfJustCreated(error, progress.createdIds))
      .map((error) => (state ? error : withoutProvisionerOutput(error)));
  return {
    outcome: ok ? succeeded(undefined) : failed(...(killed ? [KILLED] : []), ...explain()),
    started: [...progress.started],
    completed: [...progress.completed],
    killed,
    ...(ok ? {} : { unfinished: describeUnfinished(expected, progress, state) }),
    ...(unsavedState ? { unsavedState } : {}),
  };
}

/** A panic with exit code 1 is a provider's: the engine itself survived, and reported it. */
function exitedAbruptly({ code, stdout, stderr }: Exit): boolean {
  return (stdout + stderr).includes("Two interrupts received") || (code !== 1 && CRASHED.test(stderr));
}

/** The file stays where the engine put it: until somebody has pushed it, it is the only record of what was made. */
function readUnsavedState({ dir }: TerraformStage, { stdout, stderr }: Exit): Uint8Array | undefined {
  const dumped = parseTerraformEvents(stdout).find((event) => event.state)?.state;
  if (dumped) return Buffer.from(JSON.stringify(dumped));
  return (stdout + stderr).includes("errored.tfstate") ? readBytesIfExists(join(dir, "errored.tfstate")) : undefined;
}

/**
 * The state says what a failed apply left. An error or an asset may also hold a secret that the apply created, so it is
 * read even after an interruption.
 */
export async function readStateBack(cli: TerraformCli, attempt: AttemptContext): Promise<StateObjects | undefined> {
  const signal = attempt.signal.aborted ? AbortSignal.timeout(READ_BACK_MS) : attempt.signal;
  const shown = await runTerraform(cli, { command: ["show"], args: ["-json"] }, { ...attempt, signal });
  if (shown.code !== 0) return undefined;
  const { values } = parseJsonExact(shown.stdout) as { values?: ValuesJson };
  registerStateSecrets(values, cli.stage.secrets);
  return indexStateObjects(listStateResources(values));
}

function applyPaths({ scratch }: TerraformStage) {
  return { log: join(scratch, "apply"), record: join(scratch, "apply-expected.json") };
}
