import { threeStageClusters, trafficOfRun } from "../support/merge-traffic.ts";
import { startWorld } from "../support/world.ts";
import { atMost } from "./measure.ts";

const CLUSTERS = Number(process.env.SLIPWAY_BENCH_CLUSTERS ?? 200);

export default async function manyApplies() {
  const costOf = async (count: number) => {
    const world = await startWorld();
    const traffic = await trafficOfRun(world, await world.merged(threeStageClusters(world, count)));
    await world.github.stop();
    return traffic;
  };
  const [one, many] = [await costOf(1), await costOf(CLUSTERS)];
  const what = `REST requests, less 304s, to apply ${CLUSTERS} clusters of 3 stages`;
  return [
    atMost(what, many.counted, 150, `${many.rest} with them; ${one.counted} for one cluster`),
    atMost("Its pushes", many.pushes, 400, `of ${many.git} git requests; ${one.pushes} for one cluster`),
  ];
}
