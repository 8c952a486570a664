import { editsBetween } from "./git.ts";
import { specPath } from "./specs.ts";
import type { World } from "./world.ts";

/** Rewrites the last commits of the default branch: into one with the same files, or away altogether. */
export function forcePush(world: World): void {
  const { git, random, clusters, people } = world;
  if (git.main.length < 2) return;
  const onto = git.main.at(-random.between(2, Math.min(4, git.main.length)))!;
  const squashed = editsBetween(git.get(onto).files, git.get(git.tip).files);
  // Dropping a rename would leave the cluster with no spec.
  const drops = random.chance(0.5) && !clusters.some((cluster) => specPath(cluster) in squashed);
  const commits = drops ? [] : [git.add([onto], squashed)];
  const what = drops ? "drops commits" : "squashes";
  const heads = [onto, ...commits].map((id) => id.slice(0, 7));
  world.count(`force-push that ${what}`, `a force-push ${what}: main ends in ${heads.join(", ")}`);
  people.land(commits, onto);
}
