import { existsSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { failed, succeeded, type Outcome } from "../../model/diagnostic.ts";
import type { StagePlanRequest, AttemptContext } from "../../model/engine.ts";
import type { PlannedStage } from "../../model/plan.ts";
import type { Env, Exit } from "../../model/shell.ts";
import { failure, runCli, varFiles, varsFile, type Site } from "./cli.ts";
import { eventsIn, notesIn } from "./diagnostics.ts";
import { writeJson } from "./files.ts";
import type { Initialised } from "./init.ts";
import { lineageOf } from "./lineage.ts";
import { parsePlan } from "./plan-format.ts";
import { readPlan, type ReadPlan } from "./plan-json.ts";
import { learnFromPlan } from "./plan-secrets.ts";
import { expectedOf, type Expected } from "./progress.ts";
import { diesWithCheckout, stateAt } from "./state-location.ts";
import { learnVariables } from "./variables.ts";
import { backendOf } from "./workspace.ts";

export interface SavedPlan {
  planned: PlannedStage;
  expected: Expected[];
  /** The plan holds nothing but moves, and these are the targets that include all of them. */
  moves?: string[];
}

export function planPaths({ scratch }: Site) {
  return { binary: join(scratch, "plan.bin"), json: join(scratch, "plan.json") };
}

export async function makePlan(
  cli: Initialised,
  request: StagePlanRequest,
  attempt: AttemptContext,
): Promise<Outcome<SavedPlan>> {
  const { site } = cli;
  const { context, dir, secrets } = site;
  if (request.only?.length === 0)
    return failed({ summary: "A plan of no addresses was asked for.", class: "permanent" });
  const backend = backendOf(cli, attempt);
  const doomed = context.disposable && diesWithCheckout(backend, context.cluster.file);
  if (doomed) return failed(doomed);
  writeJson(varsFile(site), { ...site.settings.vars, ...request.vars });
  learnVariables(cli.declarations, { dir, files: varFiles(site), env: { ...site.shell.env, ...attempt.env } }, secrets);

  let made = await planAndRead(cli, request, attempt);
  const dead = made.ok ? made.value.lingering : [];
  if (dead.length > 0) made = await planAndRead(cli, { ...request, replace: [...request.replace, ...dead] }, attempt);
  if (!made.ok) return made;

  const { planned, read, version, moves } = made.value;
  // No user requested these replacements: every plan finds them again for as long as the objects are dead.
  for (const change of planned.changes) if (dead.includes(change.address)) delete change.cause;
  planned.pins = { ...(version ? { [cli.binary.name]: version } : {}), ...cli.pins };
  const identity = planned.blank ? undefined : lineageOf(readFileSync(planPaths(site).binary));
  if (identity) planned.identity = identity;
  const location = stateAt(backend);
  if (location) planned.stateAt = location;
  return succeeded({ planned, expected: expectedOf(read, planned.changes), moves });
}

async function planAndRead(
  cli: Initialised,
  request: StagePlanRequest,
  attempt: AttemptContext,
): Promise<Outcome<ReadPlan & Pick<SavedPlan, "moves">>> {
  const { site } = cli;
  const { root, dir, dataDir, secrets } = site;
  const paths = planPaths(site);
  rmSync(paths.binary, { force: true });
  const { exit, moves } = await runPlan(cli, request, attempt);
  if (!existsSync(paths.binary)) return failure(cli, "plan", exit);
  // A plan that failed often leaves a file too, and its errors may quote the secrets in it.
  const shown = await runCli(cli, { command: ["show"], args: ["-json", paths.binary] }, attempt);
  const name = `The output of ${cli.binary.name} show`;
  if (exit.code !== 0) {
    if (shown.code === 0) learnFromPlan(parsePlan(shown.stdout, name), secrets);
    return failure(cli, "plan", exit);
  }
  if (shown.code !== 0) return failure(cli, "show", shown);
  writeFileSync(paths.json, shown.stdout, { mode: 0o600 });

  const { roles, recreateGone } = site.settings;
  const plan = readPlan(shown.stdout, { secrets, name, root, dir, dataDir, roles, recreateGone, movesOnly: !!moves });
  plan.planned.notes.push(...notesIn(exit.stdout, site));
  return succeeded({ ...plan, moves });
}

/**
 * A plan never takes the state lock: the apply takes it, and rejects a stale plan. Targeting a moved object would
 * include its other changes, so when pending moves block `only`, they are planned on their own.
 */
async function runPlan(
  cli: Initialised,
  request: StagePlanRequest,
  attempt: AttemptContext,
): Promise<{ exit: Exit; moves?: string[] }> {
  const run = (mode: string[], targets: string[]) => {
    const args = ["-json", "-input=false", "-lock=false", `-out=${planPaths(cli.site).binary}`, ...mode];
    args.push(...targets.map((address) => `-target=${address}`));
    const env = timeoutVariable(request.applyTimeoutMs);
    return runCli(cli, { command: ["plan"], args, env, variables: true, prints: true }, attempt);
  };
  const mode = request.destroy ? ["-destroy"] : request.replace.map((address) => `-replace=${address}`);
  const exit = await run(mode, request.only ?? []);
  const excluded = request.only && exit.code !== 0 ? excludedMoves(exit.stdout) : [];
  if (excluded.length === 0) return { exit };
  const moves = [...(request.only ?? []), ...excluded];
  return { exit: await run(["-refresh-only"], moves), moves };
}

/** The engine ignores a variable from the environment that the root does not declare. */
export function timeoutVariable(timeoutMs: number): Env {
  return { TF_VAR_slipway_timeout: `${Math.ceil(timeoutMs / 1000)}s` };
}

/** A targeted plan must include both ends of every pending move. The engine's error lists them. */
function excludedMoves(stdout: string): string[] {
  return eventsIn(stdout)
    .flatMap(({ diagnostic }) => (diagnostic?.summary.startsWith("Moved resource instances") ? [diagnostic] : []))
    .flatMap(({ detail = "" }) => [...detail.matchAll(/^\s*-target="(.+)"$/gm)])
    .map(([, address = ""]) => address.replace(/\\(["\\])/g, "$1"));
}
