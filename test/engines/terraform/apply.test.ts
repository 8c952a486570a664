import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { changeKey } from "../../../src/model/change.ts";
import { writeFiles } from "../../support/temp.ts";
import { actionsOf, BINARIES, checkout, must, openStage, stateServer } from "./stage.ts";

const HTTP = `terraform {\n backend "http" {}\n}\n`;
const A = "terraform_data.a";
const B = "terraform_data.b";
const twoSteps = (command) => `resource "terraform_data" "a" {}
  resource "terraform_data" "b" {
    input = terraform_data.a.id
    provisioner "local-exec" { command = "${command}" }
  }`;

describe.each(BINARIES)("%s", (binary) => {
  test("a failure halfway is reported exactly, and its taint can be lifted", async () => {
    const stage = await openStage(binary, await checkout({ "infra/main.tf": twoSteps("exit 3") }));
    expect((await stage.plan()).hooks).toEqual([`${B}: local-exec`]);
    const report = await stage.apply();
    expect(report).toMatchObject({ started: [A, B], completed: [A], killed: false });
    expect(report.outcome.diagnostics).toMatchObject([{ address: B, at: { file: "infra/main.tf" } }]);
    expect(await stage.engine.recoverApply(stage.attempt)).toEqual(report);
    expect((await stage.plan()).changes).toMatchObject([{ address: B, action: "replace", remnant: "tainted" }]);
    expect(await stage.engine.recoverApply()).toMatchObject({ started: [], completed: [] });
    must(await stage.engine.untaint(B, stage.attempt));
    must(await stage.engine.untaint(B, stage.attempt));
    expect((await stage.plan()).changes).toEqual([]);
  });

  test("a half-done replacement is not completed, and its deposed object has a key of its own", async () => {
    const root = await checkout({
      "infra/main.tf": `resource "terraform_data" "a" {
        lifecycle { create_before_destroy = true }
        provisioner "local-exec" { command = "test ! -e broken" }
      }`,
    });
    const stage = await openStage(binary, root);
    await stage.converge();
    await writeFiles(root, { "infra/main.tf": readFileSync(join(root, "infra/main.tf"), "utf8"), "infra/broken": "" });
    const [replacement] = (await stage.plan({ replace: [A] })).changes;
    expect(replacement.createsFirst).toBe(true);
    expect(await stage.apply()).toMatchObject({ started: [A], completed: [] });

    await writeFiles(root, { "infra/broken": null });
    const { changes } = await stage.plan();
    const report = await stage.apply();
    expect(report.completed.sort()).toEqual(changes.map(changeKey).sort());
    expect(changes.find(({ remnant }) => remnant === "deposed")).toMatchObject({
      action: "delete",
      object: replacement.object,
    });
  });

  test("a replacement whose deletion is done and whose creation fails is only started", async () => {
    const root = await checkout({ "infra/main.tf": twoSteps("test ! -e broken") });
    const stage = await openStage(binary, root);
    await stage.converge();
    await writeFiles(root, { "infra/broken": "" });
    await stage.plan({ replace: [B] });
    expect(await stage.apply()).toMatchObject({ started: [B], completed: [] });
  });

  test("an interrupted apply saves its state and frees the lock", async () => {
    const { store, backendConfig } = await stateServer();
    const root = await checkout({ "infra/main.tf": HTTP + twoSteps("touch running; exec sleep 600") });
    const stage = await openStage(binary, root, { backendConfig });
    await stage.plan();
    expect(new Set(store.methods)).toEqual(new Set(["GET"]));
    const abort = new AbortController();
    const applying = stage.apply(() => {}, abort.signal);
    await expect.poll(() => existsSync(join(root, "infra/running"))).toBe(true);
    abort.abort();
    expect(await applying).toMatchObject({ outcome: { ok: false }, started: [A, B], completed: [A], killed: false });
    expect(store.lock).toBeUndefined();
    expect(actionsOf(await stage.plan())).toEqual([`replace ${B}`]);
  });

  test("a killed apply needs a person, and its lock can be cleared", async () => {
    const { store, backendConfig } = await stateServer();
    const root = await checkout({ "infra/main.tf": HTTP + twoSteps("kill -9 $PPID") });
    const stage = await openStage(binary, root, { backendConfig });
    await stage.plan();
    const report = await stage.apply();
    expect(report).toMatchObject({ killed: true, outcome: { ok: false } });
    expect(report.outcome.diagnostics[0].class).toBe("needs-person");
    expect(await stage.engine.recoverApply()).toEqual(report);

    expect(store.lock).toBeDefined();
    const later = await openStage(binary, root, { backendConfig });
    must(await later.engine.unlock(later.attempt));
    expect(store.lock).toBeUndefined();
    must(await later.engine.unlock(later.attempt));
  });

  test("state that the backend refuses is handed over", async () => {
    const { store, backendConfig } = await stateServer();
    const stage = await openStage(binary, await checkout({ "infra/main.tf": HTTP + twoSteps("true") }), {
      backendConfig,
    });
    await stage.plan();
    store.refusesWrites = true;
    const report = await stage.apply();
    expect(JSON.parse(Buffer.from(report.unsavedState).toString()).resources).toHaveLength(2);
    expect(report.outcome.diagnostics.map((diagnostic) => diagnostic.class)).toContain("needs-person");
  });
});

test("an invoked action is a change, and is followed", async () => {
  const root = await checkout({
    "infra/main.tf": `action "local_command" "hello" {\n config {\n command = "true"\n }\n}
      resource "terraform_data" "a" {
        lifecycle {\n action_trigger {\n events = [before_create]\n actions = [action.local_command.hello]\n }\n }
        provisioner "local-exec" { command = "false" }
      }`,
  });
  const stage = await openStage("terraform", root);
  expect(actionsOf(await stage.plan())).toEqual([`create ${A}`, "invoke action.local_command.hello"]);
  expect((await stage.apply()).completed).toEqual(["action.local_command.hello"]);
});

test("OpenTofu gets the variables that its backend and its encryption need, in every command", async () => {
  const root = await checkout({
    "infra/main.tf": `variable "passphrase" { sensitive = true }
      variable "file" {}
      terraform {
        backend "local" { path = var.file }
        encryption {
          key_provider "pbkdf2" "k" {
            passphrase    = var.passphrase
            iterations    = 200000
            hash_function = "sha256"
          }
          method "aes_gcm" "m" { keys = key_provider.pbkdf2.k }
          state { method = method.aes_gcm.m }
          plan { method = method.aes_gcm.m }
        }
      }
      resource "terraform_data" "a" {}
      output "o" { value = "plain" }`,
  });
  const stage = await openStage("tofu", root, {
    workspace: "prod",
    vars: { passphrase: "correct-horse-battery", file: "s.tfstate" },
  });
  await stage.converge();
  expect((await stage.outputs()).o.value).toBe("plain");
  must(await stage.engine.untaint(A, stage.attempt));
  must(await stage.engine.unlock(stage.attempt));
  const planned = await stage.plan();
  expect([planned.changes, planned.identity]).toEqual([[], undefined]);
  must(await stage.engine.withSets(stage.attempt));
});
