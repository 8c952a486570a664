import { readdirSync, realpathSync, statSync } from "node:fs";
import { basename, delimiter, dirname, join, relative } from "node:path";
import satisfies from "semver/functions/satisfies.js";
import type { TerraformSettings } from "../../model/cluster.ts";
import { failed, succeeded, type Outcome } from "../../model/diagnostic.ts";
import type { AttemptContext } from "../../model/engine.ts";
import type { Pins } from "../../model/plan.ts";
import type { Command, Shell } from "../../model/shell.ts";
import { readText } from "./files.ts";
import { installed } from "./install-release.ts";
import { releaseOf, type BinaryName } from "./releases.ts";

export interface Binary {
  name: BinaryName;
  path: string;
}

export interface Choice {
  settings: Pick<TerraformSettings, "binary" | "version">;
  /** Absolute paths of the checkout and of the stage's folder. */
  root: string;
  dir: string;
  /** The text of the repository's dependency lock file. */
  lock: string | undefined;
  pins: Pins;
  print: (line: string) => void;
}

interface Wanted {
  names: BinaryName[];
  version?: string;
  /** What asks for the version, for an error message. */
  by?: string;
}

const NAMES: BinaryName[] = ["tofu", "terraform"];
const PINNED = "the earlier plan";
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
export async function chooseBinary(choice: Choice, shell: Shell, attempt: AttemptContext): Promise<Outcome<Binary>> {
  const wanted = wantedBy(choice);
  const { names, version, by } = wanted;
  const others: Other[] = [];
  for (const name of names) {
    for (const path of await allOnPath(name, attempt.env.PATH ?? shell.env.PATH ?? "", shell)) {
      if (version === undefined) return succeeded({ name, path });
      const found = await versionOf(path, choice.dir, shell, attempt);
      if (found === version || (found && satisfies(found, rangeOf(version)))) return succeeded({ name, path });
      others.push({ name, version: found });
    }
  }
  if (attempt.signal.aborted) return failed({ summary: "The search for the engine was interrupted." });

  // OpenTofu and Terraform share version numbers, so a version alone does not say which to download.
  const name = names.length === 1 ? names[0] : others[0]?.name;
  const release = name && version !== undefined ? releaseOf(name, version, shell.env) : undefined;
  const got = release && (await installed(release, { env: shell.env, signal: attempt.signal, print: choice.print }));
  if (release && got?.ok) return succeeded({ name: release.name, path: got.value });
  if (got?.ok === false && (by !== PINNED || got.diagnostics[0]?.class !== "permanent")) return got;
  // The fresh plan then reports another version than the approved one, and needs approval again.
  if (by === PINNED)
    return chooseBinary({ ...choice, pins: {}, settings: { ...choice.settings, binary: names[0] } }, shell, attempt);
  return missing(wanted, others);
}

interface Other {
  name: BinaryName;
  version?: string;
}

/** No version is ever chosen for the user: a newer engine may write state that their own cannot read. */
function missing({ names, version, by }: Wanted, others: Other[]): Outcome<never> {
  const what = names.join(" or ") + (version ? ` ${version}` : "");
  const found = others.map((other) => `${other.name} ${other.version ?? "of an unknown version"}`);
  const has = found.length > 0 ? `PATH has only ${found.join(" and ")}` : "it is not on PATH";
  const example =
    names.length > 1 || names[0] === "tofu" ? "binary: tofu, version: 1.11.5" : "binary: terraform, version: 1.15.5";
  return failed({
    summary: `This stage needs ${what}${by ? `, as ${by} says` : ""}, but ${has}.`,
    class: "permanent",
    fix: `Install it before Slipway runs, or name the exact release for Slipway to download, as in \`terraform: { ${example} }\`.`,
  });
}

/**
 * What a spec must say for another machine to run the engine that this one does. It is empty when a version file says
 * it already, and undefined when this machine has no such engine.
 */
export async function engineInUse(
  place: Pick<Choice, "root" | "dir" | "lock">,
  shell: Shell,
): Promise<Choice["settings"] | undefined> {
  const { names, version } = wantedBy({ ...place, settings: {}, pins: {} });
  if (version !== undefined && /^v?\d+\.\d+\.\d+$/.test(version)) return {};
  for (const binary of names) {
    const path = await shell.which(binary);
    const found = path && (await versionOf(path, place.dir, shell, { env: {} }));
    if (found) return { binary, version: found };
  }
  return undefined;
}

function wantedBy(choice: Omit<Choice, "print">): Wanted {
  const { settings, pins } = choice;
  const files = versionFiles(choice);
  const name = settings.binary ?? files[0]?.name ?? impliedName(choice) ?? NAMES.find((name) => pins[name]);
  const names = name ? [name] : NAMES;
  const file = files.find((file) => file.name === name);
  const stated = settings.version ? { version: settings.version, by: "`version` in the spec" } : file;
  // Words such as "latest" and "min-required" leave the choice open.
  const version = stated && /^[v\d~<>=^]/.test(stated.version) ? stated.version : undefined;
  const pin = name && pins[name];
  const open = version === undefined || (pin && !/^v?\d+\.\d+\.\d+/.test(version) && satisfies(pin, rangeOf(version)));
  if (pin && open) return { names, version: pin, by: PINNED };
  return version === undefined ? { names } : { names, version, by: stated?.by };
}

/** Nearest first, from the stage's folder up to the checkout. */
function versionFiles({
  root,
  dir,
}: Pick<Choice, "root" | "dir">): { name: BinaryName; version: string; by: string }[] {
  const found = VERSION_FILES.flatMap(({ file, name, pattern }) => {
    const version = pattern.exec(readText(join(dir, file)) ?? "")?.[1]?.trim();
    return version ? [{ name, version, by: relative(root, join(dir, file)) }] : [];
  });
  const top = dir === root || dirname(dir) === dir;
  return top ? found : [...found, ...versionFiles({ root, dir: dirname(dir) })];
}

function impliedName({ dir, lock = "" }: Pick<Choice, "dir" | "lock">): BinaryName | undefined {
  if (/registry\.opentofu\.org|"tofu init"/.test(lock)) return "tofu";
  if (lock.includes("registry.terraform.io")) return "terraform";
  return readdirSync(dir).some((name) => /\.tofu(?:\.json)?$/.test(name)) ? "tofu" : undefined;
}

/** Terraform's `~> 1.2` allows any later 1.x, which is npm's `^`. */
function rangeOf(constraint: string): string {
  return constraint.replace(/~>\s*(\d+\.\d+)(?![.\d])/g, "^$1").replaceAll(",", " ");
}

async function allOnPath(name: string, path: string, shell: Shell): Promise<string[]> {
  const found = await Promise.all(path.split(delimiter).map((PATH) => shell.which(name, { PATH })));
  return [...new Set(found.filter((file) => file !== undefined))];
}

/** A real binary is far larger than this, and a version manager's shim of the same name far smaller. */
const ENGINE_BYTES = 50 * 1024 * 1024;
const versions = new Map<string, string>();

/** A shim may choose another version in each folder, so only a real binary's answer is cached. */
async function versionOf(path: string, cwd: string, shell: Shell, { env, signal }: Pick<Command, "env" | "signal">) {
  const real = realpathSync(path);
  const { size, mtimeMs } = statSync(real);
  const key = `${real} ${mtimeMs}`;
  if (versions.has(key)) return versions.get(key);
  const { stdout } = await shell.run({ run: [path, "version"], cwd, env: { ...env, CHECKPOINT_DISABLE: "1" }, signal });
  const version = /^(?:OpenTofu|Terraform) v(\S+)/m.exec(stdout)?.[1];
  if (version && size > ENGINE_BYTES && basename(real) === basename(path)) versions.set(key, version);
  return version;
}
