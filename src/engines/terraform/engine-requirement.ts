import { join, relative } from "node:path";
import type { TerraformSettings } from "../../model/cluster.ts";
import type { Pins } from "../../model/plan.ts";
import { Problem } from "../../model/problem.ts";
import type { Env } from "../../model/shell.ts";
import type { BinaryName } from "./releases.ts";
import { readRootSettings } from "./root-settings.ts";
import { readVersionFiles, type VersionEntry } from "./version-files.ts";
import { exactRule, parseConstraint, parseVersionRequest, type VersionRule } from "./version-rules.ts";

/** All that may say which engine a stage needs. */
export interface EngineSources {
  settings: Pick<TerraformSettings, "binary" | "version">;
  /** Absolute paths of the checkout and of the stage's folder. */
  root: string;
  dir: string;
  /** The text of the repository's dependency lock file. */
  lock: string | undefined;
  pins: Pins;
}

export interface EngineRequirement {
  /** In order of preference. There are two when nothing says which. */
  names: BinaryName[];
  /** What the spec, a version file or the approved plan asks for. */
  asked?: VersionRule;
  /** The root's `required_version`s, which the engine also checks itself. */
  required: VersionRule[];
}

export const EARLIER_PLAN = "the earlier plan";
const BINARY_NAMES: BinaryName[] = ["tofu", "terraform"];
const BEFORE_OPENTOFU = /^v?(?:0|1\.[0-5])\./;
/** From this version on, OpenTofu takes a `required_version` in a `.tf` file to be about Terraform. */
const IGNORES_TERRAFORM_CONSTRAINTS = parseConstraint(">= 1.12", "");

/** Throws a `Problem` where the sources cannot be read, or do not agree. */
export function resolveRequirement(sources: EngineSources, env: Env): EngineRequirement {
  const { settings, root, dir, pins } = sources;
  const folders = settings.binary && settings.version ? [] : readVersionFiles(root, dir, env.MISE_ENV);
  const name =
    settings.binary ??
    (folders[0] && chooseAmongNamed(folders[0], sources, env)) ??
    inferFromRoot(sources) ??
    BINARY_NAMES.find((name) => pins[name]) ??
    inferFromEnvironment(env);
  const required = readRequiredVersions(sources, name);
  const entry = folders.flat().find((entry) => entry.name === name);
  const stated = settings.version
    ? parseVersionRequest(settings.version, "`version` in the spec", required)
    : entry && parseVersionRequest(entry.text, entry.file, required);
  const conflict = required.find((rule) => stated?.exact && !rule.allows(stated.exact));
  if (stated && conflict) {
    throw new Problem({
      what: `The engine's version is to be ${stated.text}, as ${stated.source} says, but also ${conflict.text}, as ${conflict.source} says.`,
      fix: "Change one of them, so that they agree.",
    });
  }
  const pin = name && pins[name];
  const pinHolds = pin && !stated?.exact && [stated, ...required].every((rule) => rule?.allows(pin) ?? true);
  const onlyTerraform = [stated, ...required].some((rule) => BEFORE_OPENTOFU.test(rule?.exact ?? ""));
  const names = name ? [name] : BINARY_NAMES.slice(onlyTerraform ? 1 : 0);
  return { names, asked: pinHolds ? exactRule(pin, EARLIER_PLAN) : stated, required };
}

/** `entries` are those of one folder. Where they name both engines, something else must tell which this root is for. */
function chooseAmongNamed(entries: VersionEntry[], sources: EngineSources, env: Env): BinaryName {
  const named = BINARY_NAMES.flatMap((name) => entries.find((entry) => entry.name === name) ?? []);
  const theOnly = (some: VersionEntry[]) => (some.length === 1 ? some[0]?.name : undefined);
  const fits = ({ name, text, file }: VersionEntry) => {
    const required = readRequiredVersions(sources, undefined, name);
    const rule = parseVersionRequest(text, file, required);
    const { version } = sources.settings;
    if (version) return rule?.allows(version.replace(/^v/, "")) ?? true;
    // A prefix such as `1.5` stands for versions that are not known here. Its first and a late one represent them.
    const samples = rule?.exact ? [rule.exact] : /^\d+\.\d+$/.test(text) ? [`${text}.0`, `${text}.99`] : [];
    return samples.length === 0 || samples.some((sample) => required.every((one) => one.allows(sample)));
  };
  const name =
    theOnly(named) ??
    theOnly(named.filter(({ name }) => sources.pins[name])) ??
    theOnly(named.filter(fits)) ??
    inferFromRoot(sources) ??
    inferFromEnvironment(env);
  if (name) return name;
  const files = [...new Set(named.map(({ file }) => file))];
  throw new Problem({
    at: { file: files[0] ?? "" },
    what: `Both OpenTofu and Terraform are named in ${files.join(" and ")}, and neither \`required_version\` nor a lock file says which this root is for.`,
    fix: "Give the stage `binary: tofu` or `binary: terraform` in the spec, or commit the root's .terraform.lock.hcl.",
  });
}

function inferFromRoot({ dir, lock = "" }: EngineSources): BinaryName | undefined {
  if (/registry\.opentofu\.org|"tofu init"/.test(lock)) return "tofu";
  if (lock.includes("registry.terraform.io")) return "terraform";
  return readRootSettings(dir, "tofu").needsTofu ? "tofu" : undefined;
}

/** Terraform would ignore the variable, and write the state in clear. */
function inferFromEnvironment(env: Env): BinaryName | undefined {
  return env.TF_ENCRYPTION?.trim() ? "tofu" : undefined;
}

/** Until an engine is `chosen`, a constraint is also a sign of which one is meant, so it binds both. */
function readRequiredVersions({ root, dir }: EngineSources, chosen: BinaryName | undefined, reader = chosen) {
  return readRootSettings(dir, reader ?? "terraform").requiredVersions.flatMap(({ text, file, forTofu }) => {
    // One that cannot be read is left to the engine, whose error shows the line.
    const rule = parseConstraint(text, `\`required_version\` in ${relative(root, join(dir, file))}`);
    if (!rule || chosen !== "tofu" || forTofu) return rule ?? [];
    const allows = (version: string) => Boolean(IGNORES_TERRAFORM_CONSTRAINTS?.allows(version)) || rule.allows(version);
    return { ...rule, allows };
  });
}
