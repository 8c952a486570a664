import type { ActionContext } from "../action-context.ts";
import type { CommitOrigins } from "./commit-origins.ts";

/** Who pushed the commits that belong to no pull request. Git's author and committer can be forged. */
export async function findPushers(
  context: ActionContext,
  { since, directCommits, rewritten }: CommitOrigins,
  tip: string,
): Promise<string[]> {
  if (rewritten) return findRewriters(context, since);
  const { repo, forge, branch, push } = context;
  const order = new Map((await repo.history({ since, tip })).map(({ id }, index) => [id, index]));
  const positionOf = (commit?: string) => order.get(commit ?? "") ?? -1;
  const pushContains = ({ before, after }: { before?: string; after: string }, commit: string) =>
    positionOf(before) < positionOf(commit) && positionOf(commit) <= positionOf(after);

  // A forced push may bring commits that somebody else pushed first.
  if (push && !push.forced && directCommits.length > 0 && directCommits.every(({ id }) => pushContains(push, id)))
    return [push.by];
  const pushes = [...(push ? [push] : []), ...(await forge.pushes(branch))];
  return uniqueLogins(pushes.filter((one) => directCommits.some(({ id }) => pushContains(one, id))));
}

/** Everyone who has pushed since the branch last held what was applied. */
async function findRewriters(
  { repo, forge, branch, push }: ActionContext,
  since: string | undefined,
): Promise<string[]> {
  const containsApplied = async (commit: string) =>
    since !== undefined &&
    (await repo.fetchCommit(since)) &&
    (await repo.fetchCommit(commit)) &&
    repo.isAncestor(since, commit);
  const pushes: { by: string }[] = push ? [push] : [];
  for (const one of await forge.pushes(branch)) {
    pushes.push(one);
    if (await containsApplied(one.before)) break;
  }
  return uniqueLogins(pushes);
}

function uniqueLogins(pushes: { by: string }[]): string[] {
  return [...new Set(pushes.map(({ by }) => by))].sort();
}
