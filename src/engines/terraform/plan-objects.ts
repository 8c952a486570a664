import { isHolderType } from "../../model/built-in-roles.ts";
import type { Role } from "../../model/change.ts";
import { holdsProtectedObject } from "./held-objects.ts";
import { isRecord, memberOf } from "./json.ts";
import { listStateResources, type ChangeJson, type PlanJson, type ResourceChangeJson } from "./plan-format.ts";

/** An object that exists or is planned, changed or not. */
export interface ManagedObject {
  address: string;
  type: string;
  change: ChangeJson;
  /** A targeted plan left it out, so it was not refreshed. */
  skipped?: boolean;
}

/** Types that the provider still returns after deletion: the attribute that shows it, and the names of its values. */
const DEAD_STATES = new Map<string, [string, Record<string, string>]>([
  ["opennebula_virtual_machine", ["state", { 6: "DONE" }]],
  ["opennebula_virtual_router_instance", ["state", { 6: "DONE" }]],
  ["opennebula_service", ["state", { 5: "DONE" }]],
  ["aws_instance", ["instance_state", { terminated: "terminated", "shutting-down": "shutting-down" }]],
]);

/** Without one of these, a `rancher2_cluster` only registers a cluster that exists. */
const RANCHER_BUILD_BLOCKS = ["rke_config", "oke_config", "aks_config_v2", "eks_config_v2", "gke_config_v2"];

export function isManagedResource({ mode }: { mode?: string }): boolean {
  return mode !== "data" && mode !== "ephemeral";
}

/** Deposed objects are left out: each shares its address with its successor. */
export function listManagedObjects(plan: PlanJson): ManagedObject[] {
  const objects = new Map<string, ManagedObject>();
  for (const entry of plan.resource_changes ?? []) {
    const { address, type = "", change } = entry;
    if (isManagedResource(entry) && !entry.deposed) objects.set(address, { address, type, change });
  }
  for (const item of listStateResources(plan.prior_state?.values)) {
    const { address, type = "", values, sensitive_values: marks } = item;
    if (!isManagedResource(item) || item.deposed_key || objects.has(address)) continue;
    const change = { actions: ["no-op"], before: values, after: values, before_sensitive: marks };
    objects.set(address, { address, type, change, skipped: true });
  }
  return [...objects.values()];
}

/** The name of the state that a dead object is in. */
export function deadStateOf({ type, change }: ManagedObject): string | undefined {
  const [attribute, names] = DEAD_STATES.get(type) ?? [];
  return attribute && (memberOf(names, String(memberOf(change.before, attribute))) as string | undefined);
}

/** For types whose role depends on an attribute. Both sides count, so what was a control plane stays protected. */
export function inferRoleFromAttributes({ type = "", change }: ResourceChangeJson): Role | undefined {
  const both = (attribute: string) => [change.before, change.after].flatMap((side) => memberOf(side, attribute) ?? []);
  // `data` only protects. As a `cluster`, these would be taken for the one that later stages run on.
  if (isHolderType(type)) return holdsProtectedObject(type, change.before ?? change.after) ? "data" : undefined;
  if (type === "rancher2_cluster") {
    const builds = RANCHER_BUILD_BLOCKS.flatMap(both).some((block) => memberOf(block, "imported") !== true);
    return builds ? "cluster" : "data";
  }
  if (type === "kops_instance_group") {
    const isControlPlane = both("role").some((role) => /^(?:master|control-?plane|apiserver)$/i.test(role as string));
    return isControlPlane ? "control-plane" : "node-group";
  }
  if (type !== "aws_autoscaling_group" && type !== "aws_ebs_volume") return undefined;
  const tags = [...both("tag"), ...both("tags")].filter(isRecord);
  const keys = tags.flatMap((tag) => (typeof tag.key === "string" ? [tag.key] : Object.keys(tag)));
  const tagged = (pattern: RegExp) => keys.some((key) => pattern.test(key));
  if (type === "aws_ebs_volume") return tagged(/^k8s\.io\/etcd\//) ? "data" : undefined;
  if (tagged(/^k8s\.io\/role\/(?:control-plane|master|apiserver)$/)) return "control-plane";
  return tagged(/^k8s\.io\/role\/node$/) ? "node-group" : undefined;
}
