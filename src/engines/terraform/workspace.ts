import { rmdirSync } from "node:fs";
import { join } from "node:path";
import { succeeded, type Outcome } from "../../model/diagnostic.ts";
import type { AttemptContext } from "../../model/engine.ts";
import { commandFailed, lockTimeoutFlag, runTerraform, type TerraformCli, type TerraformStage } from "./cli.ts";
import { readJsonIfValid, writePrivateJson } from "./files.ts";
import { hasSingleWorkspace } from "./hcp.ts";
import { isRecord, memberOf } from "./json.ts";
import type { ResolvedBackend } from "./state-location.ts";

/** Where `init` records the backend that the other commands use. */
export function backendRecordPath({ dataDir }: TerraformStage): string {
  return join(dataDir, "terraform.tfstate");
}

/** The backend that the stage is configured with, also while a local one stands in for it. */
export function readBackend({ stage, workspace }: TerraformCli, attempt: AttemptContext): ResolvedBackend {
  const record = readJsonIfValid(backendRecordPath(stage));
  const backend = memberOf(record, "configured") ?? memberOf(record, "backend");
  const type = (memberOf(backend, "type") as string | undefined) || "local";
  const env = { ...stage.shell.env, ...attempt.env };
  return { type, config: memberOf(backend, "config"), workspace, env, root: stage.root, dir: stage.dir };
}

/** Creates a missing workspace. In phase `plan`, it only arranges for it to be planned without being created. */
export async function prepareWorkspace(cli: TerraformCli, attempt: AttemptContext): Promise<Outcome<void>> {
  const { stage, workspace } = cli;
  const record = readJsonIfValid(backendRecordPath(stage));
  const backend = memberOf(record, "backend");
  // With no backend, a workspace is just a folder, which the engine makes as it goes.
  if (workspace === "default" || !isRecord(record) || !isRecord(backend)) return succeeded(undefined);
  if (hasSingleWorkspace(readBackend(cli, attempt))) return succeeded(undefined);

  const env = { TF_WORKSPACE: undefined };
  const listed = await runTerraform(cli, { command: ["workspace", "list"], env }, attempt);
  if (listed.code !== 0 || /Error: |not supported/.test(listed.stderr))
    return commandFailed(cli, "workspace list", listed);
  if (listed.stdout.split("\n").some((line) => line.replace(/^\*/, "").trim() === workspace))
    return succeeded(undefined);

  if (stage.context.phase === "plan") {
    // Most backends create a workspace as soon as it is read. An empty local one plans the same, and writes nothing.
    const config = { path: null, workspace_dir: join(stage.scratch, "workspaces") };
    writePrivateJson(backendRecordPath(stage), {
      configured: backend,
      ...record,
      backend: { ...backend, type: "local", config },
    });
    return succeeded(undefined);
  }
  const args = [lockTimeoutFlag(attempt), workspace];
  const result = await runTerraform(cli, { command: ["workspace", "new"], args, env, mutates: true }, attempt);
  return result.code === 0 ? succeeded(undefined) : commandFailed(cli, "workspace new", result);
}

/** Removes the empty folders that reading a local workspace leaves in the checkout. */
export function removeEmptyWorkspaceDirs({ stage, workspace }: TerraformCli): void {
  if (workspace === "default" || stage.context.phase !== "plan") return;
  try {
    rmdirSync(join(stage.dir, "terraform.tfstate.d", workspace));
    rmdirSync(join(stage.dir, "terraform.tfstate.d"));
  } catch {
    // It holds state, or was never made.
  }
}
