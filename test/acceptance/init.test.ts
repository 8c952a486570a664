import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { actionDir } from "../support/bundle.ts";
import { cleanEnv, startChild } from "../support/child.ts";
import { runCli } from "../support/cli.ts";
import { git, localRepo } from "../support/git.ts";
import { lintWorkflows } from "../support/lint.ts";

const WORKFLOW = ".github/workflows/slipway.yml";
const read = (...path) => readFileSync(join(...path), "utf8");
const untracked = (dir) => git(dir, ["status", "--porcelain", "--untracked-files=all"]).split("\n").filter(Boolean);

test("init overwrites nothing, writes nothing in a dry run, and its workflows pass the linters", async () => {
  const own = { "main.tf": "", ".github/slipway.yaml": "labels: false\n" };
  const [plain, fleet] = [await localRepo(own), await localRepo({ ...own, CODEOWNERS: "* @acme/sre\n" })];
  git(fleet, ["branch", "--move", "trunk"]);
  expect((await runCli(plain, ["init", "--dry-run"])).stdout).toContain("uses: OWNER/slipway@v1");
  expect((await runCli(plain, ["init", "--action", "slipway"])).stderr).toContain("names no action");
  expect(untracked(plain)).toEqual([]);

  expect((await runCli(plain, ["init"])).stdout).toMatch(/Kept +\.github\/slipway\.yaml[^]*replace OWNER/);
  expect((await runCli(fleet, ["init", "--fleet"])).stdout).toMatch(/names teams \(@acme\/sre\).*SLIPWAY_APP_ID/);
  const workflows = { "plain.yml": read(plain, WORKFLOW), "fleet.yml": read(fleet, WORKFLOW) };
  expect(workflows["fleet.yml"]).toMatch(/branches: \["trunk"\][^]*mode: route\s+app-id/);
  expect(workflows["plain.yml"]).not.toContain("app-id");
  expect(await lintWorkflows(workflows)).toEqual([]);

  const written = untracked(plain);
  expect((await runCli(plain, ["init", "--fleet"])).stdout).not.toContain("Wrote");
  expect([untracked(plain), read(plain, WORKFLOW)]).toEqual([written, workflows["plain.yml"]]);

  const empty = await localRepo({ "README.md": "" });
  expect(await runCli(empty, ["init"])).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("no Terraform root"),
  });
  expect(untracked(empty)).toEqual([]);
});

test("with both engines on PATH, init takes the one that wrote the state, and marks a guess where nothing says", async () => {
  const state = (registry) => JSON.stringify({ resources: [{ provider: `provider["${registry}/hashicorp/random"]` }] });
  const dir = await localRepo({
    ...Object.fromEntries(["a", "b", "c"].map((name) => [`${name}/main.tf`, `resource "random_id" "${name}" {}`])),
    ".gitignore": "c.*\n",
    "a/terraform.tfstate": state("registry.opentofu.org"),
    "b/terraform.tfstate": state("registry.terraform.io"),
  });
  expect(await runCli(dir, ["init"], { tools: ["opentofu", "terraform"] })).toMatchObject({
    code: 0,
    stdout: expect.stringContaining("Git ignores c/c.slipway.yaml"),
  });
  expect(
    ["a", "b", "c"].map((name) => /binary: \w+(?: # GUESS)?/.exec(read(dir, name, `${name}.slipway.yaml`))[0]),
  ).toEqual(["binary: tofu", "binary: terraform", "binary: terraform # GUESS"]);
});

test("a terminal gets colour and a line of progress, and a pipe gets plain lines", async () => {
  const dir = await localRepo({
    "main.tf": 'resource "terraform_data" "a" {}',
    "a.slipway.yaml": "name: a\nstages: [{ name: infra, terraform: {} }]",
  });
  const piped = await runCli(dir, ["plan"]);
  expect(piped.stderr).toContain("[a/infra] planning");
  expect(piped.stdout + piped.stderr).not.toContain("\x1b");

  const command = [process.execPath, join(await actionDir(), "dist/cli.js"), "plan"];
  const args =
    process.platform === "darwin" ? ["-q", "/dev/null", ...command] : ["-qec", command.join(" "), "/dev/null"];
  const { stdout } = await startChild("script", args, { cwd: dir, env: { ...cleanEnv(), TERM: "xterm-256color" } })
    .exited;
  expect(stdout).toContain("\r\x1b[2K\x1b[2m[a/infra] planning");
  expect(stdout).toContain("\x1b[32m");
});
