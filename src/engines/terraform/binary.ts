import { readdirSync, realpathSync, statSync } from "node:fs";
import { basename, delimiter, dirname, join, relative } from "node:path";
import satisfies from "semver/functions/satisfies.js";
import type { TerraformSettings } from "../../model/cluster.ts";
import { failed, succeeded, type Outcome } from "../../model/diagnostic.ts";
import type { AttemptContext } from "../../model/engine.ts";
import type { Pins } from "../../model/plan.ts";
import type { Command, Shell } from "../../model/shell.ts";
import { engineBehindWrapper } from "../../system/engine-wrappers.ts";
import { readTextIfExists } from "./files.ts";
import { installRelease } from "./install-release.ts";
import { locateRelease, type BinaryName } from "./releases.ts";

export interface TerraformBinary {
  name: BinaryName;
  path: string;
}

export interface BinaryRequest {
  settings: Pick<TerraformSettings, "binary" | "version">;
  /** Absolute paths of the checkout and of the stage's folder. */
  root: string;
  dir: string;
  /** The text of the repository's dependency lock file. */
  lock: string | undefined;
  pins: Pins;
  print: (line: string) => void;
}

interface BinaryRequirement {
  names: BinaryName[];
  version?: string;
  /** What asks for the version, for an error message. */
  requiredBy?: string;
}

const BINARY_NAMES: BinaryName[] = ["tofu", "terraform"];
const EARLIER_PLAN = "the earlier plan";
const VERSION_FILES: { file: string; name: BinaryName; pattern: RegExp }[] = [
  { file: ".opentofu-version", name: "tofu", pattern: /^\s*([^#\s].*)/m },
  { file: ".terraform-version", name: "terraform", pattern: /^\s*([^#\s].*)/m },
  { file: ".tool-versions", name: "tofu", pattern: /^opentofu[ \t]+(\S+)/m },
  { file: ".tool-versions", name: "terraform", pattern: /^terraform[ \t]+(\S+)/m },
  ...["mise.toml", ".mise.toml"].flatMap((file) => [
    { file, name: "tofu" as const, pattern: /^\s*opentofu\s*=\s*["']([^"']+)/m },
    { file, name: "terraform" as const, pattern: /^\s*terraform\s*=\s*["']([^"']+)/m },
  ]),
];

/** What the spec, a version file, the lock file or a pin asks for: the first such program on `PATH`, else a download. */
export async function chooseBinary(
  request: BinaryRequest,
  shell: Shell,
  attempt: AttemptContext,
): Promise<Outcome<TerraformBinary>> {
  const requirement = resolveRequirement(request);
  const { names, version, requiredBy } = requirement;
  const others: OtherVersion[] = [];
  for (const name of names) {
    for (const path of await findAllOnPath(name, attempt.env.PATH ?? shell.env.PATH ?? "", shell)) {
      if (version === undefined) return succeeded({ name, path });
      const found = await queryVersion(path, request.dir, shell, attempt);
      if (found === version || (found && satisfies(found, toSemverRange(version)))) return succeeded({ name, path });
      others.push({ name, version: found });
    }
  }
  if (attempt.signal.aborted) return failed({ summary: "The search for the engine was interrupted." });

  // OpenTofu and Terraform share version numbers, so a version alone does not say which to download.
  const name = names.length === 1 ? names[0] : others[0]?.name;
  const release = name && version !== undefined ? locateRelease(name, version, shell.env) : undefined;
  const installed =
    release && (await installRelease(release, { env: shell.env, signal: attempt.signal, print: request.print }));
  if (release && installed?.ok) return succeeded({ name: release.name, path: installed.value });
  if (installed?.ok === false && (requiredBy !== EARLIER_PLAN || installed.diagnostics[0]?.class !== "permanent"))
    return installed;
  // The fresh plan then reports another version than the approved one, and needs approval again.
  if (requiredBy === EARLIER_PLAN)
    return chooseBinary({ ...request, pins: {}, settings: { ...request.settings, binary: names[0] } }, shell, attempt);
  return binaryMissingError(requirement, others);
}

interface OtherVersion {
  name: BinaryName;
  version?: string;
}

/** No version is ever chosen for the user: a newer engine may write state that their own cannot read. */
function binaryMissingError({ names, version, requiredBy }: BinaryRequirement, others: OtherVersion[]): Outcome<never> {
  const what = names.join(" or ") + (version ? ` ${version}` : "");
  const found = others.map((other) => `${other.name} ${other.version ?? "of an unknown version"}`);
  const has = found.length > 0 ? `PATH has only ${found.join(" and ")}` : "it is not on PATH";
  const example =
    names.length > 1 || names[0] === "tofu" ? "binary: tofu, version: 1.11.5" : "binary: terraform, version: 1.15.5";
  return failed({
    summary: `This stage needs ${what}${requiredBy ? `, as ${requiredBy} says` : ""}, but ${has}.`,
    class: "permanent",
    fix: `Install it before Slipway runs, or name the exact release for Slipway to download, as in \`terraform: { ${example} }\`.`,
  });
}

/**
 * What a spec must say for another machine to run the engine that this one does. It is empty when a version file says
 * it already, and undefined when this machine has no such engine.
 */
export async function detectInstalledEngine(
  location: Pick<BinaryRequest, "root" | "dir" | "lock">,
  shell: Shell,
): Promise<BinaryRequest["settings"] | undefined> {
  const { names, version } = resolveRequirement({ ...location, settings: {}, pins: {} });
  if (version !== undefined && /^v?\d+\.\d+\.\d+$/.test(version)) return {};
  for (const binary of names) {
    const path = await shell.which(binary);
    const found = path && (await queryVersion(path, location.dir, shell, { env: {} }));
    if (found) return { binary, version: found };
  }
  return undefined;
}

function resolveRequirement(request: Omit<BinaryRequest, "print">): BinaryRequirement {
  const { settings, pins } = request;
  const files = readVersionFiles(request);
  const name = settings.binary ?? files[0]?.name ?? inferBinaryName(request) ?? BINARY_NAMES.find((name) => pins[name]);
  const names = name ? [name] : BINARY_NAMES;
  const file = files.find((file) => file.name === name);
  const stated = settings.version ? { version: settings.version, requiredBy: "`version` in the spec" } : file;
  // Words such as "latest" and "min-required" leave the choice open.
  const version = stated && /^[v\d~<>=^]/.test(stated.version) ? stated.version : undefined;
  const pin = name && pins[name];
  const open =
    version === undefined || (pin && !/^v?\d+\.\d+\.\d+/.test(version) && satisfies(pin, toSemverRange(version)));
  if (pin && open) return { names, version: pin, requiredBy: EARLIER_PLAN };
  return version === undefined ? { names } : { names, version, requiredBy: stated?.requiredBy };
}

/** Nearest first, from the stage's folder up to the checkout. */
function readVersionFiles({
  root,
  dir,
}: Pick<BinaryRequest, "root" | "dir">): { name: BinaryName; version: string; requiredBy: string }[] {
  const found = VERSION_FILES.flatMap(({ file, name, pattern }) => {
    const version = pattern.exec(readTextIfExists(join(dir, file)) ?? "")?.[1]?.trim();
    return version ? [{ name, version, requiredBy: relative(root, join(dir, file)) }] : [];
  });
  const top = dir === root || dirname(dir) === dir;
  return top ? found : [...found, ...readVersionFiles({ root, dir: dirname(dir) })];
}

function inferBinaryName({ dir, lock = "" }: Pick<BinaryRequest, "dir" | "lock">): BinaryName | undefined {
  if (/registry\.opentofu\.org|"tofu init"/.test(lock)) return "tofu";
  if (lock.includes("registry.terraform.io")) return "terraform";
  return readdirSync(dir).some((name) => /\.tofu(?:\.json)?$/.test(name)) ? "tofu" : undefined;
}

/** Terraform's `~> 1.2` allows any later 1.x, which is npm's `^`. */
function toSemverRange(constraint: string): string {
  return constraint.replace(/~>\s*(\d+\.\d+)(?![.\d])/g, "^$1").replaceAll(",", " ");
}

async function findAllOnPath(name: string, path: string, shell: Shell): Promise<string[]> {
  const found = await Promise.all(path.split(delimiter).map((PATH) => shell.which(name, { PATH })));
  const programs = found.filter((file) => file !== undefined);
  return [...new Set(programs.map((file) => engineBehindWrapper(name, file, shell.env) ?? file))];
}

/** A real binary is far larger than this, and a version manager's shim of the same name far smaller. */
const MIN_BINARY_BYTES = 50 * 1024 * 1024;
const versionCache = new Map<string, string>();

/** A shim may choose another version in each folder, so only a real binary's answer is cached. */
async function queryVersion(path: string, cwd: string, shell: Shell, { env, signal }: Pick<Command, "env" | "signal">) {
  const real = realpathSync(path);
  const { size, mtimeMs } = statSync(real);
  const key = `${real} ${mtimeMs}`;
  if (versionCache.has(key)) return versionCache.get(key);
  const { stdout } = await shell.run({ run: [path, "version"], cwd, env: { ...env, CHECKPOINT_DISABLE: "1" }, signal });
  const version = /^(?:OpenTofu|Terraform) v(\S+)/m.exec(stdout)?.[1];
  if (version && size > MIN_BINARY_BYTES && basename(real).replace(/-bin$/, "") === basename(path))
    versionCache.set(key, version);
  return version;
}
