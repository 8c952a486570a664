import { expect, test } from "vitest";
import { splitIntoPhases } from "../../src/plan/phases.ts";
import { readPlanDetails } from "../../src/engines/terraform/plan-json.ts";
import { findProtected } from "../../src/gate/protected.ts";
import { buildObjectChange } from "../../src/kube/changes.ts";
import { createsCluster } from "../../src/plan/defer.ts";
import { withRoles } from "../../src/plan/roles.ts";
import { createSecrets } from "../../src/system/secrets.ts";
import { changeOf, planned, recordOf } from "../gate/conversation.ts";

function terraformChange(type, actions, before, after) {
  const resource_changes = [{ address: `${type}.x`, type, mode: "managed", change: { actions, before, after } }];
  const source = { secrets: createSecrets({}), name: "plan" };
  return withRoles(
    readPlanDetails(JSON.stringify({ format_version: "1.2", resource_changes }), source).planned.changes,
  )[0];
}
const deletion = (type, before = {}) => terraformChange(type, ["delete"], before, null);
const isProtected = (change) => findProtected([change], { protect: [] }).addresses.length > 0;

test.each([
  ["data", "aws_route53_zone google_dns_managed_zone azurerm_private_dns_zone cloudflare_zone hcloud_zone"],
  ["data", "aws_ecr_repository google_artifact_registry_repository azurerm_container_registry"],
  ["data", "aws_secretsmanager_secret google_kms_crypto_key azurerm_key_vault oci_kms_vault vault_mount"],
  ["data", "google_project aws_organizations_account openstack_identity_project_v3 rancher2_namespace"],
  ["data", "aws_sqs_queue aws_msk_cluster google_pubsub_subscription azurerm_eventhub"],
  ["data", "aws_docdb_cluster google_spanner_database azurerm_cosmosdb_account scaleway_rdb_instance"],
  ["cluster", "oci_containerengine_cluster linode_lke_cluster scaleway_k8s_cluster civo_kubernetes_cluster"],
  ["cluster", "rancher2_cluster_v2 openstack_containerinfra_cluster_v1"],
  ["network", "oci_core_vcn linode_vpc openstack_networking_subnet_v2"],
  [undefined, "aws_route53_record aws_secretsmanager_secret_version aws_sqs_queue_policy google_project_service"],
  [undefined, "aws_ecr_lifecycle_policy azurerm_arc_kubernetes_cluster linode_lke_node_pool kubernetes_secret"],
])("%s is the role of %s", (role, types) => {
  for (const type of types.split(" ")) expect(deletion(type).role, type).toBe(role);
});

test.each([
  ["infrastructure.cluster.x-k8s.io/v1beta1", "OpenStackCluster", "network"],
  ["infrastructure.cluster.x-k8s.io/v1beta2", "AWSManagedCluster", "network"],
  ["infrastructure.cluster.x-k8s.io/v1beta1", "AzureASOManagedControlPlane", "control-plane"],
  ["infrastructure.cluster.x-k8s.io/v1beta1", "VSphereClusterTemplate", undefined],
  ["infrastructure.cluster.x-k8s.io/v1beta1", "VSphereMachineTemplate", undefined],
  ["example.com/v1", "RayCluster", undefined],
])("%s %s has the role %s", (apiVersion, kind, role) => {
  const change = buildObjectChange({ address: `${kind}/a`, ref: { apiVersion, kind } }, "delete");
  expect(withRoles([change])[0].role).toBe(role);
});

const HOLDERS = {
  kubernetes_manifest: (object) => ({ manifest: object, object }),
  kubectl_manifest: ({ apiVersion, kind }) => ({ api_version: apiVersion, kind }),
  kustomization_resource: (object) => ({ manifest: JSON.stringify(object) }),
};

test.each([
  ["v1", "Namespace", true],
  ["v1", "PersistentVolumeClaim", true],
  ["apiextensions.k8s.io/v1", "CustomResourceDefinition", true],
  ["cluster.x-k8s.io/v1beta2", "Cluster", true],
  ["postgresql.cnpg.io/v1", "Cluster", true],
  ["infrastructure.cluster.x-k8s.io/v1beta1", "OpenStackCluster", true],
  ["cluster.x-k8s.io/v1beta2", "MachineDeployment", false],
  ["v1", "ConfigMap", false],
])("inside a Terraform resource, %s %s is protected: %s", (apiVersion, kind, expected) => {
  for (const [type, hold] of Object.entries(HOLDERS)) {
    const [object, other] = [hold({ apiVersion, kind }), hold({ apiVersion: "v1", kind: "Service" })];
    const replacement = terraformChange(type, ["delete", "create"], object, other);
    expect([deletion(type, object), replacement].map(isProtected), type).toEqual([expected, expected]);

    // It is not the cluster that the stage runs on, so it defers no stage and orders no rollout.
    expect(createsCluster(terraformChange(type, ["create"], null, object))).toBe(false);
    const changes = [terraformChange(type, ["update"], object, object), changeOf("delete other")];
    expect(splitIntoPhases({ changes, phased: true, blank: false })).toEqual([]);
  }
});

test.each([
  ["kubernetes_manifest", { manifest: null, object: { apiVersion: "v1", kind: "Namespace" } }, "data"],
  ["kubernetes_manifest", {}, undefined],
  ["kustomization_resource", { manifest: "{ not JSON" }, undefined],
  ["azapi_resource", { type: "Microsoft.ContainerService/managedClusters@2025-01-01" }, "data"],
  ["azapi_resource", { type: "microsoft.keyvault/vaults@2023-07-01" }, "data"],
  ["azapi_resource", { type: "Microsoft.ContainerService/managedClusters/agentPools@2025-01-01" }, undefined],
  ["rancher2_cluster", { rke_config: [{}] }, "cluster"],
  ["rancher2_cluster", { eks_config_v2: [{ imported: false }] }, "cluster"],
  ["rancher2_cluster", { eks_config_v2: [{ imported: true }], rke_config: [] }, "data"],
  ["rancher2_cluster", { name: "registered" }, "data"],
])("%s with %j has the role %s", (type, before, role) => expect(deletion(type, before).role).toBe(role));

test.each([
  { type: "aws_route53_zone", holds: true },
  { type: "kubernetes_manifest", holds: true },
  { type: "OpenStackCluster", holds: true },
  { type: "aws_instance", holds: false },
])("a role that a later plan gives to an approved deletion of $type leaves the approval: $holds", ({ type, holds }) => {
  const record = (words) => {
    const { plan } = recordOf([words]);
    plan.stages[0].changes[0].type = type;
    return recordOf([], { plan });
  };
  const pr = planned({}, record("delete a"));
  expect(pr.postComment("bob", "/approve")).toEqual([]);
  pr.show([record("delete a data")]);
  expect(pr.blockerKinds()).toEqual(holds ? [] : ["needs-approval", "needs-allow-destroy"]);
  expect(pr.postComment("carol", "/approve")).toEqual(["needs-allow-destroy"]);
});
