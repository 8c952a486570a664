import { matchesPattern } from "../lib/pattern.ts";
import type { Finding } from "../model/problem.ts";
import type { Tree } from "../model/repo.ts";
import { readClusters } from "./discover.ts";
import { readGovernance } from "./governance.ts";
import { namesOf } from "./rules.ts";
import { didYouMean, quote } from "./suggest.ts";

/** Patterns under `clusters` that match no cluster of the tree. Such a rule guards nothing, which is rarely meant. */
export async function findPolicyWarnings(tree: Tree): Promise<Finding[]> {
  const [{ all, broken }, { policyDocument }] = await Promise.all([readClusters(tree), readGovernance(tree)]);
  // A spec that cannot be read may have any name.
  if (!policyDocument || broken.length > 0) return [];
  const names = all.flatMap(namesOf);
  return policyDocument
    .texts("rules.*.clusters.*")
    .filter(({ value }) => !names.some((name) => matchesPattern(value, name)))
    .map(({ path, value }) =>
      policyDocument.finding(
        path,
        `The pattern ${quote(value)} matches no cluster, so its rule has no effect there.`,
        didYouMean(value.replaceAll("*", ""), names) ?? "Correct it, or remove it. Only `*` is special.",
      ),
    );
}
