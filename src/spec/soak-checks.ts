import { matchesAny } from "../lib/pattern.ts";
import type { Finding } from "../model/problem.ts";
import type { Tree } from "../model/repo.ts";
import { readClusters } from "./discover.ts";
import { readGovernance } from "./governance.ts";
import { namesOf } from "./rules.ts";
import { quote } from "./suggest.ts";

/** A cluster with a `soak` and no `after` would never wait, while the policy says that it does. */
export async function checkSoaks(tree: Tree, only?: string): Promise<Finding[]> {
  const { governance, policyDocument } = await readGovernance(tree);
  const soaks = [...governance.policy.rules.entries()].filter(([, { soakMs }]) => soakMs !== undefined);
  if (!policyDocument || soaks.length === 0) return [];
  const { clusters } = await readClusters(tree);
  return clusters
    .filter(({ name, state }) => state === "present" && name === (only ?? name))
    .filter(({ after, writtenAfter = after }) => writtenAfter.length === 0)
    .flatMap((cluster) => {
      const own = soaks.filter(
        ([, rule]) => !rule.clusters || namesOf(cluster).some((name) => matchesAny(rule.clusters ?? [], name)),
      );
      // A rule for every author and plan overrides those before it.
      const inForce = own.slice(
        Math.max(
          0,
          own.findLastIndex(([, { authors, plan }]) => !authors && !plan),
        ),
      );
      return inForce
        .filter(([, { soakMs }]) => soakMs !== 0)
        .map(([index]) =>
          policyDocument.finding(
            ["rules", index, "soak"],
            `The cluster ${quote(cluster.name)} has a "soak", but no "after" to soak in.`,
            `Name the clusters that get each change first under "after" in ${cluster.file}, or leave it out of this rule's "clusters".`,
          ),
        );
    });
}
