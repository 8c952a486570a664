import type { ApplyAuthorization } from "../gate/authorize-apply.ts";
import { findUncovered } from "../gate/coverage/coverage.ts";
import { findMovedPins } from "../gate/coverage/pins.ts";
import { isProtected } from "../gate/protected.ts";
import type { Digest } from "../lib/digest.ts";
import type { Blocker } from "../model/approval.ts";
import type { Change } from "../model/change.ts";
import { succeeded } from "../model/diagnostic.ts";
import type { ClusterRecord } from "../model/ledger.ts";
import type { PlannedStage, VersionedObject } from "../model/plan.ts";
import type { Finding } from "../model/problem.ts";
import { isKubernetes } from "../model/stage-order.ts";
import type { ClusterRun } from "../plan/cluster-run.ts";
import type { StageRun } from "../plan/stage-run.ts";
import type { StateUse } from "../safety/declared-states.ts";
import { checkIdentity, findSharedStates, stateKey } from "../safety/identity.ts";
import { checkVersionSkew, isControlPlane, type SkewFindings } from "../safety/version-skew.ts";
import { recordedIdentity } from "../state/identity.ts";
import { fingerprintChanges, type FreshPlan } from "./fresh-plan.ts";
import { listNodes } from "./ready.ts";

/** The fresh changes and versions that nobody approved. */
export async function coverageBlockers(
  run: StageRun,
  fresh: FreshPlan,
  { approvedPlans, protection }: ApplyAuthorization,
  record: ClusterRecord,
) {
  const { cluster, stage } = run.subject;
  const check = (fingerprints: Change<Digest>[]) =>
    findUncovered(stage, fingerprints, {
      approvedPlans,
      journal: record.journal,
      isProtected: (one) => isProtected(one, protection),
    });

  let differences = check(fresh.fingerprints);
  const withSets = run.engine.withSets?.bind(run.engine);
  if (withSets && differences.some(({ why }) => why === "other-value" || why === "tainted")) {
    const changes = await run.quietStep(withSets);
    if (changes.ok && changes.value.length === fresh.fingerprints.length) {
      differences = check(
        fingerprintChanges(
          run,
          changes.value.map((change, index) => ({ ...change, role: fresh.fingerprints[index]?.role })),
        ),
      );
    }
  }
  const pins = findMovedPins(stage, fresh.planned.pins, approvedPlans, record.pins[stage]);
  const blockers: Blocker[] = [];
  if (differences.length > 0) blockers.push({ kind: "not-covered", cluster, stage, differences });
  if (pins.length > 0) blockers.push({ kind: "pins-changed", cluster, stage, pins });
  return blockers;
}

/** What stops a fresh plan whoever approved it: another's state or cluster, or versions that must not meet. */
export async function safetyBlockers(
  run: StageRun,
  planned: PlannedStage,
  record: ClusterRecord,
  claims: StateUse[],
): Promise<Blocker[]> {
  const { clusterRun, stage } = run;
  const { name: cluster, file } = clusterRun.cluster;
  const own = clusterRun.stages.flatMap(({ stage: { name, engine }, wholePlan: seen }) =>
    seen && engine.kind === "terraform" ? [{ cluster, file, stage: name, state: stateKey(seen) }] : [],
  );
  const findings = [
    ...checkIdentity(clusterRun.cluster, stage, planned, recordedIdentity(record)),
    ...(findSharedStates([...claims, ...own]).get(cluster) ?? []),
    ...(planned.changes.length > 0 ? (await checkLiveVersions(clusterRun)).objections : []),
  ];
  return findings.map((finding) => ({ kind: "objection", cluster, finding }));
}

/** Checks the versions of the stages that were planned so far. Objects of Cluster API belong to other clusters. */
export async function checkLiveVersions(clusterRun: ClusterRun): Promise<SkewFindings> {
  const versionsIn = (runs: StageRun[]) =>
    runs.flatMap(({ wholePlan: seen }) => {
      const replaced = new Set(
        seen?.changes
          .filter(({ action, role }) => action === "replace" && role === "cluster")
          .map(({ address }) => address),
      );
      return (seen?.versions ?? []).map((one) => (replaced.has(one.address) ? { ...one, live: undefined } : one));
    });
  const present = clusterRun.stages.filter(({ stage }) => stage.state === "present");
  const outside = present.filter(({ stage }) => !isKubernetes(stage));
  const own = await withLiveVersions(outside.at(0), versionsIn(outside));
  const all = [own, ...present.filter(({ stage }) => isKubernetes(stage)).map((run) => versionsIn([run]))].map(
    checkVersionSkew,
  );
  return {
    objections: all.flatMap(({ objections }) => objections),
    warnings: [...all.flatMap(({ warnings }) => warnings), ...outside.flatMap(versionless)],
  };
}

/** Machines have no Kubernetes version of their own, so a change to those of a control plane may be any upgrade. */
function versionless({ wholePlan: seen }: StageRun): Finding[] {
  const versioned = seen?.versions?.some(isControlPlane);
  const change = seen?.changes.find(
    (one) => isControlPlane(one) && (one.action === "update" || one.action === "replace"),
  );
  if (versioned || !change) return [];
  const what = `Version skew was not checked for \`${change.address}\`: it has no version attribute.`;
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
  const seen = await run.quietStep(async (attempt) => {
    const nodes = await listNodes(clusterRun, attempt);
    return succeeded({ nodes, server: nodes.ok ? await clusterRun.host.probe.cluster(attempt) : nodes });
  });
  if (!seen.ok || !seen.value.server.ok || !seen.value.nodes.ok) return versions;
  const { version } = seen.value.server.value;
  const server: VersionedObject = {
    address: "the API server",
    type: "",
    role: "control-plane",
    live: version,
    wanted: version,
  };
  const nodes = seen.value.nodes.value.map(({ name, version: live }): VersionedObject => ({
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
