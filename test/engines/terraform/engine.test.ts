import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { redactValue } from "../../../src/model/redact.ts";
import { valueOf } from "../../../src/model/value.ts";
import { writeFiles } from "../../support/temp.ts";
import { actionsOf, BINARIES, checkout, filesIn, must, openStage } from "./stage.ts";

const data = (name, body = "") => `resource "terraform_data" "${name}" {\n${body}\n}\n`;

describe.each(BINARIES)("%s", (binary) => {
  test("plans, applies and reads outputs, with every kind of variable", async () => {
    const root = await checkout({
      "prod é.tfvars": `zone = "file"\nrelease = "loses"`,
      "infra/main.tf": `
        variable "release" {}
        variable "zone" {}
        variable "size" { type = number }
        variable "ids" { type = list(string) }
        variable "slipway_timeout" { default = "1s" }
        ${data("a", `input = [var.release, var.zone, var.size, var.ids, var.slipway_timeout, abspath(path.root)]`)}
        output "big" { value = 9007199254740993 }
        output "release" { value = var.release }`,
    });
    const stage = await openStage(binary, root, {
      vars: { release: "1.30", size: "3", typo: "x" },
      varFiles: ["prod é.tfvars"],
    });
    const planned = await stage.plan({ vars: { ids: ["${a}"] } });
    expect(stage.commands.map((run) => run[1])).toEqual(["init", "plan", "show"]);
    expect(stage.commands.flat().join(" ")).not.toContain("1.30");
    expect(planned).toMatchObject({
      blank: true,
      pins: { [binary]: expect.stringMatching(/^1\./) },
      notes: [expect.stringContaining("typo")],
    });
    expect(planned.changes[0].attributes.find(({ path }) => path[0] === "input").after).toEqual(
      valueOf(["1.30", "file", 3, ["${a}"], "2400s", "<checkout>/infra"]),
    );
    expect(JSON.parse(readFileSync(await stage.engine.planFile(), "utf8")).resource_changes).toHaveLength(1);

    const seen = [];
    const report = await stage.apply((address, state) => seen.push(`${state} ${address}`));
    const keys = ["terraform_data.a"];
    expect(report).toEqual({ outcome: { ok: true }, started: keys, completed: keys, killed: false });
    expect(seen).toEqual(["started terraform_data.a", "completed terraform_data.a"]);
    expect(await (await openStage(binary, root, { scratch: stage.scratch })).engine.recoverApply()).toEqual(report);
    expect(await stage.outputs()).toMatchObject({
      big: { value: "9007199254740993", type: "number", sensitive: false },
      release: { value: "1.30", sensitive: false },
    });
    const { lineage } = JSON.parse(readFileSync(join(root, "infra/terraform.tfstate"), "utf8"));
    expect(await stage.plan({ vars: { ids: ["${a}"] } })).toMatchObject({
      changes: [],
      outputs: [],
      blank: false,
      identity: lineage,
    });
  });

  test("a missing variable fails at once, with its place and a fix", async () => {
    const root = await checkout({ "infra/main.tf": `\nvariable "region" {}` });
    const { diagnostics } = await (await openStage(binary, root)).tryPlan();
    expect(diagnostics).toMatchObject([
      { class: "permanent", at: { file: "infra/main.tf", line: 2 }, fix: expect.stringContaining("vars") },
    ]);
  });

  test("a syntax error has its place, and a missing folder its name", async () => {
    const root = await checkout({ "infra/main.tf": `\n\nresource "x" {` });
    const { diagnostics } = await (await openStage(binary, root)).tryPlan();
    expect(diagnostics).toContainEqual(expect.objectContaining({ at: { file: "infra/main.tf", line: 3 } }));
    const missing = await (await openStage(binary, root, { dir: "nope" })).tryPlan();
    expect(missing.diagnostics[0].summary).toBe("The folder nope does not exist.");
  });

  test("sensitive variables are known from every source, even when the plan fails", async () => {
    const variable = (name, more = "") => `variable "${name}" {\n sensitive = true\n ${more}\n}\n`;
    const root = await checkout({
      "infra/x.auto.tfvars": `# a = "comment"\nb = { key = "SEK-from-file" }`,
      "infra/main.tf": `${variable("a", `default = "SEK-default"`)}${["b", "c", "d"].map((name) => variable(name)).join("")}
        output "o" { value = file(nonsensitive("\${var.a} \${var.b.key} \${var.c} \${var.d}")) }`,
    });
    const stage = await openStage(binary, root, { vars: { c: "SEK-spec" }, env: { TF_VAR_d: "SEK-env" } });
    const said = JSON.stringify([await stage.tryPlan(), stage.printed]);
    expect(said).toContain("*** *** *** ***");
    expect(said).not.toContain("SEK");
  });

  test("a generated secret stays hidden in its unmarked copies", async () => {
    const root = await checkout({
      "infra/main.tf": `resource "random_password" "p" { length = 20 }
        ${data("copy", "input = nonsensitive(random_password.p.result)")}
        output "copy" { value = base64encode("admin:\${terraform_data.copy.output}") }`,
    });
    const stage = await openStage(binary, root);
    await stage.converge();
    const planned = await stage.plan({ replace: ["terraform_data.copy"] });
    const { copy } = await stage.outputs();
    expect(copy.sensitive).toBe(true);
    expect(planned.changes).toMatchObject([{ action: "replace", cause: "request" }]);
    const { before } = planned.changes[0].attributes.find(({ path }) => path[0] === "output");
    expect(redactValue(before, stage.secrets).kind).toBe("secret");
    expect(redactValue(planned.outputs[0].before, stage.secrets).kind).toBe("secret");
  });

  test("an ephemeral variable is given again to the apply", async () => {
    const root = await checkout({ "infra/main.tf": `variable "token" { ephemeral = true }\n${data("a")}` });
    const stage = await openStage(binary, root, { vars: { token: "short-lived" } });
    await stage.converge();
    expect(stage.secrets.foundIn("short-lived")).toBe(true);
  });

  test("moves, forgets, targets and a teardown", async () => {
    const root = await checkout({ "infra/main.tf": data("old", `for_each = toset(["k"])`) + data("gone") });
    const stage = await openStage(binary, root);
    await stage.converge();
    await writeFiles(root, {
      "infra/main.tf": `${data("new", `for_each = toset(["k"])`)}${data("a")}${data("b")}
        moved {\n from = terraform_data.old\n to = terraform_data.new\n}
        removed {\n from = terraform_data.gone\n lifecycle { destroy = false }\n}`,
    });
    const move = `move terraform_data.new["k"]`;
    expect(actionsOf(await stage.plan())).toEqual([
      "create terraform_data.a",
      "create terraform_data.b",
      "forget terraform_data.gone",
      move,
    ]);
    expect(actionsOf(await stage.plan({ only: ["terraform_data.a"] }))).toEqual([move]);
    expect((await stage.apply()).completed).toEqual([`terraform_data.new["k"]`]);
    expect(actionsOf(await stage.plan({ only: ["terraform_data.a"] }))).toEqual(["create terraform_data.a"]);
    await stage.converge();
    await stage.converge({ destroy: true });
    expect((await stage.plan()).blank).toBe(true);
  });

  test("a file in the checkout is local, and a real schema leaves lists as lists", async () => {
    const root = await checkout({
      "infra/main.tf": `resource "random_shuffle" "s" { input = ["b", "a"] }
        resource "local_file" "f" {\n filename = "../out/f"\n content = "x"\n}`,
    });
    const stage = await openStage(binary, root);
    const planned = await stage.plan();
    expect(planned.changes.map(({ local }) => local)).toEqual([true, undefined]);
    expect(must(await stage.engine.withSets(stage.attempt))).toEqual(planned.changes);
  });

  test.each([
    { backend: "no backend", block: "", state: "terraform.tfstate.d" },
    { backend: "a backend", block: `terraform {\n backend "local" { workspace_dir = "states" }\n}`, state: "states" },
  ])("with $backend, a workspace is made by an apply and never by a plan", async ({ block, state }) => {
    const root = await checkout({ "infra/main.tf": `${block}\n${data("a", "input = terraform.workspace")}` });
    const before = filesIn(root);
    const planning = await openStage(binary, root, { phase: "plan", workspace: "prod" });
    const planned = await planning.plan();
    expect(planned.changes[0].attributes).toContainEqual(expect.objectContaining({ after: valueOf("prod") }));
    expect(await planning.outputs()).toEqual({});
    expect((await planning.apply()).outcome.ok).toBe(false);
    expect(filesIn(root)).toEqual(before);

    await (await openStage(binary, root, { workspace: "prod" })).converge();
    expect(filesIn(root)).toContain(`infra/${state}/prod/terraform.tfstate`);
    expect((await (await openStage(binary, root, { phase: "plan", workspace: "prod" })).plan()).changes).toEqual([]);
    expect((await (await openStage(binary, root, { phase: "plan", workspace: "dev" })).plan()).blank).toBe(true);
  });

  test("local state that the backend lacks stops the stage, and stays where it is", async () => {
    const root = await checkout({ "infra/main.tf": data("a") });
    await (await openStage(binary, root)).converge();
    await writeFiles(root, { "infra/backend.tf": `terraform {\n backend "local" { path = "other.tfstate" }\n}` });
    const before = filesIn(root);
    expect((await (await openStage(binary, root, { phase: "plan" })).tryPlan()).diagnostics).toMatchObject([
      { class: "needs-person" },
    ]);
    expect(filesIn(root)).toEqual(before);
  });

  test("an explicit local backend finds its state again from a fresh data folder", async () => {
    for (const workspace of [undefined, "prod"]) {
      const root = await checkout({ "infra/main.tf": `terraform {\n backend "local" {}\n}\n${data("a")}` });
      await (await openStage(binary, root, { workspace })).converge();
      const before = filesIn(root);
      expect((await (await openStage(binary, root, { workspace, phase: "plan" })).plan()).changes).toEqual([]);
      expect(filesIn(root)).toEqual(before);
    }
  });
});
