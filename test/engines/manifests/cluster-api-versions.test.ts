import { expect, test } from "vitest";
import { listClusterApiVersions } from "../../../src/engines/manifests/cluster-api-versions.ts";
import { checkVersionSkew } from "../../../src/safety/version-skew.ts";

/** A cluster whose control plane and workers go between these versions. */
function cluster(namespace, name, plane, workers) {
  const object = (group, kind, own, specs) => {
    const ref = { apiVersion: `${group}cluster.x-k8s.io/v1beta2`, kind, namespace, name: own };
    const [live, declared] = specs.map((spec) => ({ metadata: { namespace, name: own }, spec }));
    return { address: `${kind}/${namespace}/${own}`, ref, live, declared };
  };
  const controlPlaneRef = { kind: "KubeadmControlPlane", name: `${name}-cp` };
  return [
    object("", "Cluster", name, [{ controlPlaneRef }, { controlPlaneRef }]),
    object(
      "controlplane.",
      controlPlaneRef.kind,
      controlPlaneRef.name,
      plane.map((version) => ({ version })),
    ),
    object(
      "",
      "MachineDeployment",
      `${name}-md`,
      workers.map((version) => ({ clusterName: name, template: { spec: { version } } })),
    ),
  ];
}

test.each([
  ["clusters", "young"],
  ["other", "old"],
])("the workers of clusters/old and %s/%s are each checked against their own control plane", (namespace, name) => {
  const check = (workers) =>
    checkVersionSkew(
      listClusterApiVersions([
        ...cluster("clusters", "old", ["v1.29.0", "v1.29.0"], workers),
        ...cluster(namespace, name, ["v1.33.0", "v1.34.0"], ["v1.33.0", "v1.34.0"]),
      ]),
    );
  expect(check(["v1.29.0", "v1.29.0"])).toEqual({ objections: [], skew: [], warnings: [] });
  expect(check(["v1.29.0", "v1.30.0"]).objections.map(({ what }) => what)).toEqual([
    expect.stringMatching(/clusters\/old-md.*newer than its control plane, 1\.29/),
  ]);
});
