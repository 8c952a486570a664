import type { VersionedObject } from "../../model/plan.ts";
import { memberOf } from "./json.ts";
import type { ManagedObject } from "./plan-objects.ts";

/*
 * Talos asks for its Kubernetes version in a data source, of which a plan has only the new value. The machine's own
 * resource has the configuration from before and after, and there the version is the tag of an image.
 */

const MACHINE_TYPES = new Set(["talos_machine_configuration_apply", "talos_machine"]);
const IMAGE_TAGS = {
  "control-plane": /^[ \t]*image: *["']?\S*kube-apiserver[\w-]*:(v1\.\d+\.\d+)/m,
  "node-group": /^[ \t]*image: *["']?\S*kubelet[\w-]*:(v1\.\d+\.\d+)/m,
};
const IS_CONTROL_PLANE = /^[ \t]+type: *["']?(?:controlplane|init)\b/m;
const ENDPOINT = /^[ \t]*controlPlane:\s+endpoint: *(\S+)/m;

/** The configuration is a secret. Nothing is read from it but a version, and an endpoint that is never shown. */
export function readTalosVersions({ address, type, change }: ManagedObject): VersionedObject[] {
  // With this flag `talos_cluster` owns the version, and is checked itself.
  if (!MACHINE_TYPES.has(type) || memberOf(change.after, "ignore_kubernetes_upgrade_drift") === true) return [];
  const [before, after] = [change.before, change.after].map((side) => {
    const text = memberOf(side, "machine_configuration");
    return typeof text === "string" ? text : "";
  });
  const known = after || before;
  if (!known) return [];
  const role = IS_CONTROL_PLANE.test(known) ? "control-plane" : "node-group";
  const versionIn = (side: unknown, text = "") => (side ? (IMAGE_TAGS[role].exec(text)?.[1] ?? null) : undefined);
  const [live, wanted] = [versionIn(change.before, before), versionIn(change.after, after)];
  return [{ address, type, role, cluster: ENDPOINT.exec(known)?.[1], live, wanted }];
}
