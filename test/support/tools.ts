import { spawnSync } from "node:child_process";
import { existsSync, mkdirSync, readdirSync, statSync, writeFileSync } from "node:fs";
import { delimiter, dirname, join } from "node:path";
import { root } from "../../scripts/setup.js";
import { cliConfig } from "../../scripts/tools/conda.js";
import { groupDir, groups, isInstalled } from "../../scripts/tools/groups.js";
import { tempRoot } from "./temp.ts";

export type ToolGroup = keyof typeof groups;

/** Keeps every tool's defaults from dialling out. */
const OFFLINE = {
  SLIPWAY_TOFU_MIRROR: "off",
  SLIPWAY_TERRAFORM_MIRROR: "off",
  CHECKPOINT_DISABLE: "1",
  ACT_DISABLE_VERSION_CHECK: "1",
  AWS_EC2_METADATA_DISABLED: "true",
  AWS_ACCESS_KEY_ID: "stand-in-key-id",
  AWS_SECRET_ACCESS_KEY: "stand-in-secret-key",
};

/** Variables to lay over a child's environment: these groups first on PATH, and providers from the mirror alone. */
export function toolEnv(...names: ToolGroup[]): Record<string, string> {
  const mirror = names.findLast((name) => "mirror" in groups[name]);
  const bins = names.filter((name) => !("mirror" in groups[name])).map((name) => join(toolDir(name), "bin"));
  return {
    ...OFFLINE,
    PATH: [...bins, process.env.PATH].join(delimiter),
    TF_CLI_CONFIG_FILE: mirror ? configWithProviders(mirror) : configWithNoProviders(),
  };
}

export function toolPath(group: ToolGroup, program: string): string {
  const path = join(toolDir(group), "bin", program);
  if (!existsSync(path)) throw new Error(`The tool group "${group}" has no program "${program}".`);
  return path;
}

/** Why a group could not be installed, so that each of its tests fails without another try. */
const installErrors = new Map<ToolGroup, string>();

/** Installs the group if it is missing. That blocks, because tests ask for tools from synchronous code. */
export function toolDir(group: ToolGroup): string {
  if (!isInstalled(group) && !installErrors.has(group)) {
    const installer = join(root, "scripts", "tools.js");
    const { status, stderr, error } = spawnSync(process.execPath, [installer, group], { encoding: "utf8" });
    if (status !== 0) installErrors.set(group, error?.message ?? stderr);
  }
  if (isInstalled(group)) return groupDir(group);
  throw new Error(`The tool group "${group}" could not be installed.\n${installErrors.get(group)}`);
}

/**
 * An engine hashes a provider's program in every command, and AWS's is 1.3 GB. So a test's mirror holds a script
 * that starts it. Benchmarks take the program itself, as users do.
 */
function configWithProviders(group: ToolGroup): string {
  if (group !== "aws" || !process.env.SLIPWAY_TEST_RUN) return join(toolDir(group), "cli.tfrc");
  const [installed, mirror] = [join(toolDir(group), "mirror"), join(tempRoot(), `${group}-providers`)];
  const config = `${mirror}.tfrc`;
  if (existsSync(config)) return config;
  for (const path of readdirSync(installed, { recursive: true, encoding: "utf8" })) {
    const [program, script] = [join(installed, path), join(mirror, path)];
    if (!statSync(program).isFile()) continue;
    mkdirSync(dirname(script), { recursive: true });
    writeFileSync(script, `#!/bin/sh\nexec '${program.replaceAll("'", `'\\''`)}' "$@"\n`, { mode: 0o755 });
  }
  writeFileSync(config, cliConfig(mirror));
  return config;
}

function configWithNoProviders(): string {
  const mirror = join(tempRoot(), "no-providers");
  const config = `${mirror}.tfrc`;
  if (!existsSync(config)) {
    mkdirSync(mirror, { recursive: true });
    writeFileSync(config, cliConfig(mirror));
  }
  return config;
}
