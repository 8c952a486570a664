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

/** An object of the stage, as it is and as git has it. */
interface StageObject {
  address: string;
  ref: ObjectRef;
  live?: KubeObject;
  declared?: KubeObject;
}

/** The Kubernetes versions of the Cluster API objects among these. */
export function listClusterApiVersions(objects: StageObject[]): VersionedObject[] {
  const clusters = objects.filter(({ ref }) => findVersionField(ref)?.role === "cluster");
  return objects.flatMap((object) =>
    versionOf(object).map((version) => {
      const name = clusterNameOf(object, clusters);
      return name === undefined ? version : { ...version, cluster: `${object.ref.namespace ?? ""}/${name}` };
    }),
  );
}

/** A control plane does not name its cluster until the controller has labelled it. The cluster names it. */
function clusterNameOf(object: StageObject, clusters: StageObject[]): string | undefined {
  const { ref, live, declared } = object;
  if (clusters.includes(object)) return ref.name;
  const owner = clusters.find((cluster) => {
    const [kind, name] = ["kind", "name"].map((key) =>
      textAt(cluster.declared ?? cluster.live, `spec.controlPlaneRef.${key}`),
    );
    return cluster.ref.namespace === ref.namespace && kind === ref.kind && name === ref.name;
  });
  const label = "cluster.x-k8s.io/cluster-name";
  return (
    owner?.ref.name ??
    textAt(declared ?? live, "spec.clusterName") ??
    declared?.metadata.labels?.[label] ??
    live?.metadata.labels?.[label]
  );
}

/** A control plane reports the oldest version that it still runs. */
function versionOf({ address, ref, live, declared }: StageObject): VersionedObject[] {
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
