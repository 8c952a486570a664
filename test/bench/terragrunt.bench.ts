import assert from "node:assert/strict";
import { rmSync } from "node:fs";
import { join } from "node:path";
import { load } from "js-yaml";
import { actionDir } from "../support/bundle.ts";
import { cleanEnv, startChild } from "../support/child.ts";
import { runCli } from "../support/cli.ts";
import { exampleFiles } from "../support/example.ts";
import { localRepo } from "../support/git.ts";
import { startMoto } from "../support/moto.ts";
import { tempDir } from "../support/temp.ts";
import { toolPath } from "../support/tools.ts";
import { seconds } from "./bare.ts";
import { atMost, race } from "./measure.ts";

const ROUNDS = Number(process.env.SLIPWAY_BENCH_ROUNDS ?? 5);
const AGAINST = "against the bare terragrunt run of plan and show";

export default async function terragrunt() {
  await actionDir();
  return [await smallUnit(), await eksUnit()];
}

async function smallUnit() {
  const options = { tools: ["opentofu", "terragrunt"], env: { STATE_DIR: await tempDir() } };
  const [own, other] = await Promise.all([1, 2].map(() => localRepo(exampleFiles("terragrunt", "."))));
  assert.equal((await runCli(own, ["apply", "network", "--yes"], options)).code, 0);
  const [bare, cli] = await race(ROUNDS * 2 + 1, [
    () => barePlan(join(other, "live/dev/cluster"), options),
    async () => {
      forgetCache(join(own, "live/dev/cluster"));
      assert.match((await runCli(own, ["plan", "dev"], options)).stdout, /control_plane/);
    },
  ]);
  return atMost(`slipway plan of a small unit with a dependency, ${AGAINST}`, cli / bare, 1.1, seconds(cli, bare));
}

async function eksUnit() {
  const moto = await startMoto();
  const options = { tools: ["opentofu", "aws", "terragrunt"], env: moto.env };
  try {
    await moto.makeBucket("example-terraform-state");
    const { "modules/eks/eks.slipway.yaml": spec, ...module } = exampleFiles("eks", "modules/eks");
    const { vars = {}, backendConfig = {} } = load(spec).stages[0].terraform;
    const files = {
      ...module,
      "eks.slipway.yaml": JSON.stringify({ name: "eks", stages: [{ name: "eks", terragrunt: { dir: "live" } }] }),
      "live/terragrunt.hcl": `terraform { source = "../modules//eks" }
        remote_state {\n backend = "s3"\n config = ${JSON.stringify(backendConfig)}\n}
        inputs = ${JSON.stringify(vars)}`,
    };
    const [own, other] = await Promise.all([1, 2].map(() => localRepo(files)));
    const [bare, cli] = await race(ROUNDS, [
      () => barePlan(join(other, "live"), options),
      async () => {
        forgetCache(join(own, "live"));
        assert.match((await runCli(own, ["plan"], options)).stdout, /aws_eks_cluster/);
      },
    ]);
    return atMost(`slipway plan of examples/eks as a unit, ${AGAINST}`, cli / bare, 1.1, seconds(cli, bare));
  } finally {
    await moto.stop();
  }
}

/** As in a fresh checkout. */
function forgetCache(unit) {
  for (const made of [".terragrunt-cache", ".terraform.lock.hcl"])
    rmSync(join(unit, made), { recursive: true, force: true });
}

async function barePlan(cwd, { tools, env }) {
  const run = async (...args) => {
    const all = { ...cleanEnv(tools), ...env, TG_NON_INTERACTIVE: "true" };
    const exit = await startChild(toolPath("terragrunt", "terragrunt"), ["run", "--", ...args], { cwd, env: all })
      .exited;
    assert.equal(exit.code, 0, exit.stderr);
    return exit.stdout;
  };
  forgetCache(cwd);
  await run("plan", "-input=false", "-lock=false", "-out=plan.bin");
  assert.ok(JSON.parse(await run("show", "-json", "plan.bin")).resource_changes.length > 0);
}
