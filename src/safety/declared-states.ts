import { canonical } from "../lib/digest.ts";
import { memoize, memoizeAsync } from "../lib/memoize.ts";
import { decodeText } from "../lib/text.ts";
import type { Cluster, Stage } from "../model/cluster.ts";
import type { Tree } from "../model/repo.ts";
import { desiredStateOf } from "../model/stage-order.ts";
import { readClusters } from "../spec/discover.ts";
import { childPath, isTerraformSource } from "../spec/paths.ts";

/** One stage's hold on a state. */
export interface StateUse {
  cluster: string;
  file: string;
  stage: string;
  /** Equal for one state. Nothing when it is not known. */
  state?: string;
}

const byTree = new WeakMap<Tree, Promise<StateUse[]>>();

/**
 * Stages whose specs spell out one and the same state, which shows before either was ever planned. Where `setup` or a
 * variable may choose the backend, only their plans can tell.
 */
export function findDeclaredStateUses(tree: Tree): Promise<StateUse[]> {
  return memoizeAsync(byTree, tree, async () => {
    const holders = new Map<string, { dir: string; claims: StateUse[] }>();
    for (const cluster of (await readClusters(tree)).clusters) {
      for (const stage of cluster.stages) {
        const place = placeOf(cluster, stage);
        if (!place) continue;
        const { claims } = memoize(holders, place.state, () => ({ dir: place.dir, claims: [] }));
        claims.push({ cluster: cluster.name, file: cluster.file, stage: stage.name, state: place.state });
      }
    }
    const shared: StateUse[] = [];
    for (const { dir, claims } of holders.values()) {
      if (claims.length > 1 && !(await hasOpenBackend(tree, dir))) shared.push(...claims);
    }
    return shared;
  });
}

function placeOf(cluster: Cluster, stage: Stage): { state: string; dir: string } | undefined {
  const { engine } = stage;
  if (engine.kind !== "terraform" || desiredStateOf(cluster, stage) === "abandoned") return undefined;
  const chooser = cluster.setup === undefined ? cluster.env : cluster.name;
  return {
    state: canonical([engine.dir, engine.workspace ?? "default", engine.backendConfig, chooser]),
    dir: engine.dir,
  };
}

/** OpenTofu lets variables into a backend's settings. */
async function hasOpenBackend(tree: Tree, dir: string): Promise<boolean> {
  const prefix = childPath(dir, "");
  const own = (path: string) =>
    path.startsWith(prefix) && !path.slice(prefix.length).includes("/") && isTerraformSource(path);
  for (const path of [...tree.files.keys()].filter(own)) {
    const text = decodeText(await tree.read(path)).replace(/\$\{([^{}]*)\}/g, " $1 ");
    if (/\b(?:backend\s+"[^"]*"|cloud)\s*\{(?:[^{}]|\{[^{}]*\})*?\b(?:var|local)\./.test(text)) return true;
  }
  return false;
}
