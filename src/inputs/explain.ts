import type { Cluster } from "../model/cluster.ts";
import { INPUT_RULES, listObserved, type ObservedInputs } from "../model/inputs.ts";
import type { Tree } from "../model/repo.ts";
import { findInputFiles, openTreeScan, scanCluster } from "./cluster-inputs.ts";
import type { ScanTask } from "./scan-task.ts";

export interface ExplainedInput {
  path: string;
  reason: string;
}

const FOLDER_WORDS = {
  terraform: "the Terraform folder",
  kustomization: "the kustomization",
  chart: "the chart",
  manifests: "the folder",
  data: "the folder",
};

/** Each input, with the shortest way in which the spec leads to it. */
export async function explainInputs(
  tree: Tree,
  cluster: Cluster,
  all: Cluster[],
  observed?: ObservedInputs,
): Promise<ExplainedInput[]> {
  const { files } = await findInputFiles(tree, cluster, all, { observed: listObserved({ observed }) });
  const { scan } = await openTreeScan(tree, all, INPUT_RULES);
  const reasons = new Map<string, string>();
  const give = (paths: string[], reason: string) => {
    for (const path of paths) if (!reasons.has(path)) reasons.set(path, reason);
  };
  const spec = scan.layout.resolve(cluster.file);
  give([...spec.links, spec.path], "the spec");
  give(cluster.bases ?? [], "extended by the spec");
  for (const { task, result } of await scanCluster(scan, cluster)) give(result.files, describeTask(task));
  give(observed?.plan ?? [], "read by a plan");
  give(observed?.apply ?? [], "read by an apply");
  return files.map((path) => ({ path, reason: reasons.get(path) ?? "" }));
}

function describeTask(task: ScanTask | undefined): string {
  switch (task?.type) {
    case undefined:
      return "named in the spec";
    case "glob":
      return `matches watch ${task.glob}`;
    case "folder":
      return `in ${FOLDER_WORDS[task.kind]} ${task.dir}`;
    case "command-folder":
      return `in the folder ${task.dir}, where a command may read anything`;
    case "module":
      return `named in the module ${task.dir}`;
    case "unit":
    case "kustomization":
    case "chart":
      return `named in the ${task.type} ${task.dir}`;
    case "script":
    case "var-file-or-template":
    case "possible-template":
      return `named in ${task.file}`;
    case "pattern":
      return `matches ${task.pattern}, a path in ${task.origin.dir}`;
    case "reference":
      return `named through a variable in ${task.origin.dir}`;
    case "version-files":
      return "chooses the engine's version";
  }
}
