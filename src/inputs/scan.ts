import { memoizeAsync } from "../lib/memoize.ts";
import { decodeText } from "../lib/text.ts";
import type { Cluster } from "../model/cluster.ts";
import type { Layout } from "../spec/layout.ts";
import { memoizeByBlob } from "../spec/parse-cache.ts";
import { findCommandReferences } from "./command-references.ts";
import { InputFilter } from "./filter.ts";
import { followReference, followReferences } from "./follow-reference.ts";
import { CLUSTER_NAME, WILDCARD, WORKSPACE_NAME } from "./reference.ts";
import { scanFolder, scanGlob, scanPattern } from "./scan-files.ts";
import { scanChart, scanKustomization } from "./scan-kubernetes.ts";
import type { ScanContext, ScanResult, ScanTask } from "./scan-task.ts";
import { scanModule, scanVarFileOrTemplate, scanVersionFiles } from "./scan-terraform.ts";

const readScript = memoizeByBlob((_file, bytes) =>
  bytes.length > 1024 * 1024 || bytes.includes(0) ? [] : findCommandReferences(decodeText(bytes)),
);

export function createScanContext(layout: Layout, clusters: Cluster[]): ScanContext {
  return { layout, filter: new InputFilter(layout, clusters), results: new Map(), modules: new Map() };
}

/** Every file that `start` leads to. It goes breadth first, so that the reads of one level are batched. */
export async function findReachableFiles(
  scan: ScanContext,
  start: ScanResult,
  names: { cluster: string; workspace?: string },
): Promise<string[]> {
  const files: string[][] = [];
  const seen = new Set<string>();
  for (let level = [start]; level.length > 0;) {
    const pending: Promise<ScanResult>[] = [];
    for (const result of level) {
      files.push(result.files);
      for (const task of result.next.map((next) =>
        fillPlaceholders(next, names.cluster, names.workspace ?? WILDCARD),
      )) {
        const key = JSON.stringify(task);
        if (!seen.has(key)) pending.push(runOnce(scan, key, task));
        seen.add(key);
      }
    }
    level = await Promise.all(pending);
  }
  return files.flat();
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
    case "glob":
      return scanGlob(scan, result, task.glob);
    case "pattern":
      return scanPattern(scan, result, task.pattern, task.isRead);
    case "reference":
      return followReference(scan, result, task.reference, task.origin);
    case "script": {
      const references = await readScript(scan.layout, task.file, task.file);
      return followReferences(scan, result, references, { reader: "command", dir: task.dir, cwd: task.cwd });
    }
    case "module":
      return scanModule(scan, result, task);
    case "var-file-or-template":
      return scanVarFileOrTemplate(scan, result, task);
    case "version-files":
      return scanVersionFiles(scan, result, task.dir);
    case "kustomization":
      return scanKustomization(scan, result, task.dir);
    case "chart":
      return scanChart(scan, result, task.dir);
  }
}
