import assert from "node:assert/strict";
import { join } from "node:path";
import { actionDir } from "../support/bundle.ts";
import { cleanEnv, startChild } from "../support/child.ts";
import { commitFiles, localRepo } from "../support/git.ts";
import { namesOf } from "../support/many.ts";
import { toolPath } from "../support/tools.ts";
import { seconds } from "./bare.ts";
import { atMost, race } from "./measure.ts";
import { PRINT_PEAK_MEMORY } from "./peak-memory.ts";

const ROUNDS = Number(process.env.SLIPWAY_BENCH_ROUNDS ?? 5);
const MODULES = 20;

/** Half have a root of their own, four deep, that calls one of 20 modules. Half share one root, by var files. */
async function fleetOf(count) {
  const files = { "shared/main.tf": 'module "m" { source = "../modules/m0" }\n' };
  for (let at = 0; at < MODULES; at++) {
    files[`modules/m${at}/main.tf`] = 'locals { boot = file("${path.module}/boot.sh") }\n';
    files[`modules/m${at}/boot.sh`] = "true\n";
  }
  namesOf(count).forEach((name, at) => {
    const own = at % 2 === 0;
    const dir = own ? `live/region-${at % 7}/team-${at % 13}/${name}` : "shared";
    files[`${dir}/${name}.slipway.yaml`] =
      `name: ${name}\nstages:\n  - name: infra\n    terraform: { workspace: ${name}, varFiles: [${name}.tfvars] }\n`;
    files[`${dir}/${name}.tfvars`] = `name = "${name}"\n`;
    if (own) files[`${dir}/main.tf`] = `module "${name}" { source = "../../../../modules/m${(at / 2) % MODULES}" }\n`;
  });
  const dir = await localRepo(files);
  await commitFiles(dir, { "modules/m1/boot.sh": "false\n", "shared/c0001.tfvars": 'name = "other"\n' });
  return dir;
}

export default async function affected() {
  const cli = join(await actionDir(), "dist/cli.js");
  let peakKb = 0;
  const finding = async (count) => {
    const cwd = await fleetOf(count);
    return async () => {
      const args = [...PRINT_PEAK_MEMORY, cli, "list", "--changed-since", "HEAD~1"];
      const { stdout, stderr } = await startChild(toolPath("node24", "node"), args, { cwd, env: cleanEnv([]) }).exited;
      assert.equal(stdout.trim().split("\n").length, count / 2 / MODULES + 1, stderr);
      peakKb = Math.max(peakKb, Number(stderr));
    };
  };
  const [few, many] = await race(ROUNDS, [await finding(200), await finding(2000)]);
  return [
    atMost("Finding the affected among 2,000 clusters, against 200", many / few, 12, seconds(many, few)),
    atMost("Its peak memory in MB", Math.round(peakKb / 1024), 512),
  ];
}
