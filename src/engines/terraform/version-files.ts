import { readdirSync } from "node:fs";
import { basename, dirname, join, relative } from "node:path";
import satisfies from "semver/functions/satisfies.js";
import { parse as parseToml } from "smol-toml";
import { unlessThrown } from "../../lib/unless-thrown.ts";
import { Problem } from "../../model/problem.ts";
import { listVersionFilesInForce } from "../../model/version-files.ts";
import { readTextIfExists } from "./files.ts";
import { isRecord, memberOf } from "./json.ts";
import type { BinaryName } from "./releases.ts";

/** A version file's word on one engine. */
export interface VersionEntry {
  name: BinaryName;
  text: string;
  /** From the top of the checkout. */
  file: string;
}
type Entry = Omit<VersionEntry, "file">;

/** A tool of asdf or mise: by its short name, or with a backend, as in `aqua:hashicorp/terraform`. */
const TOOL = /^(?:[\w-]+:(?:.*\/)?(?:asdf-|vfox-)?)?(terraform|opentofu)(?:\[.*\])?$/;

/** For each folder that names an engine, from `dir` up to `root`: its entries, the strongest first. */
export function readVersionFiles(root: string, dir: string, miseEnv = ""): VersionEntry[][] {
  const list = (folder: string) => unlessThrown(() => readdirSync(join(dir, folder))) ?? [];
  const entries = listVersionFilesInForce(list, miseEnv.split(",").filter(Boolean)).flatMap((name) => {
    const file = relative(root, join(dir, name));
    return readEntries(root, file).map((entry) => ({ ...entry, file }));
  });
  const above = dir === root || dirname(dir) === dir ? [] : readVersionFiles(root, dirname(dir), miseEnv);
  return entries.length > 0 ? [entries, ...above] : above;
}

function readEntries(root: string, file: string): Entry[] {
  const name = basename(file);
  if (name === ".tfswitch.toml") {
    const { product, version } = readToml(root, file, /version/);
    return typeof version === "string" ? [{ name: product === "opentofu" ? "tofu" : "terraform", text: version }] : [];
  }
  if (name.endsWith(".toml")) return readMiseConfig(root, file);
  const lines = (readTextIfExists(join(root, file)) ?? "")
    .split("\n")
    .map((line) => line.replace(/#.*/s, "").trim())
    .filter(Boolean);
  if (name !== ".tool-versions")
    return lines.slice(0, 1).map((text) => ({ name: name === ".opentofu-version" ? "tofu" : "terraform", text }));
  return lines.flatMap((line) => {
    // Any further version is a fallback. What follows asdf's `latest:` is a prefix, and no pattern.
    const [tool = "", version] = line.split(/\s+/);
    return toEntries(tool, version?.replace(/^latest:/, "prefix:"));
  });
}

function readMiseConfig(root: string, file: string): Entry[] {
  const config = readToml(root, file);
  const entries = listMiseTools(isRecord(config.tools) ? config.tools : config);
  if (entries.length === 0) return [];
  const locked = listMiseTools(readToml(root, miseLockOf(file)).tools);
  return entries.map((entry) => {
    const range = entry.text.replace(/^prefix:/, "").replace(/^latest$/, "*");
    return locked.find(({ name, text }) => name === entry.name && satisfies(text, range)) ?? entry;
  });
}

/** A tool's value is a version, a table with one, or a list of those, whose first is the one on `PATH`. */
function listMiseTools(tools: unknown): Entry[] {
  return Object.entries(isRecord(tools) ? tools : {}).flatMap(([tool, value]) => {
    const [first] = [value].flat();
    if (!isRecord(first)) return toEntries(tool, first);
    const scope = ["prefix", "ref", "path"].find((key) => key in first);
    return toEntries(tool, scope ? `${scope}:${String(first[scope])}` : memberOf(first, "version"));
  });
}

/** `mise.lock` for `mise.toml` and `mise.ci.lock` for `mise.ci.toml`. The fragments in `conf.d` share one above it. */
function miseLockOf(file: string): string {
  const folder = dirname(file);
  if (basename(folder) === "conf.d") return join(folder, "../mise.lock");
  return join(folder, basename(file).replace(/^\.?\w+(.*)\.toml$/, "mise$1.lock"));
}

function toEntries(tool: string, version: unknown): Entry[] {
  const engine = TOOL.exec(tool)?.[1];
  if (!engine || (typeof version !== "string" && typeof version !== "number")) return [];
  return [{ name: engine === "terraform" ? "terraform" : "tofu", text: String(version) }];
}

/** Empty unless the text has a word that `matters`: a fault elsewhere in the file is not Slipway's to report. */
function readToml(root: string, file: string, matters = /terraform|opentofu/): Record<string, unknown> {
  const text = readTextIfExists(join(root, file)) ?? "";
  try {
    return matters.test(text) ? parseToml(text) : {};
  } catch (error) {
    throw new Problem({
      at: { file, line: (error as { line?: number }).line },
      what: `${file} is not valid TOML, so Slipway cannot tell which engine it asks for.`,
      fix: "Correct the file, or set both `binary` and `version` in the spec.",
    });
  }
}
