import { describe, expect, test } from "vitest";
import { readDependencyGraph } from "../../src/inputs/dependency-graph.ts";
import { readClusters } from "../../src/spec/discover.ts";
import { memoryTree } from "../support/memory-tree.ts";

const spec = (name, terraform = {}, more = {}) => ({
  [`${name}/${name}.slipway.yaml`]: JSON.stringify({ name, stages: [{ name: "infra", terraform }], ...more }),
});
const backend = (type, body = "") => `terraform {\n  backend "${type}" {\n${body}\n  }\n}\n`;
const remote = (body) => `data "terraform_remote_state" "net" {\n${body}\n}\n`;
const S3 = backend("s3", 'bucket = "b"\nkey = "net.tfstate"');
const READS_S3 = remote('backend = "s3"\nconfig = { bucket = "b", key = "net.tfstate", region = "eu" }');

async function readsOf({ network = S3, ofNetwork = {}, prod = READS_S3, ofProd = {}, files = {} }) {
  const roots = { "network/main.tf": network, "prod/main.tf": prod };
  const tree = memoryTree({ ...spec("network", ofNetwork), ...spec("prod", ofProd), ...roots, ...files });
  expect((await readClusters(tree)).findings).toEqual([]);
  return (await readDependencyGraph(tree)).readsOf("prod");
}

describe("a terraform_remote_state block", () => {
  const byKey = (key) => remote(`backend = "s3"\nconfig = {\n  bucket = "b"\n  key = ${key}\n}`);

  test.each(
    Object.entries({
      literals: {},
      backendConfig: { network: backend("s3"), ofNetwork: { backendConfig: { bucket: "b", key: "net.tfstate" } } },
      "a backend file": {
        network: backend("s3", 'bucket = "b"'),
        ofNetwork: { backendConfig: ["b.hcl"] },
        files: { "network/b.hcl": 'key = "net.tfstate"' },
      },
      "a workspace's key": { ofNetwork: { workspace: "eu" }, prod: byKey('"env:/eu/net.tfstate"') },
      "its own workspace": {
        ofNetwork: { workspace: "eu" },
        ofProd: { workspace: "eu" },
        prod: READS_S3.replace("config", "workspace = terraform.workspace\nconfig"),
      },
      "a local and a default": {
        prod: `variable "n" { default = "net" }\nlocals { key = "\${var.n}.tfstate" }\n${byKey("local.key")}`,
      },
      "a var file over terraform.tfvars": {
        prod: `variable "key" {}\n${byKey("var.key")}`,
        ofProd: { varFiles: ["eu.tfvars"] },
        files: { "prod/terraform.tfvars": 'key = "other"', "prod/eu.tfvars": 'key = "net.tfstate"' },
      },
      vars: { prod: `variable "key" { default = "x" }\n${byKey("var.key")}`, ofProd: { vars: { key: "net.tfstate" } } },
      "a relative path": {
        network: "",
        prod: remote('backend = "local"\nconfig = { path = "${path.module}/../network/terraform.tfstate" }'),
      },
      "HCP Terraform": {
        network: 'terraform {\n cloud {\n organization = "o"\n workspaces { name = "net" }\n }\n}',
        prod: remote('backend = "remote"\nconfig = { organization = "o", workspaces = { name = "net" } }'),
      },
    }),
  )("is matched by %s", async (_, given) => {
    expect(await readsOf(given)).toMatchObject([
      { via: "state", handle: "net", file: "prod/main.tf", upstream: { cluster: "network", stage: "infra" } },
    ]);
  });

  test.each(
    Object.entries({
      "another key": { prod: byKey('"other.tfstate"') },
      "another workspace": { ofNetwork: { workspace: "eu" } },
      "a key that is not known": {
        network: `variable "key" {}\n${backend("s3", 'bucket = "b"\nkey = var.key')}`,
        prod: `variable "key" {}\n${byKey("var.key")}`,
      },
      "count = 0": { prod: READS_S3.replace("config", "count = 0\nconfig") },
      "a comment": { prod: `/*\n${READS_S3}*/` },
    }),
  )("is not matched with %s", async (_, given) => {
    expect(await readsOf(given)).toEqual([]);
  });

  test.each(
    Object.entries({
      "in a child module": {
        prod: 'module "m" {\n source = "../m"\n key = "net.tfstate"\n}',
        files: { "m/main.tf": `variable "key" {}\n${byKey("var.key")}` },
      },
      "with for_each": {
        prod: byKey('"${each.key}.tfstate"').replace("config", 'for_each = toset(["net", "x"])\nconfig'),
      },
    }),
  )("is matched %s, but takes no values", async (_, given) => {
    expect((await readsOf(given)).map(({ handle }) => handle)).toEqual([undefined]);
  });

  test("is matched with a Terragrunt unit's remote_state", async () => {
    const files = {
      "network/network.slipway.yaml": "name: network\nstages: [{ name: infra, terragrunt: {} }]\n",
      "network/terragrunt.hcl": 'remote_state {\n backend = "s3"\n config = { bucket = "b", key = "net.tfstate" }\n}',
    };
    expect(await readsOf({ network: backend("s3"), files })).toMatchObject([{ upstream: { cluster: "network" } }]);
  });

  const NET = "data.terraform_remote_state.net";
  test.each([
    [`x = ${NET}.outputs.a\ny = "\${${NET}.outputs["b"]}"`, ["a", "b"]],
    [`x = ${NET}[0].outputs.a.id\n# ${NET}.outputs.b\ny = ${NET}work.outputs.c`, ["a"]],
    [`net = ${NET}.outputs\nx = local.net.a`, ["a"]],
    [`net = ${NET}.outputs\nx = keys(local.net)`, "all"],
    [`x = ${NET}.outputs.a\ny = lookup(${NET}.outputs, "b", null)`, "all"],
  ])("%j reads %j", async (locals, outputs) => {
    expect(await readsOf({ prod: `${READS_S3}locals {\n${locals}\n}\n` })).toMatchObject([{ outputs }]);
  });
});

describe("a written dependency", () => {
  const reading = (name, ref) => spec(name, { varsFrom: { x: ref } });
  const read = (specs) => {
    const roots = Object.keys(specs).map((file) => [file.replace(/[^/]*$/, "main.tf"), ""]);
    return readClusters(memoryTree({ ...specs, ...Object.fromEntries(roots) }));
  };

  test("implies `after`, also for a name with dots", async () => {
    const { clusters } = await read({
      ...spec("z.eu"),
      ...reading("b", "z.eu/infra.id"),
      ...spec("a", {}, { needs: ["b"] }),
    });
    expect(clusters.map(({ name, after }) => [name, after])).toEqual([
      ["z.eu", []],
      ["b", ["z.eu"]],
      ["a", ["b"]],
    ]);
  });

  test.each([
    [reading("a", "nett/infra.id"), 'No cluster is named "nett".'],
    [spec("a", {}, { needs: ["nett"] }), 'No cluster is named "nett".'],
    [reading("a", "net/infr.id"), 'net/net.slipway.yaml has no stage named "infr".'],
    [reading("a", "a/infra.id"), "A spec cannot depend on itself."],
    [reading("a", "net/infra"), "CLUSTER/STAGE.OUTPUT"],
    [spec("a", {}, { kubeconfig: { output: "net/infra.id" } }), "Write STAGE.OUTPUT"],
    [
      { ...reading("a", "net/infra.id"), ...spec("net", {}, { needs: ["a"] }) },
      "a (a/a.slipway.yaml) after net (net/net.slipway.yaml) after a.",
    ],
    [
      { ...reading("a", "old/infra.id"), ...spec("net", {}, { renamedFrom: "old" }) },
      "net/net.slipway.yaml has renamed it.",
    ],
  ])("is refused where it leads nowhere: %#", async (specs, words) => {
    const [{ at, what, fix }] = (await read({ ...spec("net"), ...specs })).findings;
    expect(at.file).toBe("a/a.slipway.yaml");
    expect(`${what} ${fix}`).toContain(words);
  });
});
