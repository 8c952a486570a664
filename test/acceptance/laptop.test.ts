import { execFileSync, spawnSync } from "node:child_process";
import { existsSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { exampleFiles, PROJECT } from "../support/example.ts";
import { freePorts } from "../support/kube.ts";
import { toolPath } from "../support/tools.ts";
import { startWorld } from "../support/world.ts";

const SPEC = "clusters/laptop/laptop.slipway.yaml";
const PROGRAMS = ["etcd", "kube-apiserver", "kube-controller-manager"];

const say = (group, program, args, input) => execFileSync(toolPath(group, program), args, { input, encoding: "utf8" });

/** A process that has ended may linger as a zombie, where nothing reaps orphans. */
const runs = (pid) => /^\s*[^Z\s]/.test(spawnSync("ps", ["-o", "stat=", "-p", pid], { encoding: "utf8" }).stdout);

test("the laptop example goes from a pull request to encrypted assets with one approval, and is torn down", async () => {
  const env = {};
  const world = await startWorld({ tools: ["opentofu", "providers", "kubernetes", "helm4"], env });
  const { github } = world;
  const data = join(world.dir, "data");
  const [api, etcd, peer] = await freePorts(3);
  Object.assign(env, {
    TF_CLI_ARGS_init: `-backend-config=path=${world.stateFile("laptop")}`,
    TF_VAR_data_dir: data,
    TF_VAR_ports: JSON.stringify({ api, etcd, etcd_peer: peer }),
  });
  const script = join(PROJECT, "examples/laptop/infra/control-plane.sh");
  onTestFinished(() => void spawnSync(script, ["stop"], { env: { ...process.env, DATA_DIR: data } }));
  const key = join(world.dir, "age.key");
  spawnSync(toolPath("age", "age-keygen"), ["-o", key]);
  const files = exampleFiles("laptop");
  files[SPEC] = files[SPEC].replace("encryptTo: []", `encryptTo: [${say("age", "age-keygen", ["-y", key]).trim()}]`);

  const number = await world.approved(files);
  for (const shown of [
    "terraform_data.control_plane",
    "ConfigMap/tenancy/tenancy-settings",
    "Tenant.example.com/team-a/team-a",
  ]) {
    expect(world.planComment(number)).toContain(shown);
  }
  expect(existsSync(data)).toBe(false);

  const applied = await world.run(github.merge(number));
  expect(applied.outputs.result, applied.log).toBe("applied");
  const assets = github.paths().filter((path) => path.includes("/assets/"));
  const asset = (name) => assets.find((path) => path.endsWith(name));
  const kubeconfig = join(world.dir, "kubeconfig");
  writeFileSync(
    kubeconfig,
    say("age", "age", ["--decrypt", "-i", key], github.bytes(asset("/outputs/infra/kubeconfig.age"))),
  );
  const get = (...args) =>
    JSON.parse(
      say("kubernetes", "kubectl", ["--kubeconfig", kubeconfig, "--cache-dir", world.dir, "get", "-o=json", ...args]),
    );
  expect(get("-n=team-a", "tenant/team-a").spec).toEqual({ owner: "team-a@example.com" });
  expect(get("-n=tenancy", "configmap/tenancy-settings").data).toEqual({ defaultPlan: "small" });
  expect(github.file(asset("/settings.yaml"))).toContain('defaultPlan: "small"');
  expect(asset("/signing-key.yaml.age")).toBeDefined();

  const everything = [
    applied.log,
    ...github.botComments(number),
    ...assets.map((path) => github.file(path)),
    JSON.stringify(world.record("laptop")),
  ];
  const adminKey = /"client-key-data": "(.*)"/.exec(readFileSync(kubeconfig, "utf8"))[1];
  for (const secret of [adminKey, "PRIVATE KEY", get("-n=tenancy", "secret/tenancy-signing-key").data.key]) {
    expect(everything.join("\n")).not.toContain(secret);
  }
  const pids = PROGRAMS.map((program) => readFileSync(join(data, `${program}.pid`), "utf8").trim());
  expect(pids.map(runs)).toEqual([true, true, true]);

  const teardown = await world.open({ [SPEC]: `${files[SPEC]}state: absent\n` });
  await world.say(teardown, "bob", "/approve laptop --allow-destroy");
  const removed = await world.run(github.merge(teardown));
  expect(removed.outputs.result, removed.log).toBe("applied");
  expect(pids.map(runs)).toEqual([false, false, false]);
  expect([readdirSync(data), world.state("laptop")]).toEqual([[], {}]);
}, 900_000);
