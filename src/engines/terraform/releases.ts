import { existsSync, mkdirSync, renameSync, writeFileSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { digestOf } from "../../lib/digest.ts";
import { failed, succeeded, type Outcome } from "../../model/diagnostic.ts";
import type { Env } from "../../model/shell.ts";
import type { BinaryName } from "./binary.ts";
import { takeTurn } from "./turns.ts";

const SOURCES = {
  tofu: { setting: "SLIPWAY_TOFU_MIRROR", url: "https://github.com/opentofu/opentofu/releases/download", lead: "v" },
  terraform: { setting: "SLIPWAY_TERRAFORM_MIRROR", url: "https://releases.hashicorp.com/terraform", lead: "" },
};
const ARCHITECTURES: Record<string, string> = { x64: "amd64", ia32: "386" };
/** It becomes part of a URL and of a path. */
const EXACT = /^v?(\d+\.\d+\.\d+(?:-[a-z]+\.?\d*)?)$/i;

export interface Release {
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
export function releaseOf(name: BinaryName, wanted: string, env: Env): Release | undefined {
  const { setting, url, lead } = SOURCES[name];
  const version = EXACT.exec(wanted)?.[1];
  const source = env[setting] || url;
  if (!version || source === "off") return undefined;
  const platform = `${process.platform}_${ARCHITECTURES[process.arch] ?? process.arch}`;
  return {
    name,
    version,
    setting,
    folder: `${source.replace(/\/+$/, "")}/${lead}${version}`,
    archive: `${name}_${version}_${platform}.zip`,
    sums: `${name}_${version}_SHA256SUMS`,
  };
}

export function cacheHome(env: Env): string {
  return join(env.XDG_CACHE_HOME || join(env.HOME ?? homedir(), ".cache"), "slipway");
}

/** The program's path. It is downloaded once for a machine and a source, and is in place only once it is verified. */
export async function installed(
  release: Release,
  { env, signal, print }: { env: Env; signal: AbortSignal; print: (line: string) => void },
): Promise<Outcome<string>> {
  const { name, version, folder, archive } = release;
  const dir = join(cacheHome(env), "engines", `${name}-${version}-${digestOf([folder, archive]).slice(0, 8)}`);
  const path = join(dir, name);
  if (existsSync(path)) return succeeded(path);
  const endTurn = await takeTurn(dir, signal);
  if (!endTurn) return failed({ summary: `Interrupted while waiting for the download of ${name} ${version}.` });
  try {
    if (existsSync(path)) return succeeded(path);
    print(`Downloading ${name} ${version}`);
    const program = await (await import("./download.ts")).download(release, signal);
    return program.ok ? keep(path, program.value) : program;
  } finally {
    endTurn();
  }
}

function keep(path: string, program: Uint8Array): Outcome<string> {
  try {
    mkdirSync(join(path, ".."), { recursive: true });
    writeFileSync(`${path}.part`, program, { mode: 0o755 });
    renameSync(`${path}.part`, path);
    return succeeded(path);
  } catch (error) {
    const summary = `The engine could not be written to ${path} (${(error as NodeJS.ErrnoException).code}).`;
    return failed({
      summary,
      class: "permanent",
      fix: "Set XDG_CACHE_HOME to a folder that has room and is writable.",
    });
  }
}
