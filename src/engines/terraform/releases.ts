import { homedir } from "node:os";
import { join } from "node:path";
import type { Env } from "../../model/shell.ts";

export type BinaryName = "tofu" | "terraform";

const SOURCES = {
  tofu: {
    setting: "SLIPWAY_TOFU_MIRROR",
    url: "https://github.com/opentofu/opentofu/releases/download",
    tagPrefix: "v",
  },
  terraform: { setting: "SLIPWAY_TERRAFORM_MIRROR", url: "https://releases.hashicorp.com/terraform", tagPrefix: "" },
};
const ARCHITECTURES: Record<string, string> = { x64: "amd64", ia32: "386" };
/** It becomes part of a URL and of a path. */
const EXACT = /^v?(\d+\.\d+\.\d+(?:-[a-z]+\.?\d*)?)$/i;

export interface EngineRelease {
  name: BinaryName;
  version: string;
  /** The variable that names a mirror. */
  setting: string;
  /** The URL of the folder that holds `archive` and `sums`. */
  folder: string;
  archive: string;
  sums: string;
}

/** Nothing when the version is a range, or downloads are off. `env` is the machine's: a spec cannot choose the source. */
export function locateRelease(name: BinaryName, wanted: string, env: Env): EngineRelease | undefined {
  const { setting, url, tagPrefix } = SOURCES[name];
  const version = EXACT.exec(wanted)?.[1];
  const source = env[setting] || url;
  if (!version || source === "off") return undefined;
  const platform = `${process.platform}_${ARCHITECTURES[process.arch] ?? process.arch}`;
  return {
    name,
    version,
    setting,
    folder: `${source.replace(/\/+$/, "")}/${tagPrefix}${version}`,
    archive: `${name}_${version}_${platform}.zip`,
    sums: `${name}_${version}_SHA256SUMS`,
  };
}

export function cacheHome(env: Env): string {
  return join(env.XDG_CACHE_HOME || join(env.HOME ?? homedir(), ".cache"), "slipway");
}
