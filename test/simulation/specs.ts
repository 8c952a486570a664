import type { Edits, Files } from "./git.ts";
import type { Random } from "./random.ts";

/** The stage that reads an output of an earlier one, in the schedules that have such a stage. */
export const DEPENDENT_STAGE = "aa/apps";
/** The stage that runs a script, likewise. */
export const SCRIPT_STAGE = "aa/tool";

/** The stage that reads the output of another cluster's, `aa/infra`, likewise. */
export const READING_STAGE = "bb/infra";
export type UpstreamRead = "varsFrom" | "remote state";

export const REMOTE_STATE = `data "terraform_remote_state" "aa" {
  backend = "local"
  config = { path = "../../aa/infra/terraform.tfstate" }
}
locals { label = data.terraform_remote_state.aa.outputs.size }
`;

/** What the policy asks for one cluster name, beyond an approval. */
export interface NameRule {
  clusters: string;
  apply?: "manual";
  requireLgtm?: true;
}

const POLICY = ".github/slipway.yaml";

/** The simulation knows a cluster by its first name, which its folder and its spec's file keep after a rename. */
export function clusterOf(name: string): string {
  return name.replace(/(?<=^\w\w)2$/, "");
}

function newNameOf(cluster: string): string {
  return `${cluster}2`;
}

export function specPath(cluster: string): string {
  return `${cluster}.slipway.yaml`;
}

export function readSpec(
  files: Files,
  cluster: string,
): { name: string; state?: string; after?: string[]; ignore?: string[] } {
  return JSON.parse(files[specPath(cluster)]);
}

export function writeSpec(
  name: string,
  stages: string[],
  options: { after?: string[]; varsFrom: boolean; upstream?: UpstreamRead },
): Files {
  const engineOf = (dir: string) => {
    if (dir === SCRIPT_STAGE) return { script: { plan: "nodes diff", apply: "nodes sync" } };
    if (dir === READING_STAGE && options.upstream === "varsFrom")
      return { terraform: { dir, varsFrom: { label: "aa/infra.size" } } };
    const readsOutput = options.varsFrom && dir === DEPENDENT_STAGE;
    return { terraform: { dir, ...(readsOutput && { varsFrom: { label: "infra.size" } }) } };
  };
  const spec = {
    name,
    after: options.after,
    retry: { attempts: 2, timeout: "1m", backoff: "5s" },
    watch: stages.includes(SCRIPT_STAGE) ? [`${SCRIPT_STAGE}/**`] : undefined,
    stages: stages.map((dir) => ({ name: dir.split("/")[1], ...engineOf(dir) })),
    assets: { dir: `assets/${name}` },
  };
  return { [specPath(name)]: JSON.stringify(spec) };
}

export function isIgnored(files: Files, cluster: string, path: string): boolean {
  return readSpec(files, cluster).ignore?.includes(path) ?? false;
}

export function editSpec(files: Files, cluster: string, keys: object): Edits {
  return { [specPath(cluster)]: JSON.stringify({ ...readSpec(files, cluster), ...keys }) };
}

/** Renames a cluster, also in the `after` and `varsFrom` of the others. */
export function renameEdits(files: Files, cluster: string, clusters: string[]): Edits {
  const name = newNameOf(cluster);
  const edits = editSpec(files, cluster, { name, renamedFrom: cluster });
  for (const other of clusters) {
    if (readSpec(files, other).after?.includes(cluster))
      Object.assign(edits, editSpec(files, other, { after: [name] }));
    const text = edits[specPath(other)] ?? files[specPath(other)];
    const ref = `"${cluster}/infra.size"`;
    if (text.includes(ref)) edits[specPath(other)] = text.replace(ref, `"${name}/infra.size"`);
  }
  return edits;
}

/** Rules for each cluster's first name, and fewer for the name that a rename would give it. */
export function drawRules(random: Random, clusters: string[]): NameRule[] {
  const draw = (name: string, odds: number): NameRule => ({
    clusters: name,
    ...(random.chance(odds) && { apply: "manual" }),
    ...(random.chance(odds * 0.7) && { requireLgtm: true }),
  });
  const rules = clusters.flatMap((cluster) => [draw(cluster, 0.7), draw(newNameOf(cluster), 0.3)]);
  return rules.filter((rule) => rule.apply ?? rule.requireLgtm);
}

export function writePolicy(rules: object[], dashboard = false): Files {
  if (dashboard) return { [POLICY]: JSON.stringify({ dashboard, rules }) };
  return rules.length > 0 ? { [POLICY]: JSON.stringify({ rules }) } : {};
}

/** The rules for a cluster's first name and, once it is renamed, for its new one. */
export function readRules(files: Files, cluster: string): NameRule[] {
  const names = [cluster, readSpec(files, cluster).name];
  const rules: NameRule[] = POLICY in files ? JSON.parse(files[POLICY]).rules : [];
  return rules.filter((rule) => names.includes(rule.clusters));
}
