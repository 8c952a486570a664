import assert from "node:assert/strict";
import { join } from "node:path";
import { actionDir } from "../support/bundle.ts";
import { namesOf } from "../support/many.ts";
import { tempDir, writeFiles } from "../support/temp.ts";
import { startWorld } from "../support/world.ts";
import { barePlan, pullRuns, seconds } from "./bare.ts";
import { atMost, race } from "./measure.ts";

const ROUNDS = Number(process.env.SLIPWAY_BENCH_ROUNDS ?? 5);
const RESOURCES = 200;
const NODES = `resource "random_id" "node" {
  count       = ${RESOURCES}
  byte_length = 8
  keepers     = { name = "node-\${count.index}", image = "1.33", zone = "zone-\${count.index % 3}" }
}\n`;

export default async function tenClusters() {
  const [world, dir] = await Promise.all([startWorld(), tempDir(), actionDir()]);
  const names = namesOf(10);
  const files = Object.assign({}, ...names.map((name) => world.clusterFiles({}, { name, more: NODES })));
  await writeFiles(dir, files);
  const inSeries = async () => {
    for (const name of names) {
      const plan = await barePlan(join(dir, name), { init: [`-backend-config=path=${world.stateFile(name)}`] });
      assert.equal(plan.resource_changes.length, RESOURCES);
    }
  };
  const [bare, action] = await race(ROUNDS, [inSeries, pullRuns(world, ROUNDS, files, /c0009.*200/)]);
  await world.github.stop();
  const what = `A whole pull request run on 10 clusters of ${RESOURCES} resources, against the bare engine in series`;
  return [atMost(what, action / bare, 1, seconds(action, bare))];
}
