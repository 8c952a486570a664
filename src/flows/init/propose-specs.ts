import { groupBy } from "../../report/group-by.ts";
import type { Cluster } from "../../model/cluster.ts";
import { Problem } from "../../model/problem.ts";
import type { Tree } from "../../model/repo.ts";
import { readClusters } from "../../spec/discover.ts";
import { readLayout } from "../../spec/layout.ts";
import { namesOf } from "../../spec/rules.ts";
import { listSome, type SpecDraft } from "./draft.ts";
import { findDrafts, type LocalClone } from "./find-drafts.ts";
import { layOutSpecs, type NamedDraft, type ProposedFile } from "./lay-out-specs.ts";
import { linkDrafts } from "./link-drafts.ts";
import { nameClusters } from "./name-clusters.ts";

export interface SpecProposal {
  /** Specs, and their bases. */
  specs: ProposedFile[];
  /** What only the user can settle. */
  notes: string[];
}

/** Specs for what no spec names yet. */
export async function proposeSpecs(tree: Tree, clone: LocalClone): Promise<SpecProposal> {
  const { all: clusters, findings } = await readClusters(tree);
  // A spec that cannot be read may name any of them, and two specs must never share a state.
  if (findings.length > 0) throw new Problem(findings);
  const layout = await readLayout(tree);
  const owners = new Map(clusters.flatMap((cluster) => listStageFolders(cluster).map((dir) => [dir, cluster.name])));
  const { drafts, notes } = await findDrafts(layout, clone, ({ dir }) => owners.has(dir));

  const wanted = drafts.filter(({ dir }) => !owners.has(dir));
  const names = nameClusters(drafts, wanted, clone.name, clusters.flatMap(namesOf));
  const named = wanted.map((draft) => withName(draft, names.get(draft) ?? ""));
  for (const draft of drafts) names.set(draft, names.get(draft) ?? owners.get(draft.dir) ?? "");
  await linkDrafts(layout, named, clusters, names);
  return { specs: layOutSpecs(named, (path) => tree.files.has(path)), notes: [...listMarks(named), ...notes] };
}

function withName(draft: SpecDraft, name: string): NamedDraft {
  if (draft.engine !== "helm" && draft.engine !== "manifests") return { ...draft, name };
  const value = `KUBECONFIG_${name.toUpperCase().replace(/\W/g, "_")}`;
  const kubeconfig = { value, guess: "Set this variable in the job, or change `kubeconfig`." };
  return { ...draft, name, settings: { ...draft.settings, "kubeconfig.env": kubeconfig } };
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

/** What is marked in the specs, once for all that have the same mark. */
function listMarks(drafts: NamedDraft[]): string[] {
  const marks = drafts.flatMap(({ name, settings, remarks }) => [
    ...remarks.map(({ kind, text }) => ({ name, text: `${kind}: ${text}` })),
    ...Object.entries(settings).flatMap(([key, { guess }]) =>
      guess ? { name, text: `GUESS: \`${key}\`. ${guess}` } : [],
    ),
  ]);
  return [...groupBy(marks, ({ text }) => text).values()].map(
    (same) => `${same[0]?.text} (${listSome(same.map(({ name }) => name))})`,
  );
}
