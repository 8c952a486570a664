import { describe, expect, test } from "vitest";
import { explainInputs } from "../../src/inputs/explain.ts";
import { readInputs } from "../../src/inputs/read-inputs.ts";
import { FIRST_INPUT_RULES } from "../../src/model/inputs.ts";
import { readClusters } from "../../src/spec/discover.ts";
import { memoryTree } from "../support/memory-tree.ts";

const SPEC = "c/prod.slipway.yaml";
const spec = (stage, more = {}) => JSON.stringify({ name: "prod", stages: [{ name: "s", ...stage }], ...more });
const script = (line, more?) => ({ [SPEC]: spec({ script: { plan: line, apply: line } }, more) });
const terraform = (code, settings = {}) => ({
  [SPEC]: spec({ terraform: { dir: "../tf", ...settings } }),
  "tf/main.tf": code,
});
const empty = (...paths) => Object.fromEntries(paths.map((path) => [path, ""]));
const TOP = "$(git rev-parse --show-toplevel)";

/** What today's rules find and the first did not, and the other way round. */
async function difference(files) {
  const tree = memoryTree({ ...empty("README.md", "other/unrelated.txt"), ...files });
  expect((await readClusters(tree)).findings).toEqual([]);
  const [first, now] = [await readInputs(tree, "prod", { rules: FIRST_INPUT_RULES }), await readInputs(tree, "prod")];
  const only = (a, b) => a.files.filter((path) => !b.files.includes(path));
  return { gained: only(now, first), lost: only(first, now) };
}

describe("inputs that the first rules missed", () => {
  const reader = 'locals { a = file("${path.module}/${var.name}") }';
  test.each([
    ["helmfile sync", script("helmfile sync"), ["c/helmfile.yaml", "c/values/a.yaml"]],
    [
      "make, and what its file names",
      { ...script("make sync"), "c/Makefile": "sync:\n\t../tools/x.sh" },
      ["c/Makefile", "tools/x.sh"],
    ],
    ["kubectl apply -f .", script("kubectl apply -f ."), ["c/a.yaml"]],
    ["the same beside a watch", script("kubectl apply -f .", { watch: ["x"] }), ["c/a.yaml"]],
    [
      "a jsonnet import",
      {
        [SPEC]: spec({ manifests: { render: "jsonnet -y top.jsonnet" } }),
        "c/top.jsonnet": "import '../lib/k.libsonnet'",
      },
      ["c/part.libsonnet", "lib/k.libsonnet"],
    ],
    ["a script from the top level", script(`"${TOP}/tools/x.sh"`), ["tools/x.sh"]],
    ["the top level in backticks, entered", script("cd `git rev-parse --show-toplevel` && tools/x.sh"), ["tools/x.sh"]],
    [
      "the top level in a variable",
      { ...script("./a.sh"), "c/a.sh": `R="${TOP}"\n"\${R}/tools/x.sh"\ncat "$R/$1"` },
      ["tools/x.sh"],
    ],
    [
      "a script's parent in a variable",
      { ...script("./a.sh"), "c/a.sh": 'R="$(dirname "$0")/.."\n"$R/tools/x.sh"' },
      ["tools/x.sh"],
    ],
    ["a provisioner from the top level", terraform(`command = "\\"${TOP}/tools/x.sh\\" ${TOP}"`), ["tools/x.sh"]],
    [
      "a module's source in a local",
      {
        ...terraform('locals { middle = "../m/middle" }\nmodule "a" { source = local.middle }'),
        "m/middle/main.tf": 'module "b" { source = "../leaf" }',
      },
      ["m/leaf/main.tf"],
    ],
    [
      "file() in a template",
      {
        ...terraform('a = templatefile("boot.yaml", {})'),
        "tf/boot.yaml": '${file("../jobs/x")} ../other/unrelated.txt',
      },
      ["jobs/x"],
    ],
    [
      "the same, chosen by a variable",
      { ...terraform('a = templatefile("t/${var.a}.yaml", {})'), "tf/t/a.yaml": '${file("../jobs/x")}' },
      ["jobs/x"],
    ],
    [
      "a path passed to a module",
      { ...terraform('module "a" {\n source = "../m/a"\n name = "../../jobs/x"\n}'), "m/a/main.tf": reader },
      ["jobs/x"],
    ],
    [
      "the same from the spec",
      { ...terraform('module "a" { source = "../m/a" }', { vars: { name: "../../jobs/x" } }), "m/a/main.tf": reader },
      ["jobs/x"],
    ],
    ...[".tfswitchrc", ".config/mise/config.toml", ".mise/conf.d/a.toml", "mise.ci.toml", "mise.lock"].map((file) => [
      `the version file ${file}`,
      { ...terraform(""), [file]: file === ".tfswitchrc" ? "1.5.7" : 'terraform = "1.5.7"', "mise/config.toml": "" },
      [file],
    ]),
  ])("%s", async (_, files, gained) => {
    expect(await difference({ ...empty(...gained), ...files })).toEqual({ gained, lost: [] });
  });
});

describe("no flood", () => {
  test("a vendored module's CI and pictures are left out, unless code names them", async () => {
    const lost = ["m/.github/workflows/ci.yml", "m/.pre-commit-config.yaml", "m/docs/img/a.png"];
    const files = {
      ...terraform('module "a" { source = "../m" }'),
      ...empty(...lost, "m/docs/logo.png", "m/docs/policy.json", "m/files/b.png"),
      "m/main.tf": 'a = filebase64("${path.module}/docs/logo.png")',
    };
    expect(await difference(files)).toEqual({ gained: [], lost });
  });

  test("a command's folder leaves out Markdown, assets and what belongs to other clusters", async () => {
    const files = {
      ...script("helmfile sync", { assets: { dir: "out" } }),
      "c/dev.slipway.yaml": spec({ script: { plan: "./dev.sh", apply: "./dev.sh" } }, { name: "dev" }),
      "c/qa.slipway.yaml": spec({ manifests: { path: "qa" } }, { name: "qa", kubeconfig: { env: "K" } }),
      "c/eu/eu.slipway.yaml": spec({ script: { plan: "make", apply: "make" } }, { name: "eu" }),
      ...empty("c/helmfile.yaml", "c/NOTES.md", "c/out/outputs.json", "c/dev.sh", "c/qa/a.yaml", "c/eu/Makefile"),
      ...empty("c/root/main.tf", "c/root/a.json", "c/OWNERS", "c/.github/workflows/a.yml"),
    };
    expect(await difference(files)).toEqual({ gained: ["c/helmfile.yaml"], lost: [] });
  });

  test("with a watch, the folder does not count", async () => {
    expect(await difference({ ...script("make", { watch: ["Makefile"] }), ...empty("c/Makefile", "c/a") })).toEqual({
      gained: [],
      lost: [],
    });
  });
});

test("each input has its reason, and ignore wins over what was observed", async () => {
  const tree = memoryTree({
    [SPEC]: spec({ terraform: { dir: "../tf", varFiles: ["p.tfvars"] } }, { watch: ["../w/**"], ignore: ["../x/no"] }),
    "tf/main.tf": 'a = file("../x/named")',
    ...empty("c/p.tfvars", "w/a", "x/named", "x/planned", "x/applied", "x/no"),
  });
  const { clusters } = await readClusters(tree);
  const inputs = await explainInputs(tree, clusters[0], clusters, {
    plan: ["x/planned", "x/no", "x/gone"],
    apply: ["x/applied"],
  });
  expect(Object.fromEntries(inputs.map(({ path, reason }) => [path, reason]))).toEqual({
    [SPEC]: "the spec",
    "c/p.tfvars": "named in the spec",
    "tf/main.tf": "in the Terraform folder tf",
    "w/a": "matches watch w/**",
    "x/named": "named in the module tf",
    "x/planned": "read by a plan",
    "x/applied": "read by an apply",
  });
});

test("the first rules give the digest that the first release gave", async () => {
  const tree = memoryTree({
    [SPEC]:
      '{"name":"prod","stages":[{"name":"a","terraform":{"dir":"../tf"}},{"name":"b","script":{"plan":"make","apply":"./a.sh"}}]}',
    "c/a.sh": `R=${TOP}\n$R/x/a\nkubectl apply -f .`,
    "tf/main.tf": 'a = templatefile("t.yaml", {})',
    "tf/t.yaml": '${file("../x/a")}',
    ...empty("c/Makefile", "x/a", "tf/docs/a.png"),
  });
  expect((await readInputs(tree, "prod", { rules: FIRST_INPUT_RULES })).digest).toBe("WAcEEf9lqovWyxwpAmcrg_");
});
