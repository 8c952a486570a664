import { expect, test } from "vitest";
import { whyNotReady } from "../../src/kube/readiness.ts";

const conditions = (all) => Object.entries(all).map(([type, is]) => ({ type, status: is ? "True" : "False" }));
const of =
  (apiVersion, kind, spec = {}) =>
  (status?) => ({
    apiVersion,
    kind,
    metadata: { name: "x", generation: 2 },
    spec,
    status: status && { observedGeneration: 2, ...status, conditions: conditions(status.conditions ?? {}) },
  });

const deployment = of("apps/v1", "Deployment", { replicas: 2 });
const two = { replicas: 2, updatedReplicas: 2, readyReplicas: 2, availableReplicas: 2, upToDateReplicas: 2 };
const set = (updateStrategy?) => of("apps/v1", "StatefulSet", { replicas: 2, updateStrategy });
const daemons = of("apps/v1", "DaemonSet");
const thing = of("example.com/v1", "Thing");
const cluster = of("cluster.x-k8s.io/v1beta2", "Cluster");
const machines = (version) => of(`cluster.x-k8s.io/${version}`, "MachineDeployment", { replicas: 2 });
const plane = of("controlplane.cluster.x-k8s.io/v1beta2", "KubeadmControlPlane", { replicas: 2, version: "v1.31.0" });
const provider = of("operator.cluster.x-k8s.io/v1alpha2", "CoreProvider");
const available = { Available: true };

test.each([
  ["a Deployment that is rolled out", deployment(two)],
  ["a StatefulSet up to its partition", set({ rollingUpdate: { partition: 1 } })({ ...two, updatedReplicas: 1 })],
  ["a StatefulSet that is updated by hand", set({ type: "OnDelete" })({ ...two, updatedReplicas: 0 })],
  ["a DaemonSet with no node", daemons({ desiredNumberScheduled: 0 })],
  ["a suspended Job", of("batch/v1", "Job", { suspend: true })({})],
  ["a custom object with no status", thing()],
  ["a machine template", of("infrastructure.cluster.x-k8s.io/v1beta2", "AWSMachineTemplate")()],
  ["a Cluster at rest", cluster({ conditions: { ...available, RollingOut: false } })],
  ["a MachineDeployment of v1beta1", machines("v1beta1")({ ...two, conditions: { Ready: true } })],
  ["a control plane at its version", plane({ ...two, version: "v1.31.0", conditions: available })],
  ["an installed provider", provider({ conditions: { ProviderInstalled: true } })],
])("ready: %s", (_, object) => {
  expect(whyNotReady(object)).toBeUndefined();
});

test.each([
  ["has not observed this generation", deployment({ ...two, observedGeneration: 1 })],
  ["has not observed this generation", deployment()],
  ["1 old replica is still there", deployment({ ...two, replicas: 3 })],
  [
    "1 of 2 replicas are ready; Progressing is False",
    deployment({ ...two, readyReplicas: 1, conditions: { Progressing: false } }),
  ],
  ["1 of 2 replicas are updated", set()({ ...two, updatedReplicas: 1 })],
  ["2 of 3 pods are available", daemons({ desiredNumberScheduled: 3, updatedNumberScheduled: 3, numberAvailable: 2 })],
  ["no address yet", of("v1", "Service", { type: "LoadBalancer" })({})],
  ["not Bound", of("v1", "PersistentVolumeClaim")({ phase: "Pending" })],
  ["it is Failed", of("v1", "Pod")({ phase: "Failed" })],
  ["Ready is False", thing({ conditions: { Ready: false } })],
  ["Reconciling is True", thing({ conditions: { Ready: true, Reconciling: true } })],
  ["no condition Available yet", cluster()],
  ["RollingOut is True", cluster({ conditions: { ...available, RollingOut: true } })],
  ["it is paused, and Available is False", cluster({ conditions: { Available: false, Paused: true } })],
  [
    "1 of 3 workers are up to date",
    cluster({ workers: { desiredReplicas: 3, upToDateReplicas: 1 }, conditions: available }),
  ],
  ["1 of 2 machines are up to date", machines("v1beta2")({ ...two, upToDateReplicas: 1, conditions: available })],
  ["1 of 2 machines are up to date", machines("v1beta1")({ ...two, updatedReplicas: 1, conditions: { Ready: true } })],
  ["still runs v1.30.0", plane({ ...two, version: "v1.30.0", conditions: available })],
  ["no condition ProviderInstalled yet", provider()],
])("not ready: %s", (reason, object) => {
  expect(whyNotReady(object)?.reason).toContain(reason);
});
