import { existsSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { failed, succeeded, type Outcome } from "../../model/diagnostic.ts";
import type { PlanRequest, Try } from "../../model/engine.ts";
import type { Planned } from "../../model/plan.ts";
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
  planned: Planned;
  expected: Expected[];
}

export function planPaths({ scratch }: Site) {
  return { binary: join(scratch, "plan.bin"), json: join(scratch, "plan.json") };
}

export async function makePlan(cli: Initialised, request: PlanRequest, bounds: Try): Promise<Outcome<SavedPlan>> {
  const { site } = cli;
  const { context, dir, secrets } = site;
  if (request.only?.length === 0)
    return failed({ summary: "A plan of no addresses was asked for.", class: "permanent" });
  const backend = backendOf(cli, bounds);
  const doomed = context.disposable && diesWithCheckout(backend, context.cluster.file);
  if (doomed) return failed(doomed);
  writeJson(varsFile(site), { ...site.settings.vars, ...request.vars });
  learnVariables(cli.declarations, { dir, files: varFiles(site), env: { ...site.shell.env, ...bounds.env } }, secrets);

  let made = await planAndRead(cli, request, bounds);
  const dead = made.ok ? made.value.lingering : [];
  if (dead.length > 0) made = await planAndRead(cli, { ...request, replace: [...request.replace, ...dead] }, bounds);
  if (!made.ok) return made;

  const { planned, read, version } = made.value;
  // Nobody has to ask for these again: every plan finds them for as long as they are dead.
  for (const change of planned.changes) if (dead.includes(change.address)) delete change.cause;
  planned.pins = { ...(version ? { [cli.binary.name]: version } : {}), ...cli.pins };
  const identity = planned.blank ? undefined : lineageOf(readFileSync(planPaths(site).binary));
  if (identity) planned.identity = identity;
  const location = stateAt(backend);
  if (location) planned.stateAt = location;
  return succeeded({ planned, expected: expectedOf(read, planned.changes) });
}

async function planAndRead(cli: Initialised, request: PlanRequest, bounds: Try): Promise<Outcome<ReadPlan>> {
  const { site } = cli;
  const { root, dir, dataDir, secrets } = site;
  const paths = planPaths(site);
  rmSync(paths.binary, { force: true });
  const exit = await runPlan(cli, request, bounds);
  if (!existsSync(paths.binary)) return failure(cli, "plan", exit);
  // A plan that failed often leaves a file too, and its errors may quote the secrets in it.
  const shown = await runCli(cli, { command: ["show"], args: ["-json", paths.binary] }, bounds);
  const name = `The output of ${cli.binary.name} show`;
  if (exit.code !== 0) {
    if (shown.code === 0) learnFromPlan(parsePlan(shown.stdout, name), secrets);
    return failure(cli, "plan", exit);
  }
  if (shown.code !== 0) return failure(cli, "show", shown);
  writeFileSync(paths.json, shown.stdout, { mode: 0o600 });

  const { roles, recreateGone } = site.settings;
  const plan = readPlan(shown.stdout, { secrets, name, root, dir, dataDir, roles, recreateGone });
  plan.planned.notes.push(...notesIn(exit.stdout, site));
  return succeeded(plan);
}

/** It takes no lock even before an apply: the apply takes it, and refuses a plan that has gone stale. */
async function runPlan(cli: Initialised, request: PlanRequest, bounds: Try) {
  const run = (targets: string[]) => {
    const args = ["-json", "-input=false", "-lock=false", `-out=${planPaths(cli.site).binary}`];
    args.push(...(request.destroy ? ["-destroy"] : request.replace.map((address) => `-replace=${address}`)));
    args.push(...targets.map((address) => `-target=${address}`));
    // The engine ignores a variable from the environment that the root does not declare.
    const env = { TF_VAR_slipway_timeout: `${Math.ceil(request.applyTimeoutMs / 1000)}s` };
    return runCli(cli, { command: ["plan"], args, env, variables: true, prints: true }, bounds);
  };
  const exit = await run(request.only ?? []);
  const moves = request.only && exit.code !== 0 ? excludedMoves(exit.stdout) : [];
  return moves.length > 0 ? run([...(request.only ?? []), ...moves]) : exit;
}

/** A targeted plan must take in both ends of every pending move. The engine's error lists them. */
function excludedMoves(stdout: string): string[] {
  return eventsIn(stdout)
    .flatMap(({ diagnostic }) => (diagnostic?.summary.startsWith("Moved resource instances") ? [diagnostic] : []))
    .flatMap(({ detail = "" }) => [...detail.matchAll(/^\s*-target="(.+)"$/gm)])
    .map(([, address = ""]) => address.replace(/\\(["\\])/g, "$1"));
}
