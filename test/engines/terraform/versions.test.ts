import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { valueOf } from "../../../src/model/value.ts";
import { writeFiles } from "../../support/temp.ts";
import { toolEnv, toolPath } from "../../support/tools.ts";
import { BINARIES, checkout, filesIn, openStage, serve } from "./stage.ts";

const RANDOM = `resource "random_id" "a" { byte_length = 2 }\n`;
const LOCK = "infra/.terraform.lock.hcl";

describe("the choice of engine", () => {
  const choose = async (files, options) => {
    const root = await checkout({ "infra/main.tf": "", ...files });
    return (await openStage(undefined, root, options)).tryPlan();
  };
  test.each([
    { by: "PATH", files: {}, name: "tofu" },
    { by: "a version file above", files: { ".terraform-version": "latest\r\n" }, name: "terraform" },
    {
      by: "the nearest file",
      files: { ".opentofu-version": "0.1.0", "infra/.tool-versions": "terraform 1" },
      name: "terraform",
    },
    { by: "the lock file", files: { [LOCK]: "# registry.terraform.io\n" }, name: "terraform" },
    { by: "the spec", files: { ".opentofu-version": "0.1.0" }, options: { version: "~> 1.6" }, name: "tofu" },
  ])("follows $by", async ({ files, options, name }) => {
    expect(Object.keys((await choose(files, options)).value.pins)).toEqual([name]);
  });

  test.each([
    {
      files: { ".opentofu-version": "1.0.1" },
      says: /needs tofu 1\.0\.1, as \.opentofu-version says, but PATH has only tofu 1\./,
    },
    { options: { env: { PATH: "/nowhere" } }, says: /needs tofu or terraform, but it is not on PATH/ },
  ])("refuses with $says", async ({ files, options, says }) => {
    const { diagnostics } = await choose(files, options);
    expect(diagnostics).toMatchObject([{ summary: expect.stringMatching(says), class: "permanent" }]);
  });
});

describe.each(BINARIES)("%s", (binary) => {
  const pin = `provider registry.${binary === "tofu" ? "opentofu.org" : "terraform.io"}/hashicorp/random`;

  test("clusters share a root, and leave it as it was", async () => {
    const root = await checkout({ "infra/main.tf": RANDOM });
    const stages = await Promise.all(
      ["a", "b", "c"].map((workspace) => openStage(binary, root, { workspace, phase: "plan" })),
    );
    for (const planned of await Promise.all(stages.map((stage) => stage.plan())))
      expect(planned.pins[pin]).toMatch(/^3\./);
    expect(filesIn(root)).toEqual(["infra", "infra/main.tf"]);
  });

  test("a provider's pin holds, unless the configuration rules it out", async () => {
    const root = await checkout({ "infra/main.tf": RANDOM });
    const pins = { [pin]: "2.0.0" };
    expect(JSON.stringify(await (await openStage(binary, root, { pins })).tryPlan())).toContain("2.0.0");
    await writeFiles(root, {
      "infra/versions.tf": `terraform {\n required_providers {\n random = { version = ">= 3" }\n }\n}`,
    });
    const planned = await (await openStage(binary, root, { pins })).plan();
    expect(planned.pins[pin]).toMatch(/^3\./);
    expect((await (await openStage(binary, root, { pins: planned.pins })).plan()).pins).toEqual(planned.pins);
  });

  test("the repository's lock file wins over a pin, and is never changed", async () => {
    const root = await checkout({ "infra/main.tf": RANDOM });
    const env = { ...toolEnv("providers"), TF_DATA_DIR: await checkout({}) };
    execFileSync(toolPath(binary === "tofu" ? "opentofu" : binary, binary), ["init"], {
      cwd: join(root, "infra"),
      env,
    });
    const lock = readFileSync(join(root, LOCK), "utf8");
    expect((await (await openStage(binary, root, { pins: { [pin]: "2.0.0" } })).plan()).pins[pin]).toMatch(/^3\./);
    await writeFiles(root, { "infra/more.tf": `resource "null_resource" "n" {}` });
    const { diagnostics } = await (await openStage(binary, root)).tryPlan();
    expect(diagnostics[0].fix).toContain("providers lock");
    expect(readFileSync(join(root, LOCK), "utf8")).toBe(lock);
  });

  test("roots fill one provider cache at the same time", async () => {
    const source = await checkout({ "main.tf": RANDOM });
    execFileSync(toolPath(binary === "tofu" ? "opentofu" : binary, binary), ["init"], {
      cwd: source,
      env: toolEnv("providers"),
    });
    const files = { "infra/main.tf": RANDOM, [LOCK]: readFileSync(join(source, ".terraform.lock.hcl")) };
    const env = { TF_PLUGIN_CACHE_DIR: await checkout({}) };
    const planOne = async () => (await openStage(binary, await checkout(files), { env })).plan();
    expect((await Promise.all([1, 2, 3, 4].map(planOne))).map(({ changes }) => changes.length)).toEqual([1, 1, 1, 1]);
    expect(filesIn(env.TF_PLUGIN_CACHE_DIR).join()).toContain("hashicorp/random");
  });

  test("a module's pin holds, unless the configuration rules it out", async () => {
    const versions = ["1.0.0", "1.1.0"];
    const source = await checkout(
      Object.fromEntries(versions.map((v) => [`${v}/main.tf`, `output "v" { value = "${v}" }`])),
    );
    const url = await serve(({ url }) => {
      const version = /\d\.\d\.\d/.exec(url)?.[0];
      if (!version) return [200, JSON.stringify({ modules: [{ versions: versions.map((version) => ({ version })) }] })];
      if (url.endsWith("download")) return [204, "", { "X-Terraform-Get": `/${version}.tar.gz` }];
      return [200, execFileSync("tar", ["-czf", "-", "main.tf"], { cwd: join(source, version) })];
    });
    await writeFiles(source, { rc: `host "registry.test" {\n services = { "modules.v1" = "${url}/" }\n}` });
    const resolved = async (constraint, pins) => {
      const root = await checkout({
        "infra/main.tf": `module "m" {\n source = "registry.test/acme/m/null"\n version = "${constraint}"\n}
          output "v" { value = module.m.v }`,
      });
      const planned = await (
        await openStage(binary, root, { pins, env: { TF_CLI_CONFIG_FILE: join(source, "rc") } })
      ).plan();
      expect(planned.outputs[0].after).toEqual(valueOf(planned.pins["module m"]));
      return planned.pins["module m"];
    };
    expect(await resolved("~> 1.0", {})).toBe("1.1.0");
    expect(await resolved("~> 1.0", { "module m": "1.0.0" })).toBe("1.0.0");
    expect(await resolved(">= 1.1", { "module m": "1.0.0" })).toBe("1.1.0");
  });
});
