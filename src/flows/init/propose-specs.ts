import { posix } from "node:path";
import type { Cluster, TerraformSettings } from "../../model/cluster.ts";
import { Problem } from "../../model/problem.ts";
import type { Tree } from "../../model/repo.ts";
import { clusterSchema } from "../../spec/cluster-schema.ts";
import { readClusters } from "../../spec/discover.ts";
import { LIMITS } from "../../spec/limits.ts";
import { childPath, isWithin } from "../../spec/paths.ts";
import { findStages, type TerraformRoot, type KubernetesPackage } from "./find-stages.ts";
import { findRootVariants, type RootVariant, type LocalWorkspaces } from "./root-variants.ts";

type EngineVersion = Pick<TerraformSettings, "binary" | "version">;

/** What the clone knows beyond the files that git sees. */
export interface LocalClone {
  /** The name for a cluster whose root is the top of the repository. */
  name: string;
  workspaces(dir: string): Promise<LocalWorkspaces>;
  /** What a spec must say for the action to run the same engine. Nothing when there is none here. */
  engine(dir: string): Promise<EngineVersion | undefined>;
}

export interface SpecProposal {
  specs: { path: string; text: string }[];
  /** What only the user can settle. */
  notes: string[];
}

/** A required status refuses pushes to the default branch, and Actions may not open a pull request by default. */
const ASSETS_LINES = [
  "assets:",
  "  branch: cluster-assets # needs no pull request when the default branch is protected",
];

/** Specs for what no spec names yet. */
export async function proposeSpecs(tree: Tree, clone: LocalClone): Promise<SpecProposal> {
  const { clusters, findings } = await readClusters(tree);
  // A spec that cannot be read may name any of them, and two specs must never share a state.
  if (findings.length > 0) throw new Problem(findings);
  const found = await findStages(tree);
  const named = new Set(clusters.flatMap(listStageFolders));
  const packages = found.packages.filter(({ dir }) => !named.has(dir));
  const proposal: SpecProposal = { specs: [], notes: [] };
  const drafts: { dir: string; label?: string; body: (name: string) => string[] }[] = [];

  for (const root of found.roots.filter(({ dir }) => !named.has(dir))) {
    const [engine, workspaces] = await Promise.all([clone.engine(root.dir), clone.workspaces(root.dir)]);
    const { variants, guessed } = findRootVariants(root, workspaces);
    proposal.notes.push(...listRootNotes(root, variants, { guessed, engine }));
    for (const variant of variants) {
      drafts.push({ dir: root.dir, label: variant.label, body: () => renderTerraformStage(root, variant, engine) });
    }
  }
  // Beside Terraform, nothing says which cluster they are for, or that Terraform does not install them itself.
  if (found.roots.length > 0) proposal.notes.push(...packages.map(describeUnusedPackage));
  else {
    drafts.push(...packages.map((one) => ({ dir: one.dir, body: (name: string) => renderKubernetesStage(one, name) })));
    if (packages.length > 0) proposal.notes.push(KUBERNETES_NOTE);
  }

  const names = chooseClusterNames(drafts, clone.name, clusters);
  drafts.forEach(({ dir, body }, index) => {
    const name = names[index] ?? "";
    // A spec inside a chart would be packed with it.
    const home = found.roots.length > 0 ? dir : ".";
    const text = [`name: ${yamlScalar(name)}`, ...body(name), ...ASSETS_LINES, ""].join("\n");
    proposal.specs.push({ path: childPath(home, `${name}.slipway.yaml`), text });
  });
  return proposal;
}

function listStageFolders({ stages }: Cluster): string[] {
  return stages.flatMap(({ engine }): string[] => {
    switch (engine.kind) {
      case "terraform":
      case "terragrunt":
        return [engine.dir];
      case "helm":
        return "dir" in engine.chart ? [engine.chart.dir] : [];
      case "manifests":
        return "path" in engine.source ? [engine.source.path] : [];
      case "script":
        return [];
    }
  });
}

/** Names each cluster after the shortest unique suffix of its path. */
function chooseClusterNames(
  drafts: { dir: string; label?: string }[],
  repository: string,
  existing: Cluster[],
): string[] {
  const words = drafts.map(({ dir, label }) => {
    const folders = dir.split("/").filter((part) => !/^(?:\.|terraform|tofu|tf)$/.test(part));
    return [repository, ...folders, ...(label ? [label] : [])];
  });
  const ending = (parts: string[], length: number) => slugify(parts.slice(-length).join("-"));
  const uses = new Map<string, number>();
  for (const parts of words) {
    for (const name of new Set(parts.map((_, at) => ending(parts, at + 1)))) uses.set(name, (uses.get(name) ?? 0) + 1);
  }
  const taken = new Set(
    existing.flatMap(({ name, renamedFrom = name }) => [name.toLowerCase(), renamedFrom.toLowerCase()]),
  );
  const isFree = (name: string) => !taken.has(name) && clusterSchema.shape.name.safeParse(name).success;
  return words.map((parts) => {
    const endings = parts.map((_, at) => ending(parts, at + 1));
    let name = endings.find((one) => uses.get(one) === 1 && isFree(one)) ?? endings.at(-1) ?? "";
    for (let number = 2; !isFree(name); number++) name = slugify(`${endings[0] || "cluster"}-${number}`);
    taken.add(name);
    return name;
  });
}

function slugify(text: string): string {
  const name = text
    .toLowerCase()
    .replace(/[^a-z\d_]+/g, "-")
    .slice(-LIMITS.nameLength);
  return name.replace(/^[-_]+|-+$/g, "");
}

function yamlScalar(text: string): string {
  return /^[\w./][\w./-]*$/.test(text) && !/^null$/i.test(text) ? text : JSON.stringify(text);
}

function renderTerraformStage(
  { dir }: TerraformRoot,
  { workspace, varFiles, backendFiles }: RootVariant,
  engine: EngineVersion = {},
): string[] {
  const list = (paths: string[]) =>
    paths.length > 0 && `[${paths.map((path) => yamlScalar(posix.relative(dir, path))).join(", ")}]`;
  const settings = {
    dir: ".",
    ...engine,
    workspace: workspace && yamlScalar(workspace),
    varFiles: list(varFiles),
    backendConfig: list(backendFiles),
  };
  const lines = Object.entries(settings).flatMap(([key, value]) => (value ? `      ${key}: ${value}` : []));
  return ["stages:", "  - name: infra", "    terraform:", ...lines];
}

function renderKubernetesStage({ kind, dir }: KubernetesPackage, name: string): string[] {
  const release = slugify(posix.basename(dir)).replaceAll("_", "-").slice(0, 53) || name;
  const engine =
    kind === "chart"
      ? `helm: { chart: ${yamlScalar(`./${dir}`)}, release: ${yamlScalar(release)}, namespace: default }`
      : `manifests: { path: ${yamlScalar(dir)} }`;
  const variable = `KUBECONFIG_${name.toUpperCase().replaceAll("-", "_")}`;
  return [
    `kubeconfig: { env: ${variable} }`,
    "stages:",
    `  - name: ${kind === "chart" ? "chart" : "manifests"}`,
    `    ${engine}`,
  ];
}

const KUBERNETES_NOTE =
  "Each spec takes its kubeconfig from a variable of its own: set it, or change `kubeconfig`. Check each chart's release and namespace.";

function describeUnusedPackage({ kind, dir }: KubernetesPackage): string {
  const key = kind === "chart" ? "helm" : "manifests";
  return `${dir} is a ${kind}. To have it applied, add a \`${key}\` stage and a \`kubeconfig\` to its cluster's spec.`;
}

function listRootNotes(
  root: TerraformRoot,
  variants: RootVariant[],
  { guessed, engine }: { guessed: boolean; engine?: EngineVersion },
): string[] {
  const outside = root.settingsFiles.some((path) => !isWithin(path, root.dir));
  const notes = [
    root.backend === "none" &&
      "has no backend, so its state is on this machine. The CLI can use it; the action needs a remote backend.",
    root.backend === "empty" &&
      variants.some(({ backendFiles }) => backendFiles.length === 0) &&
      "has an empty backend block. Put what you pass to `init` under `backendConfig`.",
    guessed && "is assumed to have a workspace for each var file, of the same name. Compare `workspace list`.",
    root.usesWorkspaces &&
      !variants.some(({ workspace }) => workspace) &&
      "uses workspaces. Write a spec with `workspace` for each.",
    outside && "is given var files from outside its folder. Check that they are its own.",
    !engine &&
      "has no tofu or terraform on this machine to take a version from. Set `binary` and `version`, and Slipway downloads it.",
  ];
  return notes.flatMap((note) => (note ? `${root.dir === "." ? "The root" : root.dir} ${note}` : []));
}
