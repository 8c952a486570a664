import { posix } from "node:path";
import { evaluateHcl, type HclScope } from "../hcl/evaluate.ts";
import { blockLabelOf, parseBlockBody, parseHcl, type HclItem } from "../hcl/items.ts";
import { isHclObject, knownText, lazyObject, COMPUTED, type HclObject, type HclValue } from "../hcl/values.ts";
import { memoize, memoizeByText } from "../memoize.ts";
import { callTerragruntFunction, type CallSite, type UnitFiles } from "./functions.ts";
import { toRepositoryPath } from "./paths.ts";

/** A file, or a block in one, with its attributes worked out. */
export interface ConfigBlock {
  type: string;
  label: string;
  file: string;
  line: number;
  attributes: HclObject;
  blocks: ConfigBlock[];
  /** Its attributes and blocks as they are written. */
  items: HclItem[];
}

/** A file with those that it includes. */
export interface TerragruntConfig {
  dir: string;
  own: ConfigBlock;
  /** `config` is missing when text does not tell which file it is, or the repository lacks it. */
  includes: { block: ConfigBlock; config?: ConfigBlock }[];
}

/** All that one unit's configuration leads to. */
export interface UnitReading {
  files: UnitFiles;
  unitDir: string;
  /** By file: the unit's own, and each that `read_terragrunt_config` reads. */
  configs: Map<string, TerragruntConfig>;
  reads: Set<string>;
  commands: HclValue[][];
  undecided: HclValue[];
}

const MAX_CONFIGS = 200;
const parse = memoizeByText(parseHcl);

export function readConfig(reading: UnitReading, file: string): TerragruntConfig {
  const known = reading.configs.get(file);
  if (known) return known;
  const dir = posix.dirname(file);
  const includes: TerragruntConfig["includes"] = [];
  const includedDir = (label: HclValue) => {
    if (includes.length === 0) return dir;
    const { config } = includes.find(({ block }) => includes.length === 1 || block.label === label) ?? {};
    return config && posix.dirname(config.file);
  };
  const exposed = () => {
    const byLabel = Object.fromEntries(includes.map(({ block, config }) => [block.label, toValue(config)]));
    return "" in byLabel ? byLabel[""] : byLabel;
  };
  const own = readFile(reading, file, { configDir: dir, includedDir }, exposed);
  const config = { dir, own, includes };
  reading.configs.set(file, config);
  for (const block of own.blocks.filter(({ type }) => type === "include")) {
    const path = toRepositoryPath(block.attributes.path, dir);
    if (path !== undefined && block.attributes.path !== COMPUTED) reading.reads.add(path);
    const site = { configDir: dir, includedDir: () => posix.dirname(path ?? "") };
    const isRead = path && knownText(path) && !path.endsWith(".json") && reading.files.exists(path);
    includes.push({ block, config: isRead ? readFile(reading, path, site, () => COMPUTED) : undefined });
  }
  return config;
}

function readFile(
  reading: UnitReading,
  file: string,
  where: Pick<CallSite, "configDir" | "includedDir">,
  exposed: () => HclValue,
): ConfigBlock {
  const { files, unitDir, configs } = reading;
  const text = files.read(file) ?? "";
  reading.reads.add(file);
  const site: CallSite = {
    ...where,
    files,
    unitDir,
    fileDir: posix.dirname(file),
    onRead: (path) => reading.reads.add(path),
    onCommand: (words) => reading.commands.push(words),
    onUndecided: (values) => reading.undecided.push(values),
    readConfig(path) {
      reading.reads.add(path);
      if (path.endsWith(".json") || configs.size > MAX_CONFIGS) return COMPUTED;
      return toValue(readConfig(reading, path).own);
    },
  };
  const values = posix.join(where.configDir, "terragrunt.values.hcl");
  const variables: Record<string, () => HclValue> = {
    local: () => localsOf(top),
    include: exposed,
    values: () => (files.exists(values) ? readConfig(reading, values).own.attributes : COMPUTED),
  };
  const scope: HclScope = {
    variable: (name) => (Object.hasOwn(variables, name) ? variables[name]?.() : COMPUTED),
    call: (name, args) => callTerragruntFunction(site, name, args),
    undecided: site.onUndecided,
  };
  const toBlock = (type: string, label: string, start: number, items: HclItem[], depth: number): ConfigBlock => {
    const isAttribute = ({ tokens }: HclItem) => tokens[0]?.text === "=";
    const attributes = items.filter(isAttribute);
    const nested = depth < 2 ? items.filter((item) => !isAttribute(item)) : [];
    return {
      type,
      label: label === "{" ? "" : label,
      file,
      get line() {
        return text.slice(0, start).split("\n").length;
      },
      items,
      attributes: lazyObject(attributes.map(({ name, tokens }) => [name, () => evaluateHcl(tokens.slice(1), scope)])),
      blocks: nested.map((item) => toBlock(item.name, blockLabelOf(item), item.start, parseBlockBody(item), depth + 1)),
    };
  };
  const top: ConfigBlock = toBlock("", "", 0, parse(text), 0);
  return top;
}

function localsOf({ blocks }: ConfigBlock): HclObject {
  return blocks.find(({ type }) => type === "locals")?.attributes ?? {};
}

const asValues = new WeakMap<ConfigBlock, HclObject>();

/** As `read_terragrunt_config` and an exposed `include` give a file. */
function toValue(file: ConfigBlock | undefined): HclValue {
  if (!file) return COMPUTED;
  return memoize(asValues, file, () =>
    lazyObject([
      [COMPUTED, () => COMPUTED],
      ["locals", () => localsOf(file)],
      ["inputs", () => (isHclObject(file.attributes.inputs) ? file.attributes.inputs : COMPUTED)],
      ["terraform", () => file.blocks.find(({ type }) => type === "terraform")?.attributes ?? COMPUTED],
    ]),
  );
}

/** The files whose settings count for a configuration, with the one that wins last. */
export function listMergedFiles({ own, includes }: TerragruntConfig): ConfigBlock[] {
  const merged = includes.filter(({ block }) => block.attributes.merge_strategy !== "no_merge");
  return [...merged.flatMap(({ config }) => config ?? []), own];
}
