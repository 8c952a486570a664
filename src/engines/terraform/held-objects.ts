import { objectRole } from "../../kube/changes.ts";
import { unlessThrown } from "../../lib/unless-thrown.ts";
import { builtInRole, type HolderType } from "../../model/built-in-roles.ts";
import { memberOf } from "./json.ts";

/* Resources that can hold an object of any type. */

const PROTECTED_AZURE_TYPES = new Set(
  `ContainerService/managedClusters Resources/resourceGroups Network/virtualNetworks Network/virtualNetworks/subnets
    Network/dnsZones Network/privateDnsZones Compute/disks Storage/storageAccounts KeyVault/vaults KeyVault/vaults/keys
    ContainerRegistry/registries DBforPostgreSQL/flexibleServers DBforMySQL/flexibleServers Sql/servers
    Sql/servers/databases DocumentDB/databaseAccounts Cache/redis ServiceBus/namespaces EventHub/namespaces`
    .split(/\s+/)
    .map((type) => `Microsoft.${type}`.toLowerCase()),
);

const IS_PROTECTED: Record<HolderType, (values: unknown) => boolean> = {
  // An imported one has only `object`.
  kubernetes_manifest: (values) => ["manifest", "object"].some((key) => isProtectedObject(memberOf(values, key))),
  kubectl_manifest: (values) => isProtectedKind(memberOf(values, "api_version"), memberOf(values, "kind")),
  kustomization_resource: (values) =>
    isProtectedObject(unlessThrown((): unknown => JSON.parse(String(memberOf(values, "manifest"))))),
  azapi_resource: (values) =>
    PROTECTED_AZURE_TYPES.has(String(memberOf(values, "type")).replace(/@.*/, "").toLowerCase()),
};

export function holdsProtectedObject(type: HolderType, values: unknown): boolean {
  return IS_PROTECTED[type](values);
}

function isProtectedObject(object: unknown): boolean {
  return isProtectedKind(memberOf(object, "apiVersion"), memberOf(object, "kind"));
}

function isProtectedKind(apiVersion: unknown, kind: unknown): boolean {
  if (typeof kind !== "string") return false;
  const role = objectRole({ apiVersion: String(apiVersion), kind }) ?? builtInRole(kind);
  return role !== undefined && role !== "node-group";
}
