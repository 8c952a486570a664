import type { Commit } from "../../model/repo.ts";
import { rangeArguments, type CommitRange } from "./ancestry.ts";
import { splitFields } from "./paths.ts";
import type { Git } from "./run.ts";
import { parseChange, RAW_DIFF, type PathChange } from "./tree-diff.ts";

export async function readCommitHistory(
  git: Git,
  range: CommitRange,
  onChange: (change: PathChange) => void,
): Promise<Commit[]> {
  const show = ["--reverse", "--format=%H %P", ...RAW_DIFF, "--root", "--diff-merges=first-parent"];
  const commits: Commit[] = [];
  let details: string | undefined;
  for (const field of splitFields(await git.bytes(["log", ...show, ...rangeArguments(range), "--"]))) {
    if (details !== undefined) {
      commits.at(-1)?.paths.push(field);
      onChange(parseChange(details, field));
      details = undefined;
    } else if (field.trimStart().startsWith(":")) {
      details = field;
    } else {
      const [id, ...parents] = field.trim().split(" ");
      if (id) commits.push({ id, parents, paths: [] });
    }
  }
  return commits;
}
