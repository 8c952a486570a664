import { isClusterApiControlPlane } from "../../kube/cluster-api.ts";
import { textAt } from "../../kube/json.ts";
import { apiGroupOf, type KubeObject, type ObjectRef } from "../../kube/object.ts";
import type { Role } from "../../model/change.ts";
import type { VersionedObject } from "../../model/plan.ts";

function findVersionField(ref: ObjectRef): { role: Role; path: string } | undefined {
  if (isClusterApiControlPlane(ref)) {
    return { role: "control-plane", path: "spec.version" };
  }
  if (apiGroupOf(ref) !== "cluster.x-k8s.io") return undefined;
  if (ref.kind === "Cluster") return { role: "cluster", path: "spec.topology.version" };
  return /^Machine(?:Deployment|Pool)$/.test(ref.kind)
    ? { role: "node-group", path: "spec.template.spec.version" }
    : undefined;
}

/** The Kubernetes version of a Cluster API object. A control plane reports the oldest that it still runs. */
export function clusterApiVersionOf(
  address: string,
  ref: ObjectRef,
  live?: KubeObject,
  declared?: KubeObject,
): VersionedObject[] {
  const field = findVersionField(ref);
  if (!field) return [];
  const { role, path } = field;
  const [requested, wanted] = [live, declared].map((object) => textAt(object, path));
  if (requested === undefined && wanted === undefined) return [];
  const running = (role === "control-plane" ? textAt(live, "status.version") : undefined) ?? requested ?? null;
  return [
    { address, type: ref.kind, role, ...(live && { live: running }), ...(declared && { wanted: wanted ?? requested }) },
  ];
}
