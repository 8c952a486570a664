import { canonical } from "../../lib/digest.ts";
import { succeeded, type Outcome } from "../../model/diagnostic.ts";
import type { Output, AttemptContext } from "../../model/engine.ts";
import { failure, lockTimeout, runCli, type Cli } from "./cli.ts";
import { parseExact } from "./json.ts";
import { learnFromState } from "./plan-secrets.ts";

/** An integer too large for a double is given as its digits. An output that copies a secret is sensitive too. */
export async function readOutputs(cli: Cli, attempt: AttemptContext): Promise<Outcome<Record<string, Output>>> {
  const { secrets } = cli.site;
  const exit = await runCli(cli, { command: ["output"], args: ["-json"] }, attempt);
  if (exit.code !== 0) return failure(cli, "output", exit);
  // Warnings may come before the JSON.
  const outputs = parseExact(exit.stdout.slice(exit.stdout.search(/^\{/m)), String) as Record<string, Output>;
  learnFromState({ outputs }, secrets);
  const entries = Object.entries(outputs).map(([name, { value, sensitive }]): [string, Output] => [
    name,
    { value, sensitive: sensitive || secrets.foundIn(canonical(value)) },
  ]);
  return succeeded(Object.fromEntries(entries));
}

export async function untaint(cli: Cli, address: string, attempt: AttemptContext): Promise<Outcome<void>> {
  const args = [lockTimeout(attempt), "--", address];
  const exit = await runCli(cli, { command: ["untaint"], args, mutates: true }, attempt);
  const done = exit.code === 0 || exit.stderr.includes("is not tainted");
  return done ? succeeded(undefined) : failure(cli, "untaint", exit);
}

/** Only a lock error gives the lock's ID, so this requests the lock with a command that would then do nothing. */
export async function unlock(cli: Cli, attempt: AttemptContext): Promise<Outcome<void>> {
  const args = ["-allow-missing", "-lock-timeout=0s", "slipway_lock_probe.none"];
  const probe = await runCli(cli, { command: ["untaint"], args, mutates: true }, attempt);
  if (probe.code === 0) return succeeded(undefined);
  const id = (/already locked:\s+ID=(\S+)/.exec(probe.stderr) ?? /^\s*ID:[ \t]+(\S+)/m.exec(probe.stderr))?.[1];
  if (!id) return failure(cli, "untaint", probe);
  const exit = await runCli(cli, { command: ["force-unlock"], args: ["-force", id], mutates: true }, attempt);
  return exit.code === 0 ? succeeded(undefined) : failure(cli, "force-unlock", exit);
}
