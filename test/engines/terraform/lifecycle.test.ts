import { readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { tempDir, writeFiles } from "../../support/temp.ts";
import { tombstones } from "../../support/tombstones.ts";
import { actionsOf, BINARIES, checkout, openStage } from "./stage.ts";

const LOCAL = 'terraform {\n backend "local" {}\n}\n';
const data = (name, body = "") => `resource "terraform_data" "${name}" {\n ${body}\n}\n`;
const moved = (from, to) => `moved {\n from = terraform_data.${from}\n to = terraform_data.${to}\n}\n`;
const at = (values) => ({ values, files: [] });

describe.each(BINARIES)("%s", (binary) => {
  test("versions and addresses cover changed, unchanged, new and untargeted objects", async () => {
    const version = (name, text) => data(name, `input = { version = "${text}" }`);
    const root = await checkout({
      "infra/main.tf": version("cp", "1.30") + version("ng_a", "1.30") + version("ng_old", "1.29") + data("other"),
    });
    const roles = { "control-plane": ["*.cp"], "node-group": ["*.ng_*"] };
    const stage = await openStage(binary, root, { roles });
    await stage.converge();
    await writeFiles(root, {
      "infra/main.tf": version("cp", "1.31") + version("ng_a", "1.30") + version("ng_new", "1.31") + data("other"),
    });
    const table = ({ versions }) => versions.map((one) => `${one.address.slice(15)} ${one.live} ${one.wanted}`).sort();

    const whole = await stage.plan();
    expect(table(whole)).toEqual(["cp 1.30 1.31", "ng_a 1.30 1.30", "ng_new undefined 1.31", "ng_old 1.29 undefined"]);
    expect(whole.addresses.sort()).toEqual(
      ["cp", "ng_a", "ng_new", "ng_old", "other"].map((name) => `terraform_data.${name}`),
    );
    const targeted = await stage.plan({ only: ["terraform_data.cp"] });
    expect(table(targeted)).toEqual(["cp 1.30 1.31", "ng_a 1.30 1.30", "ng_old 1.29 1.29"]);
  });

  test("state that would die with the checkout is refused, and a link out of it is not", async () => {
    const root = await checkout({ "infra/main.tf": LOCAL + data("a"), "bare/main.tf": data("a") });
    const outside = await tempDir();
    symlinkSync(outside, join(root, "infra/kept"));
    const plan = async (options) => (await openStage(binary, root, { disposable: true, ...options })).tryPlan();
    const refusal = (path) => ({ diagnostics: [{ summary: expect.stringContaining(path), class: "permanent" }] });

    expect(await plan({ dir: "bare" })).toMatchObject(refusal(" bare/terraform.tfstate,"));
    expect(
      await plan({ phase: "plan", workspace: "w", backendConfig: at({ path: join(outside, "s") }) }),
    ).toMatchObject(refusal("infra/terraform.tfstate.d/w/terraform.tfstate"));
    const linked = await plan({ backendConfig: at({ path: "kept/s" }) });
    const direct = await plan({ backendConfig: at({ path: join(outside, "s") }) });
    expect(linked.value.stateAt).toEqual(expect.any(String));
    expect(linked.value.stateAt).toBe(direct.value.stateAt);
  });

  test("a workspace that does not exist yet has the location that it will have", async () => {
    const settings = { workspace: "new", backendConfig: at({ workspace_dir: await tempDir() }), disposable: true };
    const plan = async (phase) =>
      (await openStage(binary, await checkout({ "infra/main.tf": LOCAL + data("a") }), { phase, ...settings })).plan();
    expect((await plan("plan")).stateAt).toBe((await plan("apply")).stateAt);
  });

  test("a dead object is gone, and is replaced once", async () => {
    const cloud = await tombstones(binary);
    const root = await checkout({ "infra/main.tf": data("vm") + data("other") });
    const open = (settings) => openStage(binary, root, { env: cloud.env, ...settings });
    const stage = await open();
    await stage.converge();
    const { resources } = JSON.parse(readFileSync(join(root, "infra/terraform.tfstate"), "utf8"));
    cloud.terminate(resources.find(({ name }) => name === "vm").instances[0].attributes.id);

    const left = await (await open({ recreateGone: false })).plan();
    expect(left).toMatchObject({ changes: [], drift: [], notes: [expect.stringMatching(/vm .*DONE.*recreateGone/)] });
    expect((await stage.plan({ only: ["terraform_data.other"] })).changes).toEqual([]);
    const planned = await stage.plan();
    expect(planned.drift).toMatchObject([{ address: "terraform_data.vm", action: "delete" }]);
    expect(actionsOf(planned)).toEqual(["replace terraform_data.vm"]);
    expect(planned.changes[0]).not.toHaveProperty("cause");
    expect((await stage.apply()).completed).toEqual(["terraform_data.vm"]);
    expect(await stage.plan()).toMatchObject({ changes: [], drift: [], notes: [] });
  });

  test("a move never brings another object's change into a targeted plan", async () => {
    const root = await checkout({ "infra/main.tf": data("cp", "input = 1") + data("old", "input = 1") });
    const stage = await openStage(binary, root);
    await stage.converge();
    await writeFiles(root, {
      "infra/main.tf": data("cp", "input = 2") + data("new", "input = 2") + moved("old", "new"),
    });
    const only = ["terraform_data.cp"];

    expect((await stage.plan({ only })).changes).toMatchObject([
      { action: "move", address: "terraform_data.new", movedFrom: "terraform_data.old", object: expect.any(String) },
    ]);
    expect((await stage.apply()).completed).toEqual(["terraform_data.new"]);
    expect(actionsOf(await stage.plan({ only }))).toEqual(["update terraform_data.cp"]);
    expect(actionsOf(await stage.plan())).toEqual(["update terraform_data.cp", "update terraform_data.new"]);
  });

  test("a teardown takes moved objects, unless it is aimed at others, and leaves a blank state", async () => {
    const output = 'output "o" { value = 1 }\n';
    const root = await checkout({ "infra/main.tf": data("a") + data("old") + output });
    const stage = await openStage(binary, root);
    await stage.converge();
    await writeFiles(root, { "infra/main.tf": data("a") + data("new") + data("never") + moved("old", "new") + output });

    expect(actionsOf(await stage.plan({ destroy: true, only: ["terraform_data.a"] }))).not.toContain(
      "delete terraform_data.new",
    );
    expect(actionsOf(await stage.plan({ destroy: true }))).toEqual([
      "delete terraform_data.a",
      "delete terraform_data.new",
    ]);
    expect((await stage.apply()).completed).toHaveLength(2);
    expect(await stage.plan({ destroy: true })).toMatchObject({ changes: [], outputs: [], blank: true });
  });

  test("an incomplete lock file does not fail a run whose checkout is thrown away", async () => {
    const root = await checkout({
      "infra/main.tf": 'resource "random_id" "a" { byte_length = 1 }\nresource "null_resource" "b" {}',
    });
    const host = binary === "tofu" ? "registry.opentofu.org" : "registry.terraform.io";
    writeFileSync(
      join(root, "infra/.terraform.lock.hcl"),
      `provider "${host}/hashicorp/random" {\n  version = "3.9.0"\n}\n`,
    );
    await writeFiles(root, { "infra/backend.tf": LOCAL });
    const backendConfig = at({ path: join(await tempDir(), "s") });

    const planned = await (await openStage(binary, root, { disposable: true, backendConfig })).plan();
    expect(planned.changes).toHaveLength(2);
    expect(planned.pins).toMatchObject({ [`provider ${host}/hashicorp/null`]: "3.3.0" });
  });
});
