import { costOfPushes } from "../support/many.ts";
import { startWorld } from "../support/world.ts";
import { atMost } from "./measure.ts";

export default async function pushes() {
  const figures = [];
  for (const count of [1, 200]) {
    const world = await startWorld();
    const { changing, idle, planned, idleRuns } = await costOfPushes(world, count);
    await world.github.stop();
    const clusters = count === 1 ? "1 cluster" : `${count} clusters`;
    figures.push(
      atMost(`REST requests for a push that changes ${clusters}`, changing, 15),
      atMost("REST requests for a push that leaves the inputs alone", idle, 15),
      atMost("Its engine runs", idleRuns, 0, `${planned} before it`),
    );
  }
  return figures;
}
