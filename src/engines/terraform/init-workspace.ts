import { failed, type Outcome } from "../../model/diagnostic.ts";
import type { Exit } from "../../model/shell.ts";
import { commandFailed, type TerraformCli } from "./cli.ts";
import { explainCommandFailure } from "./diagnostics.ts";
import { isHcp, workspaceNotFound, workspaceNotNamed } from "./hcp.ts";

/** One `init` from a clean start. `record` is a backend to start from, and `answer` the reply to a prompt. */
export type RunInit = (workspace: string | undefined, more?: { record?: unknown; answer?: string }) => Promise<Exit>;

/** These lock the workspace that `init` runs in, `default` too, and write it an empty state if it has none. */
const WRITES_AT_INIT = new Set(["kubernetes", "gcs", "azurerm"]);
/** The errors of backends that have no default workspace. */
const NEEDS_WORKSPACE =
  /default workspace not supported|selected workspace|No existing workspaces|TF_WORKSPACE|Missing workspace mapping/i;
const NO_SUCH_WORKSPACE =
  /selected workspace "[^"]*" does not exist|Invalid workspace selection|No existing workspaces/;
const STATE_DENIED = /Error (?:loading|refreshing) state[^]*(?:is\s+forbidden|\b403\b|AuthorizationPermissionMismatch)/;
const PLAIN_LOCAL_BACKEND = {
  version: 3,
  backend: { type: "local", config: { path: null, workspace_dir: null }, hash: 0 },
};

/** Runs `init` in the workspace where it writes the least. */
export async function initInFittingWorkspace({ workspace, rootSettings }: TerraformCli, run: RunInit): Promise<Exit> {
  if (workspace !== "default" && WRITES_AT_INIT.has(rootSettings.backend ?? "")) return initInNamed(workspace, run);
  // In the default workspace, because `init` in one that does not exist would create it.
  const exit = await run(undefined);
  if (exit.code === 0) return exit;
  if (workspace !== "default" && NEEDS_WORKSPACE.test(exit.stderr)) return run(workspace);
  if (!exit.stderr.includes("state migration")) return exit;
  // A first `init` offers to move local workspaces into a local backend, even when they are in it already.
  const again = await run(undefined, { record: PLAIN_LOCAL_BACKEND });
  return again.code === 0 ? again : exit;
}

async function initInNamed(workspace: string, run: RunInit): Promise<Exit> {
  let exit = await run(workspace);
  // Beside other workspaces, `init` insists that one of them is picked. TF_WORKSPACE then overrides the pick.
  if (exit.code !== 0 && NO_SUCH_WORKSPACE.test(exit.stderr)) exit = await run(workspace, { answer: "1\n" });
  if (exit.code === 0 || !STATE_DENIED.test(exit.stderr)) return exit;
  // A role that only reads can still start from `default`, if that has a state, and plan the workspace as empty.
  const again = await run(undefined);
  return again.code === 0 ? again : exit;
}

export function initFailed(cli: TerraformCli, exit: Exit): Outcome<never> {
  const { binary, workspace, rootSettings, stage } = cli;
  const { backend = "" } = rootSettings;
  if (isHcp(backend) && (NO_SUCH_WORKSPACE.test(exit.stderr) || exit.stderr.includes("Missing workspace mapping")))
    return failed(workspace === "default" ? workspaceNotNamed(cli) : workspaceNotFound(cli));
  if (!WRITES_AT_INIT.has(backend) || !STATE_DENIED.test(exit.stderr)) return commandFailed(cli, "init", exit);
  const command = `${binary.name} ${workspace === "default" ? "init" : `workspace new ${workspace}`}`;
  const fix = `Check that the role can read the state. With the ${backend} backend, a workspace's first plan also takes the lock and writes an empty state: allow that, or run \`${command}\` once with a role that can write.`;
  const errors = explainCommandFailure(`${binary.name} init`, exit, stage);
  return failed(...errors.map((error) => ({ ...error, fix })));
}
