import { readInputs } from "../../inputs/read-inputs.ts";
import { canonical } from "../../lib/digest.ts";
import type { ActionContext } from "../action-context.ts";
import type { MergedPull } from "./commit-origins.ts";

/**
 * A rebase merge is followed only to its last commit that changed the inputs. If it changed `ignore`, its later commits
 * may edit what is ignored by then. Those edits need its approval too, so this follows it to its end.
 */
export async function withIgnoredCommits(
  { repo, forge, branch }: ActionContext,
  name: string,
  merged: MergedPull,
  tip: string,
): Promise<MergedPull> {
  const ignoreAt = async (commit: string) =>
    canonical((await readInputs(await repo.tree(commit), name)).cluster?.ignore ?? []);
  let { result } = merged;
  if ((await ignoreAt(merged.base)) === (await ignoreAt(result))) return merged;
  for (const { id } of await repo.history({ since: result, tip })) {
    if ((await forge.pullOf(id, branch))?.number !== merged.pull.number) break;
    result = id;
  }
  return { ...merged, result };
}
