import { canonical } from "../../lib/digest.ts";
import { succeeded, type Outcome } from "../../model/diagnostic.ts";
import type { Output, AttemptContext } from "../../model/engine.ts";
import { commandFailed, lockTimeoutFlag, runTerraform, type TerraformCli } from "./cli.ts";
import { parseJsonExact } from "./json.ts";
import { registerStateSecrets } from "./register-secrets.ts";
import { findLockId } from "./state-lock-error.ts";

/** An integer too large for a double is given as its digits. An output that copies a secret is sensitive too. */
export async function readOutputs(
  cli: TerraformCli,
  attempt: AttemptContext,
): Promise<Outcome<Record<string, Output>>> {
  const { secrets } = cli.stage;
  const exit = await runTerraform(cli, { command: ["output"], args: ["-json"] }, attempt);
  if (exit.code !== 0) return commandFailed(cli, "output", exit);
  // Warnings may come before the JSON.
  const outputs = parseJsonExact(exit.stdout.slice(exit.stdout.search(/^\{/m)), String) as Record<string, Output>;
  registerStateSecrets({ outputs }, secrets);
  const entries = Object.entries(outputs).map(([name, { value, type, sensitive }]): [string, Output] => [
    name,
    { value, type, sensitive: sensitive || secrets.foundIn(canonical(value)) },
  ]);
  return succeeded(Object.fromEntries(entries));
}

export async function untaint(cli: TerraformCli, address: string, attempt: AttemptContext): Promise<Outcome<void>> {
  const args = [lockTimeoutFlag(attempt), "--", address];
  const exit = await runTerraform(cli, { command: ["untaint"], args, mutates: true }, attempt);
  const done = exit.code === 0 || exit.stderr.includes("is not tainted");
  return done ? succeeded(undefined) : commandFailed(cli, "untaint", exit);
}

/** Only a lock error gives the lock's ID, so this requests the lock with a command that would then do nothing. */
export async function forceUnlockState(cli: TerraformCli, attempt: AttemptContext): Promise<Outcome<void>> {
  const args = ["-allow-missing", "-lock-timeout=0s", "slipway_lock_probe.none"];
  const probe = await runTerraform(cli, { command: ["untaint"], args, mutates: true }, attempt);
  if (probe.code === 0) return succeeded(undefined);
  const id = findLockId(probe.stderr);
  if (!id) return commandFailed(cli, "untaint", probe);
  const exit = await runTerraform(cli, { command: ["force-unlock"], args: ["-force", id], mutates: true }, attempt);
  return exit.code === 0 ? succeeded(undefined) : commandFailed(cli, "force-unlock", exit);
}
