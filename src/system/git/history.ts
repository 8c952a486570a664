import type { Commit } from "../../model/repo.ts";
import { rangeArguments, type CommitRange } from "./ancestry.ts";
import { splitFields } from "./paths.ts";
import type { GitStore } from "./store.ts";

export async function readCommitHistory({ git }: GitStore, range: CommitRange): Promise<Commit[]> {
  const walk = ["--reverse", "--format=%H %P", ...rangeArguments(range)];
  const diff = ["--raw", "-z", "--root", "--no-renames", "--diff-merges=first-parent", "--ignore-submodules=none"];
  const commits: Commit[] = [];
  let pathFollows = false;
  for (const field of splitFields(await git.bytes(["log", ...diff, ...walk, "--"]))) {
    if (pathFollows) {
      commits.at(-1)?.paths.push(field);
      pathFollows = false;
    } else if (field.trimStart().startsWith(":")) {
      pathFollows = true;
    } else {
      const [id, ...parents] = field.trim().split(" ");
      if (id) commits.push({ id, parents, paths: [] });
    }
  }
  return commits;
}
