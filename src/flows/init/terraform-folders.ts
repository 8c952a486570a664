import { posix } from "node:path";
import { findTerraformReferences } from "../../inputs/terraform-references.ts";
import { findBackendBlocks } from "../../lib/hcl/backend.ts";
import { blockLabelOf, listWords, parseBlockBody, parseHcl, type HclItem } from "../../lib/hcl/items.ts";
import { memoize } from "../../lib/memoize.ts";
import { unlessThrown } from "../../lib/unless-thrown.ts";
import type { Layout } from "../../spec/layout.ts";
import { isTerraformSource } from "../../spec/paths.ts";
import { readTextFiles, type TextFile } from "./repository-files.ts";

/** What the source in one folder says, whether it is a root or not. */
export interface TerraformFolder {
  dir: string;
  files: TextFile[];
  /** The top-level blocks of its HCL. */
  items: HclItem[];
  /** The types of its blocks, also of those in JSON. */
  blockTypes: Set<string>;
  backend?: DeclaredBackend;
  /** The folders of the local modules that it calls. */
  calls: string[];
  /** Whether each variable has a default. */
  variables: Map<string, boolean>;
}

export interface DeclaredBackend {
  file: string;
  /** It gets its settings from `init -backend-config`. */
  isEmpty: boolean;
  /** The settings that say where the state is, and that the block leaves out. */
  lacks: string[];
  /** "none" holds one state. "expected" has a prefix for them, and "required" cannot be used without one. */
  workspaces: "none" | "possible" | "expected" | "required";
}

const LOCATING_KEYS = new Map([
  ["s3", ["bucket", "key"]],
  ["azurerm", ["storage_account_name", "container_name", "key"]],
  ["gcs", ["bucket"]],
  ["consul", ["path"]],
  ["http", ["address"]],
]);
const JSON_BACKEND = /"terraform"\s*:[^]*"(?:backend|cloud)"\s*:\s*[[{]/;

export async function readTerraformFolders(layout: Layout, paths: string[]): Promise<Map<string, TerraformFolder>> {
  const byDir = new Map<string, TextFile[]>();
  for (const file of await readTextFiles(layout, paths.filter(isTerraformSource)))
    memoize(byDir, posix.dirname(file.path), () => []).push(file);
  return new Map([...byDir].map(([dir, files]) => [dir, readFolder(layout, dir, files)]));
}

function readFolder(layout: Layout, dir: string, files: TextFile[]): TerraformFolder {
  const isJson = ({ path }: TextFile) => path.endsWith(".json");
  const items = files.flatMap((file) => (isJson(file) ? [] : parseHcl(file.text)));
  const jsonTypes = files
    .filter(isJson)
    .flatMap(({ text }) => unlessThrown(() => Object.keys(JSON.parse(text) as object)) ?? []);
  const modules = files.flatMap(({ path, text }) => findTerraformReferences(path, Buffer.from(text)).modules);
  const hasDefault = (item: HclItem) => parseBlockBody(item).some(({ name }) => name === "default");
  return {
    dir,
    files,
    items,
    blockTypes: new Set([...items.map(({ name }) => name), ...jsonTypes]),
    backend: files.map(readBackend).find(Boolean),
    calls: modules.map((source) => layout.resolve(`${dir}/${source}`).path),
    variables: new Map(
      items.filter(({ name }) => name === "variable").map((item) => [blockLabelOf(item), hasDefault(item)]),
    ),
  };
}

function readBackend({ path: file, text }: TextFile): DeclaredBackend | undefined {
  if (file.endsWith(".json"))
    return JSON_BACKEND.test(text) ? { file, isEmpty: false, lacks: [], workspaces: "possible" } : undefined;
  const [block] = findBackendBlocks(text);
  if (!block) return undefined;
  const words = listWords(block.tokens);
  let workspaces: DeclaredBackend["workspaces"] = words.includes("workspace_key_prefix") ? "expected" : "possible";
  if (words.includes("workspaces"))
    workspaces = words.includes("tags") || words.includes("prefix") ? "required" : "none";
  else if (blockLabelOf(block) === "http") workspaces = "none";
  const given = parseBlockBody(block).map(({ name }) => name);
  const lacks = LOCATING_KEYS.get(blockLabelOf(block))?.filter((key) => !given.includes(key)) ?? [];
  return { file, isEmpty: given.length === 0, lacks, workspaces };
}

/** Equal for folders that declare the same resources and modules. */
export function shapeOf({ items }: TerraformFolder): string {
  const header = ({ tokens }: HclItem) =>
    tokens
      .slice(0, 2)
      .map(({ text }) => text)
      .join(" ");
  return items
    .filter(({ name }) => name === "resource" || name === "module")
    .map(header)
    .sort()
    .join();
}
