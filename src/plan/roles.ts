import { matchesAny } from "../lib/pattern.ts";
import { ROLES, type Change, type Role } from "../model/change.ts";
import type { Stage } from "../model/cluster.ts";
import { traitsOf } from "../model/engine-traits.ts";

/** Resource types and Kubernetes kinds. `opennebula_cluster` is missing on purpose: it is no Kubernetes cluster. */
const TYPES: Record<Role, string> = {
  cluster: `aws_eks_cluster google_container_cluster azurerm_kubernetes_cluster digitalocean_kubernetes_cluster
    kops_cluster talos_cluster opennebula_service Cluster`,
  "control-plane": `talos_machine_bootstrap KubeadmControlPlane AWSManagedControlPlane AzureManagedControlPlane
    GCPManagedControlPlane TalosControlPlane RKE2ControlPlane`,
  "node-group": `aws_eks_node_group aws_eks_fargate_profile google_container_node_pool
    azurerm_kubernetes_cluster_node_pool digitalocean_kubernetes_node_pool kops_instance_group
    MachineDeployment MachinePool`,
  network: `aws_vpc aws_subnet google_compute_network google_compute_subnetwork azurerm_virtual_network azurerm_subnet
    digitalocean_vpc hcloud_network hcloud_network_subnet opennebula_virtual_network
    AWSCluster AzureCluster GCPCluster HetznerCluster`,
  data: `aws_ebs_volume aws_efs_file_system aws_db_instance aws_rds_cluster aws_rds_cluster_instance aws_s3_bucket
    aws_dynamodb_table aws_elasticache_cluster aws_elasticache_replication_group aws_kms_key
    google_compute_disk google_filestore_instance google_sql_database_instance google_storage_bucket
    azurerm_managed_disk azurerm_storage_account azurerm_resource_group azurerm_postgresql_flexible_server
    azurerm_mysql_flexible_server azurerm_mssql_database
    digitalocean_volume digitalocean_database_cluster digitalocean_spaces_bucket digitalocean_container_registry
    hcloud_volume hcloud_storage_box hcloud_snapshot opennebula_image opennebula_datastore talos_machine_secrets
    kubernetes_namespace kubernetes_namespace_v1 kubernetes_persistent_volume kubernetes_persistent_volume_v1
    kubernetes_persistent_volume_claim kubernetes_persistent_volume_claim_v1
    Namespace CustomResourceDefinition PersistentVolumeClaim PersistentVolume`,
};

const BY_TYPE = new Map(ROLES.flatMap((role) => TYPES[role].split(/\s+/).map((type) => [type, role] as const)));

/**
 * The spec's `roles` come first, then what the engine or the table says. A pattern such as `module.workers.*` does not
 * make a volume inside that module into a node group, which would lift its protection.
 */
export function withRoles<T extends Pick<Change, "address" | "type" | "role">>(
  changes: T[],
  stage?: Pick<Stage, "engine">,
): T[] {
  const named = stage ? traitsOf(stage).roles : {};
  return changes.map((change) => {
    const known = change.role ?? BY_TYPE.get(change.type);
    const given = ROLES.find((role) => matchesAny(named[role] ?? [], change.address));
    const role = given === "node-group" ? (known ?? given) : (given ?? known);
    return role ? { ...change, role } : change;
  });
}

export function hasBuiltInRole(type: string): boolean {
  return BY_TYPE.has(type);
}
