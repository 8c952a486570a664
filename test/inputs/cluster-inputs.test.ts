import { describe, expect, test, vi } from "vitest";
import { affectedBetween, findInputFiles } from "../../src/inputs/cluster-inputs.ts";
import { readClusters } from "../../src/spec/discover.ts";
import { memoryTree } from "../support/memory-tree.ts";

const SPEC = "c/prod.slipway.yaml";
const spec = (engine = "terraform: { dir: ../tf }", more = "", name = "prod") =>
  `name: ${name}\nstages:\n  - name: s\n    ${engine}\n${more}`;
const empty = (paths) => Object.fromEntries(paths.map((path) => [path, ""]));

/** `yes` are exactly the inputs besides the spec; whatever else the tree has must be left out. */
async function check(files, yes, no = [], untracked = []) {
  const tree = memoryTree({ [SPEC]: spec(), ...empty([...yes, ...no]), ...files });
  for (const path of untracked) tree.files.get(path).untracked = true;
  const { clusters, findings } = await readClusters(tree);
  expect(findings).toEqual([]);
  const cluster = clusters.find(({ name }) => name === "prod");
  expect((await findInputFiles(tree, cluster, clusters)).files).toEqual([cluster.file, ...yes].sort());
}

describe("Terraform", () => {
  test("a root is its folder, less what belongs to others", () =>
    check(
      {
        [SPEC]: spec("terraform: { dir: ../tf, varFiles: [../tf/prod.tfvars] }"),
        "tf/dev.slipway.yaml": spec(
          "terraform: { varFiles: [dev.json, all.auto.tfvars] }",
          "assets: { dir: out }",
          "dev",
        ),
      },
      [
        "tf/main.tf",
        "tf/prod.tfvars",
        "tf/all.auto.tfvars",
        "tf/.terraform.lock.hcl",
        "tf/files/a",
        ".terraform-version",
      ],
      [
        ...["tf/dev.json", "tf/spare.tfvars", "tf/README.md", "tf/OWNERS", "tf/a/b/c/main.tf", "tf/a/b/c/files/x"],
        ...["tf/out/outputs.json", "tf/x/old_2026-01-02_03-04-05/outputs.json", "tf/terraform.tfstate", "tf2/main.tf"],
      ],
    ));

  test("modules are followed, round a circle too, and plain paths start at the root", () =>
    check(
      {
        "tf/main.tf":
          'module "a" {\n  source = "../m/a"\n}\n# module "x" { source = "../m/x" }\n/* source = "../m/x" */',
        "m/a/main.tf.json": JSON.stringify({ module: { b: { source: "../b/" } }, locals: { a: '${file("../j.md")}' } }),
        "m/b/main.tofu": 'module "a" { source = "../a" }\nlocals { a = file("../from-root.txt") }',
      },
      ["tf/main.tf", "m/a/main.tf.json", "m/b/main.tofu", "from-root.txt", "j.md"],
      ["m/x/main.tf", "m/a/examples/main.tf"],
    ));

  const around = ["x/a.yaml", "x/b.json", "x/prod.txt", "x/dev.txt", "x/my é.md", "y/z", "tf/NOTE.md"];
  const all = around.slice(0, 5);
  test.each([
    ['file("${path.module}/../x/a.yaml")', ["x/a.yaml"]],
    ['file("NOTE.md")', ["tf/NOTE.md"]],
    ['templatefile(\n  "${path.root}/../x/my é.md", { a = "}" })', ["x/my é.md"]],
    ['"https://host/#${trimspace(file("../x/b.json"))}"', ["x/b.json"]],
    ['file("${dirname(abspath(path.module))}/x/a.yaml")', ["x/a.yaml"]],
    ['file(format("%s/../x/%s.json", path.module, var.a))', ["x/b.json"]],
    ['file(join("/", [path.module, "..", "x", "a.yaml"]))', ["x/a.yaml"]],
    ['file("${path.module}/../x/${var.env}.txt")', ["x/prod.txt", "x/dev.txt"]],
    ['file("../x/${terraform.workspace}.txt")', ["x/prod.txt"]],
    ['fileset(path.module, "../x/**/*.yaml")', ["x/a.yaml"]],
    ['fileset("${path.module}/../x", "*.json")', ["x/b.json"]],
    ['"${path.module}/../x"', all],
    ['file("../x/${each.key}")', all],
    [
      '<<-EOT\n  say "hi\n  cat ${path.module}/../x/a.yaml | sh\n  ${file("../x/b.json")}\n  EOT',
      ["x/a.yaml", "x/b.json"],
    ],
    ['file("${path.module}/${var.name}")', []],
    ['["*", "${var.a}/${var.b}", "x", "/x/a.yaml", "$${path.module}/../y", "../../../etc/hosts"]', []],
    ['{ description = "See ../x/a.yaml" }', []],
  ])("%s", (expression, yes) =>
    check(
      { [SPEC]: spec("terraform: { dir: ../tf, workspace: prod }"), "tf/main.tf": `locals {\n  a = ${expression}\n}` },
      ["tf/main.tf", ...yes],
      around,
    ),
  );

  test("paths in variables, var files, templates and the environment count", () =>
    check(
      {
        [SPEC]: spec(
          "terraform: { dir: ../tf, varFiles: p.tfvars, vars: { a: [../x/a.pub] } }",
          "env: { TF_CLI_ARGS_plan: -var-file=../x/c.tfvars }",
        ),
        "c/p.tfvars": 'b = "../x/b.tftpl"',
        "x/b.tftpl": '${file("../x/d")} ../x/e',
      },
      ["tf/main.tf", "c/p.tfvars", "x/a.pub", "x/b.tftpl", "x/c.tfvars", "x/d"],
      ["x/e"],
    ));

  test("a module at the top of the repository does not bring the workflows", () =>
    check({ "tf/main.tf": 'module "a" { source = "../" }' }, ["tf/main.tf", "main.tf"], [".github/workflows/ci.yaml"]));

  test("a version file counts when it names an engine", () =>
    check({ "mise.toml": 'opentofu = "1.11.5"', ".tool-versions": "nodejs 24" }, ["tf/main.tf", "mise.toml"]));

  test("symlinks count with their targets, and submodules by their commit", () =>
    check(
      {
        "tf/shared.tf": { symlink: "../common/shared.tf" },
        "tf/data": { symlink: "../data" },
        "data/loop": { symlink: "." },
        "tf/self": { symlink: "self" },
        "common/shared.tf": 'module "a" { source = "./a" }\nmodule "b" { source = "../sub/b" }',
        sub: { submodule: "1".repeat(40) },
      },
      ["tf/shared.tf", "tf/data", "tf/self", "data/loop", "data/x", "common/shared.tf", "tf/a/main.tf", "sub"],
      ["common/other.tf"],
    ));

  test("of untracked files, only source and what is read count", () => {
    const yes = ["tf/new.tf", "tf/new.auto.tfvars", "tf/read.txt", "c/watched"];
    const no = [
      "terraform.tfstate",
      "terraform.tfstate.backup",
      "tfplan",
      "x.tfplan",
      ".terraform.lock.hcl",
      "kubeconfig",
    ]
      .concat(["crash.log", "gen/a.json", ".terraform/modules/a/main.tf"])
      .map((name) => `tf/${name}`);
    const files = {
      [SPEC]: spec(undefined, "watch: [watched, ../tf/terraform*]\nassets: { files: ../tf/gen/** }"),
      "tf/new.tf": 'a = file("read.txt")\nb = file("gen/a.json")\nfilename = "${path.module}/kubeconfig"',
    };
    return check(files, yes, no, [...yes, ...no]);
  });
});

describe("the spec", () => {
  test("watch adds, ignore removes, and the spec stays", () =>
    check(
      { [SPEC]: spec(undefined, 'watch: [../conf, "../g/p-*.{a,b}"]\nignore: ["**", ../tf/docs, "../**/*.png"]') },
      ["tf/main.tf", "conf/a/.b", "g/p-1.a"],
      ["tf/docs/a", "conf/x.png", "g/q-1.a", "g/p-1.c", "conf/prod_2026-01-02_03-04-05/outputs.json"],
    ));

  test("a folder's name is never a glob", async () => {
    const dir = "é (old) [1]";
    const tree = memoryTree({
      [`${dir}/a.slipway.yaml`]: spec("terraform: { dir: tf }", "watch: ['*.txt']\nignore: ['tf/*.png']"),
      ...empty([`${dir}/tf/main.tf`, `${dir}/tf/a.png`, `${dir}/a.txt`]),
    });
    const { clusters } = await readClusters(tree);
    const { files } = await findInputFiles(tree, clusters[0], clusters);
    expect(files).toEqual(["a.slipway.yaml", "a.txt", "tf/main.tf"].map((name) => `${dir}/${name}`));
  });

  test("commands name scripts, and scripts name files", () =>
    check(
      {
        [SPEC]: spec(
          `script: { plan: "cd ../ops && ./diff.sh", apply: "sh -c 'tool --config=k.yaml --name dev'" }\n    ready: [{ command: '"./smoke test.sh"' }]`,
          "watch: [extra/**]\nsetup: ../bin/login $REGION && sops -d secrets/$SLIPWAY_CLUSTER.enc",
        ),
        "bin/login": {
          executable: '# see ../README.md\nROOT="$(dirname "$0")/.."\n. "$(dirname "$0")/lib.sh"\ncat "$A/$B"',
        },
      },
      ["ops/diff.sh", "c/k.yaml", "c/smoke test.sh", "bin/login", "bin/lib.sh", "c/secrets/prod.enc"],
      ["c/dev/x", "c/secrets/dev.enc", "bin/other.sh", "README.md"],
    ));
});

describe("Kubernetes", () => {
  const kustomize = {
    "k/prod/kustomization.yaml":
      "resources: [../base, https://example.com/x]\nconfigMapGenerator: [{ files: [a=../note.md] }]\nnamespace: ../dev",
    "k/base/kustomization.yml": "components: [../part]\npatches: [{ path: ../patch.yaml }]",
  };
  test.each(["path: ../k/prod", "path: ../k/prod/kustomization.yaml", "render: kustomize build ../k/prod"])(
    "%s",
    (source) =>
      check(
        { ...kustomize, [SPEC]: spec(`manifests: { ${source} }`) },
        [...Object.keys(kustomize), "k/note.md", "k/patch.yaml", "k/part/kustomization.yaml", "k/base/a.yaml"],
        ["k/dev/kustomization.yaml", "k/base/other/kustomization.yaml", "k/base/README.md"],
      ),
  );

  test("a chart brings its local dependencies, but not another cluster's values", () =>
    check(
      {
        [SPEC]: spec("helm: { chart: ../app, values: [v.yaml], secretValues: [plain.yaml] }"),
        "c/dev.slipway.yaml": spec("helm: { chart: ../app, values: [../app/dev.yaml, ../app/values.yaml] }", "", "dev"),
        "app/Chart.yaml": "dependencies: [{ repository: file://../lib }]",
        "app/templates/a.yaml": '{{ .Files.Get "motd.md" }}',
      },
      ["c/v.yaml", "app/Chart.yaml", "app/values.yaml", "app/templates/a.yaml", "app/motd.md", "lib/Chart.yaml"],
      ["app/dev.yaml", "app/README.md", "c/plain.yaml", "app/Chart.lock", "app/charts/lib-1.tgz"],
      ["c/plain.yaml", "app/Chart.lock", "app/charts/lib-1.tgz", "app/templates/a.yaml"],
    ));
});

describe("affectedBetween", () => {
  const member = (name) => spec(`terraform: { dir: ../tf, varFiles: ../tf/${name}.tfvars }`, "", name);
  const files = {
    ...{ "c/a.slipway.yaml": member("a"), "c/b.slipway.yaml": member("b") },
    ...empty(["tf/main.tf", "tf/old.txt", "tf/a.tfvars", "tf/b.tfvars", "tf/c.tfvars"]),
  };
  const both = (paths) => ({ a: paths, b: paths });

  test.each([
    ["a README", { "tf/README.md": "x" }, {}],
    ["an asset commit", { "tf/assets/a_2026-01-02_03-04-05/outputs.json": "{}" }, {}],
    ["one var file", { "tf/a.tfvars": "x = 1" }, { a: ["tf/a.tfvars"] }],
    ["the shared root", { "tf/main.tf": "#" }, both(["tf/main.tf"])],
    ["a mode", { "tf/old.txt": { executable: "" } }, both(["tf/old.txt"])],
    ["a rename", { "tf/old.txt": null, "tf/new.txt": "" }, both(["tf/new.txt", "tf/old.txt"])],
    ["a new cluster", { "c/c.slipway.yaml": member("c") }, { c: ["c/c.slipway.yaml"] }],
    ["a removed spec", { "c/b.slipway.yaml": null }, { b: ["c/b.slipway.yaml"] }],
    ["a broken spec", { "c/b.slipway.yaml": "[" }, { b: ["c/b.slipway.yaml"] }],
  ])("%s", async (_, edits, expected) => {
    const after = Object.fromEntries(Object.entries({ ...files, ...edits }).filter(([, content]) => content !== null));
    const affected = await affectedBetween(memoryTree(files), memoryTree(after));
    expect(Object.fromEntries(affected.map(({ cluster, files }) => [cluster, files]))).toEqual(expected);
  });

  test("a blob is read once, however many clusters share it", async () => {
    const fleet = { "tf/main.tf": 'module "m" { source = "../shared" }', "shared/main.tf": "# shared by the fleet" };
    for (let n = 0; n < 200; n++)
      Object.assign(fleet, { [`c/n${n}.slipway.yaml`]: member(`n${n}`), [`tf/n${n}.tfvars`]: "" });
    const trees = [memoryTree(fleet), memoryTree({ ...fleet, "tf/n7.tfvars": "a = 1" })];
    const spies = trees.map((tree) => vi.spyOn(tree, "read"));
    expect(await affectedBetween(...trees)).toEqual([{ cluster: "n7", files: ["tf/n7.tfvars"] }]);
    expect(spies.flatMap((spy) => spy.mock.calls.flat()).filter((path) => path === "shared/main.tf")).toHaveLength(1);
  });
});
