import { COMPUTED } from "../lib/hcl/values.ts";
import { CHECKOUT, toRepositoryPath } from "../lib/terragrunt/paths.ts";
import { isTerraformSource, isWithin } from "../spec/paths.ts";
import { findCommandReferences } from "./command-references.ts";
import { followReference, followReferences, resolveAndAddLinks } from "./follow-reference.ts";
import { readUnit } from "./read-unit.ts";
import { isExplicitPath, MAX_PATH, REPO_ROOT, widenGlob, WILDCARD, type PathReference } from "./reference.ts";
import type { ReferenceOrigin, ScanContext, ScanResult } from "./scan-task.ts";
import { resolveModuleSource } from "./scan-terraform.ts";
import { findTerraformReferences } from "./terraform-references.ts";

/** A unit's folder, its source, and the files that its configuration reads or names. Its dependencies are no inputs. */
export async function scanUnit(scan: ScanContext, result: ScanResult, dir: string): Promise<void> {
  const { source, reads, commands, values } = await readUnit(scan.layout, dir);
  const modules = source && "module" in source ? resolveModuleSource(scan, result, toPattern(source.module)) : [];
  // Terragrunt copies the unit's files over the source's, and runs the engine there.
  const cwd = modules[0] ?? dir;
  result.next.push({ type: "module", dir, cwd });
  for (const module of modules) result.next.push({ type: "module", dir: module, cwd: module });

  const origin: ReferenceOrigin = { reader: "terraform", dir, cwd };
  for (const read of reads) {
    const { kind, path } = resolveAndAddLinks(scan, result, read);
    const pattern = kind === "missing" ? widenGlob(toPattern(read)) : read;
    if (kind === "file" && path.endsWith(".hcl")) result.files.push(path);
    else followReference(scan, result, { path: `${REPO_ROOT}/${pattern}`, isRead: true, mayBeFolder: false }, origin);
  }
  for (const value of new Set(values))
    followReferences(scan, result, findReferencesInValue(scan, value, origin), origin);
  for (const words of commands) {
    const line = words.map((word) => `'${toPattern(word).replaceAll("'", " ")}'`).join(" ");
    followReferences(scan, result, findCommandReferences(line, scan.rules), { reader: "command", dir, cwd: dir });
  }
}

function toPattern(text: string): string {
  return text.replaceAll(CHECKOUT, REPO_ROOT).replaceAll(COMPUTED, WILDCARD);
}

/** A value may be a path, a flag with a path, or the text of a generated file. */
function findReferencesInValue({ layout }: ScanContext, value: string, { dir, cwd }: ReferenceOrigin): PathReference[] {
  if (value.includes("\n")) return findTerraformReferences("generated.tf", Buffer.from(toPattern(value))).references;
  const written = value.replace(/^-[\w-]+=/, "");
  const path = toPattern(written);
  const isExplicit = isExplicitPath(path);
  if (path.length > MAX_PATH || path.startsWith("/") || path.endsWith(WILDCARD)) return [];
  if (path.includes(WILDCARD) ? !isExplicit : !/[./]/.test(path)) return [];
  // A folder above the unit or its source is named to build other paths, as with `get_repo_root()`.
  const target = toRepositoryPath(written, dir);
  if (target === undefined || isWithin(dir, target) || isWithin(cwd, target)) return [];
  const isConfiguration = layout.holds(target, isTerragruntFile) && !layout.holds(target, isTerraformSource);
  return [{ path, isRead: false, mayBeFolder: isExplicit && !isConfiguration }];
}

function isTerragruntFile(name: string): boolean {
  return name.endsWith(".hcl");
}
