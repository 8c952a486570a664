import { posix } from "node:path";
import { FIRST_INPUT_RULES } from "../model/inputs.ts";
import type { Layout } from "../spec/layout.ts";
import { isTerraformSource, isWithin } from "../spec/paths.ts";
import { KUSTOMIZATION_FILES } from "./kubernetes-references.ts";
import {
  WILDCARD,
  CLUSTER_NAME,
  OWN_DIR,
  REPO_ROOT,
  WORKING_DIR,
  WORKSPACE_NAME,
  type PathReference,
} from "./reference.ts";
import { notePartialPath } from "./passed-paths.ts";
import type { ReferenceOrigin, ScanContext, ScanResult, ScanTask } from "./scan-task.ts";

const SCRIPT = /\.(?:sh|bash|zsh|py|rb|ps1|[cm]?js)$/;
/** Files of other tools that name paths much as a script does. */
const TOOL_FILE =
  /(?:^|\/)(?:(?:GNUm|[Mm])akefile|[Jj]ustfile|(?:helmfile|Taskfile)[\w.-]*)$|\.(?:mk|jsonnet|libsonnet)$/;
const TEMPLATE = /\.(?:tftpl|tpl|tmpl)$/;

/** Resolves a path. The symlinks on the way, and the submodule that it may lie in, are added as inputs. */
export function resolveAndAddLinks({ layout, filter }: ScanContext, result: ScanResult, path: string) {
  const target = layout.resolve(path);
  const passed = target.kind === "submodule" ? [...target.links, target.path] : target.links;
  result.files.push(...passed.filter((link) => filter.includesNamed(link, true)));
  return target;
}

/** The task for a folder that is a kustomization or a chart. Nothing for any other. */
export function detectKubernetesPackage(layout: Layout, dir: string): ScanTask | undefined {
  const names = layout.names(dir);
  if (KUSTOMIZATION_FILES.some((name) => names.has(name))) return { type: "kustomization", dir };
  return names.has("Chart.yaml") ? { type: "chart", dir } : undefined;
}

export function followReferences(
  scan: ScanContext,
  result: ScanResult,
  references: PathReference[],
  origin: ReferenceOrigin,
): void {
  for (const reference of references) followReference(scan, result, reference, origin);
}

/** Adds the file that a reference names, or a task for the folder or the pattern that it names. */
export function followReference(
  scan: ScanContext,
  result: ScanResult,
  reference: PathReference,
  origin: ReferenceOrigin,
): void {
  const { path, isRead } = reference;
  if (path.includes(WORKSPACE_NAME) || path.includes(CLUSTER_NAME)) {
    result.next.push({ type: "reference", reference, origin });
    return;
  }
  if (origin.reader === "terraform") notePartialPath(scan, result, path, origin);
  const anchor = { [OWN_DIR]: origin.dir, [WORKING_DIR]: origin.cwd, [REPO_ROOT]: "." }[path.charAt(0)];
  // The text does not always show which folder a plain path is relative to, so both are tried.
  for (const base of anchor ? [anchor] : new Set([origin.cwd, origin.dir])) {
    const rest = anchor ? path.slice(1) : path;
    if (!rest.includes(WILDCARD)) followPath(scan, result, `${base}/${rest}`, reference, origin);
    else if (/(?:^|\/)\*$/.test(rest) && rest.indexOf(WILDCARD) === rest.length - 1) {
      followPath(scan, result, `${base}/${rest.slice(0, -1)}`, { ...reference, mayBeFolder: true }, origin);
    } else {
      result.next.push({
        type: "pattern",
        pattern: posix.join(base, rest),
        isRead: isRead && origin.reader !== "command",
        origin,
      });
    }
  }
}

function followPath(
  scan: ScanContext,
  result: ScanResult,
  written: string,
  { isRead, mayBeFolder, readsFolder }: PathReference,
  origin: ReferenceOrigin,
): void {
  const { kind, path } = resolveAndAddLinks(scan, result, written);
  const folderTask = kind === "folder" && mayBeFolder && chooseFolderTask(scan, path, origin, readsFolder);
  if (folderTask) result.next.push(folderTask);
  if (kind !== "file") return;
  const isScript = SCRIPT.test(path) || scan.layout.tree.files.get(path)?.kind === "executable";
  if (!scan.filter.includesNamed(path, isRead || isScript)) return;
  result.files.push(path);
  const { reader, dir, cwd } = origin;
  if (reader === "terraform" && TEMPLATE.test(path)) {
    result.next.push({ type: "var-file-or-template", file: path, dir, cwd });
  } else if (reader !== "kubernetes" && isScript) {
    result.next.push({ type: "script", file: path, dir: posix.dirname(path), cwd });
  } else if (reader === "command" && scan.rules > FIRST_INPUT_RULES) addToolFile(result, path, cwd);
  if (!TEMPLATE.test(path)) addPossibleTemplate(scan, result, path, origin);
}

export function addToolFile(result: ScanResult, file: string, cwd: string): void {
  if (TOOL_FILE.test(file)) result.next.push({ type: "script", file, dir: posix.dirname(file), cwd });
}

export function addPossibleTemplate(
  { rules }: ScanContext,
  result: ScanResult,
  file: string,
  { reader, dir, cwd }: ReferenceOrigin,
): void {
  if (reader === "terraform" && rules > FIRST_INPUT_RULES && !isTerraformSource(file))
    result.next.push({ type: "possible-template", file, dir, cwd });
}

function chooseFolderTask(
  { layout, rules }: ScanContext,
  dir: string,
  origin: ReferenceOrigin,
  isReadWhole = false,
): ScanTask | undefined {
  const kubernetesPackage = detectKubernetesPackage(layout, dir);
  if (kubernetesPackage) return kubernetesPackage;
  const isAncestor = isWithin(origin.dir, dir) || isWithin(origin.cwd, dir);
  const isModule = layout.holds(dir, isTerraformSource);
  // A command names a folder above it to build other paths, as in `ROOT=$(dirname "$0")/..`, not to read all of it.
  if (isAncestor && origin.reader === "command") return isReadWhole ? { type: "command-folder", dir } : undefined;
  if (isModule && origin.reader === "command") return { type: "module", dir, cwd: dir };
  if (origin.reader !== "terraform") return { type: "folder", dir, kind: "manifests" };
  // OpenTofu takes a module's `source` from a local or a variable, so any string that names a module may call it.
  if (isModule && !isAncestor && rules > FIRST_INPUT_RULES) return { type: "module", dir, cwd: origin.cwd };
  return { type: "folder", dir, kind: isAncestor || isModule ? "terraform" : "data" };
}
