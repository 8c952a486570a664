import type { Cluster } from "../model/cluster.ts";
import { INPUT_RULES } from "../model/inputs.ts";
import type { Tree } from "../model/repo.ts";
import { readClusters } from "../spec/discover.ts";
import { openTreeScan, scanCluster } from "./cluster-inputs.ts";
import { readInputs } from "./read-inputs.ts";
import type { ScanTask } from "./scan-task.ts";

/**
 * The inputs that a cluster is sure to read. Left out are those that only lie in a Terraform folder, and with
 * `commandFolders: false`, in a folder where a command may read anything.
 */
export async function findNamedInputs(
  tree: Tree,
  { name }: Cluster,
  { commandFolders }: { commandFolders: boolean },
): Promise<string[]> {
  const { cluster, files } = await readInputs(tree, name);
  if (!cluster) return [];
  const { scan } = await openTreeScan(tree, (await readClusters(tree)).all, INPUT_RULES);
  const onlyLists = (task?: ScanTask) =>
    task?.type === "folder" ? task.kind === "terraform" : task?.type === "command-folder" && !commandFolders;
  const steps = (await scanCluster(scan, cluster)).filter(({ task }) => !onlyLists(task));
  const named = new Set(steps.flatMap(({ result }) => result.files));
  return files.filter((path) => named.has(path));
}
