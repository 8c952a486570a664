import type { Arrivals } from "../plan/landings.ts";
import type { Hub } from "./hub.ts";

/** Who pushed the commits that belong to no pull request. Git's author and committer are anybody's to write. */
export async function pushersOf(hub: Hub, { since, strays, rewritten }: Arrivals, tip: string): Promise<string[]> {
  const { repo, forge, branch, push } = hub;
  const pushes = [...(push ? [push] : []), ...(await forge.pushes(branch))];
  const pushers = new Set<string>();
  if (rewritten) {
    // Everyone who has pushed since the branch last held what was applied.
    const holds = async (commit?: string) =>
      commit !== undefined &&
      since !== undefined &&
      (await repo.obtain(since)) &&
      (await repo.obtain(commit)) &&
      repo.isAncestor(since, commit);
    for (const [index, { before, by }] of pushes.entries()) {
      pushers.add(by);
      if ((index > 0 || !push) && (await holds(before))) break;
    }
    return [...pushers].sort();
  }

  const order = new Map((await repo.history({ since, tip })).map(({ id }, index) => [id, index]));
  const at = (commit?: string) => order.get(commit ?? "") ?? -1;
  for (const { before, after, by } of pushes) {
    if (strays.some(({ id }) => at(before) < at(id) && at(id) <= at(after))) pushers.add(by);
  }
  return [...pushers].sort();
}
