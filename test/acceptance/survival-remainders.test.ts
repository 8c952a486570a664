import { copyFileSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { cliConfig } from "../../scripts/tools/conda.js";
import { BREAK, FLAKE } from "../support/steps.ts";
import { startScriptedWorld, startScriptedCli } from "../support/scripted-world.ts";
import { toolDir } from "../support/tools.ts";

describe.each(["opentofu", "terraform"])("with %s, a retry finishes", (engine) => {
  test("its own taint, and an unknown that became known", async () => {
    const { write, apply, steps, step, state } = await startScriptedCli(engine);
    await write({ a: step("a"), b: step("b", "input = terraform_data.a.id") });
    steps.next("b", FLAKE);
    const { result, stderr } = await apply();
    expect(result, stderr).toBe("applied");
    expect(state().b.input.value).toBe(state().a.id);
    expect([steps.runs("a").length, steps.runs("b").length]).toEqual([1, 2]);
  });

  test("a replacement whose old object is gone, and one that left a deposed object", async () => {
    const { write, apply, steps, step, state, stateFile } = await startScriptedCli(engine);
    const early = "lifecycle { create_before_destroy = true }";
    const resources = (version) => ({
      gate: step("gate", `triggers_replace = ${version}`),
      half: step("half", `triggers_replace = terraform_data.gate.id`),
      deposed: step("deposed", `triggers_replace = ${version}\n  ${early}`),
      user: step("user", `triggers_replace = terraform_data.deposed.id\n  ${early}`),
    });
    await write(resources(1));
    await apply();
    const old = state();
    await write(resources(2));
    steps.next("gate", FLAKE);
    steps.next("user", FLAKE);

    const { result, stderr, tries } = await apply();
    expect(result, stderr).toBe("applied");
    expect(tries("apply")).toHaveLength(2);
    for (const name of Object.keys(old)) expect(state()[name].id).not.toBe(old[name].id);
    expect(["gate", "half", "deposed", "user"].map((name) => steps.runs(name).length)).toEqual([3, 2, 2, 3]);
    expect(readFileSync(stateFile(), "utf8")).not.toMatch(/"deposed":|"tainted"/);
  });

  test("a replacement whose trigger the failed attempt used up, once", async () => {
    const { write, apply, steps, step, state } = await startScriptedCli(engine);
    const resources = (version) => ({
      trigger: `${version}`,
      gate: step(
        "gate",
        `triggers_replace = terraform_data.trigger.output\n  lifecycle { create_before_destroy = true }`,
      ),
      follower: step(
        "follower",
        `depends_on = [terraform_data.gate]
  lifecycle {
    create_before_destroy = true
    replace_triggered_by  = [terraform_data.trigger]
  }`,
      ),
    });
    await write(resources(1));
    await apply();
    const old = state().follower.id;
    await write(resources(2));
    steps.next("gate", FLAKE);

    const { result, stderr } = await apply();
    expect(result, stderr).toBe("applied");
    expect(state().follower.id).not.toBe(old);
    expect(steps.runs("follower")).toHaveLength(2);
  });
});

test("a protected object that an attempt left tainted is not destroyed by the retry, and --untaint keeps it", async () => {
  const { land, say, steps, step, state, clusterFiles, lastComment, inputs } = await startScriptedWorld();
  steps.next("cluster", FLAKE);
  const { number, outputs, log } = await land(
    clusterFiles(
      { cluster: step("cluster"), nodes: { body: "input = terraform_data.cluster.id" } },
      { terraform: { roles: { cluster: ["terraform_data.cluster"] } } },
    ),
  );
  expect(outputs.result, log).toBe("blocked");
  const { id } = state().cluster;
  expect(lastComment(number)).toContain("/apply --untaint terraform_data.cluster");

  const kept = await say(number, "alice", "/apply --untaint terraform_data.cluster");
  expect(kept.outputs.result, kept.log).toBe("applied");
  expect(inputs().nodes).toBe(id);
  expect(steps.runs("cluster")).toHaveLength(1);
});

test("a change that was carried out is not made again under the same approval", async () => {
  const { land, say, steps, step, clusterFiles, stateFile, lastComment } = await startScriptedWorld();
  steps.next("b", BREAK);
  const { number } = await land(clusterFiles({ a: step("a"), b: step("b", "depends_on = [terraform_data.a]") }));
  const stored = JSON.parse(readFileSync(stateFile(), "utf8"));
  writeFileSync(
    stateFile(),
    JSON.stringify({ ...stored, resources: stored.resources.filter(({ name }) => name !== "a") }),
  );

  expect((await say(number, "alice", "/retry")).outputs.result).toBe("blocked");
  expect(lastComment(number)).toMatch(/terraform_data\.a.*already applied once/);
  expect(steps.runs("a")).toHaveLength(1);
});

test("a provider release that comes out after the approval is not used", async () => {
  const { merged, run, dir, github, clusterFiles, state } = await startScriptedWorld();
  const place = (version) => `registry.opentofu.org/hashicorp/null/${version}`;
  const real = toolDir("providers");
  const binary = readdirSync(real, { recursive: true }).find(
    (path) => path.includes(place("3.3.0")) && path.endsWith("_v3.3.0"),
  );
  const release = (version) => {
    const folder = join(dir, "mirror", place(version), binary.split("/").at(-2));
    mkdirSync(folder, { recursive: true });
    copyFileSync(join(real, binary), join(folder, `terraform-provider-null_v${version}`));
  };
  writeFileSync(join(dir, "cli.tfrc"), cliConfig(join(dir, "mirror")));
  const files = clusterFiles(
    {},
    {
      spec: { env: { TF_CLI_CONFIG_FILE: join(dir, "cli.tfrc") }, assets: { dir: "assets" } },
      more: 'resource "null_resource" "a" {}',
    },
  );
  release("3.3.0");
  const push = await merged(files);
  release("3.4.0");

  const { outputs, log } = await run(push);
  expect(outputs.result, log).toBe("applied");
  expect(Object.keys(state())).toEqual(["a"]);
  expect(log).toMatch(/null v3\.3\.0/);
  expect(log).not.toContain("3.4.0");
  expect(github.file("prod/assets/versions.json")).toContain("3.3.0");
});
