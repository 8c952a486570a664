import type { Cluster, Stage } from "../model/cluster.ts";
import { canonical } from "../model/digest.ts";
import type { Finding } from "../model/problem.ts";
import type { Tree } from "../model/repo.ts";
import type { Named } from "./fleet-checks.ts";
import { remember } from "./memo.ts";
import { childOf, isTerraformSource } from "./paths.ts";
import { decodeText } from "./text.ts";

/**
 * Stages that spell out one and the same state. Where `setup` or a variable may choose the backend, only a plan can
 * tell, and the check is made again there.
 */
export async function checkStates(specs: Named[], tree: Tree): Promise<Finding[]> {
  const holders = new Map<string, { spec: Named; index: number; dir: string }[]>();
  for (const spec of specs) {
    for (const [index, stage] of spec.cluster?.stages.entries() ?? []) {
      const place = spec.cluster && placeOf(spec.cluster, stage);
      if (place) remember(holders, place.key, () => []).push({ spec, index, dir: place.dir });
    }
  }
  const findings: Finding[] = [];
  for (const same of holders.values()) {
    if (!same[0] || same.length < 2 || (await hasOpenBackend(tree, same[0].dir))) continue;
    for (const [position, { spec, index }] of same.entries()) {
      const other = same[position === 0 ? 1 : 0];
      const what = `This stage has the same state as stage ${other?.spec.cluster?.stages[other.index]?.name} in ${other?.spec.document.file}, so applying either would undo the other.`;
      findings.push(
        spec.document.finding(
          ["stages", index, "terraform"],
          what,
          "Give each its own `workspace`, or its own key in `backendConfig`.",
        ),
      );
    }
  }
  return findings;
}

function placeOf(cluster: Cluster, { engine, state }: Stage): { key: string; dir: string } | undefined {
  if (engine.kind !== "terraform" || [cluster.state, state].includes("abandoned")) return undefined;
  const chooser = cluster.setup === undefined ? cluster.env : cluster.name;
  return {
    key: canonical([engine.dir, engine.workspace ?? "default", engine.backendConfig, chooser]),
    dir: engine.dir,
  };
}

/** OpenTofu lets variables into a backend's settings. */
async function hasOpenBackend(tree: Tree, dir: string): Promise<boolean> {
  const prefix = childOf(dir, "");
  const own = (path: string) =>
    path.startsWith(prefix) && !path.slice(prefix.length).includes("/") && isTerraformSource(path);
  for (const path of [...tree.files.keys()].filter(own)) {
    const text = decodeText(await tree.read(path));
    if (/\b(?:backend\s+"[^"]*"|cloud)\s*\{(?:[^{}]|\{[^{}]*\})*?\b(?:var|local)\./.test(text.replaceAll("${", "")))
      return true;
  }
  return false;
}
