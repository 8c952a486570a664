import { matchesPattern } from "../../lib/pattern.ts";
import type { Cluster } from "../../model/cluster.ts";
import type { Host } from "../../model/host.ts";
import type { Ledger } from "../../model/ledger.ts";
import type { Policy } from "../../model/policy.ts";
import { Problem, type Finding } from "../../model/problem.ts";
import type { Tree } from "../../model/repo.ts";
import { readClusters } from "../../spec/discover.ts";
import { readGovernance } from "../../spec/governance.ts";
import { checkSoaks } from "../../spec/soak-checks.ts";
import { didYouMean } from "../../spec/suggest.ts";

/** All that the CLI works with: a working tree, and no GitHub. */
export interface CliContext {
  host: Host;
  root: string;
  tree: Tree;
  policy: Policy;
  ledger: Ledger;
}

/** Throws one `Problem` with every finding in the specs, the policy and the owners files. */
export async function readConfiguration(
  tree: Tree,
): Promise<{ clusters: Cluster[]; templates: Cluster[]; policy: Policy }> {
  const [specs, { governance, findings }] = await Promise.all([readClusters(tree), readGovernance(tree)]);
  const all = [...specs.findings, ...findings, ...(await checkSoaks(tree))];
  if (all.length > 0) throw new Problem(all);
  return { clusters: specs.clusters, templates: specs.templates, policy: governance.policy };
}

/** The named clusters, or all, in the order of `after`. */
export function selectClusters(clusters: Cluster[], names: string[], templates: Cluster[] = []): Cluster[] {
  const template = templates.find(({ name }) => names.includes(name) || clusters.length === 0);
  if (template) {
    throw new Problem({
      at: { file: template.file, key: "preview" },
      what: `${template.name} is a template for previews, and is never planned or applied itself.`,
      fix: `Comment \`/preview ${template.name}\` on a pull request.`,
    });
  }
  if (clusters.length === 0) {
    throw new Problem({
      what: "This repository has no cluster spec.",
      fix: "Write one in a file named NAME.slipway.yaml. The README has an example.",
    });
  }
  const known = clusters.map(({ name }) => name);
  const selected = selectNames(known, names);
  return clusters.filter(({ name }) => selected.includes(name));
}

/** Those of `known` that match one of `names`, or all. Throws for a name that matches none. */
export function selectNames(known: string[], names: string[]): string[] {
  const unknown = names.filter((name) => !known.some((one) => matchesPattern(name, one)));
  const unknownCluster = (name: string): Finding => ({
    what: `There is no cluster named "${name}".`,
    fix: didYouMean(name, known) ?? "Run `slipway list` to see their names.",
  });
  if (unknown.length > 0) throw new Problem(unknown.map(unknownCluster));
  return known.filter((name) => names.length === 0 || names.some((one) => matchesPattern(one, name)));
}

export function selectOneCluster(clusters: Cluster[], name: string): Cluster {
  const [cluster, other] = selectClusters(clusters, [name]);
  if (!cluster || other) {
    throw new Problem({
      what: `"${name}" matches more than one cluster.`,
      fix: "Name one. `slipway list` shows them.",
    });
  }
  return cluster;
}
