import { rmdirSync } from "node:fs";
import { join } from "node:path";
import { succeeded, type Outcome } from "../../model/diagnostic.ts";
import type { AttemptContext } from "../../model/engine.ts";
import { failure, lockTimeout, runCli, type Cli, type Site } from "./cli.ts";
import { readJson, writeJson } from "./files.ts";
import { isRecord, memberOf } from "./json.ts";
import type { Backend } from "./state-location.ts";

/** Where `init` records the backend that the other commands use. */
export function backendRecord({ dataDir }: Site): string {
  return join(dataDir, "terraform.tfstate");
}

/** The backend that the stage is configured with, also while a local one stands in for it. */
export function backendOf({ site, workspace }: Cli, attempt: AttemptContext): Backend {
  const record = readJson(backendRecord(site));
  const backend = memberOf(record, "configured") ?? memberOf(record, "backend");
  const type = (memberOf(backend, "type") as string | undefined) || "local";
  const env = { ...site.shell.env, ...attempt.env };
  return { type, config: memberOf(backend, "config"), workspace, env, root: site.root, dir: site.dir };
}

/** Creates a missing workspace. In phase `plan`, it only arranges for it to be planned without being created. */
export async function enterWorkspace(cli: Cli, attempt: AttemptContext): Promise<Outcome<void>> {
  const { site, workspace } = cli;
  const record = readJson(backendRecord(site));
  const backend = memberOf(record, "backend");
  // With no backend, a workspace is just a folder, which the engine makes as it goes.
  if (workspace === "default" || !isRecord(record) || !isRecord(backend)) return succeeded(undefined);

  const env = { TF_WORKSPACE: undefined };
  const listed = await runCli(cli, { command: ["workspace", "list"], env }, attempt);
  if (listed.code !== 0 || /Error: |not supported/.test(listed.stderr)) return failure(cli, "workspace list", listed);
  if (listed.stdout.split("\n").some((line) => line.replace(/^\*/, "").trim() === workspace))
    return succeeded(undefined);

  if (site.context.phase === "plan") {
    // Most backends create a workspace as soon as it is read. An empty local one plans the same, and writes nothing.
    const config = { path: null, workspace_dir: join(site.scratch, "workspaces") };
    writeJson(backendRecord(site), { configured: backend, ...record, backend: { ...backend, type: "local", config } });
    return succeeded(undefined);
  }
  const args = [lockTimeout(attempt), workspace];
  const made = await runCli(cli, { command: ["workspace", "new"], args, env, mutates: true }, attempt);
  return made.code === 0 ? succeeded(undefined) : failure(cli, "workspace new", made);
}

/** Removes the empty folders that reading a local workspace leaves in the checkout. */
export function tidyWorkspace({ site, workspace }: Cli): void {
  if (workspace === "default" || site.context.phase !== "plan") return;
  try {
    rmdirSync(join(site.dir, "terraform.tfstate.d", workspace));
    rmdirSync(join(site.dir, "terraform.tfstate.d"));
  } catch {
    // It holds state, or was never made.
  }
}
