import { realpathSync, statSync } from "node:fs";
import { basename, delimiter } from "node:path";
import { unlessThrown } from "../../lib/unless-thrown.ts";
import { failed, succeeded, type Outcome } from "../../model/diagnostic.ts";
import type { AttemptContext } from "../../model/engine.ts";
import type { Command, Shell } from "../../model/shell.ts";
import { engineBehindWrapper } from "../../system/engine-wrappers.ts";
import { failedByProblem } from "./diagnostics.ts";
import { EARLIER_PLAN, resolveRequirement, type EngineRequirement, type EngineSources } from "./engine-requirement.ts";
import { installRelease } from "./install-release.ts";
import { locateRelease, type BinaryName } from "./releases.ts";

export interface TerraformBinary {
  name: BinaryName;
  path: string;
}

export interface BinaryRequest extends EngineSources {
  print: (line: string) => void;
}

interface OtherVersion {
  name: BinaryName;
  version?: string;
}

/** What the spec, the repository or a pin asks for: the first such program on `PATH`, else a download. */
export async function chooseBinary(
  request: BinaryRequest,
  shell: Shell,
  attempt: AttemptContext,
): Promise<Outcome<TerraformBinary>> {
  let requirement: EngineRequirement;
  try {
    requirement = resolveRequirement(request, { ...shell.env, ...attempt.env });
  } catch (error) {
    return failedByProblem(error);
  }
  const { found, others } = await searchPath(requirement, request.dir, shell, attempt);
  if (found) return succeeded(found);
  if (attempt.signal.aborted) return failed({ summary: "The search for the engine was interrupted." });

  const { names, asked, required } = requirement;
  const version = [asked, ...required].find((rule) => rule?.exact && (asked?.allows(rule.exact) ?? true))?.exact;
  // OpenTofu and Terraform share version numbers, so a version alone does not say which to download.
  const name = names.length === 1 ? names[0] : asked && others[0]?.name;
  const release = name && version !== undefined ? locateRelease(name, version, shell.env) : undefined;
  const installed =
    release && (await installRelease(release, { env: shell.env, signal: attempt.signal, print: request.print }));
  if (release && installed?.ok) return succeeded({ name: release.name, path: installed.value });
  const isPinned = asked?.source === EARLIER_PLAN;
  if (installed?.ok === false && (!isPinned || installed.diagnostics[0]?.class !== "permanent")) return installed;
  // The fresh plan then reports another version than the approved one, and needs approval again.
  if (isPinned)
    return chooseBinary({ ...request, pins: {}, settings: { ...request.settings, binary: names[0] } }, shell, attempt);
  return binaryMissingError(requirement, others);
}

async function searchPath(
  { names, asked, required }: EngineRequirement,
  dir: string,
  shell: Shell,
  { env, signal }: Pick<Command, "env" | "signal">,
): Promise<{ found?: TerraformBinary; others: OtherVersion[] }> {
  const rules = asked ? [asked, ...required] : required;
  const others: OtherVersion[] = [];
  for (const name of names) {
    for (const path of await findAllOnPath(name, env?.PATH ?? shell.env.PATH ?? "", shell)) {
      const version = rules.length > 0 ? await queryVersion(path, dir, shell, { env, signal }) : undefined;
      // A program that does not tell its version still checks `required_version` itself.
      const fits = version === undefined ? !asked : rules.every((rule) => rule.allows(version));
      if (fits) return { found: { name, path }, others };
      others.push({ name, version });
    }
  }
  return { others };
}

/** No version is ever chosen for the user: a newer engine may write state that their own cannot read. */
function binaryMissingError({ names, asked, required }: EngineRequirement, others: OtherVersion[]): Outcome<never> {
  const rules = asked?.exact ? [asked] : asked ? [asked, ...required] : required;
  const what = names.join(" or ") + rules.map(({ text, source }) => ` ${text}, as ${source} says`).join(", and");
  const found = others.map((other) => `${other.name} ${other.version ?? "of an unknown version"}`);
  const has = found.length > 0 ? `PATH has only ${found.join(" and ")}` : "it is not on PATH";
  const example =
    names.length > 1 || names[0] === "tofu" ? "binary: tofu, version: 1.11.5" : "binary: terraform, version: 1.15.5";
  return failed({
    summary: `This stage needs ${what}, but ${has}.`,
    class: "permanent",
    fix: `Install it before Slipway runs, or name the exact release for Slipway to download, as in \`terraform: { ${example} }\`.`,
  });
}

/** For `slipway init`: the engine that a root's files name, those whose version they pin, and those on `PATH` that they allow. */
export async function detectEngines(location: Pick<EngineSources, "root" | "dir" | "lock">, shell: Shell) {
  const resolve = (binary?: BinaryName) =>
    unlessThrown(() => resolveRequirement({ ...location, settings: { binary }, pins: {} }, shell.env));
  const [first, second] = resolve()?.names ?? [];
  const pinned: BinaryName[] = [];
  const installed: Partial<Record<BinaryName, string>> = {};
  for (const name of ["tofu", "terraform"] as const) {
    const requirement = resolve(name);
    if (!requirement) continue;
    if ([requirement.asked, ...requirement.required].some((rule) => rule?.exact)) pinned.push(name);
    const { found } = await searchPath(requirement, location.dir, shell, { env: {} });
    const version = found && (await queryVersion(found.path, location.dir, shell, { env: {} }));
    if (version) installed[name] = version;
  }
  return { named: second ? undefined : first, pinned, installed };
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
