import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import { delimiter, join } from "node:path";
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
    TF_CLI_CONFIG_FILE: mirror ? join(toolDir(mirror), "cli.tfrc") : configWithNoProviders(),
  };
}

export function toolPath(group: ToolGroup, program: string): string {
  const path = join(toolDir(group), "bin", program);
  if (!existsSync(path)) throw new Error(`The tool group "${group}" has no program "${program}".`);
  return path;
}

export function toolDir(group: ToolGroup): string {
  if (!isInstalled(group)) {
    throw new Error(`The tool group "${group}" is not installed. Run: node scripts/tools.js ${group}`);
  }
  return groupDir(group);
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
