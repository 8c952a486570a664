import { digestOf, type Digest } from "../lib/digest.ts";
import { memoize } from "../lib/memoize.ts";
import type { Cluster } from "../model/cluster.ts";
import { GOVERNANCE, type Edits } from "../model/plan-record.ts";
import { pathsBetween, type Repo, type Tree } from "../model/repo.ts";
import { readClusters } from "../spec/discover.ts";
import { isGovernanceFile } from "../spec/governance.ts";
import { findInputFiles } from "./cluster-inputs.ts";

export interface ClusterInputs {
  /** Nothing when the tree has no such cluster. */
  cluster?: Cluster;
  files: string[];
  digest: Digest;
}

const clustersByName = new WeakMap<Cluster[], Map<string, Cluster>>();

/** A cluster's inputs in a tree. Those of `GOVERNANCE` are the policy, OWNERS and CODEOWNERS. */
export async function readInputs(tree: Tree, name: string): Promise<ClusterInputs> {
  if (name === GOVERNANCE) {
    const files = [...tree.files.keys()].filter(isGovernanceFile).sort();
    return { files, digest: digestOf(files.map((path) => [path, contentOf(tree, path)])) };
  }
  const { clusters } = await readClusters(tree);
  const index = memoize(clustersByName, clusters, () => new Map(clusters.map((cluster) => [cluster.name, cluster])));
  const cluster = index.get(name);
  return cluster
    ? { cluster, ...(await findInputFiles(tree, cluster, clusters)) }
    : { files: [], digest: digestOf(null) };
}

export function editsGovernance(before: Tree, after: Tree): boolean {
  return pathsBetween(before, after).some(isGovernanceFile);
}

/** A pull request as it would land, or did: `result` is `base` with `head` merged in. */
export interface MergeCommits {
  base: string;
  head: string;
  result: string;
}

/**
 * What a pull request itself does to a cluster's inputs. The token of its `previous` edits is kept when they are the
 * same edits: the same files before and after, or the same outcome when git merges the old head into this base.
 */
export async function findEdits(repo: Repo, name: string, commits: MergeCommits, previous?: Edits): Promise<Edits> {
  const [before, after] = await Promise.all([repo.tree(commits.base), repo.tree(commits.result)]);
  const [old, now] = await Promise.all([readInputs(before, name), readInputs(after, name)]);
  const edited = (path: string) => contentOf(before, path) !== contentOf(after, path);
  const files = [...new Set([...old.files, ...now.files])].filter(edited).sort();
  const known = new Set(old.files);
  const newlyUsed = now.files.filter((path) => !known.has(path) && !edited(path));

  const digest = digestOf(files.map((path) => [path, contentOf(before, path), contentOf(after, path)]));
  const adopted = digestOf(newlyUsed.map((path) => [path, contentOf(after, path)]));
  const same =
    previous?.adopted === adopted &&
    // The base may have made an input of another file that the same head edits.
    files.length <= previous.files.length &&
    (previous.digest === digest ||
      (await digestInputsAfterMerge(repo, name, commits.base, previous.head)) === now.digest);
  return { token: same ? previous.token : digestOf([digest, adopted]), digest, adopted, head: commits.head, files };
}

async function digestInputsAfterMerge(
  repo: Repo,
  name: string,
  base: string,
  head: string,
): Promise<Digest | undefined> {
  if (!(await repo.fetchCommit(head))) return undefined;
  const merged = await repo.merge(base, head);
  return "commit" in merged ? (await readInputs(await repo.tree(merged.commit), name)).digest : undefined;
}

function contentOf(tree: Tree, path: string): string | null {
  const entry = tree.files.get(path);
  return entry ? `${entry.kind} ${entry.id}` : null;
}
