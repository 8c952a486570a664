import { digestOf, type Digest } from "../lib/digest.ts";
import { memoize } from "../lib/memoize.ts";
import { unlessThrown } from "../lib/unless-thrown.ts";
import type { Cluster } from "../model/cluster.ts";
import { FIRST_INPUT_RULES, listObserved, type InputBasis } from "../model/inputs.ts";
import type { ClusterRecord, LedgerSnapshot } from "../model/ledger.ts";
import { GOVERNANCE } from "../model/plan-record.ts";
import { pathsWhere, type Repo, type Tree } from "../model/repo.ts";
import type { ThreadRecord } from "../model/thread.ts";
import { readClusters, readPreview } from "../spec/discover.ts";
import { isGovernanceFile } from "../spec/governance.ts";
import { findRecord } from "../state/identity.ts";
import { findInputFiles, type InputFiles } from "./cluster-inputs.ts";

export interface ClusterInputs extends InputFiles {
  /** Nothing when the tree has no such cluster. */
  cluster?: Cluster;
  /** Set in its place when the name is a template's. */
  template?: Cluster;
}

const clustersByName = new WeakMap<Cluster[], Map<string, Cluster>>();

/**
 * A cluster's inputs in a tree. Those of `GOVERNANCE` are the policy, OWNERS and CODEOWNERS. A digest that is compared
 * with the ledger's needs the `basis` that `basisOf` gives.
 */
export async function readInputs(tree: Tree, name: string, basis?: InputBasis): Promise<ClusterInputs> {
  if (name === GOVERNANCE) {
    const files = [...pathsWhere(tree, isGovernanceFile)];
    return { files, ignored: [], digest: digestOf(files.map((path) => [path, contentOf(tree, path)])) };
  }
  const { all } = await readClusters(tree);
  const index = memoize(clustersByName, all, () => new Map(all.map((cluster) => [cluster.name, cluster])));
  const preview = index.has(name) ? undefined : await readPreview(tree, name);
  // A preview's inputs are those of its template.
  const spec = index.get(preview?.previewOf?.template ?? name);
  if (!spec) return { files: [], ignored: [], digest: digestOf(null) };
  const inputs = await findInputFiles(tree, spec, all, basis);
  return spec.preview && !preview ? { template: spec, ...inputs } : { cluster: preview ?? spec, ...inputs };
}

export async function readInputDigest(repo: Repo, commit: string, name: string, basis?: InputBasis): Promise<Digest> {
  return (await readInputs(await repo.tree(commit), name, basis)).digest;
}

/**
 * What the ledger knows that a cluster reads, and with a `thread`, what that pull request's own plans read too.
 * A damaged record gives nothing here, and stops its own cluster where it is used.
 */
export function basisOf(
  cluster: Pick<Cluster, "name" | "renamedFrom">,
  snapshot: LedgerSnapshot,
  thread?: ThreadRecord,
): { observed: string[] } {
  const plans = Object.values(thread?.plans ?? {}).filter(({ plan }) => plan.cluster === cluster.name);
  const ofThread = plans.flatMap(({ observation }) => observation?.files ?? []);
  return { observed: [...new Set([...listObserved(unlessThrown(() => findRecord(cluster, snapshot))), ...ofThread])] };
}

/** The basis of a record's own digests. Its rules are older until a run on the default branch has carried it over. */
export function storedBasis(record: ClusterRecord | undefined): InputBasis {
  return record ? { rules: record.inputRules ?? FIRST_INPUT_RULES, observed: listObserved(record) } : {};
}

export function contentOf(tree: Tree, path: string): string | null {
  const entry = tree.files.get(path);
  return entry ? `${entry.kind} ${entry.id}` : null;
}
