// Each status has the fields and conditions that its provider's controller writes.
import { expect, test } from "vitest";
import { whyNotReady } from "../../src/kube/readiness.ts";

const conditions = (all, observedGeneration?) =>
  Object.entries(all).map(([type, is]) => ({ type, status: is ? "True" : "False", observedGeneration }));
const of = (apiVersion, kind, spec, atRest) => (changes?) => ({
  apiVersion,
  kind,
  metadata: { name: "x", generation: 2 },
  spec,
  status: { ...atRest, ...changes },
});
const PLANE = "controlplane.cluster.x-k8s.io";
const three = { observedGeneration: 2, replicas: 3, readyReplicas: 3 };
const summary = { Ready: true, Available: true, Resized: true, MachinesReady: true };
const old = (changes) => ({ conditions: conditions({ ...summary, ...changes }) });

const pool = of(
  "cluster.x-k8s.io/v1beta2",
  "MachinePool",
  { replicas: 3, template: { spec: { version: "v1.31.0" } } },
  {
    ...three,
    upToDateReplicas: 3,
    phase: "Running",
    conditions: conditions({ Paused: false }, 2),
    deprecated: { v1beta1: { conditions: conditions({ Ready: true }) } },
  },
);
const talos = of(
  `${PLANE}/v1alpha3`,
  "TalosControlPlane",
  { replicas: 3, version: "v1.31.0" },
  { ...three, ...old(), version: "v1.31.0" },
);
const k3s = of(
  `${PLANE}/v1beta2`,
  "KThreesControlPlane",
  { replicas: 3, version: "v1.31.0+k3s2" },
  { ...three, ...old(), updatedReplicas: 3, version: "v1.31.0+k3s2" },
);
const k0s = of(
  `${PLANE}/v1beta1`,
  "K0sControlPlane",
  { replicas: 3, version: "v1.31.0-k0s.0" },
  {
    replicas: 3,
    readyReplicas: 3,
    updatedReplicas: 3,
    version: "v1.31.0+k0s.0",
    conditions: conditions({ Available: true }),
  },
);
const kamaji = of(
  `${PLANE}/v1alpha2`,
  "KamajiControlPlane",
  { replicas: 3, version: "1.31.0" },
  {
    replicas: 3,
    readyReplicas: 3,
    upToDateReplicas: 3,
    version: "v1.31.0",
    conditions: conditions({ Available: true }, 2),
  },
);
const managed = of(`${PLANE}/v1beta2`, "ManagedControlPlane", { version: "v1.31" }, { ready: true });
const cluster = of(
  "cluster.x-k8s.io/v1beta2",
  "Cluster",
  {},
  { conditions: conditions({ Available: true }), controlPlane: { desiredReplicas: 3, availableReplicas: 3 } },
);
const provider = of(
  "operator.cluster.x-k8s.io/v1alpha2",
  "CoreProvider",
  { version: "v1.11.0" },
  {
    observedGeneration: 2,
    installedVersion: "v1.11.0",
    conditions: conditions({ Ready: true, ProviderInstalled: true }, 1),
  },
);

test.each([
  ["a MachinePool, which has no Available", pool()],
  ["a MachinePool at its cloud's patch", pool({ versions: [{ version: "v1.31.4-eks-2d5f260" }] })],
  ["Talos, which counts no updated replicas", talos()],
  ["k3s, whose v1beta2 follows the old contract", k3s()],
  ["k0s, which spells its version in two ways", k0s()],
  ["Kamaji, whose v1alpha2 follows the new contract", kamaji()],
  ["a Cluster whose control plane gives no such count", cluster()],
  ["a managed control plane with no conditions", managed()],
  ["a managed control plane that its cloud has upgraded", managed({ version: "1.32.1" })],
  ["a provider whose conditions keep an old generation", provider()],
])("ready: %s", (_, object) => {
  expect(whyNotReady(object)).toBeUndefined();
});

test.each([
  ["it is ScalingUp", pool({ phase: "ScalingUp" })],
  ["Ready is False", pool({ deprecated: { v1beta1: { conditions: conditions({ Ready: false }) } } })],
  ["1 of 3 machines are up to date", pool({ upToDateReplicas: 1 })],
  ["still runs v1.30.2", pool({ versions: [{ version: "v1.30.2" }, { version: "v1.31.0" }] })],
  ["Ready is False", talos(old({ Ready: false }))],
  ["MachinesSpecUpToDate is False", talos(old({ MachinesSpecUpToDate: false }))],
  ["still runs v1.30.0", talos({ version: "v1.30.0" })],
  ["1 old replica is still there", talos({ replicas: 4 })],
  ["0 of 3 machines are up to date", k3s({ updatedReplicas: undefined })],
  ["still runs v1.31.0+k3s1", k3s({ version: "v1.31.0+k3s1" })],
  ["1 of 3 machines are up to date", kamaji({ upToDateReplicas: 1 })],
  ["no condition Available yet", managed({ ready: false })],
  ["still runs 1.30", managed({ version: "1.30" })],
  ["has not observed this generation", provider({ observedGeneration: 1 })],
  ["still runs v1.10.0", provider({ installedVersion: "v1.10.0" })],
  ["Ready is False", provider({ conditions: conditions({ Ready: false, ProviderInstalled: true }, 1) })],
  ["PreflightCheckPassed is False", provider({ conditions: conditions({ Ready: true, PreflightCheckPassed: false }) })],
  [
    "ProviderUpgraded is False",
    provider({ observedGeneration: 1, conditions: conditions({ Ready: true, ProviderUpgraded: false }) }),
  ],
])("not ready: %s", (reason, object) => {
  expect(whyNotReady(object)?.reason).toContain(reason);
});
