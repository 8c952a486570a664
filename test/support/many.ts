// Fleets of many clusters, for the tests and benchmarks of scale.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { tempDir, writeFiles } from "./temp.ts";
import { toolEnv, toolPath } from "./tools.ts";
import { root } from "./world.ts";

export const namesOf = (count: number) => Array.from({ length: count }, (_, at) => `c${String(at).padStart(4, "0")}`);

/** Clusters that share the root `infra`, each with a var file and a state of its own. Or else with a `script` stage. */
export function sharingOneRoot(world, count: number, script?: object) {
  const files = namesOf(count).flatMap((name) => {
    const terraform = { dir: "../infra", varFiles: [`${name}.tfvars`], backendConfig: { path: world.stateFile(name) } };
    if (script) {
      const spec = { name, watch: ["../infra/main.tf"], stages: [{ name: "infra", script }] };
      return [[`clusters/${name}.slipway.yaml`, JSON.stringify(spec)]];
    }
    return [
      [`clusters/${name}.slipway.yaml`, JSON.stringify({ name, stages: [{ name: "infra", terraform }] })],
      [`clusters/${name}.tfvars`, `name = "${name}"\n`],
    ];
  });
  return { ...Object.fromEntries(files), "infra/main.tf": sharedRoot("1") };
}

export function sharedRoot(version: string): string {
  return root({ a: { body: `input = "\${var.name}-${version}"` } }, 'variable "name" {}\n');
}

/** OpenTofu behind a script that notes each run of it. `env` puts that first on PATH; `script` is a quicker engine. */
export async function countedEngine() {
  const dir = await tempDir();
  await writeFiles(dir, {
    runs: "",
    tofu: `#!/bin/sh\necho "$1" >> ${dir}/runs\nexec ${toolPath("opentofu", "tofu")} "$@"\n`,
  });
  return {
    env: { PATH: `${dir}:${toolEnv().PATH}` },
    script: { plan: `echo plan >> ${dir}/runs; echo changes; exit 2`, apply: "true" },
    runs: () => readFileSync(join(dir, "runs"), "utf8").split("\n").filter(Boolean).length,
  };
}

/** What `act` costs in requests to GitHub's REST API. Git's own do not count against its rate limit. */
export async function restRequests(github, act: () => Promise<unknown>) {
  const before = github.requests.length;
  await act();
  return github.requests.slice(before).filter(({ operation }) => !operation?.startsWith("git/"));
}

/**
 * Pushes to a pull request that affects `count` clusters, first a change to all their inputs and then one to none.
 * Gives the requests of each push, and the engine runs of the second.
 */
export async function costOfPushes(world, count: number, { quick = false } = {}) {
  const { github } = world;
  const engine = await countedEngine();
  const run = async (event) => {
    const { code, log } = await world.run(event, { env: engine.env });
    if (code !== 0) throw new Error(log);
  };
  const script = quick ? engine.script : undefined;
  const opened = github.openPull(sharingOneRoot(world, 1, script));
  await run(opened);
  const change = { ...sharingOneRoot(world, count, script), "infra/main.tf": sharedRoot("2") };
  const changing = await restRequests(github, () => run(github.pushToPull(opened.number, change)));
  const planned = engine.runs();
  const idle = await restRequests(github, () => run(github.pushToPull(opened.number, { "README.md": "Edited.\n" })));
  return { changing: changing.length, idle: idle.length, planned, idleRuns: engine.runs() - planned };
}
