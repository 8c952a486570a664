import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { runWorkflow } from "../support/act.ts";
import { actionDir } from "../support/bundle.ts";
import { cleanEnv, startChild } from "../support/child.ts";
import { runCli } from "../support/cli.ts";
import { git, localRepo } from "../support/git.ts";
import { startGitHub } from "../support/github/index.ts";
import { lintWorkflows } from "../support/lint.ts";
import { tempDir } from "../support/temp.ts";
import { toolPath } from "../support/tools.ts";

const WORKFLOW = ".github/workflows/slipway.yml";
const read = (...path) => readFileSync(join(...path), "utf8");
const untracked = (dir) => git(dir, ["status", "--porcelain", "--untracked-files=all"]).split("\n").filter(Boolean);

test("a repository with existing state reaches its first plan comment with no edit and no change", async () => {
  const states = await tempDir();
  const files = {
    ".gitignore": ".terraform/\n",
    "terraform/main.tf": `terraform {\n  backend "local" {\n    workspace_dir = "${states}"\n  }\n}
variable "size" {}
module "nodes" {\n  source = "../modules/nodes"\n  size = var.size\n}\n`,
    "modules/nodes/main.tf": 'variable "size" {}\nresource "random_id" "nodes" { byte_length = var.size }\n',
    "terraform/staging.tfvars": "size = 2\n",
    "terraform/prod.tfvars": "size = 4\n",
  };
  const clone = await localRepo(files);
  const tofu = (...args) =>
    execFileSync(toolPath("opentofu", "tofu"), args, { cwd: join(clone, "terraform"), env: cleanEnv() });
  tofu("init");
  for (const name of ["staging", "prod"]) {
    tofu("workspace", "new", name);
    tofu("apply", "-auto-approve", `-var-file=${name}.tfvars`);
  }
  git(clone, ["add", "--all"]);
  git(clone, ["commit", "--message", "Lock the providers"]);
  const lock = "terraform/.terraform.lock.hcl";
  const github = await startGitHub({ files: { ...files, [lock]: read(clone, lock) } });
  const stored = () => ["staging", "prod"].map((name) => read(states, name, "terraform.tfstate"));
  const before = stored();

  expect(await runCli(clone, ["init", "--action", "acme/slipway@v1"])).toMatchObject({ code: 0 });
  const added = [".github/slipway.yaml", WORKFLOW, "terraform/prod.slipway.yaml", "terraform/staging.slipway.yaml"];
  expect(untracked(clone)).toEqual(added.map((path) => `?? ${path}`));
  expect(read(clone, "terraform/prod.slipway.yaml")).toContain("binary: tofu\n      version: 1.11.5");
  expect(await runCli(clone, ["plan", "--detailed-exitcode"])).toMatchObject({ code: 0 });

  const act = async (event) => {
    const { code, log } = await runWorkflow(github, event, read(clone, WORKFLOW));
    expect(code, log).toBe(0);
  };
  const opened = github.openPull(Object.fromEntries(added.map((path) => [path, read(clone, path)])));
  await act(opened);
  const [comment, ...others] = github.botComments(opened.number);
  expect([comment, others]).toEqual([expect.stringMatching(/prod<\/b>: no changes[^]*staging<\/b>: no changes/), []]);
  // Comments start no workflow until this one is on the default branch, but a review does.
  await act(github.review(opened.number, "bob", "approved"));
  expect(github.gate(opened.number).state).toBe("success");
  await act(github.merge(opened.number));
  expect([stored(), github.issues()]).toEqual([before, []]);
});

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
