import { posix } from "node:path";
import { memoizeAsync } from "../lib/memoize.ts";
import { decodeText } from "../lib/text.ts";
import { FIRST_INPUT_RULES } from "../model/inputs.ts";
import { listAllVersionFiles } from "../model/version-files.ts";
import { memoizeByBlob } from "../spec/parse-cache.ts";
import { childPath, isTerraformSource } from "../spec/paths.ts";
import { isAutoLoadedVarFile } from "./filter.ts";
import { followReferences, resolveAndAddLinks } from "./follow-reference.ts";
import { memoizeByRules } from "./memoize-by-rules.ts";
import { WILDCARD, dedupeReferences, WORKSPACE_NAME } from "./reference.ts";
import { matchAndAddLinks, parseExistingFiles } from "./scan-files.ts";
import type { ScanContext, ScanResult } from "./scan-task.ts";
import { findReferencesIfTemplate, findTerraformReferences, type TerraformReferences } from "./terraform-references.ts";

const FIRST_VERSION_FILES = [".terraform-version", ".opentofu-version", ".tool-versions", "mise.toml", ".mise.toml"];

const readTerraform = memoizeByRules(findTerraformReferences);
const readIfTemplate = memoizeByBlob((_file, bytes) => findReferencesIfTemplate(bytes));
const namesTerraform = memoizeByBlob(
  (file, bytes) => /-version$|^\.tfswitch/.test(file) || /terraform|opentofu/.test(decodeText(bytes)),
);

/** `cwd` is the root that calls the module. */
export async function scanModule(
  scan: ScanContext,
  result: ScanResult,
  { dir, cwd }: { dir: string; cwd: string },
): Promise<void> {
  const { modules, references } = await readModule(scan, dir);
  result.next.push({ type: "folder", dir, kind: "terraform" });
  for (const source of modules) {
    for (const path of resolveModuleSource(scan, result, `${dir}/${source}`)) {
      result.next.push({ type: "module", dir: path, cwd });
    }
  }
  followReferences(scan, result, references, { reader: "terraform", dir, cwd });
}

export async function scanVarFileOrTemplate(
  scan: ScanContext,
  result: ScanResult,
  { file, dir, cwd }: { file: string; dir: string; cwd: string },
): Promise<void> {
  const { references } = await readTerraform(scan.rules)(scan.layout, file, file);
  followReferences(scan, result, references, { reader: "terraform", dir, cwd });
}

export async function scanPossibleTemplate(
  scan: ScanContext,
  result: ScanResult,
  { file, dir, cwd }: { file: string; dir: string; cwd: string },
): Promise<void> {
  followReferences(scan, result, await readIfTemplate(scan.layout, file, file), { reader: "terraform", dir, cwd });
}

/** Adds a folder's files that choose a version of Terraform or OpenTofu. */
export async function scanVersionFiles(scan: ScanContext, result: ScanResult, dir: string): Promise<void> {
  const { layout, rules } = scan;
  const list = (folder: string) => layout.names(folder === "." ? dir : layout.resolve(childPath(dir, folder)).path);
  const names =
    rules > FIRST_INPUT_RULES ? listAllVersionFiles(list) : FIRST_VERSION_FILES.filter((name) => list(".").has(name));
  for (const name of names) {
    const { kind, path } = resolveAndAddLinks(scan, result, childPath(dir, name));
    if (kind !== "file" || !scan.filter.includesNamed(path, true)) continue;
    if (await namesTerraform(scan.layout, name, path)) result.files.push(path);
  }
}

function readModule({ layout, rules, modules: cache }: ScanContext, dir: string): Promise<TerraformReferences> {
  return memoizeAsync(cache, dir, async () => {
    const names = [...layout.names(dir)].filter((name) => isTerraformSource(name) || isAutoLoadedVarFile(name));
    const paths = names.map((name) => childPath(dir, name));
    const files = await parseExistingFiles(layout, paths, readTerraform(rules));
    const modules = new Set(files.flatMap((file) => file.modules));
    // A module's `source` is relative only to its caller, so it is not tried as an ordinary path too.
    const references = files
      .flatMap((file) => file.references)
      .filter(({ path }) => !modules.has(path) || layout.resolve(`${dir}/${path}`).kind !== "folder");
    return { modules: [...modules], references: dedupeReferences(references) };
  });
}

/** OpenTofu allows a variable in a module's source, so one source may match several folders. */
export function resolveModuleSource(scan: ScanContext, result: ScanResult, source: string): string[] {
  const pattern = posix.normalize(source.replaceAll(WORKSPACE_NAME, WILDCARD)).replace(/\/$/, "");
  if (!pattern.includes(WILDCARD)) {
    const { kind, path } = resolveAndAddLinks(scan, result, source);
    return kind === "folder" ? [path] : [];
  }
  const sources = matchAndAddLinks(scan, result, `${pattern}/*`).filter(isTerraformSource);
  return [...new Set(sources.map((path) => posix.dirname(path)))];
}
