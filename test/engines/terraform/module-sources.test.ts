import { execFileSync } from "node:child_process";
import { describe, expect, test } from "vitest";
import { carryOverPins, findMovedPins } from "../../../src/gate/coverage/pins.ts";
import { writeFiles } from "../../support/temp.ts";
import { BINARIES, checkout, must, openStage, serve } from "./stage.ts";

const PLAIN = `resource "terraform_data" "a" {}`;
const WITH_PROVISIONER = `resource "terraform_data" "a" {\n provisioner "local-exec" { command = "true" }\n}`;
const approvalOf = (pins) => [{ plan: { stages: [{ name: "infra", kind: "planned", pins }] } }];

describe.each(BINARIES)("%s", (binary) => {
  test("a module from git or an archive that moves after the approval is a moved pin", async () => {
    const remote = await checkout({ "sub/main.tf": PLAIN, "main.tf": `module "inner" { source = "./sub" }` });
    const git = (...args) =>
      execFileSync("git", ["-c", "user.name=a", "-c", "user.email=a@example.com", ...args], { cwd: remote })
        .toString()
        .trim();
    const commit = () => (git("add", "."), git("commit", "-qm", "Change"), git("rev-parse", "HEAD"));
    git("init", "-qb", "main");
    const first = commit();
    const url = await serve(() => [200, execFileSync("tar", ["-czf", "-", "main.tf", "sub"], { cwd: remote })]);
    const root = await checkout({
      "infra/local/main.tf": PLAIN,
      "infra/main.tf": `module "branch" { source = "git::file://${remote}?ref=main" }
        module "same" { source = "git::file://${remote}//sub?ref=main" }
        module "head" { source = "git::file://${remote}" }
        module "fixed" { source = "git::file://${remote}?ref=${first}" }
        module "archive" { source = "${url}/m.tar.gz" }
        module "local" { source = "./local" }`,
    });
    const approved = (await (await openStage(binary, root)).plan()).pins;
    expect(approved).toEqual({
      [binary]: expect.any(String),
      "module-source/branch": first,
      "module-source/same": first,
      "module-source/head": first,
      "module-source/archive": expect.stringMatching(/^[\w-]{22}$/),
    });
    // A deferred stage finds the same, with no backend.
    const deferred = await openStage(binary, root, { phase: "plan" });
    expect({ ...must(await deferred.engine.resolvePins(deferred.attempt)), [binary]: approved[binary] }).toEqual(
      approved,
    );
    expect(deferred.commands.flat()).not.toContain("init");

    await writeFiles(remote, { "sub/main.tf": WITH_PROVISIONER });
    commit();
    const fresh = (await (await openStage(binary, root, { pins: approved })).plan()).pins;
    expect(findMovedPins("infra", fresh, approvalOf(approved)).map(({ name }) => name)).toEqual(
      ["archive", "branch", "head", "same"].map((key) => `module-source/${key}`),
    );
    // An approval that has no such pin still holds, and no later plan is held to an old commit.
    expect(findMovedPins("infra", fresh, approvalOf({ [binary]: approved[binary] }))).toEqual([]);
    expect(carryOverPins({ infra: approved })).toEqual({ infra: {} });
  });
});

test("a deferred stage whose source needs an earlier stage's output is still deferred, and a missing module is not", async () => {
  const resolve = async (main) => {
    const stage = await openStage("tofu", await checkout({ "infra/main.tf": main }), { phase: "plan" });
    return stage.engine.resolvePins(stage.attempt);
  };
  expect(must(await resolve(`variable "from" {}\nmodule "m" { source = var.from }`))).toEqual({});
  expect((await resolve(`module "m" { source = "git::file://${await checkout({})}/none" }`)).ok).toBe(false);
});
