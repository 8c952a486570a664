import { describe, expect, test } from "vitest";
import { backend, propose, RESOURCE, s3 } from "./propose.ts";

const S3 = s3("k");
const PARTIAL = backend("");
const CHART = "apiVersion: v2\nname: app\nversion: 1.0.0\n";
const roots = (...dirs) => Object.fromEntries(dirs.map((dir) => [`${dir}/main.tf`, s3(dir)]));
const unit = (more = "") =>
  `include "root" { path = find_in_parent_folders("terragrunt.hcl") }\nterraform { source = "\${get_repo_root()}/parts//app" }\n${more}`;

test.each([
  {
    layout: "one root at the top, with modules and examples",
    files: {
      "main.tf": `${S3}module "a" { source = "./parts/a" }`,
      "terraform.tfvars": "",
      "prod.example.tfvars": "",
      "parts/a/main.tf": RESOURCE,
      "modules/unused/main.tf": RESOURCE,
      "examples/basic/main.tf": `${S3}module "m" { source = "../.." }`,
    },
    lines: { "infra-repo": "." },
  },
  {
    layout: "folders of variables or providers, links' targets, and a module that nothing calls",
    files: {
      "vars/global.tf": 'variable "a" { default = 1 }',
      "aws/provider.tf": 'provider "aws" {}',
      "off/main.tf": `# ${RESOURCE}`,
      "shared/main.tf": PARTIAL,
      "eks/outputs.tf": 'output "a" { value = 1 }',
      "eks/one/outputs.tf": { symlink: "../outputs.tf" },
      "eks/one/main.tf": { symlink: "../../shared/main.tf" },
      "library/main.tf": `variable "a" {}\n${RESOURCE}`,
      "bootstrap/main.tf.json": '{ "resource": {} }',
    },
    lines: { one: "eks/one", bootstrap: "bootstrap" },
    note: "look like modules or tests: library",
  },
  {
    layout: "a root whose code another links to",
    files: { "dev/main.tf": RESOURCE, "dev/backend.tf": s3("dev"), "prod/main.tf": { symlink: "../dev/main.tf" } },
    lines: { dev: "dev", prod: "prod" },
  },
  {
    layout: "a workspace for each var file",
    files: { "eks/main.tf": S3, "eks/common.tfvars": "", "eks/vars/prod.tfvars": "", "eks/vars/dev.tfvars.json": "{}" },
    lines: {
      prod: "eks @prod eks/common.tfvars eks/vars/prod.tfvars",
      dev: "eks @dev eks/common.tfvars eks/vars/dev.tfvars.json",
    },
    mark: /GUESS: workspace.*workspace list/,
  },
  {
    layout: "var files in a folder of any name",
    files: { "main.tf": S3, "tenants/oak.tfvars": "", "tenants/elm.tfvars": "", "tenants/common.tfvars": "" },
    lines: {
      oak: ". @oak tenants/common.tfvars tenants/oak.tfvars",
      elm: ". @elm tenants/common.tfvars tenants/elm.tfvars",
    },
  },
  {
    layout: "var files and backend files in folders of their own",
    files: {
      "main.tf": PARTIAL,
      "tenants/oak.tfvars": "",
      "backends/oak.hcl": "",
      "tenants/elm.tfvars": "",
      "state/elm.conf": 'key = "e"',
    },
    lines: { oak: ". tenants/oak.tfvars backends/oak.hcl", elm: ". tenants/elm.tfvars state/elm.conf" },
  },
  {
    layout: "var files of one name in two folders",
    files: { "main.tf": S3, "oak/eu.tfvars": "", "elm/eu.tfvars": "", "prod/us.tfvars": "" },
    lines: {
      "oak-eu": ". @oak-eu oak/eu.tfvars",
      "elm-eu": ". @elm-eu elm/eu.tfvars",
      "prod-us": ". @prod-us prod/us.tfvars",
    },
  },
  {
    layout: "a backend file for each var file",
    files: {
      "main.tf": PARTIAL,
      "envs/prod/terraform.tfvars": "",
      "envs/prod/sizes.tfvars": "",
      "envs/prod/backend.hcl": "",
      "dev.tfvars": "",
      "dev.s3.tfbackend": "",
      "qa.tfvars": "",
      "backend-qa.tfvars": "",
    },
    lines: {
      prod: ". envs/prod/sizes.tfvars envs/prod/terraform.tfvars envs/prod/backend.hcl",
      dev: ". dev.tfvars dev.s3.tfbackend",
      qa: ". qa.tfvars backend-qa.tfvars",
    },
  },
  {
    layout: "one var file and no workspaces",
    files: { "terraform/main.tf": S3, "config/prod.tfvars": "" },
    lines: { prod: "terraform config/prod.tfvars" },
    mark: /GUESS: From outside its folder/,
  },
  {
    layout: "var files outside two roots",
    files: { "eks/main.tf": `${S3}variable "size" {}`, ...roots("dns"), "config/prod.tfvars": "size = 1" },
    lines: { prod: "eks config/prod.tfvars", dns: "dns" },
  },
  {
    layout: "one var file and a selected workspace",
    files: { "main.tf": S3, "prod.tfvars": "" },
    workspaces: { local: [], selected: "live" },
    lines: { prod: ". @live prod.tfvars" },
  },
  {
    layout: "workspaces with state on this machine",
    files: { "k8s/main.tf": RESOURCE },
    workspaces: { local: ["default", "blue"] },
    lines: { k8s: "k8s", blue: "k8s @blue" },
    mark: /WARNING: It has no backend/,
  },
  {
    layout: "workspaces that only the code names",
    files: {
      "main.tf": `${S3}variable "zones" { default = { d = 1 } }
locals {
  env = terraform.workspace
  sizes = { a = 1, default = 2 }
  size = lookup(local.sizes, terraform.workspace, 1) # terraform.workspace == "no"
  big = local.env == "b" || contains(["c"], terraform.workspace) || var.other == "no"
  zone = "\${var.zones[terraform.workspace]}"
  more = yamldecode(file("\${path.module}/config/\${terraform.workspace}.yaml"))
}`,
      "config/e.yaml": "",
    },
    lines: { a: ". @a", b: ". @b", c: ". @c", d: ". @d", e: ". @e" },
    mark: /GUESS: workspace/,
  },
  {
    layout: "a cloud block with tags",
    files: { "eks/main.tf": backend('workspaces { tags = ["a"] }', "cloud") },
    lines: { eks: "eks" },
    mark: /GUESS: Its backend needs a workspace/,
  },
  {
    layout: "a remote backend with a prefix, and one var file",
    files: { "main.tf": backend('workspaces { prefix = "a-" }', 'backend "remote"'), "prod.tfvars": "" },
    lines: { prod: ". @prod prod.tfvars" },
  },
  {
    layout: "a backend of one state, and two var files",
    files: { "eks/main.tf": backend('workspaces { name = "a" }', "cloud"), "eks/a.tfvars": "", "eks/b.tfvars": "" },
    lines: { eks: "eks" },
    mark: /GUESS: .*which of eks\/a.tfvars and eks\/b.tfvars/,
  },
  {
    layout: "a backend that gets its key from the pipeline",
    files: { "main.tf": backend('bucket = "b"'), "dev.tfvars": "", "prod.tfvars": "" },
    lines: { dev: ". dev.tfvars", prod: ". prod.tfvars" },
    mark: /^# GUESS: Its backend block leaves out key\./,
  },
  {
    layout: "a unit that needs the environment, and whose module is fetched from its own repository",
    files: {
      "live/eks/terragrunt.hcl":
        'terraform { source = "git::https://example.com/a//aws/eks?ref=${get_env("REF")}${get_env("NO", "")}" }',
      "aws/eks/main.tf": RESOURCE,
    },
    lines: { eks: "terragrunt live/eks" },
    mark: /GUESS: It needs the environment to give REF\./,
  },
  {
    layout: "a variable with no value",
    files: { "eks/main.tf": `${S3}variable "token" {}\nvariable "size" {}`, "eks/terraform.tfvars": "size = 1" },
    lines: { eks: "eks" },
    mark: /GUESS: The repository gives no value for token\./,
  },
  {
    layout: "var files that git-crypt has locked",
    files: { "eks/main.tf": S3, "eks/terraform.tfvars": Buffer.from("\0GITCRYPT\0\x01\x02") },
    lines: { eks: "eks" },
    mark: /GUESS: .*git-crypt/,
  },
  {
    layout: "Terragrunt units, with their parent, their module and a stack's template",
    files: {
      "terragrunt.hcl": 'remote_state { backend = "s3" }',
      "parts/app/main.tf": PARTIAL,
      "dev/app/terragrunt.hcl": unit(),
      "prod/app/terragrunt.hcl": unit(),
      "old/app/terragrunt.hcl": unit("skip = true"),
      "dns/terragrunt.hcl": "",
      "dns/main.tf": RESOURCE,
      "catalog/app/terragrunt.hcl": unit("inputs = { a = values.a }"),
      "dev/app/.terragrunt-cache/x/terragrunt.hcl": unit(),
    },
    lines: { dev: "terragrunt dev/app", prod: "terragrunt prod/app", dns: "terragrunt dns" },
    note: "`skip = true`: old/app",
  },
  {
    layout: "overlays and charts",
    files: {
      "base/kustomization.yaml": "resources: []",
      "overlays/prod/kustomization.yaml": "resources: [../../base]",
      "charts/app/Chart.yaml": CHART,
      "charts/app/charts/part/Chart.yaml": CHART,
      "charts/common/Chart.yaml": `${CHART}type: library`,
    },
    lines: { prod: "manifests overlays/prod", app: "helm charts/app" },
    mark: /GUESS: .*`kubeconfig`/,
  },
  {
    layout: "a chart beside Terraform",
    files: { "eks/main.tf": S3, "charts/app/Chart.yaml": CHART },
    lines: { eks: "eks" },
    note: "charts: charts/app",
  },
  {
    layout: "clusters that Flux applies",
    files: {
      "clusters/prod/flux-system/gotk-sync.yaml": "",
      "clusters/prod/flux-system/kustomization.yaml": "resources: [gotk-sync.yaml]",
      "clusters/prod/apps.yaml":
        "apiVersion: kustomize.toolkit.fluxcd.io/v1\nkind: Kustomization\nspec:\n  path: ./apps/prod\n",
      "apps/prod/kustomization.yaml": "resources: []",
    },
    lines: { prod: "manifests clusters/prod" },
    mark: /WARNING: Flux already applies clusters\/prod/,
    note: "Flux already applies apps/prod",
  },
  {
    layout: "an overlay that an ApplicationSet applies",
    files: {
      "argo/set.yaml":
        "apiVersion: argoproj.io/v1alpha1\nkind: ApplicationSet\nspec:\n  template:\n    spec:\n      source: { path: 'overlays/{{ .env }}' }\n",
      "overlays/prod/kustomization.yaml": "resources: []",
    },
    lines: { prod: "manifests overlays/prod" },
    mark: /WARNING: Argo CD already applies overlays\/prod, as argo\/set.yaml says/,
  },
])("$layout", async ({ files, workspaces, lines, note, mark }) => {
  const proposed = await propose(files, { workspaces });
  expect(proposed.lines).toEqual(lines);
  if (note) expect(proposed.notes).toContain(note);
  if (mark) for (const text of Object.values(proposed.texts)) expect(text).toMatch(mark);
});

test.each([
  ["live/dev/cluster live/prod/cluster shared/network", "dev prod network"],
  ["dev/db dev/eks prod/db prod/eks", "dev-db dev-eks prod-db prod-eks"],
  ["aws/eu/prod aws/us/dev aws/us/prod", "eu-prod us-dev us-prod"],
  ["ecr/acme/eu-west-1 kms/acme/eu-west-1", "ecr kms"],
  ["prod/eu-west-1/eks prod/eu-west-1/vpc", "prod-eks prod-vpc"],
  [
    "acme-platform-live/x/db acme-platform-live/x/vpc acme-platform-spare/x/db acme-platform-spare/x/vpc",
    "live-db live-vpc spare-db spare-vpc",
  ],
  ["1.30 con Ünï(old)", "1-30 infra-repo-con n-old"],
])("%s are named %s", async (dirs, names) => {
  const { lines } = await propose(roots(...dirs.split(" ")));
  expect(lines).toEqual(Object.fromEntries(names.split(" ").map((name, at) => [name, dirs.split(" ")[at]])));
});

describe("a base", () => {
  const engines = { named: "tofu", pinned: ["tofu"] };

  test("leaves two lines to clusters that differ in a word", async () => {
    const { written } = await propose(roots("live/dev/cluster", "live/prod/cluster"), { engines });
    expect(written).toEqual({
      "live/base.yaml": expect.stringContaining('dir: "{cluster}/cluster"'),
      "live/dev/cluster/dev.slipway.yaml": "name: dev\nextends: ../../base.yaml\n",
      "live/prod/cluster/prod.slipway.yaml": "name: prod\nextends: ../../base.yaml\n",
    });
  });

  test("is written once for sets of clusters that would have the same", async () => {
    const { written } = await propose(roots("dev/db", "dev/eks", "prod/db", "prod/eks"));
    expect(Object.keys(written).filter((path) => !path.endsWith(".slipway.yaml"))).toEqual(["base.yaml"]);
  });

  test("is not written for roots that only lie side by side, nor over a file", async () => {
    const apart = { "dns/main.tf": s3("a"), "eks/main.tf": s3("b").replace('"a"', '"b"') };
    expect(Object.keys((await propose(apart)).written)).toEqual(["dns/dns.slipway.yaml", "eks/eks.slipway.yaml"]);
    expect((await propose({ ...roots("dev", "prod"), "base.yaml": "" })).written).not.toHaveProperty(["base.yaml"]);
  });

  test("and its specs stay when a root is added, which is named like them", async () => {
    const files = roots("live/dev/cluster", "live/prod/cluster");
    const { written } = await propose(files);
    expect((await propose({ ...files, ...written, ...roots("live/qa/cluster") })).lines).toEqual({
      qa: "live/qa/cluster",
    });
  });
});

describe("the engine", () => {
  const workflow = (text) => ({ ".github/workflows/ci.yml": text });
  test.each([
    ["both on PATH, and no evidence", {}, {}, /binary: terraform # GUESS: Nothing says/],
    ["one on PATH", {}, { installed: { tofu: "1.11.5" } }, /binary: tofu # GUESS.*\n.*version: 1.11.5 # GUESS/],
    ["none on PATH", {}, { installed: {} }, /GUESS: Nothing gives the version/],
    ["the root's own files", workflow("run: terraform plan"), { named: "tofu" }, /binary: tofu\n/],
    ["this clone's state", {}, { lastUsed: "tofu" }, /binary: tofu\n/],
    [
      "a pipeline",
      workflow("uses: opentofu/setup-opentofu@v1\ntofu_version: 1.9.0\nname: terraform plan"),
      {},
      /binary: tofu\n +version: 1.9.0\n/,
    ],
    ["a pipeline's variable", workflow("TERRAFORM_VERSION: 1.11.4"), {}, /binary: terraform\n +version: 1.11.4\n/],
    ["a Makefile", { Makefile: "plan:\n\tterraform -chdir=eks plan" }, {}, /binary: terraform\n/],
    [
      "another root's lock file",
      { "x/.terraform.lock.hcl": "registry.opentofu.org" },
      {},
      /binary: tofu # GUESS: From the lock/,
    ],
  ])("from %s", async (_, files, engines, expected) => {
    expect((await propose({ ...roots("eks"), ...files }, { engines })).texts.eks).toMatch(expected);
  });
});

describe("specs that have to do with each other", () => {
  test("a unit comes after its dependencies, also after one that has a spec already", async () => {
    const { clusters } = await propose({
      "terragrunt.hcl": "",
      "parts/app/main.tf": RESOURCE,
      "vpc/terragrunt.hcl": unit(),
      "vpc/net.slipway.yaml": "name: net\nstages: [{ name: a, terragrunt: {} }]",
      "iam/terragrunt.hcl": unit(),
      "eks/terragrunt.hcl": unit('dependency "vpc" { config_path = "../vpc" }\ndependencies { paths = ["../iam"] }'),
    });
    expect([clusters.eks.after, clusters.iam.after]).toEqual([["iam", "net"], []]);
  });
});

test("nothing is proposed while a spec cannot be read, since it may name any root", async () => {
  await expect(propose({ "main.tf": S3, "a.slipway.yaml": "name: [" })).rejects.toThrow();
});
