import { existsSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { failed, succeeded, type Outcome } from "../../model/diagnostic.ts";
import type { AttemptContext, StagePlanRequest } from "../../model/engine.ts";
import type { PlannedStage } from "../../model/plan.ts";
import type { Env, Exit } from "../../model/shell.ts";
import { listExpectedChanges, type ExpectedChange } from "./apply-progress.ts";
import { commandFailed, listVarFiles, runTerraform, specVarsPath, type TerraformStage } from "./cli.ts";
import { findUndeclaredVariableNotes, parseTerraformEvents } from "./diagnostics.ts";
import { writePrivateJson } from "./files.ts";
import { withGivenOutputs } from "./given-outputs.ts";
import { explainRemoteExecution, flagsAgainstRemoteRuns } from "./hcp.ts";
import type { InitialisedCli } from "./init.ts";
import { parsePlanJson } from "./plan-format.ts";
import { readPlanDetails, type PlanDetails } from "./plan-json.ts";
import { hasAnyMark } from "./plan-values.ts";
import { registerPlanSecrets } from "./register-secrets.ts";
import { readStateLineage } from "./state-lineage.ts";
import { checkStateOutlivesCheckout, digestStateLocation } from "./state-location.ts";
import { planScope } from "./targets.ts";
import { registerVariableSecrets } from "./variables.ts";
import { readBackend } from "./workspace.ts";

export interface TerraformPlan {
  planned: PlannedStage;
  expected: ExpectedChange[];
  /** It has an object with both sensitive and unknown values, such as a password that is yet to be made. */
  makesSecrets: boolean;
  /** The plan holds nothing but moves, and these are the targets that include all of them. */
  moves?: string[];
}

export function planPaths({ scratch }: TerraformStage) {
  return { binary: join(scratch, "plan.bin"), json: join(scratch, "plan.json") };
}

export async function planTerraform(
  cli: InitialisedCli,
  request: StagePlanRequest,
  attempt: AttemptContext,
): Promise<Outcome<TerraformPlan>> {
  const { stage } = cli;
  const { context, dir, secrets } = stage;
  if (request.only?.length === 0)
    return failed({ summary: "A plan of no addresses was asked for.", class: "permanent" });
  const backend = readBackend(cli, attempt);
  const stateWouldBeLost = context.disposable && checkStateOutlivesCheckout(backend, context.cluster.file);
  if (stateWouldBeLost) return failed(stateWouldBeLost);
  writePrivateJson(specVarsPath(stage), { ...stage.settings.vars, ...request.vars });
  registerVariableSecrets(
    cli.declarations,
    { dir, files: listVarFiles(stage), env: { ...stage.shell.env, ...attempt.env } },
    secrets,
  );

  const { only } = request;
  const plan = (replace: string[]) => {
    const planTargets = (targets?: string[]) => planAndRead(cli, { ...request, replace, only: targets }, attempt);
    return withGivenOutputs(stage, request.given, attempt.signal, () =>
      only ? planScope({ ...request, only }, planTargets) : planTargets(),
    );
  };
  let result = await plan(request.replace);
  const dead = result.ok ? result.value.deadAddresses : [];
  if (dead.length > 0) result = await plan([...request.replace, ...dead]);
  if (!result.ok) return result;

  const { planned, resourceChanges, version, moves, dependencies } = result.value;
  planned.dependencies = dependencies;
  // No user requested these replacements: every plan finds them again for as long as the objects are dead.
  for (const change of planned.changes) if (dead.includes(change.address)) delete change.cause;
  planned.pins = { ...(version ? { [cli.binary.name]: version } : {}), ...cli.pins };
  const identity = planned.blank ? undefined : readStateLineage(readFileSync(planPaths(stage).binary));
  if (identity) planned.identity = identity;
  const location = digestStateLocation(backend);
  if (location) planned.stateAt = location;
  const makesSecrets = resourceChanges.some(({ source: { change } }) =>
    [change.after_sensitive, change.after_unknown].every(hasAnyMark),
  );
  return succeeded({ planned, expected: listExpectedChanges(resourceChanges, planned.changes), makesSecrets, moves });
}

async function planAndRead(
  cli: InitialisedCli,
  request: StagePlanRequest,
  attempt: AttemptContext,
): Promise<Outcome<PlanDetails & Pick<TerraformPlan, "moves">>> {
  const { stage } = cli;
  const { root, dir, dataDir, secrets } = stage;
  const paths = planPaths(stage);
  rmSync(paths.binary, { force: true });
  const { exit, moves } = await runPlan(cli, request, attempt);
  const runsRemotely = exit.code !== 0 && explainRemoteExecution(cli, readBackend(cli, attempt), exit);
  if (runsRemotely) return failed(runsRemotely);
  if (!existsSync(paths.binary)) return commandFailed(cli, "plan", exit);
  // A plan that failed often leaves a file too, and its errors may quote the secrets in it.
  const shown = await runTerraform(cli, { command: ["show"], args: ["-json", paths.binary] }, attempt);
  const name = `The output of ${cli.binary.name} show`;
  if (exit.code !== 0) {
    if (shown.code === 0) registerPlanSecrets(parsePlanJson(shown.stdout, name), secrets);
    return commandFailed(cli, "plan", exit);
  }
  if (shown.code !== 0) return commandFailed(cli, "show", shown);
  writeFileSync(paths.json, shown.stdout, { mode: 0o600 });

  const { roles, recreateGone } = stage.settings;
  const plan = readPlanDetails(shown.stdout, {
    secrets,
    name,
    root,
    dir,
    dataDir,
    roles,
    recreateGone,
    movesOnly: !!moves,
  });
  plan.planned.notes.push(...findUndeclaredVariableNotes(exit.stdout, stage));
  return succeeded({ ...plan, moves });
}

/**
 * A plan never takes the state lock: the apply takes it, and rejects a stale plan. Targeting a moved object would
 * include its other changes, so when pending moves block `only`, they are planned on their own.
 */
async function runPlan(
  cli: InitialisedCli,
  request: StagePlanRequest,
  attempt: AttemptContext,
): Promise<{ exit: Exit; moves?: string[] }> {
  const run = (mode: string[], targets: string[]) => {
    const args = ["-json", "-input=false", "-lock=false", `-out=${planPaths(cli.stage).binary}`, ...mode];
    args.push(...flagsAgainstRemoteRuns(readBackend(cli, attempt)), ...targets.map((address) => `-target=${address}`));
    const env = timeoutVariable(request.applyTimeoutMs);
    return runTerraform(cli, { command: ["plan"], args, env, variables: true, prints: true }, attempt);
  };
  const mode = request.destroy ? ["-destroy"] : request.replace.map((address) => `-replace=${address}`);
  const exit = await run(mode, request.only ?? []);
  const excluded = request.only && exit.code !== 0 ? parseExcludedMoves(exit.stdout) : [];
  if (excluded.length === 0) return { exit };
  const moves = [...(request.only ?? []), ...excluded];
  return { exit: await run(["-refresh-only"], moves), moves };
}

/** The engine ignores a variable from the environment that the root does not declare. */
export function timeoutVariable(timeoutMs: number): Env {
  return { TF_VAR_slipway_timeout: `${Math.ceil(timeoutMs / 1000)}s` };
}

/** A targeted plan must include both ends of every pending move. The engine's error lists them. */
function parseExcludedMoves(stdout: string): string[] {
  return parseTerraformEvents(stdout)
    .flatMap(({ diagnostic }) => (diagnostic?.summary.startsWith("Moved resource instances") ? [diagnostic] : []))
    .flatMap(({ detail = "" }) => [...detail.matchAll(/^\s*-target="(.+)"$/gm)])
    .map(([, address = ""]) => address.replace(/\\(["\\])/g, "$1"));
}
