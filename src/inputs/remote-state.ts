import { posix } from "node:path";
import { canonical } from "../lib/digest.ts";
import { blockLabelOf, parseBlockBody, type HclItem } from "../lib/hcl/items.ts";
import { COMPUTED, isHclObject, knownText, type HclObject, type HclValue } from "../lib/hcl/values.ts";
import { CHECKOUT } from "../lib/terragrunt/paths.ts";
import { unlessThrown } from "../lib/unless-thrown.ts";
import type { Cluster, TerraformSettings } from "../model/cluster.ts";
import type { StageLinks, StateAddress, StateRead } from "../model/dependency.ts";
import { localStatePath, locateRemoteState, type BackendConfig } from "../model/state-address.ts";
import type { Layout } from "../spec/layout.ts";
import { childPath } from "../spec/paths.ts";
import { isAutoLoadedVarFile } from "./filter.ts";
import {
  evaluateBody,
  findBlocks,
  moduleScope,
  readModuleFiles,
  readSourceFiles,
  plainScope,
  type ModuleUse,
  type SourceFile,
} from "./module-text.ts";
import { findOutputsRead } from "./outputs-read.ts";

type RootUse = Pick<TerraformSettings, "dir" | "workspace" | "varFiles" | "vars" | "varsFrom" | "backendConfig">;

/** How many calls of local modules are followed from one root. */
const MAX_MODULE_CALLS = 500;

/** Where a backend keeps its state, for a root in `dir`. Nothing when the text does not tell. */
export function backendAddress(backend: BackendConfig, dir: string): StateAddress | undefined {
  const isLocal = backend.type === "local";
  const location = isLocal
    ? ["local", posix.resolve(CHECKOUT, dir, localStatePath(backend))]
    : locateRemoteState(backend);
  const address = location && `state ${canonical(location)}`;
  return address?.includes(COMPUTED) || address?.includes(encodeURI(COMPUTED)) ? undefined : address;
}

/** A Terraform root's own state, and the `terraform_remote_state` blocks in it and in its local modules. */
export async function findTerraformLinks(layout: Layout, { env }: Cluster, settings: RootUse): Promise<StageLinks> {
  const root = layout.resolve(settings.dir).path;
  const [files, variables, backendFiles] = await Promise.all([
    readModuleFiles(layout, root),
    readGivenVariables(layout, root, settings, env),
    readSourceFiles(layout, settings.backendConfig.files),
  ]);
  const use = { root, dir: root, workspace: settings.workspace ?? "default", variables };
  const backend = findBlocks(files, "terraform", /\b(?:backend|cloud)\b/)
    .flatMap(({ block }) => parseBlockBody(block))
    .findLast(({ name }) => name === "backend" || name === "cloud");
  const written = backend && evaluateBody(parseBlockBody(backend), moduleScope(files, use));
  const config = { ...written, ...readValues(backendFiles), ...settings.backendConfig.values };
  const type = backend ? (backend.name === "cloud" ? "cloud" : blockLabelOf(backend)) : "local";
  const address = backendAddress({ type, config, workspace: use.workspace, env }, root);

  const reads: StateRead[] = [];
  const uses = [use];
  for (const one of uses) {
    const own = await readModuleFiles(layout, one.dir);
    reads.push(...findRemoteStates(own, one, env));
    if (uses.length < MAX_MODULE_CALLS) uses.push(...findModuleCalls(layout, own, one));
  }
  return { addresses: address === undefined ? [] : [address], reads };
}

async function readGivenVariables(layout: Layout, root: string, settings: RootUse, env: Cluster["env"]) {
  const isDefault = (name: string) => Number(name.startsWith("terraform.tfvars"));
  const loaded = layout.holds(root, isAutoLoadedVarFile) ? [...layout.names(root)].filter(isAutoLoadedVarFile) : [];
  const names = loaded.sort().sort((a, b) => isDefault(b) - isDefault(a));
  const files = await readSourceFiles(layout, [...names.map((name) => childPath(root, name)), ...settings.varFiles]);
  const fromEnv = Object.entries(env).flatMap(([name, value]) =>
    name.startsWith("TF_VAR_") ? [[name.slice("TF_VAR_".length), value] as const] : [],
  );
  const fromStages = Object.keys(settings.varsFrom).map((name) => [name, COMPUTED] as const);
  return { ...Object.fromEntries(fromEnv), ...readValues(files), ...settings.vars, ...Object.fromEntries(fromStages) };
}

function readValues(files: SourceFile[]): HclObject {
  const valuesOf = (file: SourceFile) =>
    file.path.endsWith(".json")
      ? unlessThrown(() => JSON.parse(file.text) as HclValue)
      : evaluateBody(file.items(), plainScope({}));
  return Object.fromEntries(files.map(valuesOf).flatMap((all) => (isHclObject(all) ? Object.entries(all) : [])));
}

function findModuleCalls(layout: Layout, files: SourceFile[], use: ModuleUse): ModuleUse[] {
  return findBlocks(files, "module", /\bsource\s*=\s*"\.\.?\//).flatMap(({ block }) => {
    const variables = evaluateBody(parseBlockBody(block), moduleScope(files, use));
    const source = knownText(variables.source);
    const target = source && /^\.\.?\//.test(source) ? layout.resolve(`${use.dir}/${source}`) : undefined;
    return target?.kind === "folder" && variables.count !== 0 ? { ...use, dir: target.path, variables } : [];
  });
}

function findRemoteStates(files: SourceFile[], use: ModuleUse, env: Cluster["env"]): StateRead[] {
  const blocks = new Map<string, { file: string; body: HclItem[] }>();
  for (const { file, block } of findBlocks(files, "data", /terraform_remote_state/)) {
    if (blockLabelOf(block) !== "terraform_remote_state") continue;
    const name = blockLabelOf({ ...block, tokens: block.tokens.slice(1) });
    blocks.set(name, { file, body: [...(blocks.get(name)?.body ?? []), ...parseBlockBody(block)] });
  }
  return [...blocks].flatMap(([name, { file, body }]) => {
    const { for_each: forEach, count } = evaluateBody(body, moduleScope(files, use));
    // An override file reaches only the root's own blocks, each as a whole, and gives them a state that is not encrypted.
    const takesValues =
      use.dir === use.root && !forEach && !files.some(({ text }) => text.includes("remote_state_data_sources"));
    return (count === 0 ? [] : listInstances(forEach)).flatMap((each) => {
      const { backend, config, workspace = "default" } = evaluateBody(body, moduleScope(files, use, { each }));
      if (typeof backend !== "string" || typeof workspace !== "string" || typeof config === "string") return [];
      const address = backendAddress({ type: backend, config, workspace, env }, use.root);
      const outputs = findOutputsRead(files, name);
      return address === undefined ? [] : { address, outputs, file, ...(takesValues && { handle: name }) };
    });
  });
}

/** The value of `each` in every instance of a block. */
function listInstances(forEach: HclValue): HclValue[] {
  if (Array.isArray(forEach)) return forEach.map((value) => ({ key: value, value }));
  return isHclObject(forEach) ? Object.entries(forEach).map(([key, value]) => ({ key, value })) : [COMPUTED];
}
