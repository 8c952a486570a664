import { describe, expect, test } from "vitest";
import { actionsOf, BINARIES, checkout, filesIn, must, openStage } from "./stage.ts";

const TWO = { "infra/main.tf": `resource "terraform_data" "a" {}\nresource "terraform_data" "b" {}` };

async function refusal(job, spec = {}, settings = {}) {
  const stage = await openStage("tofu", await checkout(TWO), { env: job, ...settings });
  stage.attempt.env = spec;
  const { diagnostics } = await stage.tryPlan();
  expect(diagnostics).toMatchObject([{ class: "permanent", fix: expect.any(String) }]);
  expect(stage.commands).toEqual([]);
  return `${diagnostics[0].summary} ${diagnostics[0].fix}`;
}

test.each([
  ["TF_CLI_ARGS_plan", "-target=terraform_data.a", "-target"],
  ["TF_CLI_ARGS_plan", "-no-color --target terraform_data.a", "-target"],
  ["TF_CLI_ARGS_plan", `-var 'x=a b'\n'-tar'"get"=terraform_data.a`, "-target"],
  ["TF_CLI_ARGS_plan", "\\-exclude=terraform_data.a", "-exclude"],
  ["TF_CLI_ARGS_plan", "-target-file=some", "-target-file"],
  ["TF_CLI_ARGS_plan", "-exclude-file some", "-exclude-file"],
  ["TF_CLI_ARGS_plan", "-destroy", "-destroy"],
  ["TF_CLI_ARGS_plan", "--destroy=T", "-destroy"],
  ["TF_CLI_ARGS_plan", "-refresh=false", "-refresh=false"],
  ["TF_CLI_ARGS", "-refresh=0", "-refresh=false"],
  ["TF_CLI_ARGS_plan", "-refresh-only", "-refresh-only"],
  ["TF_CLI_ARGS_plan", "-replace=terraform_data.a", "/plan --replace"],
  ["TF_CLI_ARGS_plan", "-state=other.tfstate", "-state"],
  ["TF_CLI_ARGS_output", "-state=other.tfstate", "-state"],
  ["TF_CLI_ARGS_apply", "-state-out=other.tfstate", "-state-out"],
  ["TF_CLI_ARGS_apply", "-lock=false", "-lock=false"],
  ["TF_CLI_ARGS", "-lock=F", "-lock=false"],
  ["TF_CLI_ARGS_init", "-backend=false", "-backend=false"],
  ["TF_CLI_ARGS_init", "-migrate-state", "-migrate-state"],
  ["TF_CLI_ARGS_plan", "-brand-new=1", "-brand-new"],
  ["TF_CLI_ARGS_apply", "other.plan", "not a flag"],
  ["TF_CLI_ARGS_plan", "-var 'x=1", "quote"],
])("%s=%s is refused by name before the engine runs", async (name, value, named) => {
  for (const text of [await refusal({ [name]: value }), await refusal({}, { [name]: value })]) {
    expect(text).toContain(name);
    expect(text).toContain(named);
  }
});

test("a refusal says where the variable is set, and quotes no value", async () => {
  expect(await refusal({ TF_CLI_ARGS: "-var pw=one hunter2" })).toMatch(/^(?!.*hunter2).*the job's environment/);
  expect(await refusal({}, { TF_CLI_ARGS: "-password=hunter2" })).toMatch(/^(?!.*hunter2).*`env` or `setup`/);
});

test("a flag that setup exports only for the apply stops the apply", async () => {
  const stage = await openStage("tofu", await checkout(TWO));
  await stage.plan();
  stage.attempt.env = { TF_CLI_ARGS_apply: "-state-out=other.tfstate" };
  expect(await stage.apply()).toMatchObject({ outcome: { ok: false }, started: [] });
});

describe.each(BINARIES)("%s", (binary) => {
  test("harmless flags keep working, and so does a TF_WORKSPACE that agrees with the spec", async () => {
    const root = await checkout({
      "infra/main.tf": `variable "x" {}\nresource "terraform_data" "a" { input = var.x }`,
    });
    const env = {
      TF_WORKSPACE: "prod",
      TF_CLI_ARGS: "-no-color",
      TF_CLI_ARGS_init: "-upgrade -reconfigure",
      TF_CLI_ARGS_plan: `-var 'x=a -target=b' -parallelism 2 -refresh=true -destroy=false -lock=false`,
      TF_CLI_ARGS_apply: `--parallelism=1 -lock-timeout=5m -auto-approve ${binary === "tofu" ? "-concise" : ""}`,
      TF_CLI_ARGS_destroy: "-target=never.run",
    };
    const stage = await openStage(binary, root, { env, workspace: "prod" });
    expect(actionsOf(await stage.plan())).toEqual(["create terraform_data.a"]);
    must((await stage.apply()).outcome);
    expect(stage.printed).toContain("terraform_data.a: Creating...");
    expect(filesIn(root)).toContain("infra/terraform.tfstate.d/prod/terraform.tfstate");
  });
});

test("a TF_WORKSPACE that the spec does not agree with is refused", async () => {
  expect(await refusal({ TF_WORKSPACE: "prod" })).toMatch(/TF_WORKSPACE.*"prod".*"default".*`workspace: prod`/);
  expect(await refusal({ TF_WORKSPACE: "prod" }, {}, { workspace: "dev" })).toMatch(/TF_WORKSPACE.*"prod".*"dev"/);
  expect(await refusal({}, { TF_WORKSPACE: "prod" }, { workspace: "dev" })).toMatch(/TF_WORKSPACE.*"prod".*"dev"/);
});

test("the spec's own TF_WORKSPACE is honoured, and may not change after init", async () => {
  const root = await checkout(TWO);
  const stage = await openStage("tofu", root);
  stage.attempt.env = { TF_WORKSPACE: "prod" };
  await stage.converge();
  expect(filesIn(root)).toContain("infra/terraform.tfstate.d/prod/terraform.tfstate");
  stage.attempt.env = { TF_WORKSPACE: "dev" };
  expect((await stage.tryPlan()).diagnostics[0].summary).toMatch(/TF_WORKSPACE.*"dev".*"prod"/);
});
