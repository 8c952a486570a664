import { findEdits, type MergeCommits } from "../../inputs/edits.ts";
import { readInputs } from "../../inputs/read-inputs.ts";
import type { Cluster } from "../../model/cluster.ts";
import type { LedgerSnapshot } from "../../model/ledger.ts";
import { previewName, type PlannedPreview } from "../../model/preview.ts";
import type { Repo, Tree } from "../../model/repo.ts";
import { latestPlan, type ThreadRecord } from "../../model/thread.ts";
import { readClusters, readPreview } from "../../spec/discover.ts";
import type { NextRevision } from "../work.ts";

interface MergedPullTree {
  repo: Repo;
  thread: ThreadRecord;
  snapshot: LedgerSnapshot;
  commits: MergeCommits;
}

/** Every later preview runs a template's files, so an edit to them needs approval, although there is nothing to plan. */
export async function findTemplateEntries(
  { repo, thread, commits }: MergedPullTree,
  tree: Tree,
  touched: Set<string>,
): Promise<NextRevision["entries"]> {
  const edited = (await readClusters(tree)).templates.filter(({ name }) => touched.has(name));
  const entries: NextRevision["entries"] = [];
  for (const { name, file: spec, bases } of edited) {
    const edits = await findEdits(repo, name, commits, latestPlan(thread, name)?.edits, { thread, observed: [] });
    const metadata = { inputs: (await readInputs(tree, name)).digest, seq: 0, edits, spec, bases, isTemplate: true };
    const plan = { cluster: name, stages: [], objections: [], warnings: [] };
    entries.push({ cluster: name, metadata, planData: { plan, view: {} } });
  }
  return entries;
}

/** The previews that the pull request has asked for, as far as it still has their templates. */
export async function findRequestedPreviews(
  { thread, snapshot, commits }: MergedPullTree,
  tree: Tree,
): Promise<{ cluster: Cluster; previewOf: PlannedPreview }[]> {
  const found = [];
  for (const { template, at } of thread.previews ?? []) {
    const cluster = await readPreview(tree, previewName(template, thread.number));
    if (cluster?.previewOf && !snapshot.cluster(cluster.name)?.preview?.teardown)
      found.push({ cluster, previewOf: { ...cluster.previewOf, requestedAt: at, base: commits.base } });
  }
  return found;
}

/** What `/preview` can name, where `result` is a pull request merged into `base`. */
export async function findTemplates(repo: Repo, base: string, result: string) {
  const [before, after] = await Promise.all([repo.tree(base), repo.tree(result)]);
  const { templates, findings } = await readClusters(after);
  const known = templates.map(({ name }) => name);
  const edited: string[] = [];
  for (const name of known)
    if ((await readInputs(before, name)).digest !== (await readInputs(after, name)).digest) edited.push(name);
  return { known, edited, findings };
}
