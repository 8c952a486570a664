import { changingAssets, trafficOfRun } from "../support/merge-traffic.ts";
import { startWorld } from "../support/world.ts";
import { atMost } from "./measure.ts";

export default async function merge() {
  const world = await startWorld();
  const figures = [];
  for (const [version, what] of ["a new cluster's merge", "a further merge"].entries()) {
    const push = world.github.merge(await world.approved(changingAssets(world, version)));
    const { rest, git, pushes } = await trafficOfRun(world, push);
    figures.push(
      atMost(`REST requests for ${what}`, rest, 10),
      atMost("Its git requests", git, 24),
      atMost("Its pushes, with that of its assets", pushes, 4),
    );
  }
  await world.github.stop();
  return figures;
}
