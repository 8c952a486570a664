import { posix } from "node:path";
import { canonical } from "../lib/digest.ts";
import { backendUsesVariables } from "../lib/hcl/backend.ts";
import { memoize, memoizeAsync } from "../lib/memoize.ts";
import { decodeText } from "../lib/text.ts";
import type { Cluster } from "../model/cluster.ts";
import { traitsOf } from "../model/engine-traits.ts";
import type { Tree } from "../model/repo.ts";
import { desiredStateOf } from "../model/stage-order.ts";
import { readClusters } from "../spec/discover.ts";
import { isTerraformSource } from "../spec/paths.ts";

/** One stage's use of a state. */
export interface StateUse {
  cluster: string;
  file: string;
  stage: string;
  /** Equal for one state. Missing when it is not known. */
  state?: string;
}

const byTree = new WeakMap<Tree, Promise<StateUse[]>>();

/**
 * Stages whose specs declare one and the same state, which shows before either was ever planned. Where `setup` or a
 * variable may choose the backend, only their plans can tell.
 */
export function findDeclaredStateUses(tree: Tree, previews: Cluster[] = []): Promise<StateUse[]> {
  const find = async () => {
    const byState = new Map<string, { dir: string; uses: StateUse[] }>();
    for (const cluster of [...(await readClusters(tree)).clusters, ...previews]) {
      for (const stage of cluster.stages) {
        const settings = traitsOf(stage).state;
        if (!settings || desiredStateOf(cluster, stage) === "abandoned") continue;
        const { dir, workspace = "default", backendConfig } = settings;
        const state = canonical([
          dir,
          workspace,
          backendConfig,
          cluster.setup === undefined ? cluster.env : cluster.name,
        ]);
        const { uses } = memoize(byState, state, () => ({ dir, uses: [] }));
        uses.push({ cluster: cluster.name, file: cluster.file, stage: stage.name, state });
      }
    }
    const shared: StateUse[] = [];
    for (const { dir, uses } of byState.values()) {
      if (uses.length > 1 && !(await hasVariableBackend(tree, dir))) shared.push(...uses);
    }
    return shared;
  };
  return previews.length > 0 ? find() : memoizeAsync(byTree, tree, find);
}

/** OpenTofu lets variables into a backend's settings. */
async function hasVariableBackend(tree: Tree, dir: string): Promise<boolean> {
  const isOwnSource = (path: string) => posix.dirname(path) === dir && isTerraformSource(path);
  for (const path of [...tree.files.keys()].filter(isOwnSource)) {
    if (backendUsesVariables(decodeText(await tree.read(path)))) return true;
  }
  return false;
}
