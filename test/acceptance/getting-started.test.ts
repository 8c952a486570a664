import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { runWorkflow } from "../support/act.ts";
import { cleanEnv } from "../support/child.ts";
import { runCli } from "../support/cli.ts";
import { dashboardStates } from "../support/dashboard.ts";
import { fencedIn, PROJECT } from "../support/example.ts";
import { git, localRepo } from "../support/git.ts";
import { createApp } from "../support/github/apps.ts";
import { startGitHub } from "../support/github/index.ts";
import { JOB_PERMISSIONS } from "../support/github/permissions.ts";
import { tempDir } from "../support/temp.ts";
import { toolPath } from "../support/tools.ts";
import { stateAt } from "../support/world.ts";

const PAGE = "docs/getting-started.md";
const WORKFLOW = ".github/workflows/slipway.yml";
const read = (...path) => readFileSync(join(...path), "utf8");

/** A clone whose Terraform is applied in two workspaces, and whose owners are a team. */
async function appliedRepository() {
  const states = await tempDir();
  const files = {
    ".gitignore": ".terraform/\n",
    ".github/CODEOWNERS": "* @acme/sre\n",
    "terraform/main.tf": `terraform {\n  backend "local" {\n    workspace_dir = "${states}"\n  }\n}
variable "size" {}
module "nodes" {\n  source = "../modules/nodes"\n  size = var.size\n}
output "size" { value = var.size }\n`,
    "modules/nodes/main.tf": `variable "size" {}
resource "random_id" "name" { byte_length = 2 }
resource "terraform_data" "nodes" { input = var.size }\n`,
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
  const stateFile = (name) => join(states, name, "terraform.tfstate");
  return { clone, stateFile, files: { ...files, [lock]: read(clone, lock) } };
}

test("under act, Getting started takes an organisation with teams and a merge queue from its first pull request to assets", async () => {
  const { clone, files, stateFile } = await appliedRepository();
  const stored = () => ["staging", "prod"].map((name) => read(stateFile(name)));
  const before = stored();
  const github = await startGitHub({ files });
  github.setTeam("@acme/sre", ["bob"]);
  github.state.tokens.get(github.token).permissions = JOB_PERMISSIONS;
  github.protect("main", "ruleset");

  // 1. Write the specs and the workflow
  const [init, plan] = fencedIn(PAGE, "sh")[0]
    .replace("OWNER", "acme")
    .matchAll(/^slipway (.*?) *(?:#.*)?$/gm);
  expect(await runCli(clone, init[1].split(" "))).toMatchObject({ code: 0 });
  const added = [
    ".github/slipway.yaml",
    WORKFLOW,
    "terraform/base.yaml",
    "terraform/prod.slipway.yaml",
    "terraform/staging.slipway.yaml",
  ];
  expect(git(clone, ["status", "--porcelain", "-uall"]).split("\n")).toEqual(added.map((path) => `?? ${path}`));
  expect(read(clone, "terraform/base.yaml")).toContain("binary: tofu\n      version: 1.11.5");
  expect(await runCli(clone, [plan[1], "--detailed-exitcode"])).toMatchObject({ code: 0 });

  // 2. Give the job credentials
  const app = createApp(github, { tokenSeconds: 3 });
  const [, variable, secret] = /Actions variable `(\w+)`.*Actions secret `(\w+)`/s.exec(read(PROJECT, PAGE));
  const settings = { vars: { [variable]: String(app.id) }, secrets: { [secret]: app.privateKey } };
  const act = async (event) => {
    const { code, log } = await runWorkflow(github, event, read(clone, WORKFLOW), settings);
    expect(code, log).toBe(0);
  };
  /** The gate is required, of the pull request and then of its merge group. */
  const mergeThroughQueue = async (number) => {
    expect(github.gate(number)).toMatchObject({ state: "success", by: app.login });
    const group = github.enqueue([number], { method: "squash" });
    await act(group);
    expect(github.gate(group.sha)).toMatchObject({ state: "success", by: app.login });
    await act(group.land());
  };

  // 3. Open a pull request. Comments start no workflow until this one is on the default branch, but a review does.
  const first = github.openPull(Object.fromEntries(added.map((path) => [path, read(clone, path)])));
  await act(first);
  expect(github.botComments(first.number)).toEqual([
    expect.stringMatching(/prod<\/b>: no changes[^]*staging<\/b>: no changes/),
  ]);
  await act(github.review(first.number, "bob", "approved"));
  await mergeThroughQueue(first.number);
  expect([stored(), github.issues().length]).toEqual([before, 1]);
  expect(dashboardStates(github)).toEqual({ prod: "Applied", staging: "Applied" });

  // 5. Change a cluster
  const change = github.openPull({ "terraform/prod.tfvars": "size = 5\n" });
  await act(change);
  expect(github.gate(change.number).state).toBe("pending");
  github.advance(60);
  await act(github.comment(change.number, "bob", "/approve"));
  await mergeThroughQueue(change.number);

  expect(stateAt(stateFile("prod")).nodes.input.value).toBe(5);
  const outputs = github.paths("cluster-assets").find((path) => /prod.*outputs\.json$/.test(path));
  expect(github.file(outputs, "cluster-assets")).toMatch(/"size": 5/);
  expect([github.issues().length, github.pulls().filter(({ open }) => open)]).toEqual([1, []]);
  expect(github.requests.some(({ status }) => status === 401)).toBe(true);
});
