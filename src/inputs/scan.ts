import { memoizeAsync } from "../lib/memoize.ts";
import { decodeText } from "../lib/text.ts";
import type { Cluster } from "../model/cluster.ts";
import type { Layout } from "../spec/layout.ts";
import { findCommandReferences } from "./command-references.ts";
import { InputFilter } from "./filter.ts";
import { followReference, followReferences } from "./follow-reference.ts";
import { memoizeByRules } from "./memoize-by-rules.ts";
import { joinPartialPaths } from "./passed-paths.ts";
import { CLUSTER_NAME, WILDCARD, WORKSPACE_NAME } from "./reference.ts";
import { scanCommandFolder } from "./scan-command-folder.ts";
import { scanFolder, scanGlob, scanPattern } from "./scan-files.ts";
import { scanChart, scanKustomization } from "./scan-kubernetes.ts";
import { findClaimedPaths } from "./scan-spec.ts";
import type { ScanContext, ScanResult, ScanTask } from "./scan-task.ts";
import { scanModule, scanPossibleTemplate, scanVarFileOrTemplate, scanVersionFiles } from "./scan-terraform.ts";
import { scanUnit } from "./scan-terragrunt.ts";

const readScript = memoizeByRules((_file, bytes, rules) =>
  bytes.length > 1024 * 1024 || bytes.includes(0) ? [] : findCommandReferences(decodeText(bytes), rules),
);

export function createScanContext(layout: Layout, clusters: Cluster[], rules: number): ScanContext {
  let claimed: Set<string> | undefined;
  const scan: ScanContext = {
    layout,
    rules,
    filter: new InputFilter(layout, clusters, rules),
    claimedPaths: () => (claimed ??= findClaimedPaths(scan, clusters)),
    results: new Map(),
    modules: new Map(),
  };
  return scan;
}

/** What one task found. With no task, it is what the spec itself names. */
export interface ScanStep {
  task?: ScanTask;
  result: ScanResult;
}

/** Every step that `start` leads to. It goes breadth first, so that the reads of one level are batched. */
export async function findReachableSteps(
  scan: ScanContext,
  start: ScanResult,
  names: { cluster: string; workspace?: string },
): Promise<ScanStep[]> {
  const steps: ScanStep[] = [{ result: start }];
  const seen = new Set<string>();
  const runNew = (tasks: ScanTask[]) =>
    tasks.flatMap((next) => {
      const task = fillPlaceholders(next, names.cluster, names.workspace ?? WILDCARD);
      const key = JSON.stringify(task);
      if (seen.has(key)) return [];
      seen.add(key);
      return runOnce(scan, key, task).then((result) => ({ task, result }));
    });
  for (let level = [...steps]; level.length > 0;) {
    const pending = runNew(level.flatMap(({ result }) => result.next));
    level = await Promise.all(
      pending.length > 0
        ? pending
        : runNew(
            joinPartialPaths(
              scan,
              steps.map(({ result }) => result),
            ),
          ),
    );
    for (const step of level) steps.push(step);
  }
  return steps;
}

function fillPlaceholders(task: ScanTask, cluster: string, workspace: string): ScanTask {
  if (task.type !== "reference") return task;
  const path = task.reference.path.replaceAll(CLUSTER_NAME, cluster).replaceAll(WORKSPACE_NAME, () => workspace);
  return { ...task, reference: { ...task.reference, path } };
}

function runOnce(scan: ScanContext, key: string, task: ScanTask): Promise<ScanResult> {
  return memoizeAsync(scan.results, key, async () => {
    const result: ScanResult = { files: [], next: [] };
    await runTask(scan, result, task);
    return result;
  });
}

async function runTask(scan: ScanContext, result: ScanResult, task: ScanTask): Promise<void> {
  switch (task.type) {
    case "folder":
      return scanFolder(scan, result, task.dir, task.kind, !task.nested);
    case "command-folder":
      return scanCommandFolder(scan, result, task.dir);
    case "glob":
      return scanGlob(scan, result, task.glob);
    case "pattern":
      return scanPattern(scan, result, task);
    case "reference":
      return followReference(scan, result, task.reference, task.origin);
    case "script": {
      const references = await readScript(scan.rules)(scan.layout, task.file, task.file);
      return followReferences(scan, result, references, { reader: "command", dir: task.dir, cwd: task.cwd });
    }
    case "module":
      return scanModule(scan, result, task);
    case "unit":
      return scanUnit(scan, result, task.dir);
    case "var-file-or-template":
      return scanVarFileOrTemplate(scan, result, task);
    case "possible-template":
      return scanPossibleTemplate(scan, result, task);
    case "version-files":
      return scanVersionFiles(scan, result, task.dir);
    case "kustomization":
      return scanKustomization(scan, result, task.dir);
    case "chart":
      return scanChart(scan, result, task.dir);
  }
}
