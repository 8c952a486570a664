import { posix } from "node:path";
import { listWords } from "../hcl/items.ts";
import { isHclObject, knownText, listHclStrings, COMPUTED, type HclValue } from "../hcl/values.ts";
import { listMergedFiles, readConfig, type ConfigBlock, type UnitReading } from "./config.ts";
import { listUnitDependencies, toUnitDir, type UnitDependency } from "./dependencies.ts";
import type { UnitFiles } from "./functions.ts";
import { CHECKOUT, toRepositoryPath, UNIT_FILE } from "./paths.ts";

/**
 * What the text of a Terragrunt unit says. Paths are from the repository's root. In a string, COMPUTED stands for a part
 * that only a run can tell, and CHECKOUT for the checkout's absolute path.
 */
export interface TerragruntUnit {
  dir: string;
  file: string;
  /** The files that it includes. */
  includes: string[];
  /** The `include` blocks whose file could not be read. */
  unreadIncludes: { file: string; line: number }[];
  /** `module` is the root's folder, and `copied` the one before `//`. With no source, the unit's own files are the root. */
  source?: { module: string; copied: string } | { remote: string };
  dependencies: UnitDependency[];
  /** The units of `dependencies { paths }`, which only orders. */
  after: string[];
  remoteState?: { backend?: string; config: HclValue };
  /** Another unit reads its outputs straight from the backend, and leaves its cache alone. */
  isReadFromBackend: boolean;
  /** `terraform_binary` */
  binary?: string;
  hooks: { type: string; name: string; commands: HclValue; execute: string[] }[];
  /** The files that it has Terragrunt write beside the root. */
  generated: string[];
  /** The files that are read, includes and its own among them. A path may be a glob. */
  reads: string[];
  /** The words of `run_cmd` and of hooks. */
  commands: string[][];
  /** The strings in `inputs`, `extra_arguments` and generated files, any of which may name a file. */
  values: string[];
}

/** Runs nothing, and accepts any text. */
export function readTerragruntUnit(files: UnitFiles, dir: string): TerragruntUnit {
  const reading: UnitReading = {
    files,
    unitDir: dir,
    configs: new Map(),
    reads: new Set(),
    commands: [],
    undecided: [],
  };
  const config = readConfig(reading, posix.join(dir, UNIT_FILE));
  // A configuration that is read meanwhile joins the loop.
  for (const { own, includes } of reading.configs.values())
    for (const file of [own, ...includes.flatMap((one) => one.config ?? [])]) evaluateAll(file);

  const merged = listMergedFiles(config);
  const blocks = (type: string) => merged.flatMap((file) => file.blocks.filter((block) => block.type === type));
  const last = (from: ConfigBlock[], name: string) =>
    from.findLast(({ attributes }) => name in attributes)?.attributes[name];
  const inTerraform = blocks("terraform").flatMap((block) => block.blocks);
  const hooks = [...new Map(inTerraform.map((block) => [`${block.type} ${block.label}`, block])).values()]
    .filter(({ type, attributes }) => type.endsWith("_hook") && attributes.if !== false)
    .map(({ type, label, attributes: { commands, execute } }) => ({
      type,
      name: label,
      commands,
      execute: toWords(execute),
    }));
  const remoteState = blocks("remote_state").at(-1)?.attributes ?? last(merged, "remote_state");
  const state = isHclObject(remoteState) ? remoteState : remoteState === undefined ? undefined : {};
  const generate = [...blocks("generate").map(({ attributes }) => attributes), state?.generate].filter(isHclObject);
  const hasSource = blocks("terraform").some(({ attributes }) => "source" in attributes);
  const needsOutputs = [...blocks("remote_state"), ...blocks("locals")].some(({ items }) =>
    items.some(({ tokens }) => listWords(tokens).some((word) => /^dependency\b/.test(word))),
  );
  return {
    dir,
    file: config.own.file,
    includes: config.includes.flatMap((one) => one.config?.file ?? []),
    unreadIncludes: config.includes.flatMap(({ block: { file, line }, config }) => (config ? [] : { file, line })),
    source: hasSource ? locateSource(last(blocks("terraform"), "source"), dir) : undefined,
    dependencies: listUnitDependencies([...reading.configs.values()]),
    after: blocks("dependencies")
      .flatMap(({ attributes }) => listHclStrings(attributes.paths))
      .flatMap((path) => toUnitDir(path, dir) ?? []),
    remoteState: state && { backend: knownText(state.backend), config: state.config },
    isReadFromBackend: state?.backend !== undefined && !state.disable_dependency_optimization && !needsOutputs,
    binary: knownText(last(merged, "terraform_binary")),
    hooks,
    generated: generate.flatMap(({ path }) => knownText(path) ?? []),
    reads: [...reading.reads].sort(),
    commands: [...reading.commands.map(toWords), ...hooks.map(({ execute }) => execute)],
    values: listHclStrings([
      merged.map(({ attributes }) => attributes.inputs),
      inTerraform.filter(({ type }) => type === "extra_arguments").map(({ attributes }) => attributes),
      generate.map(({ contents }) => contents),
      reading.undecided,
    ]),
  };
}

function evaluateAll({ attributes, blocks }: ConfigBlock): void {
  Object.values(attributes);
  blocks.forEach(evaluateAll);
}

function toWords(words: HclValue): string[] {
  return Array.isArray(words) ? words.map((word) => (typeof word === "string" ? word : COMPUTED)) : [COMPUTED];
}

function locateSource(source: HclValue, dir: string): TerragruntUnit["source"] {
  const text = typeof source === "string" ? source : COMPUTED;
  const isLocal = text.startsWith(CHECKOUT) || !/^\uE005|[:@]|^[\w-]+(?:\.[\w-]+)+\//.test(text);
  const path = text.replace(/\?.*/, "");
  const [module, copied] = [path, path.split("//")[0]].map((one) => toRepositoryPath(one, dir));
  return isLocal && module !== undefined && copied !== undefined ? { module, copied } : { remote: text };
}
