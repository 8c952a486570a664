import { execFileSync, spawnSync } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";
import { createServer } from "node:net";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { exampleFiles, PROJECT } from "../support/example.ts";
import { tempDir } from "../support/temp.ts";
import { toolPath } from "../support/tools.ts";
import { startWorld, stateAt } from "../support/world.ts";

const VALUES = "clusters/preview/values.yaml";
const PROGRAMS = ["etcd", "kube-apiserver", "kube-controller-manager"];

/** A process that has ended may linger as a zombie, where nothing reaps orphans. */
const runs = (pid) => /^\s*[^Z\s]/.test(spawnSync("ps", ["-o", "stat=", "-p", pid], { encoding: "utf8" }).stdout);

const isFree = (port) =>
  new Promise((done) => {
    const server = createServer().on("error", () => done(false));
    server.listen(port, "127.0.0.1", () => server.close(() => done(true)));
  });

/** Below the ports that the system gives out, so that no other test takes one meanwhile. */
async function findFreeRange(length) {
  for (let first = 20_000 + (process.pid % 500) * length; ; first += length) {
    const free = await Promise.all(Array.from({ length }, (_, index) => isFree(first + index)));
    if (free.every(Boolean)) return first;
  }
}

test("the preview example gives two pull requests a cluster each, and each is gone after its close", async () => {
  const dir = await tempDir();
  const firstPort = await findFreeRange(9);
  const example = { ...exampleFiles("preview"), ...exampleFiles("laptop") };
  delete example["clusters/laptop/laptop.slipway.yaml"];
  const world = await startWorld({
    files: example,
    tools: ["opentofu", "providers", "kubernetes", "helm4"],
    env: {
      TF_CLI_ARGS_init: `-backend-config=workspace_dir=${dir}/states`,
      TF_VAR_data_dir: dir,
      TF_VAR_first_port: String(firstPort),
    },
  });
  const { github } = world;
  const dataOf = (number) => join(dir, `try-pr-${number}`);
  const planOf = (number) => {
    const args = ["--kubeconfig", join(dataOf(number), "kubeconfig"), "--cache-dir", join(dir, "cache"), "-n=tenancy"];
    const get = ["get", "configmap/tenancy-settings", "-o=jsonpath={.data.defaultPlan}"];
    return execFileSync(toolPath("kubernetes", "kubectl"), [...args, ...get], { encoding: "utf8" });
  };
  const script = join(PROJECT, "examples/laptop/infra/control-plane.sh");
  const pids = {};

  for (const plan of ["medium", "large"]) {
    const { number } = github.openPull({ [VALUES]: `defaultPlan: ${plan}\n` });
    onTestFinished(() => void spawnSync(script, ["stop"], { env: { ...process.env, DATA_DIR: dataOf(number) } }));
    const planned = await world.say(number, "alice", "/preview");
    expect(world.planComment(number), planned.log).toContain("module.cluster.terraform_data.control_plane");
    const applied = await world.say(number, "bob", "/approve");
    expect(applied.outputs.result, applied.log).toBe("applied");
    expect(world.lastComment(number)).toContain(`https://127.0.0.1:${firstPort + 3 * number}`);
    const adminKey = /"client-key-data": "(.*)"/.exec(readFileSync(join(dataOf(number), "kubeconfig"), "utf8"))[1];
    expect([applied.log, ...github.botComments(number)].join("\n")).not.toContain(adminKey);
    pids[number] = PROGRAMS.map((program) => readFileSync(join(dataOf(number), `${program}.pid`), "utf8").trim());
  }
  expect([planOf(1), planOf(2)]).toEqual(["medium", "large"]);
  expect(github.file("README.md", "slipway/previews/try-pr-1")).toContain(github.tip("refs/pull/1/head"));

  // Nobody has approved this commit, so the teardown does not run it.
  github.pushToPull(1, { "clusters/laptop/infra/control-plane.sh": "#!/bin/sh\nexit 1\n" });
  for (const number of [1, 2]) {
    expect(pids[number].map(runs)).toEqual([true, true, true]);
    const closed = await world.run(github.close(number));
    expect(closed.outputs.result, closed.log).toBe("applied");
    expect(pids[number].map(runs)).toEqual([false, false, false]);
    expect(readdirSync(dataOf(number))).toEqual([]);
    expect(readdirSync(join(dir, "states"))).toContain(`try-pr-${number}`);
    expect(stateAt(join(dir, "states", `try-pr-${number}`, "terraform.tfstate"))).toEqual({});
  }
  expect(github.git("branch", "--list", "slipway/*").trim()).toBe("slipway/ledger");
  expect(github.paths("slipway/ledger").filter((path) => path.startsWith("clusters/"))).toEqual([]);
}, 900_000);
