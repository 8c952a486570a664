import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { commitFiles, git, localRepo } from "../../support/git.ts";
import { isRunning, scriptedSteps, WAIT } from "../../support/steps.ts";
import { tempDir, writeFiles } from "../../support/temp.ts";
import { actionsOf, BINARIES, checkout, must, openStage, stateServer } from "./stage.ts";

const UNIT = "infra/terragrunt.hcl";
const INCLUDE = 'include "root" { path = find_in_parent_folders("root.hcl") }\n';
const MODULE = `variable "x" { default = "none" }
resource "terraform_data" "a" { input = var.x }
output "x" { value = var.x }\n`;
const hook = (type, command, line) =>
  `${type} "${command}" {\n commands = ["${command}"]\n execute = ["sh", "-c", "${line}"]\n}\n`;
const extra = (commands, settings) => `extra_arguments "e" {\n commands = ${commands}\n ${settings}\n}\n`;
const unit = (rest = "", inTerraform = "") =>
  `${INCLUDE}terraform {\n source = "../modules//app"\n${inTerraform}}\n${rest}\n`;
const inputOf = (planned) => planned.changes[0].attributes.find(({ path }) => path[0] === "input").after;

/** `infra` and `net` are units of one module, with their states outside the checkout. */
async function live(files, backend?) {
  const dir = await tempDir();
  const root = await checkout({
    "root.hcl": `remote_state {
      backend  = "${backend ? "http" : "local"}"
      generate = { path = "backend.tf", if_exists = "overwrite" }
      config   = ${JSON.stringify(backend ?? { path: `${dir}/\${path_relative_to_include()}.tfstate` })}
    }`,
    "modules/app/main.tf": MODULE,
    "net/terragrunt.hcl": unit('inputs = { x = "real" }'),
    ...(typeof files === "function" ? files(dir) : files),
  });
  const open = (options = {}, binary = "tofu") => openStage(binary, root, { kind: "terragrunt", ...options });
  const errors = async (options?, request?) => (await (await open(options)).tryPlan(request)).diagnostics;
  return { dir, root, open, errors };
}

test.each(BINARIES)("%s plans and applies a unit between its hooks, with its inputs and its flags", async (binary) => {
  const { dir, open } = await live((dir) => ({
    "modules/app/more.tf": 'variable "y" {}\nvariable "a-b" { sensitive = true }\noutput "y" { value = var.y }',
    "y.tfvars": 'y = "from a file"',
    [UNIT]: unit(
      // It differs in each run of Terragrunt.
      'inputs = { x = "one", "a-b" = "hush-${uuid()}" }',
      extra("get_terraform_commands_that_need_vars()", 'required_var_files = ["${get_terragrunt_dir()}/../y.tfvars"]') +
        hook("before_hook", "apply", `test ! -s ${dir}/infra.tfstate && echo before`) +
        hook("after_hook", "apply", "$TG_CTX_TF_PATH output -raw x"),
    ),
  }));
  const stage = await open({ disposable: true }, binary);
  const planned = await stage.plan();
  expect(actionsOf(planned)).toEqual(["create terraform_data.a"]);
  expect(planned.hooks).toEqual([
    `before_hook apply: sh -c test ! -s ${dir}/infra.tfstate && echo before`,
    "after_hook apply: sh -c $TG_CTX_TF_PATH output -raw x",
  ]);
  expect(Object.keys(planned.pins)).toEqual([binary]);
  expect(await stage.apply()).toMatchObject({ outcome: { ok: true }, completed: ["terraform_data.a"] });
  expect(stage.printed.slice(-2)).toEqual(["before", "one"]);
  expect(await stage.outputs()).toMatchObject({ x: { value: "one" }, y: { value: "from a file" } });
  const { lineage } = JSON.parse(readFileSync(join(dir, "infra.tfstate"), "utf8"));
  expect(await stage.plan()).toMatchObject({ changes: [], identity: lineage, stateAt: planned.stateAt });
});

describe("a dependency", () => {
  const reads = (settings, output = "x") =>
    unit(
      `dependency "net" {\n config_path = "../net"\n ${settings}\n}\ninputs = { x = dependency.net.outputs.${output} }`,
    );
  const MOCK = 'mock_outputs = { x = "mock", later = "mock" }\n mock_outputs_merge_strategy_with_state = "shallow"';

  test("gives its stored outputs or the given ones, and never a mock", async () => {
    const { root, open, errors } = await live({ [UNIT]: reads(MOCK) });
    const refusal = (name) => [
      {
        summary: expect.stringContaining(`"net" would take ${name} from its \`mock_outputs\``),
        fix: expect.stringContaining("Apply net/terragrunt.hcl first"),
        at: { file: UNIT, line: 5 },
      },
    ];
    expect(await errors()).toMatchObject(refusal("x"));
    const given = { net: { x: { value: "future", sensitive: false }, n: { value: [{ a: null }], sensitive: false } } };
    expect(inputOf(await (await open({ phase: "plan" })).plan({ given }))).toMatchObject({ leaf: "future" });

    await (await open({ dir: "net" })).converge();
    expect(inputOf(await (await open()).plan())).toMatchObject({ leaf: "real" });
    await writeFiles(root, { [UNIT]: reads(MOCK, "later") });
    expect(await errors()).toMatchObject(refusal("later"));
  });

  test("with no remote_state is read anew for each plan, and its sensitive outputs are secrets", async () => {
    const { root, open } = await live((dir) => ({
      "net/terragrunt.hcl": "",
      "net/main.tf": `terraform {\n backend "local" { path = "${dir}/net" }\n}
        resource "random_id" "r" { byte_length = 1 }
        output "x" {\n value = "very-secret"\n sensitive = true\n}`,
      "modules/app/more.tf": 'resource "random_id" "r" { byte_length = 1 }',
      [UNIT]: reads(""),
    }));
    await (await open({ dir: "net" })).converge();
    const stage = await open();
    await stage.plan();
    await stage.plan();
    expect(stage.secrets.foundIn("very-secret")).toBe(true);
    expect(existsSync(join(root, "net/.terraform.lock.hcl"))).toBe(false);
  });

  test("that cannot be read is an error, though Terragrunt takes some errors for a reason to mock", async () => {
    const { dir, errors } = await live({ [UNIT]: reads(MOCK) });
    writeFileSync(join(dir, "net.tfstate"), "NotFound");
    expect((await errors())[0].summary).toMatch(/^The outputs of net could not be read/);
  });
});

test.each([
  [
    "-target",
    unit("", extra('["plan"]', 'arguments = ["-target=terraform_data.a"]')),
    /extra_arguments.*-target.*partial/,
  ],
  [
    "a flag in env_vars",
    unit("", extra('["plan"]', 'env_vars = { TF_CLI_ARGS = "-refresh=false" }')),
    /-refresh=false/,
  ],
  ["an exclude block", unit('exclude {\n if = true\n no_run = true\n actions = ["plan"]\n}'), /skipped the plan/],
  ["a hook that fails", unit("", hook("after_hook", "plan", "echo no good >&2; exit 3")), /no good/],
  ["a hook's workspace", unit("", hook("before_hook", "plan", "echo blue > $TF_DATA_DIR/environment")), /"blue"/],
  ["download_dir", unit('download_dir = "${get_terragrunt_dir()}/../elsewhere"'), /download_dir/],
  ["an include that is missing", 'include "a" { path = "../none.hcl" }', /"line":1.*include|include.*"line":1/],
  ["a syntax error", unit("x = = 1"), /Terragrunt: Invalid expression.*"file":"infra\/terragrunt.hcl","line":5/],
  ["no backend", 'terraform { source = "../modules/app" }', /lost with the runner/],
])("%s fails the plan", async (_, text, expected) => {
  const { errors } = await live({ [UNIT]: text });
  expect(JSON.stringify(await errors({ disposable: true })).replaceAll('\\"', '"')).toMatch(expected);
});

test("settings that would run something else are refused before anything runs, and prevent_destroy holds", async () => {
  const { open, errors } = await live({ [UNIT]: unit("prevent_destroy = true") });
  for (const name of ["TG_ALL", "TG_SOURCE", "TG_CONFIG", "TG_BACKEND_BOOTSTRAP"]) {
    const stage = await open({ env: { [name]: "true" } });
    expect((await stage.tryPlan()).diagnostics).toMatchObject([{ summary: expect.stringContaining(name) }]);
    expect(stage.commands).toEqual([]);
  }
  expect(await errors({ env: { PATH: "/none" } })).toMatchObject([{ summary: expect.stringMatching(/not on PATH/) }]);
  expect(await errors({}, { destroy: true })).toMatchObject([{ fix: expect.stringContaining("prevent_destroy") }]);
});

test("an error of the engine is at the file that was copied, with a unit's fix", async () => {
  const { errors } = await live({ [UNIT]: unit(), "modules/app/more.tf": '\nvariable "y" {}' });
  expect(await errors()).toMatchObject([
    { at: { file: "modules/app/more.tf", line: 2 }, fix: expect.stringContaining("`inputs`") },
  ]);
});

test("a remote source is pinned by its commit, and a path into the cache is the same in each checkout", async () => {
  const modules = await localRepo();
  await commitFiles(modules, { "app/main.tf": 'resource "terraform_data" "a" { input = abspath(path.module) }' });
  const plan = async () => {
    const { open } = await live({ [UNIT]: `${INCLUDE}terraform { source = "git::file://${modules}//app" }` });
    return (await open()).plan();
  };
  const [first, second] = [await plan(), await plan()];
  expect(first.pins["module-source/terraform.source"]).toBe((await git(modules, ["rev-parse", "HEAD"])).trim());
  expect(inputOf(first)).toEqual(inputOf(second));
});

test("an abort reaches the engine at once, and another process recovers what was done", async () => {
  const steps = scriptedSteps(await tempDir());
  const slow = `resource "terraform_data" "b" {\n input = terraform_data.a.id\n ${steps.provisioner("b")}\n}`;
  const { open } = await live({ [UNIT]: unit(), "modules/app/more.tf": slow });
  const stage = await open();
  await stage.plan();
  steps.next("b", WAIT);
  const stop = new AbortController();
  const exited = stage.apply(() => {}, stop.signal);
  const engine = await steps.reached({ exited });
  stop.abort();
  const expected = { outcome: { ok: false }, completed: ["terraform_data.a"], killed: false };
  expect(await exited).toMatchObject(expected);
  expect(isRunning(engine)).toBe(false);
  const post = await open({ scratch: stage.scratch });
  expect(await post.engine.recoverApply(post.attempt)).toMatchObject(expected);
  expect(await (await open({ scratch: stage.scratch })).engine.recoverApply()).toMatchObject(expected);
  must(await stage.engine.untaint("terraform_data.b", stage.attempt));
  expect(actionsOf(await stage.plan())).toEqual([]);
});

test("a lock that was left is cleared, and state that cannot be saved is put beside the unit", async () => {
  const { store, backendConfig } = await stateServer();
  const { root, open } = await live({ [UNIT]: unit() }, { ...backendConfig.values, retry_max: 0 });
  const stage = await open();
  store.lock = JSON.stringify({ ID: "7d2a6c1e-0000-4000-8000-000000000000", Operation: "OperationTypeApply" });
  must(await stage.engine.unlock(stage.attempt));
  expect(store.lock).toBeUndefined();

  await stage.plan();
  store.refusesWrites = true;
  const { unsavedState } = await stage.apply();
  expect(readFileSync(join(root, "infra/errored.tfstate"))).toEqual(unsavedState);
});
