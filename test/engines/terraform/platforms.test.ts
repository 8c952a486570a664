// Of these providers only AWS's runs here. The other plans are built to the attributes that each one publishes.
import { describe, expect, test } from "vitest";
import { readPlanDetails } from "../../../src/engines/terraform/plan-json.ts";
import { digestStateLocation } from "../../../src/engines/terraform/state-location.ts";
import { createSecrets } from "../../../src/system/secrets.ts";

function entry(type, before, after = before, more = {}) {
  const actions = !before ? ["create"] : !after ? ["delete"] : before === after ? ["no-op"] : ["update"];
  return {
    address: `${type}.x`,
    type,
    mode: "managed",
    change: { actions, before, after, after_unknown: {}, ...more },
  };
}
const read = (resource_changes, { roles, ...rest } = {}) =>
  readPlanDetails(JSON.stringify({ format_version: "1.2", resource_changes, ...rest }), {
    ...{ secrets: createSecrets({}), name: "plan", roles },
  });
const versions = (entries, roles) =>
  read(entries, { roles }).planned.versions.map(({ role, live, wanted }) => `${role} ${live} ${wanted}`);

describe("versions", () => {
  const gke = (min_master_version, node_pool) => ({ min_master_version, master_version: "1.31.4-gke.1", node_pool });
  const aks = (kubernetes_version, orchestrator_version) => ({
    ...{ kubernetes_version, current_kubernetes_version: "1.31.5" },
    default_node_pool: [{ name: "default", orchestrator_version }],
  });
  const pair = (type, key, from, to) => entry(type, { [key]: from }, { [key]: to });

  test.each([
    ["EKS", pair("aws_eks_cluster", "version", "1.31", "1.32"), ["cluster 1.31 1.32"]],
    [
      "a group left to its cluster",
      entry("aws_eks_node_group", null, {}, { after_unknown: { version: true } }),
      ["node-group undefined null"],
    ],
    ["a removed group", entry("aws_eks_node_group", { version: "1.30" }, null), ["node-group 1.30 undefined"]],
    [
      "a GKE floor that is met",
      entry("google_container_cluster", gke("1.29"), gke("1.30")),
      ["cluster 1.31.4-gke.1 1.31.4-gke.1"],
    ],
    [
      "a GKE floor that is raised",
      entry("google_container_cluster", gke("1.29"), gke("1.33")),
      ["cluster 1.31.4-gke.1 1.33"],
    ],
    [
      "AKS with its default pool",
      entry("azurerm_kubernetes_cluster", aks("1.31", "1.30"), aks("1.32", "1.31")),
      ["cluster 1.31.5 1.32", "node-group 1.30 1.31"],
    ],
    [
      "an AKS pool",
      pair("azurerm_kubernetes_cluster_node_pool", "orchestrator_version", "1.30", "1.31"),
      ["node-group 1.30 1.31"],
    ],
    [
      "DigitalOcean",
      pair("digitalocean_kubernetes_cluster", "version", "1.31.1-do.0", "1.30.5-do.0"),
      ["cluster 1.31.1-do.0 1.30.5-do.0"],
    ],
    ["a kOps channel", pair("kops_cluster", "kubernetes_version", "1.31.2", "stable"), ["cluster 1.31.2 null"]],
    ["Talos", pair("talos_cluster", "kubernetes_version", "v1.32.0", "v1.33.0"), ["cluster v1.32.0 v1.33.0"]],
    [
      "a secret version",
      entry("aws_eks_cluster", null, { version: "1.31" }, { after_sensitive: { version: true } }),
      ["cluster undefined null"],
    ],
    ["an OpenNebula cluster", entry("opennebula_cluster", { version: "1.31" }), []],
  ])("%s", (_name, change, expected) => expect(versions([change])).toEqual(expected));

  test.each([
    ["aws_eks_cluster", "aws_eks_node_group", { cluster_name: "prod" }],
    ["google_container_cluster", "google_container_node_pool", { cluster: "projects/p/locations/l/clusters/prod" }],
    [
      "azurerm_kubernetes_cluster",
      "azurerm_kubernetes_cluster_node_pool",
      { kubernetes_cluster_id: "/s/managedClusters/prod" },
    ],
  ])("a pool of %s names its cluster", (cluster, pool, own) => {
    const { planned } = read([entry(cluster, { name: "prod" }), entry(pool, { name: "apps", ...own })]);
    expect(planned.versions.map((one) => one.cluster)).toEqual(["prod", "prod"]);
  });

  test("a Talos machine has the version of the images in its configuration", () => {
    const config = (type, version) => ({
      machine_configuration: `machine:\n    type: ${type}\n    kubelet:\n        # image: kubelet:v1.20.0\n        image: ghcr.io/siderolabs/kubelet:${version}\ncluster:\n    apiServer:\n        image: registry.k8s.io/kube-apiserver:${version}\n`,
    });
    const machine = (before, after) => versions([entry("talos_machine_configuration_apply", before, after)]);
    expect(machine(config("controlplane", "v1.31.2"), config("controlplane", "v1.33.0"))).toEqual([
      "control-plane v1.31.2 v1.33.0",
    ]);
    expect(machine(null, config("worker", "v1.33.0"))).toEqual(["node-group undefined v1.33.0"]);
    expect(machine(config("worker", "v1.31.2"), {})).toEqual(["node-group v1.31.2 null"]);
  });

  test("a GKE pool that is a resource of its own is counted once", () => {
    const pools = ["own", "inline"].map((name) => ({ name, version: "1.30.1" }));
    const entries = [
      entry("google_container_cluster", gke(null, pools)),
      entry("google_container_node_pool", pools[0]),
    ];
    expect(read(entries).planned.versions.map(({ address }) => address)).toEqual([
      "google_container_cluster.x",
      'google_container_cluster.x.node_pool["inline"]',
      "google_container_node_pool.x",
    ]);
  });

  test.each([
    ["kubernetes_version", pair("vendor_pool", "kubernetes_version", "1.30", "1.31"), ["node-group 1.30 1.31"]],
    ["version", pair("vendor_pool", "version", "v1.30.1", "v1.31.0"), ["node-group v1.30.1 v1.31.0"]],
    [
      "a number, which has lost its zero",
      entry("terraform_data", { input: { version: 1.3 } }),
      ["node-group null null"],
    ],
    [
      "an unknown input",
      entry("terraform_data", { input: { version: "1.30" } }, {}, { after_unknown: { input: true } }),
      ["node-group 1.30 null"],
    ],
    ["not a chart's", pair("helm_release", "version", "v1.14.0", "v1.17.0"), []],
    ["not a parameter's", pair("aws_ssm_parameter", "version", 1, 2), []],
  ])("under `roles`: %s", (_name, change, expected) =>
    expect(versions([change], { "node-group": ["*"] })).toEqual(expected),
  );
});

test.each([
  ["kops_instance_group", { role: "ControlPlane" }, "control-plane"],
  ["kops_instance_group", { role: "Master" }, "control-plane"],
  ["kops_instance_group", { role: "Node" }, "node-group"],
  ["aws_autoscaling_group", { tag: [{ key: "Name" }, { key: "k8s.io/role/control-plane" }] }, "control-plane"],
  ["aws_autoscaling_group", { tag: [{ key: "k8s.io/role/node", value: "1" }] }, "node-group"],
  ["aws_autoscaling_group", { tag: [{ key: "k8s.io/role/bastion" }] }, undefined],
  ["aws_ebs_volume", { tags: { "k8s.io/etcd/main": "a/a", "k8s.io/role/control-plane": "1" } }, "data"],
])("%s with %j has the role %s, coming or going", (type, object, role) => {
  const { changes } = read([entry(type, null, object), entry(type, object, null)]).planned;
  expect(changes.map((change) => change.role)).toEqual([role, role]);
});

test.each([
  ["opennebula_virtual_machine", { state: 6, lcmstate: 0 }, true],
  ["opennebula_virtual_machine", { state: 8, lcmstate: 0 }, false],
  ["opennebula_virtual_router_instance", { state: 6 }, true],
  ["opennebula_service", { state: 5 }, true],
  ["opennebula_service", { state: 6 }, false],
  ["aws_instance", { instance_state: "terminated" }, true],
  ["aws_instance", { instance_state: "stopped" }, false],
])("%s with %j is gone: %s", (type, object, gone) => {
  const { planned, deadAddresses } = read([entry(type, object)]);
  expect(deadAddresses).toEqual(gone ? [`${type}.x`] : []);
  expect(planned.drift.map(({ action }) => action)).toEqual(gone ? ["delete"] : []);
  expect(read([entry(type, object, null)]).deadAddresses).toEqual([]);
});

describe("drift", () => {
  const drifted = (before, after, changes = [], rest = {}) =>
    read(changes, { resource_drift: [entry("t", before, after)], ...rest }).planned.drift.flatMap(({ attributes }) =>
      attributes.map(({ path }) => path.join(".")),
    );

  test.each([
    [{ a: null }, { a: [] }, []],
    [{ a: null }, { a: false }, []],
    [{ a: [{ b: null }, { c: 1 }] }, { a: [{ b: {} }, { c: 1, d: "" }] }, []],
    [{ a: true }, { a: false }, ["a"]],
    [{ a: 0 }, { a: null }, ["a"]],
    [{ a: null }, { a: ["x"] }, ["a"]],
    [{ a: [1, 2] }, { a: [] }, ["a"]],
  ])("from %j to %j", (before, after, paths) => expect(drifted(before, after)).toEqual(paths));

  test("is what the plan undoes or reads, not what git never set", () => {
    const [before, after] = [1, 2].map((n) => ({ size: n, computed: n, read: n }));
    const relevant_attributes = [{ resource: "t.x", attribute: ["read"] }];
    expect(drifted(before, after, [entry("t", after)])).toEqual([]);
    expect(drifted(before, after, [entry("t", after, { ...after, size: 1 })], { relevant_attributes })).toEqual([
      "read",
      "size",
    ]);
  });
});

describe("the state's location", () => {
  const of = ([type, config, workspace = "default", env = {}, root = "/ci/a"]) =>
    digestStateLocation({ type, config, workspace, env, root, dir: `${root}/infra` });

  test.each([
    [
      ["s3", { bucket: "b", key: "k" }, "w"],
      ["s3", { bucket: "b", key: "env:/w/k", region: "x", secret_key: "s" }],
    ],
    [
      ["s3", { bucket: "b", key: "k", endpoints: { s3: "https://s3.eu-west-1.amazonaws.com" } }],
      ["s3", { bucket: "b", key: "k" }],
    ],
    [
      ["s3", { bucket: "b", key: "k", endpoint: "https://minio/" }],
      ["s3", { bucket: "b", key: "k" }, "default", { AWS_ENDPOINT_URL: "https://minio" }],
    ],
    [
      ["gcs", { bucket: "b", prefix: "/p/" }],
      ["gcs", { bucket: "b", prefix: "p" }],
    ],
    [
      ["azurerm", { container_name: "c", key: "k" }, "w"],
      ["azurerm", { container_name: "c", key: "kenv:w" }],
    ],
    [
      ["http", { address: "https://u:p@HOST:443/s?token=1" }],
      ["http", {}, "default", { TF_HTTP_ADDRESS: "https://host/s" }],
    ],
    [
      ["pg", { conn_str: "postgres://u:p@db/x" }],
      ["pg", { conn_str: "host=db port=5432 dbname=x password=q" }],
    ],
    [
      ["remote", { organization: "o", workspaces: [{ prefix: "a-" }] }, "b"],
      ["cloud", { organization: "o", workspaces: { name: "a-b" } }],
    ],
    [
      ["local", null],
      ["local", { path: "../infra/./terraform.tfstate" }, "default", {}, "/ci/b"],
    ],
  ])("is the same for %j and %j", (one, other) => {
    expect(of(one)).toEqual(expect.any(String));
    expect(of(one)).toBe(of(other));
  });

  test.each([
    [
      ["s3", { bucket: "b", key: "k" }, "w"],
      ["s3", { bucket: "b", key: "k" }],
    ],
    [
      ["s3", { bucket: "b", key: "k", endpoint: "https://one" }],
      ["s3", { bucket: "b", key: "k", endpoint: "https://two" }],
    ],
    [
      ["http", { address: "https://host/s?id=1" }],
      ["http", { address: "https://host/s?id=2" }],
    ],
    [
      ["pg", { conn_str: "postgres://db/x" }],
      ["pg", { conn_str: "postgres://db/y" }],
    ],
    [
      ["local", { path: "a" }],
      ["local", { path: "b" }],
    ],
  ])("differs for %j and %j", (one, other) => expect(of(one)).not.toBe(of(other)));

  test("is not guessed", () => {
    expect(of(["kubernetes", { secret_suffix: "state", config_path: "config" }])).toBeUndefined();
    expect(of(["unheard-of", { key: "k" }])).toBeUndefined();
  });
});
