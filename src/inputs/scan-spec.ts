import { posix } from "node:path";
import { holderOf, type Cluster, type Stage, type TerraformSettings, type VarValue } from "../model/cluster.ts";
import { FIRST_INPUT_RULES } from "../model/inputs.ts";
import { pathAndAncestors } from "../spec/paths.ts";
import { findCommandReferences } from "./command-references.ts";
import { describeEnginePaths } from "./engine-paths.ts";
import { detectKubernetesPackage, followReferences, resolveAndAddLinks } from "./follow-reference.ts";
import { KUSTOMIZATION_FILES } from "./kubernetes-references.ts";
import { isExplicitPath, type PathReference } from "./reference.ts";
import type { ScanContext, ScanResult, ScanTask } from "./scan-task.ts";

/** Where the search starts: what a spec names outside its stages. */
export function scanClusterSpec(scan: ScanContext, cluster: Cluster): ScanResult {
  const result: ScanResult = { files: [], next: cluster.watch.map((glob) => ({ type: "glob", glob })) };
  const { setup, kubeconfig } = cluster;
  if (setup) addCommand(scan, result, setup, holderOf(cluster, "setup").dir);
  if (kubeconfig && "command" in kubeconfig)
    addCommand(scan, result, kubeconfig.command, holderOf(cluster, "kubeconfig.command").dir);
  if (kubeconfig && "file" in kubeconfig) addFile(scan, result, kubeconfig.file);
  return result;
}

/** What one stage of a spec names. */
export function scanStageSpec(scan: ScanContext, cluster: Cluster, stage: Stage): ScanResult {
  const { engine, ready } = stage;
  const result: ScanResult = { files: [], next: [] };
  const dirOf = (key: string) => holderOf(cluster, key, stage).dir;
  const commands: [command: string, dir: string][] = [];
  for (const check of ready) if ("command" in check) addCommand(scan, result, check.command, dirOf("ready"));
  switch (engine.kind) {
    case "terraform":
      addTerraformStage(scan, result, engine);
      break;
    case "terragrunt":
      addRootFolder(scan, result, engine, (dir) => ({ type: "unit", dir }));
      break;
    case "helm":
      if ("dir" in engine.chart) addKubernetesPath(scan, result, engine.chart.dir);
      for (const path of [...engine.values, ...engine.secretValues]) addFile(scan, result, path);
      break;
    case "manifests":
      if ("path" in engine.source) addKubernetesPath(scan, result, engine.source.path);
      else commands.push([engine.source.render, dirOf("manifests.render")]);
      break;
    case "script":
      commands.push([engine.plan, dirOf("script.plan")], [engine.apply, dirOf("script.apply")]);
      break;
    default:
      engine satisfies never;
  }
  const dirs = new Set([cluster.dir, ...commands.map(([, dir]) => dir)]);
  for (const [command, dir] of commands) addCommand(scan, result, command, dir);
  // A command does not say all that it reads, so without a `watch` its whole folder counts, and the spec's.
  if (commands.length > 0 && cluster.watch.length === 0 && scan.rules > FIRST_INPUT_RULES)
    for (const dir of dirs) result.next.push({ type: "command-folder", dir });
  // The environment may name files too, as in `TF_CLI_ARGS_plan: -var-file=../common.tfvars`.
  const { cwd } = describeEnginePaths(engine);
  const references = Object.values(cluster.env).flatMap((value) =>
    findCommandReferences(value, scan.rules).map(({ path }) => toPossibleReference(path)),
  );
  for (const key of ["setup", "kubeconfig.command"]) dirs.add(holderOf(cluster, key).dir);
  for (const dir of dirs.add(dirOf("ready")))
    followReferences(scan, result, references, { reader: "command", dir, cwd: cwd ?? dir });
  return result;
}

/** The folders of all specs, and the files and folders that they name outright. */
export function findClaimedPaths(scan: ScanContext, clusters: Cluster[]): Set<string> {
  const claimed = new Set<string>();
  for (const cluster of clusters) {
    for (const path of [cluster.dir, ...(cluster.bases ?? [])]) claimed.add(path);
    for (const { files, next } of [
      scanClusterSpec(scan, cluster),
      ...cluster.stages.map((stage) => scanStageSpec(scan, cluster, stage)),
    ]) {
      for (const file of files) claimed.add(file);
      for (const task of next)
        if (["module", "unit", "chart", "kustomization", "folder"].includes(task.type) && "dir" in task)
          claimed.add(task.dir);
    }
  }
  return claimed;
}

function addCommand(scan: ScanContext, result: ScanResult, command: string, dir: string): void {
  followReferences(scan, result, findCommandReferences(command, scan.rules), { reader: "command", dir, cwd: dir });
}

/** Returns the file's real path, when it is an input. */
function addFile(scan: ScanContext, result: ScanResult, written: string): string | undefined {
  const { kind, path } = resolveAndAddLinks(scan, result, written);
  if (kind !== "file" || !scan.filter.includesNamed(path, true)) return undefined;
  result.files.push(path);
  return path;
}

function addKubernetesPath(scan: ScanContext, result: ScanResult, written: string): void {
  const isKustomization = KUSTOMIZATION_FILES.includes(posix.basename(written));
  const { kind, path } = resolveAndAddLinks(scan, result, isKustomization ? posix.dirname(written) : written);
  if (kind !== "folder") addFile(scan, result, written);
  else result.next.push(detectKubernetesPackage(scan.layout, path) ?? { type: "folder", dir: path, kind: "manifests" });
}

function addTerraformStage(scan: ScanContext, result: ScanResult, settings: TerraformSettings): void {
  const { vars, varFiles, backendConfig } = settings;
  const cwd = addRootFolder(scan, result, settings, (dir) => ({ type: "module", dir, cwd: dir }));
  for (const written of backendConfig.files) addFile(scan, result, written);
  for (const written of varFiles) {
    const file = addFile(scan, result, written);
    if (file) result.next.push({ type: "var-file-or-template", file, dir: cwd, cwd });
  }
  const paths = listStrings(vars).filter((text) => !/^\/|[\n*]/.test(text));
  followReferences(scan, result, paths.map(toPossibleReference), { reader: "terraform", dir: cwd, cwd });
}

/** Adds a root or a unit, and the files that choose its engine. Returns its real path. */
function addRootFolder(
  scan: ScanContext,
  result: ScanResult,
  { dir, binary, version }: Pick<TerraformSettings, "dir" | "binary" | "version">,
  toTask: (dir: string) => ScanTask,
): string {
  const { kind, path } = resolveAndAddLinks(scan, result, dir);
  if (kind === "folder") result.next.push(toTask(path));
  if (!version || !binary)
    result.next.push(...pathAndAncestors(dir).map((above): ScanTask => ({ type: "version-files", dir: above })));
  return path;
}

/** For a value that may or may not be a path. */
function toPossibleReference(path: string): PathReference {
  return { path, isRead: false, mayBeFolder: isExplicitPath(path) };
}

function listStrings(value: VarValue): string[] {
  return typeof value === "string" ? [value] : Object.values(value ?? {}).flatMap(listStrings);
}
