import type { Digest } from "../lib/digest.ts";
import type { InputBasis } from "../model/inputs.ts";
import type { Repo } from "../model/repo.ts";
import { readInputs } from "./read-inputs.ts";

/**
 * Carries a stored digest over to other rules, or to more observed files. It looks for the first of `commits` whose
 * inputs give `stored` on the old basis, and digests those on the new one. Nothing when none does.
 */
export async function redigest(
  repo: Pick<Repo, "tree" | "fetchCommit">,
  name: string,
  stored: Digest | undefined,
  { commits, from, to }: { commits: (string | undefined)[]; from: InputBasis; to: InputBasis },
): Promise<{ commit: string; inputs: Digest } | undefined> {
  if (stored === undefined) return undefined;
  for (const commit of new Set(commits)) {
    // The CLI stores an empty commit in a repository that has none yet.
    if (!commit || !(await repo.fetchCommit(commit))) continue;
    const tree = await repo.tree(commit);
    if ((await readInputs(tree, name, from)).digest !== stored) continue;
    return { commit, inputs: (await readInputs(tree, name, to)).digest };
  }
  return undefined;
}
