import { describe, expect, test } from "vitest";
import { readUnit } from "../../src/inputs/read-unit.ts";
import { COMPUTED } from "../../src/lib/hcl/values.ts";
import { readTerragruntUnit } from "../../src/lib/terragrunt/unit.ts";
import { readLayout } from "../../src/spec/layout.ts";
import { memoryTree } from "../support/memory-tree.ts";

const UNIT = "live/dev/app/terragrunt.hcl";
const read = async (text, files = {}) =>
  readUnit(await readLayout(memoryTree({ [UNIT]: text, ...files })), "live/dev/app");
const INCLUDE = 'include "root" {\n path = find_in_parent_folders("root.hcl")\n expose = true\n}\n';

describe("a unit's source", () => {
  const local = (module, copied = module) => ({ module, copied });
  const files = {
    "live/root.hcl": 'locals {\n base = "${get_parent_terragrunt_dir()}/../modules"\n}',
    "live/dev/env.hcl": 'locals {\n kind = "eks"\n big = true\n}',
    "live/dev/env.yaml": "module: { name: eks }",
  };
  const ENV = 'read_terragrunt_config(find_in_parent_folders("env.hcl")).locals';
  test.each([
    ['"../../../modules/eks"', local("modules/eks")],
    ['"../../../modules//eks"', local("modules/eks", "modules")],
    ['"${get_repo_root()}//modules/eks"', local("modules/eks", ".")],
    ['"${get_path_to_repo_root()}/modules/${basename(get_terragrunt_dir())}"', local("modules/app")],
    ['"${include.root.locals.base}//eks"', local("modules/eks", "modules")],
    ['"${dirname(find_in_parent_folders("root.hcl"))}/../m/${path_relative_to_include()}"', local("m/dev/app")],
    [`"../\${${ENV}.kind}"`, local("live/dev/eks")],
    [`${ENV}["big"] && !false ? "./a" : "./b"`, local("live/dev/app/a")],
    [`format("%s/%s", "..", lookup(merge({ a = "x" }, ${ENV}), "kind", "no"))`, local("live/dev/eks")],
    ['"../${yamldecode(file("../env.yaml")).module.name}"', local("live/dev/eks")],
    ['try(find_in_parent_folders("none"), join("/", ["..", "x"]))', local("live/dev/x")],
    ['"../../../modules/${get_env("KIND")}"', local(`modules/${COMPUTED}`)],
    ['"git::https://example.com/m.git//eks?ref=v1"', { remote: "git::https://example.com/m.git//eks?ref=v1" }],
    ['"github.com/acme/m//eks"', { remote: "github.com/acme/m//eks" }],
    ['"tfr:///acme/eks/aws?version=1.0.0"', { remote: "tfr:///acme/eks/aws?version=1.0.0" }],
    ['run_cmd("./where")', { remote: COMPUTED }],
  ])("%s", async (source, expected) => {
    expect((await read(`${INCLUDE}terraform {\n source = ${source}\n}`, files)).source).toEqual(expected);
  });

  test("an included file gives it, unless the unit does or is not merged with that file", async () => {
    const files = { "live/root.hcl": 'terraform { source = "${get_repo_root()}/a" }' };
    expect((await read(INCLUDE, files)).source).toEqual(local("a"));
    expect((await read(`${INCLUDE}terraform { source = "../b" }`, files)).source).toEqual(local("live/dev/b"));
    expect((await read(INCLUDE.replace("expose = true", 'merge_strategy = "no_merge"'), files)).source).toBeUndefined();
  });
});

test("remote_state is worked out for the unit that includes it", async () => {
  const root =
    'remote_state {\n backend = "s3"\n config = {\n key = "${path_relative_to_include()}/s"\n bucket = "b-${get_aws_account_id()}"\n }\n}';
  expect(await read(INCLUDE, { "live/root.hcl": root })).toMatchObject({
    includes: ["live/root.hcl"],
    remoteState: { backend: "s3", config: { key: "dev/app/s", bucket: `b-${COMPUTED}` } },
    isReadFromBackend: true,
  });
});

test("dependencies come from the unit, its includes and the configurations that it reads", async () => {
  const text = `${INCLUDE}
    locals { common = read_terragrunt_config("../../common.hcl") }
    dependency "dns" {
      config_path  = "../dns/terragrunt.hcl"
      skip_outputs = true
    }
    dependencies { paths = ["../iam"] }
    inputs = { a = "\${dependency.vpc.outputs.id}-x", b = dependency.vpc.outputs.nets[0], c = local.common.dependency.db.outputs }`;
  const unit = await read(text, {
    "live/root.hcl": 'dependency "vpc" {\n config_path = "../vpc"\n mock_outputs = { id = "x" }\n}',
    "live/common.hcl": 'dependency "db" { config_path = "db" }',
  });
  expect(unit.after).toEqual(["live/dev/iam"]);
  expect(unit.dependencies).toMatchObject([
    { dir: "live/dev/vpc", outputs: ["id", "nets"], mocks: [{ id: "x" }], at: { file: "live/root.hcl", line: 1 } },
    { dir: "live/dev/dns", outputs: [], isFetched: false },
    { dir: "live/db", outputs: "all", isFetched: true },
  ]);
});

test("get_env is known only where there is an environment", () => {
  const files = {
    exists: () => true,
    read: () => 'terraform { source = "../${get_env("A", "x")}/${get_env("B", "y")}" }',
  };
  expect(readTerragruntUnit({ ...files, env: { A: "a" } }, "u").source).toMatchObject({ module: "a/y" });
});

test.each([
  ["locals that need each other", "locals {\n a = local.b\n b = local.a\n}\nterraform { source = local.a }"],
  ["a file that reads itself", 'locals { a = read_terragrunt_config("terragrunt.hcl").locals.a }'],
  ["deep brackets", `inputs = ${"[".repeat(20_000)}`],
  [
    "a long chain",
    `locals {\n${Array.from({ length: 5000 }, (_, n) => `a${n} = "\${local.a${n + 1}}\${local.a${n + 1}}"`).join("\n")}\n}`,
  ],
  ["names of JavaScript", "inputs = { __proto__ = constructor(toString.x), a = local.__proto__ }"],
  ["text that is no HCL", '}}) = ? "${'],
])("it gets through %s", async (_, text) => {
  expect((await read(text)).reads).toEqual([UNIT]);
});
