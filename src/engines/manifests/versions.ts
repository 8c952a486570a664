import { groupOf, textAt, type KubeObject, type Ref } from "../../kube/object.ts";
import type { Role } from "../../model/change.ts";
import type { VersionedObject } from "../../model/plan.ts";

function placeOfVersion(ref: Ref): { role: Role; path: string } | undefined {
  const group = groupOf(ref);
  if (group === "controlplane.cluster.x-k8s.io" && ref.kind.endsWith("ControlPlane")) {
    return { role: "control-plane", path: "spec.version" };
  }
  if (group !== "cluster.x-k8s.io") return undefined;
  if (ref.kind === "Cluster") return { role: "cluster", path: "spec.topology.version" };
  return /^Machine(?:Deployment|Pool)$/.test(ref.kind)
    ? { role: "node-group", path: "spec.template.spec.version" }
    : undefined;
}

/** The Kubernetes version of a Cluster API object. A control plane reports the oldest that it still runs. */
export function versionOf(address: string, ref: Ref, live?: KubeObject, declared?: KubeObject): VersionedObject[] {
  const place = placeOfVersion(ref);
  if (!place) return [];
  const { role, path } = place;
  const [asked, wanted] = [live, declared].map((object) => textAt(object, path));
  if (asked === undefined && wanted === undefined) return [];
  const runs = (role === "control-plane" ? textAt(live, "status.version") : undefined) ?? asked ?? null;
  return [{ address, type: ref.kind, role, ...(live && { live: runs }), ...(declared && { wanted: wanted ?? asked }) }];
}
