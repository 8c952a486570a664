import { expect, test } from "vitest";
import { proposeSpecs } from "../../../src/flows/init/propose-specs.ts";
import { readClusters } from "../../../src/spec/discover.ts";
import { memoryTree } from "../../support/memory-tree.ts";

const S3 = 'terraform {\n  backend "s3" {\n    key = "k"\n  }\n}\n';
const PARTIAL = 'terraform {\n  backend "s3" {}\n}\n';
const CHART = "apiVersion: v2\nname: app\nversion: 1.0.0\n";

/** Each cluster as one line: its folder, workspace, var files and backend files, as the specs read back. */
async function propose(files, workspaces = { local: [] }) {
  const clone = { name: "Infra Repo", workspaces: async () => workspaces, engine: async () => ({}) };
  const { specs, notes } = await proposeSpecs(memoryTree(files), clone);
  const all = { ...files, ...Object.fromEntries(specs.map(({ path, text }) => [path, text])) };
  const { clusters, findings } = await readClusters(memoryTree(all));
  expect(findings).toEqual([]);
  // So that assets land under a protected default branch, where Actions may open no pull request.
  for (const { text } of specs) expect(text).toMatch(/^assets:\n {2}branch: cluster-assets /m);
  expect((await proposeSpecs(memoryTree(all), clone)).specs).toEqual([]);
  const lineOf = ({ kind, dir, workspace, varFiles = [], backendConfig, source, chart }) =>
    [
      dir ?? `${kind} ${source?.path ?? chart.dir}`,
      workspace && `@${workspace}`,
      ...varFiles,
      ...(backendConfig?.files ?? []),
    ]
      .filter(Boolean)
      .join(" ");
  return { clusters: Object.fromEntries(clusters.map(({ name, stages }) => [name, lineOf(stages[0].engine)])), notes };
}

test.each([
  {
    layout: "one root at the top, with modules and examples",
    files: {
      "main.tf": `${S3}module "a" { source = "./parts/a" }`,
      "terraform.tfvars": "",
      "prod.example.tfvars": "",
      "parts/a/main.tf": "",
      "modules/unused/main.tf": "",
      "examples/basic/main.tf": `${S3}module "m" { source = "../.." }`,
    },
    clusters: { "infra-repo": "." },
  },
  {
    layout: "roots four deep, whose folders share names",
    files: { "live/aws/eu/prod/main.tf": S3, "live/aws/us/prod/main.tf": S3, "live/aws/us/dev/main.tf.json": "{}" },
    clusters: { "eu-prod": "live/aws/eu/prod", "us-prod": "live/aws/us/prod", dev: "live/aws/us/dev" },
  },
  {
    layout: "a workspace for each var file",
    files: { "eks/main.tf": S3, "eks/common.tfvars": "", "eks/vars/prod.tfvars": "", "eks/vars/dev.tfvars.json": "{}" },
    clusters: {
      prod: "eks @prod eks/common.tfvars eks/vars/prod.tfvars",
      dev: "eks @dev eks/common.tfvars eks/vars/dev.tfvars.json",
    },
    note: "workspace list",
  },
  {
    layout: "a backend file for each var file",
    files: {
      "main.tf": PARTIAL,
      "envs/prod/terraform.tfvars": "",
      "envs/prod/backend.hcl": "",
      "dev.tfvars": "",
      "dev.s3.tfbackend": "",
      "qa.tfvars": "",
      "backend-qa.tfvars": "",
    },
    clusters: {
      prod: ". envs/prod/terraform.tfvars envs/prod/backend.hcl",
      dev: ". dev.tfvars dev.s3.tfbackend",
      qa: ". qa.tfvars backend-qa.tfvars",
    },
  },
  {
    layout: "one var file and no workspaces",
    files: { "terraform/main.tf": S3, "config/prod.tfvars": "" },
    clusters: { prod: "terraform config/prod.tfvars" },
    note: "outside its folder",
  },
  {
    layout: "one var file and a selected workspace",
    files: { "main.tf": S3, "prod.tfvars": "" },
    workspaces: { local: [], selected: "live" },
    clusters: { prod: ". @live prod.tfvars" },
  },
  {
    layout: "workspaces with state on this machine",
    files: { "k8s/main.tf": "" },
    workspaces: { local: ["default", "blue"] },
    clusters: { k8s: "k8s", blue: "k8s @blue" },
    note: "has no backend",
  },
  {
    layout: "names that no cluster may have",
    files: { "con/main.tf": S3, "Ünï (old)/main.tf": PARTIAL, "1.30/main.tf": S3 },
    clusters: { "infra-repo-con": "con", "n-old": "Ünï (old)", "1-30": "1.30" },
    note: "backendConfig",
  },
  {
    layout: "overlays and charts",
    files: {
      "base/kustomization.yaml": "resources: []",
      "overlays/prod/kustomization.yaml": "resources: [../../base]",
      "charts/app/Chart.yaml": CHART,
      "charts/app/charts/part/Chart.yaml": CHART,
    },
    clusters: { prod: "manifests overlays/prod", app: "helm charts/app" },
    note: "kubeconfig",
  },
  {
    layout: "a chart beside Terraform",
    files: { "eks/main.tf": S3, "charts/app/Chart.yaml": CHART },
    clusters: { eks: "eks" },
    note: "charts/app is a chart",
  },
])("$layout", async ({ files, workspaces, clusters, note }) => {
  const proposed = await propose(files, workspaces);
  expect(proposed.clusters).toEqual(clusters);
  if (note) expect(proposed.notes.join("\n")).toContain(note);
});

test("nothing is proposed while a spec cannot be read, since it may name any root", async () => {
  await expect(propose({ "main.tf": S3, "a.slipway.yaml": "name: [" })).rejects.toThrow();
});
