import { memoizeAsync } from "../../lib/memoize.ts";
import { groupBy } from "../../report/group-by.ts";
import type { Layout } from "../../spec/layout.ts";
import { draftAtlantisProjects, readAtlantisFile } from "./atlantis/read-atlantis.ts";
import { addRemark, listSome, newDraft, type SpecDraft } from "./draft.ts";
import { chooseEngine, readEngineEvidence, type LocalEngines } from "./engine-evidence.ts";
import { draftKubernetesPackages } from "./find-packages.ts";
import { findRoots } from "./find-roots.ts";
import { draftUnit, findUnits } from "./find-units.ts";
import { readGitOps } from "./gitops.ts";
import { listOwnFiles } from "./repository-files.ts";
import { markRootGaps } from "./root-gaps.ts";
import { draftRootVariants, type LocalWorkspaces } from "./root-variants.ts";
import { findSettingsFiles } from "./settings-files.ts";
import { readTerraformFolders } from "./terraform-folders.ts";

/** What the clone knows beyond the files that git sees. */
export interface LocalClone {
  /** The name for a cluster whose root is the top of the repository. */
  name: string;
  workspaces(dir: string): LocalWorkspaces;
  engines(dir: string): Promise<LocalEngines>;
}

interface FoundDrafts {
  drafts: SpecDraft[];
  /** What was left out, and why. */
  notes: string[];
}

/** All that a repository has that could be a cluster, whether a spec names it or not. It runs none of its code. */
export async function findDrafts(
  layout: Layout,
  clone: LocalClone,
  isNamed: (draft: SpecDraft) => boolean,
): Promise<FoundDrafts> {
  const paths = listOwnFiles(layout);
  const { drafts: roots, notes } = await draftRootsAndUnits(layout, paths, clone, isNamed);
  const gitOps = await readGitOps(layout, paths);
  const packages = await draftKubernetesPackages(layout, paths);
  const ofFlux = gitOps.clusters.map((dir) => newDraft("manifests", dir, { settings: { prune: { value: "false" } } }));
  // Beside Terraform, nothing says which cluster a package is for, or that Terraform does not install it itself.
  const drafts = roots.length > 0 ? roots : ofFlux.length > 0 ? ofFlux : packages;

  for (const draft of drafts) {
    const applier = gitOps.applierOf(draft.dir);
    const risk = "Two tools would undo each other's changes: stop it doing so, or delete this spec.";
    if (applier)
      addRemark(draft, "WARNING", `${applier.tool} already applies ${draft.dir}, as ${applier.file} says. ${risk}`);
  }
  const unused = drafts === packages ? [] : packages.filter((one) => !isNamed(one));
  for (const same of groupBy(unused, ({ dir, engine }) => gitOps.applierOf(dir)?.tool ?? engine).values()) {
    const [{ dir, engine }] = same as [SpecDraft];
    const [dirs, tool] = [
      listSome(
        same.map((one) => one.dir),
        20,
      ),
      gitOps.applierOf(dir)?.tool,
    ];
    notes.push(
      tool
        ? `${tool} already applies ${dirs}, so they get no spec of their own.`
        : `No spec names these ${engine === "helm" ? "charts" : "kustomizations"}: ${dirs}. To have one applied, add a \`${engine}\` stage and a \`kubeconfig\` to its cluster's spec.`,
    );
  }
  return { drafts, notes };
}

async function draftRootsAndUnits(
  layout: Layout,
  paths: string[],
  clone: LocalClone,
  isNamed: (draft: SpecDraft) => boolean,
): Promise<FoundDrafts> {
  const [folders, { units, notes }, atlantis, evidence] = await Promise.all([
    readTerraformFolders(layout, paths),
    findUnits(layout, paths),
    readAtlantisFile(layout),
    readEngineEvidence(layout, paths),
  ]);
  const { roots, doubtful } = findRoots(layout, [...folders.values()], units);
  const files = await findSettingsFiles(layout, paths, folders, roots);
  let drafts = [
    ...roots.flatMap((root) => draftRootVariants(layout, root, files.get(root.dir) ?? [], clone.workspaces(root.dir))),
    ...(await Promise.all(units.map((unit) => draftUnit(layout, unit)))),
  ];
  if (atlantis) {
    const applied = await draftAtlantisProjects(layout, atlantis, drafts);
    drafts = applied.drafts;
    notes.push(...applied.notes);
    // Terraform is Atlantis's default, though its server may have another. What a pipeline beside it installs is only a sign.
    if (evidence.pipeline?.binary === "tofu") evidence.hint = { binary: "tofu", where: "the workflows and scripts" };
    evidence.pipeline = evidence.hint?.binary === "tofu" ? undefined : { binary: "terraform" };
  }
  const left = doubtful.filter(
    (dir) => !drafts.some((draft) => draft.dir === dir) && !isNamed(newDraft("terraform", dir)),
  );
  if (left.length > 0)
    notes.push(
      `No spec was written for folders that have no backend, and look like modules or tests: ${listSome(left, 20)}.`,
    );

  const engines = new Map<string, Promise<LocalEngines>>();
  for (const draft of drafts.filter((one) => !isNamed(one))) {
    chooseEngine(draft, await memoizeAsync(engines, draft.dir, () => clone.engines(draft.dir)), evidence);
    const root = draft.engine === "terraform" && folders.get(draft.dir);
    if (root) await markRootGaps(layout, draft, root);
  }
  return { drafts, notes };
}
