import { trafficOfPull } from "../support/pull-traffic.ts";
import { startWorld } from "../support/world.ts";
import { atMost } from "./measure.ts";

export default async function requests() {
  const world = await startWorld();
  try {
    return Object.entries(await trafficOfPull(world)).flatMap(([what, { rest, git, pushes }]) => [
      atMost(`REST requests for ${what}`, rest, 8),
      atMost("Its git requests", git, 10, `${pushes} pushes`),
    ]);
  } finally {
    await world.github.stop();
  }
}
