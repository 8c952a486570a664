import type { ActionContext } from "../action-context.ts";
import type { CommitOrigins } from "./commit-origins.ts";

/** Who pushed the commits that belong to no pull request. Git's author and committer are anybody's to write. */
export async function findPushers(
  context: ActionContext,
  { since, directCommits: strays, rewritten }: CommitOrigins,
  tip: string,
): Promise<string[]> {
  if (rewritten) return rewritersOf(context, since);
  const { repo, forge, branch, push } = context;
  const order = new Map((await repo.history({ since, tip })).map(({ id }, index) => [id, index]));
  const at = (commit?: string) => order.get(commit ?? "") ?? -1;
  const brought = ({ before, after }: { before?: string; after: string }, commit: string) =>
    at(before) < at(commit) && at(commit) <= at(after);

  // A forced push may bring commits that somebody else pushed first.
  if (push && !push.forced && strays.length > 0 && strays.every(({ id }) => brought(push, id))) return [push.by];
  const pushes = [...(push ? [push] : []), ...(await forge.pushes(branch))];
  return loginsOf(pushes.filter((one) => strays.some(({ id }) => brought(one, id))));
}

/** Everyone who has pushed since the branch last held what was applied. */
async function rewritersOf({ repo, forge, branch, push }: ActionContext, since: string | undefined): Promise<string[]> {
  const holds = async (commit: string) =>
    since !== undefined &&
    (await repo.fetchCommit(since)) &&
    (await repo.fetchCommit(commit)) &&
    repo.isAncestor(since, commit);
  const pushes: { by: string }[] = push ? [push] : [];
  for (const one of await forge.pushes(branch)) {
    pushes.push(one);
    if (await holds(one.before)) break;
  }
  return loginsOf(pushes);
}

function loginsOf(pushes: { by: string }[]): string[] {
  return [...new Set(pushes.map(({ by }) => by))].sort();
}
