import { createHash } from "node:crypto";
import { existsSync, readdirSync, readFileSync, readlinkSync, realpathSync } from "node:fs";
import { join, sep } from "node:path";
import { digestOf } from "../../lib/digest.ts";
import type { AttemptContext } from "../../model/engine.ts";
import { MODULE_SOURCE_PIN } from "../../model/fetched-modules.ts";
import type { Pins } from "../../model/plan.ts";
import { Problem } from "../../model/problem.ts";
import type { Shell } from "../../model/shell.ts";
import type { TerraformStage } from "./cli.ts";
import { readInstalledModules, type InstalledModule } from "./module-manifest.ts";

const LOCAL = /^(?:$|\.\.?(?:[/\\]|$))/;
const AT_COMMIT = /^git::.*[?&]ref=[\da-f]{40}(?:&|$)/;
const SUBFOLDER = /(?<![:/])\/\/[^?]*/;

/**
 * What was fetched for each module whose source names no version: its git commit, or else a digest of its files. An
 * apply that fetches something else is blocked. A later plan is not held to these pins.
 */
export async function readModuleSourcePins(stage: TerraformStage, attempt: AttemptContext): Promise<Pins> {
  const floating = readInstalledModules(stage.dataDir).filter(
    (module) =>
      !module.Version &&
      !LOCAL.test(module.Source) &&
      !AT_COMMIT.test(module.Source) &&
      !(realpathSync(packageDir(stage, module)) + sep).startsWith(stage.root + sep),
  );
  const bySource = new Map<string, string>();
  const pins: Pins = {};
  for (const module of floating) {
    const source = packageSource(module);
    // The engine fetches a package once, and gives its other callers a copy that lacks the hidden files.
    const copies = floating.filter((other) => packageSource(other) === source).map((other) => packageDir(stage, other));
    const pin = bySource.get(source) ?? (await identifyPackage(stage, module, copies, attempt));
    bySource.set(source, pin);
    pins[MODULE_SOURCE_PIN + module.Key] = pin;
  }
  return pins;
}

async function identifyPackage(
  { shell }: TerraformStage,
  { Key, Source }: InstalledModule,
  copies: string[],
  attempt: AttemptContext,
): Promise<string> {
  const clone = Source.startsWith("git::") ? copies.find((dir) => existsSync(join(dir, ".git"))) : undefined;
  if (!clone) return digestOf([...new Set(copies.flatMap((dir) => listFileDigests(dir)))].sort());
  return readFetchedCommit(shell, clone, `the module ${Key}`, attempt);
}

export async function readFetchedCommit(shell: Shell, clone: string, name: string, { signal }: AttemptContext) {
  const exit = await shell.run({ run: ["git", "--git-dir=.git", "rev-parse", "HEAD"], cwd: clone, signal });
  if (exit.code === 0) return exit.stdout.trim();
  throw new Problem({
    what: `The commit that was fetched for ${name} could not be read.`,
    fix: "Run it again, or use a commit as its `ref`.",
  });
}

/** The whole package counts, not only the module's folder in it: a module may run or read what lies beside it. */
export function listFileDigests(dir: string, counts: (name: string) => boolean = () => true, prefix = ""): string[] {
  return readdirSync(dir, { withFileTypes: true }).flatMap((entry) => {
    const [path, name] = [join(dir, entry.name), prefix + entry.name];
    if (entry.name === ".git" || entry.name === ".hg" || (!entry.isDirectory() && !counts(name))) return [];
    if (entry.isDirectory()) return listFileDigests(path, counts, `${name}/`);
    if (entry.isSymbolicLink()) return [`${name} -> ${readlinkSync(path)}`];
    return entry.isFile() ? [`${name} ${createHash("sha256").update(readFileSync(path)).digest("hex")}`] : [];
  });
}

function packageSource({ Source }: InstalledModule): string {
  return Source.replace(SUBFOLDER, "");
}

function packageDir({ dataDir }: TerraformStage, { Key }: InstalledModule): string {
  return join(dataDir, "modules", Key);
}
