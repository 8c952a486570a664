import { isControlPlane } from "../model/change.ts";
import { succeeded } from "../model/diagnostic.ts";
import { needsCluster } from "../model/engine-traits.ts";
import type { VersionedObject } from "../model/plan.ts";
import type { Finding } from "../model/problem.ts";
import type { ClusterRun, StageRun } from "../plan/cluster-run.ts";
import { listNodes } from "../plan/nodes.ts";
import { checkVersionSkew, mergeSkewFindings, type SkewFindings } from "./version-skew.ts";

/** Checks the versions of the stages that were planned so far. Objects of Cluster API belong to other clusters. */
export async function checkLiveVersions(clusterRun: ClusterRun): Promise<SkewFindings> {
  const versionsIn = (runs: StageRun[]) =>
    runs.flatMap(({ wholePlan: probed }) => {
      const replaced = new Set(
        probed?.changes
          .filter(({ action, role }) => action === "replace" && role === "cluster")
          .map(({ address }) => address),
      );
      return (probed?.versions ?? []).map((one) => (replaced.has(one.address) ? { ...one, live: undefined } : one));
    });
  const present = clusterRun.stages.filter(({ stage }) => stage.state === "present");
  const infrastructure = present.filter(({ stage }) => !needsCluster(stage));
  const own = await withLiveVersions(infrastructure.at(0), versionsIn(infrastructure));
  const all = [own, ...present.filter(({ stage }) => needsCluster(stage)).map((run) => versionsIn([run]))].map(
    checkVersionSkew,
  );
  return mergeSkewFindings([...all, { warnings: infrastructure.flatMap(warnOfUnversioned) }]);
}

/** Machines have no Kubernetes version of their own, so a change to those of a control plane may be any upgrade. */
function warnOfUnversioned({ wholePlan: probed }: StageRun): Finding[] {
  const versioned = probed?.versions?.some(isControlPlane);
  const change = probed?.changes.find(
    (one) => isControlPlane(one) && (one.action === "update" || one.action === "replace"),
  );
  if (versioned || !change) return [];
  const what = `Version skew was not checked for \`${change.address}\`: Slipway knows no version attribute of it.`;
  return [{ what, fix: "If this changes the Kubernetes version, check that by hand before you approve." }];
}

/** Where the state does not say what runs, the cluster itself is asked. */
async function withLiveVersions(run: StageRun | undefined, versions: VersionedObject[]): Promise<VersionedObject[]> {
  const moving = versions.filter(({ role, live, wanted }) => role && wanted !== undefined && live !== wanted);
  const planes = versions.filter(isControlPlane);
  const lacksPlane = planes.length === 0 || planes.some(({ live }) => live === null);
  const lacksNodes =
    !versions.some(({ role }) => role === "node-group") && moving.some(({ live }) => live !== undefined);
  if (!run?.clusterRun.cluster.kubeconfig || moving.length === 0 || !(lacksPlane || lacksNodes)) return versions;

  const { clusterRun } = run;
  const probed = await run.quietStep(async (attempt) => {
    const nodes = await listNodes(clusterRun, attempt);
    return succeeded({ nodes, server: nodes.ok ? await clusterRun.host.probe.cluster(attempt) : nodes });
  });
  if (!probed.ok || !probed.value.server.ok || !probed.value.nodes.ok) return versions;
  const { version } = probed.value.server.value;
  const server: VersionedObject = {
    address: "the API server",
    type: "",
    role: "control-plane",
    live: version,
    wanted: version,
  };
  const nodes = probed.value.nodes.value.map(({ name, version: live }): VersionedObject => ({
    address: `Node/${name}`,
    type: "Node",
    role: "node-group",
    live,
  }));
  return [
    ...versions.map((one) => (isControlPlane(one) && one.live === null ? { ...one, live: version } : one)),
    ...(planes.length === 0 ? [server] : []),
    ...(lacksNodes ? nodes : []),
  ];
}
