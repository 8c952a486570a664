import { join } from "node:path";
import { actionDir } from "./bundle.ts";
import { type Child, cleanEnv, type Env, type Exit, startChild } from "./child.ts";
import type { ToolGroup } from "./tools.ts";

export interface CliOptions {
  env?: Env;
  input?: string;
  /** Default: OpenTofu and the providers. */
  tools?: ToolGroup[];
}

export async function startCli(cwd: string, args: string[], { env, input, tools }: CliOptions = {}): Promise<Child> {
  const cli = join(await actionDir(), "dist", "cli.js");
  return startChild(process.execPath, [cli, ...args], { cwd, input, env: { ...cleanEnv(tools), ...env } });
}

export async function runCli(cwd: string, args: string[], options?: CliOptions): Promise<Exit> {
  return (await startCli(cwd, args, options)).exited;
}
