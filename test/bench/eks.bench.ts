import assert from "node:assert/strict";
import { load } from "js-yaml";
import { actionDir } from "../support/bundle.ts";
import { exampleFiles } from "../support/example.ts";
import { startMoto } from "../support/moto.ts";
import { tempDir, writeFiles } from "../support/temp.ts";
import { startWorld } from "../support/world.ts";
import { barePlan, pullRuns, seconds } from "./bare.ts";
import { atMost, race } from "./measure.ts";

const ROUNDS = Number(process.env.SLIPWAY_BENCH_ROUNDS ?? 5);

export default async function eks() {
  const [moto] = await Promise.all([startMoto(), actionDir()]);
  const options = { tools: ["opentofu", "aws"], env: moto.env };
  const world = await startWorld(options);
  try {
    await moto.makeBucket("example-terraform-state");
    const dir = await tempDir();
    const files = exampleFiles("eks", ".");
    const { vars = {}, backendConfig = {} } = load(files["eks.slipway.yaml"]).stages[0].terraform;
    await writeFiles(dir, { ...files, "terraform.tfvars.json": JSON.stringify(vars) });
    const init = Object.entries(backendConfig).map(([key, value]) => `-backend-config=${key}=${value}`);
    const [bare, action] = await race(ROUNDS, [
      async () => assert.ok((await barePlan(dir, { ...options, init })).resource_changes.length > 0),
      pullRuns(world, ROUNDS, exampleFiles("eks"), /aws_eks_cluster/),
    ]);
    const what = "A whole pull request run on examples/eks, against the bare init, plan and show";
    return [atMost(what, action / bare, 1.05, seconds(action, bare))];
  } finally {
    await Promise.all([world.github.stop(), moto.stop()]);
  }
}
