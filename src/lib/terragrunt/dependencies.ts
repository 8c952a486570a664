import { posix } from "node:path";
import { listWords } from "../hcl/items.ts";
import { knownText, type HclObject, type HclValue } from "../hcl/values.ts";
import type { ConfigBlock, TerragruntConfig } from "./config.ts";
import { toRepositoryPath } from "./paths.ts";

/** A `dependency` block. */
export interface UnitDependency {
  name: string;
  at: { file: string; line: number };
  /** The other unit's folder. Missing when only a run can tell it. */
  dir?: string;
  /** The names of the outputs that are read, or "all" when they are taken as a whole. */
  outputs: string[] | "all";
  /** False with `enabled = false` or `skip_outputs = true`: Terragrunt then does not ask the other unit. */
  isFetched: boolean;
  /** `mock_outputs`, once for each file that gives them. */
  mocks: HclValue[];
  /** Mocks also fill what a map of the real outputs lacks. */
  mergesMocksDeeply: boolean;
}

const REFERENCE = /(?:^|\.)dependency(?:\.([^.]+)(?:\.([^.]+)(?:\.([^.]+))?)?)?(?:\.|$)/;

/** Those of a unit, and of the configurations that it reads. */
export function listUnitDependencies(configs: TerragruntConfig[]): UnitDependency[] {
  const filesOf = ({ own, includes }: TerragruntConfig) => [...includes.flatMap(({ config }) => config ?? []), own];
  const references = configs
    .flatMap(filesOf)
    .flatMap(({ items }) => items.flatMap(({ tokens }) => listWords(tokens)))
    .map((word) => REFERENCE.exec(word))
    .filter((match) => match !== null);
  const outputsOf = (label: string) => {
    const read = references.filter(([, name = label, part = "outputs"]) => name === label && part === "outputs");
    const names = read.flatMap(([, , , output]) => output ?? []);
    return names.length < read.length ? "all" : [...new Set(names)].sort();
  };
  return configs.flatMap((config) => {
    const blocks = filesOf(config).flatMap((file) => file.blocks.filter(({ type }) => type === "dependency"));
    return [...new Set(blocks.map(({ label }) => label))].map((name): UnitDependency => {
      const merged = mergeBlocks(
        config,
        blocks.filter(({ label }) => label === name),
      );
      const { file, line } = merged.at(-1) as ConfigBlock;
      const given = Object.assign({}, ...merged.map(({ attributes }) => attributes)) as HclObject;
      const strategy = given.mock_outputs_merge_strategy_with_state;
      return {
        name,
        at: { file, line },
        dir: toUnitDir(given.config_path, config.dir),
        outputs: outputsOf(name),
        isFetched: given.enabled !== false && given.skip_outputs !== true,
        mocks: merged.flatMap(({ attributes }) => ("mock_outputs" in attributes ? [attributes.mock_outputs] : [])),
        mergesMocksDeeply: strategy !== undefined && strategy !== "shallow" && strategy !== "no_merge",
      };
    });
  });
}

/** A block replaces an included one of its name, unless that file is merged deeply. */
function mergeBlocks({ includes }: TerragruntConfig, blocks: ConfigBlock[]): ConfigBlock[] {
  const isDeep = ({ file }: ConfigBlock) =>
    includes.some(({ block, config }) => config?.file === file && block.attributes.merge_strategy === "deep");
  return blocks.filter((block) => block === blocks.at(-1) || isDeep(block));
}

/** A unit is named by its folder, or by its file. */
export function toUnitDir(written: HclValue, from: string): string | undefined {
  const path = knownText(written) && toRepositoryPath(written, from);
  return path?.endsWith(".hcl") ? posix.dirname(path) : path || undefined;
}
