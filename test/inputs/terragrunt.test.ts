import { expect, test } from "vitest";
import { findMockUses } from "../../src/engines/terraform/terragrunt/mocks.ts";
import { readInputs } from "../../src/inputs/read-inputs.ts";
import { readUnit } from "../../src/inputs/read-unit.ts";
import { findStageLinks } from "../../src/inputs/stage-links.ts";
import { withoutUnitCopies } from "../../src/inputs/unit-copies.ts";
import { readClusters } from "../../src/spec/discover.ts";
import { readLayout } from "../../src/spec/layout.ts";
import { memoryTree } from "../support/memory-tree.ts";

const [SPEC, UNIT] = ["live/dev.slipway.yaml", "live/dev/app/terragrunt.hcl"];
const spec = (terragrunt) => JSON.stringify({ name: "dev", stages: [{ name: "app", terragrunt }] });
const empty = (...paths) => Object.fromEntries(paths.map((path) => [path, ""]));
const INCLUDE = 'include "root" { path = find_in_parent_folders("root.hcl") }';
const source = (path) => `terraform { source = ${path} }`;
const dependency = (settings = "") => `dependency "vpc" {\n config_path = "../vpc"\n ${settings}\n}\n`;
const treeOf = (text, files = {}) =>
  memoryTree({
    [SPEC]: spec({ dir: "dev/app" }),
    [UNIT]: text,
    ...empty("notes.txt", "live/notes.txt", "live/prod/env.hcl", "live/prod/app/terragrunt.hcl"),
    ...empty("modules/other/main.tf", "live/dev/app/README.md", "live/dev/app/nested/terragrunt.hcl"),
    "live/dev/vpc/terragrunt.hcl": source('"../../../vpc"'),
    ...files,
  });

test.each([
  ["its own files", "", empty("live/dev/app/main.tf", "live/dev/app/values.yaml", ".opentofu-version")],
  [
    "a source, and the module beside it that it calls",
    source('"../../../modules//app"'),
    { "modules/app/main.tf": 'module "a" { source = "../lib" }', "modules/lib/main.tf": "" },
  ],
  ["a source in a copy of the whole repository", source('"${get_repo_root()}//m/app"'), empty("m/app/main.tf")],
  ["either source", source('get_env("A") == "" ? "../../../a" : "../../../b"'), empty("a/main.tf", "b/main.tf")],
  ["a source with a computed part", source('"../../../v/${get_env("V")}"'), empty("v/1/main.tf", "v/2/main.tf")],
  [
    "an include, and what it reads from the unit's place and from its own",
    INCLUDE,
    {
      "live/root.hcl":
        'locals {\n a = read_terragrunt_config(find_in_parent_folders("env.hcl"))\n b = file("tags.json")\n}',
      "live/dev/env.hcl": 'locals { c = yamldecode(sops_decrypt_file("${get_terragrunt_dir()}/s.yaml")) }',
      ...empty("live/tags.json", "live/dev/s.yaml"),
    },
  ],
  [
    "a file whose name another file gives",
    'locals { a = file("${get_repo_root()}/c/${jsondecode(file("../e.json")).env}.txt") }',
    { "live/dev/e.json": '{"env":"dev"}', "c/dev.txt": "" },
    empty("c/prod.txt"),
  ],
  [
    "files that a loop reads",
    'locals { a = [for f in fileset("../../p", "*.json") : templatefile("../../t/${f}.tpl", {})] }',
    empty("live/p/a.json", "live/t/a.json.tpl"),
  ],
  [
    "var files",
    'terraform {\n extra_arguments "a" {\n arguments = ["-var-file=${get_terragrunt_dir()}/x.tfvars"]\n optional_var_files = [find_in_parent_folders("y.tfvars", "no")]\n}\n}',
    empty("live/dev/app/x.tfvars", "live/y.tfvars"),
  ],
  [
    "the scripts of a hook and of run_cmd",
    'locals { a = run_cmd("--terragrunt-quiet", "../a.sh") }\nterraform {\n before_hook "b" { execute = ["bash", "${get_repo_root()}/tools/b.sh", get_repo_root()] }\n}',
    { "live/dev/a.sh": "", "tools/b.sh": 'cat "$(dirname "$0")/c.txt"', "tools/c.txt": "" },
  ],
  [
    "a chart that an input names, but not the folders above",
    'inputs = { a = "${get_repo_root()}/charts/a", b = get_repo_root(), c = "../..", d = "${get_repo_root()}/${get_env("X")}" }',
    empty("charts/a/Chart.yaml", "charts/a/templates/a.yaml"),
  ],
  [
    "a module that generated code calls",
    'generate "a" {\n contents = <<EOF\nmodule "a" {\n source = "${get_repo_root()}/g"\n}\nEOF\n}',
    empty("g/main.tf"),
  ],
  [
    "no folder that only holds configuration, or that only a local names",
    'locals { a = merge({ d = "${get_repo_root()}/data" }, {}) }\ninputs = { a = "${get_repo_root()}/templates" }',
    {},
    empty("templates/a.hcl", "data/a.txt"),
  ],
  [
    "a file that an input names through a function that is not worked out",
    'inputs = { a = toset(["${get_repo_root()}/a.txt"]) }',
    empty("a.txt"),
  ],
  ["no dependency", `${dependency()}inputs = { a = dependency.vpc.outputs.id }`, {}, empty("vpc/main.tf")],
])("a unit's inputs are %s", async (_, text, inputs, others = {}) => {
  const { files } = await readInputs(treeOf(text, { ...inputs, ...others }), "dev");
  expect(files).toEqual([SPEC, UNIT, ...Object.keys(inputs)].sort());
});

test("what Terragrunt copies, or reads of a dependency, is no read", async () => {
  const copied = ["modules/other/main.tf", "live/dev/app/README.md", "live/dev/vpc/terragrunt.hcl", "vpc/main.tf"];
  const tree = treeOf(`${dependency()}${source('"../../../modules//app"')}`, empty("vpc/main.tf"));
  expect(await withoutUnitCopies(tree, "live/dev/app", [...copied, "notes.txt"])).toEqual(["notes.txt"]);
});

test("a stage reads the outputs that its dependency blocks name, unless Terragrunt skips them", async () => {
  const linksOf = async (settings) => {
    const tree = treeOf(`${dependency(settings)}inputs = { a = dependency.vpc.outputs.id }`);
    const [cluster] = (await readClusters(tree)).clusters;
    return findStageLinks(await readLayout(tree), cluster, cluster.stages[0]);
  };
  expect(await linksOf("")).toEqual({
    addresses: ["unit live/dev/app", expect.stringContaining("live/dev/app/terraform.tfstate")],
    reads: [{ address: "unit live/dev/vpc", handle: "live/dev/vpc", outputs: ["id"], file: UNIT }],
  });
  expect((await linksOf("enabled = false")).reads).toEqual([]);
});

const MOCKS = 'mock_outputs = { id = "m", tags = { a = "m" } }';
const DEEP = `${MOCKS}\n mock_outputs_merge_strategy_with_state = "deep_map_only"`;
test.each([
  [false, MOCKS, ".id", { id: "r" }],
  [true, MOCKS, ".id", {}],
  [true, MOCKS, "", { id: "r" }],
  [true, MOCKS, '["tags"]', { id: "r" }],
  [false, MOCKS, ".tags", { tags: {} }],
  [true, DEEP, ".tags", { tags: {} }],
  [false, DEEP, ".tags", { tags: { a: "r" } }],
  [true, `${MOCKS}\n skip_outputs = true`, ".id", { id: "r" }],
  [true, `${MOCKS}\n enabled = false`, ".id", { id: "r" }],
  [true, 'mock_outputs = jsondecode(run_cmd("x"))', ".id", {}],
  [false, 'mock_outputs = jsondecode(run_cmd("x"))', ".id", { id: "r" }],
  [false, "", ".id", {}],
])("a mock is used: %s, with %s, reading outputs%s of %o", async (isUsed, settings, read, real) => {
  const tree = treeOf(`${dependency(settings)}inputs = { a = dependency.vpc.outputs${read} }`);
  const outputs = Object.fromEntries(Object.entries(real).map(([name, value]) => [name, { value }]));
  const unit = await readUnit(await readLayout(tree), "live/dev/app");
  expect(findMockUses(unit, new Map([["live/dev/vpc", outputs]]))).toHaveLength(isUsed ? 1 : 0);
});

test.each([
  [{ dir: "dev" }, /"live\/dev" has no terragrunt\.hcl/],
  [{ dir: "dev/app", workspace: "a" }, /workspace/],
])("the stage %o is refused", async (settings, expected) => {
  const { findings } = await readClusters(treeOf("", { [SPEC]: spec(settings) }));
  expect(findings).toMatchObject([{ what: expect.stringMatching(expected) }]);
});
