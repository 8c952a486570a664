import { uncovered } from "../gate/coverage.ts";
import { mistakenIdentity, sharedStates, stateIn, type Claim } from "../gate/identity.ts";
import type { Mandate } from "../gate/mandate.ts";
import { movedPins } from "../gate/pins.ts";
import { isProtected } from "../gate/protected.ts";
import { isControlPlane, skewOf, type Skew } from "../gate/skew.ts";
import type { Blocker } from "../model/approval.ts";
import type { Change } from "../model/change.ts";
import { succeeded } from "../model/diagnostic.ts";
import type { Digest } from "../model/digest.ts";
import type { ClusterRecord } from "../model/ledger.ts";
import type { Planned, Versioned } from "../model/plan.ts";
import type { Finding } from "../model/problem.ts";
import { knownOf } from "../plan/known.ts";
import { isKubernetes } from "../plan/order.ts";
import type { Site } from "../plan/site.ts";
import type { StageRun } from "../plan/stage-run.ts";
import { printsOf, type Fresh } from "./fresh-plan.ts";
import { nodesOf } from "./ready.ts";

/** The fresh changes and versions that nobody approved. */
export async function unapproved(run: StageRun, fresh: Fresh, { grants, protection }: Mandate, record: ClusterRecord) {
  const { cluster, stage } = run.subject;
  const check = (prints: Change<Digest>[]) =>
    uncovered(stage, prints, { grants, journal: record.journal, isProtected: (one) => isProtected(one, protection) });

  let differences = check(fresh.prints);
  const withSets = run.engine.withSets?.bind(run.engine);
  if (withSets && differences.some(({ why }) => why === "other-value" || why === "tainted")) {
    const changes = await run.ask(withSets);
    if (changes.ok && changes.value.length === fresh.prints.length) {
      differences = check(
        printsOf(
          run,
          changes.value.map((change, index) => ({ ...change, role: fresh.prints[index]?.role })),
        ),
      );
    }
  }
  const pins = movedPins(stage, fresh.planned.pins, grants, record.pins[stage]);
  const blockers: Blocker[] = [];
  if (differences.length > 0) blockers.push({ kind: "not-covered", cluster, stage, differences });
  if (pins.length > 0) blockers.push({ kind: "pins-changed", cluster, stage, pins });
  return blockers;
}

/** What stops a fresh plan whoever approved it: another's state or cluster, or versions that must not meet. */
export async function refusals(
  run: StageRun,
  planned: Planned,
  record: ClusterRecord,
  claims: Claim[],
): Promise<Blocker[]> {
  const { site, stage } = run;
  const { name: cluster, file } = site.cluster;
  const own = site.stages.flatMap(({ stage: { name, engine }, seen }) =>
    seen && engine.kind === "terraform" ? [{ cluster, file, stage: name, state: stateIn(seen) }] : [],
  );
  const findings = [
    ...mistakenIdentity(site.cluster, stage, planned, knownOf(record)),
    ...(sharedStates([...claims, ...own]).get(cluster) ?? []),
    ...(planned.changes.length > 0 ? (await skewAt(site)).objections : []),
  ];
  return findings.map((finding) => ({ kind: "objection", cluster, finding }));
}

/** Checks the versions of the stages that were planned so far. Objects of Cluster API belong to other clusters. */
export async function skewAt(site: Site): Promise<Skew> {
  const versionsIn = (runs: StageRun[]) =>
    runs.flatMap(({ seen }) => {
      const replaced = new Set(
        seen?.changes
          .filter(({ action, role }) => action === "replace" && role === "cluster")
          .map(({ address }) => address),
      );
      return (seen?.versions ?? []).map((one) => (replaced.has(one.address) ? { ...one, live: undefined } : one));
    });
  const present = site.stages.filter(({ stage }) => stage.state === "present");
  const outside = present.filter(({ stage }) => !isKubernetes(stage));
  const own = await withLiveVersions(outside.at(0), versionsIn(outside));
  const all = [own, ...present.filter(({ stage }) => isKubernetes(stage)).map((run) => versionsIn([run]))].map(skewOf);
  return {
    objections: all.flatMap(({ objections }) => objections),
    warnings: [...all.flatMap(({ warnings }) => warnings), ...outside.flatMap(versionless)],
  };
}

/** Machines have no Kubernetes version of their own, so a change to those of a control plane may be any upgrade. */
function versionless({ seen }: StageRun): Finding[] {
  const versioned = seen?.versions?.some(isControlPlane);
  const change = seen?.changes.find(
    (one) => isControlPlane(one) && (one.action === "update" || one.action === "replace"),
  );
  if (versioned || !change) return [];
  const what = `Version skew was not checked for \`${change.address}\`: it has no version attribute.`;
  return [{ what, fix: "If this changes the Kubernetes version, check that by hand before you approve." }];
}

/** Where the state does not say what runs, the cluster itself is asked. */
async function withLiveVersions(run: StageRun | undefined, versions: Versioned[]): Promise<Versioned[]> {
  const moving = versions.filter(({ role, live, wanted }) => role && wanted !== undefined && live !== wanted);
  const planes = versions.filter(isControlPlane);
  const lacksPlane = planes.length === 0 || planes.some(({ live }) => live === null);
  const lacksNodes =
    !versions.some(({ role }) => role === "node-group") && moving.some(({ live }) => live !== undefined);
  if (!run?.site.cluster.kubeconfig || moving.length === 0 || !(lacksPlane || lacksNodes)) return versions;

  const { site } = run;
  const seen = await run.ask(async (bounds) => {
    const nodes = await nodesOf(site, bounds);
    return succeeded({ nodes, server: nodes.ok ? await site.host.probe.cluster(bounds) : nodes });
  });
  if (!seen.ok || !seen.value.server.ok || !seen.value.nodes.ok) return versions;
  const { version } = seen.value.server.value;
  const server: Versioned = {
    address: "the API server",
    type: "",
    role: "control-plane",
    live: version,
    wanted: version,
  };
  const nodes = seen.value.nodes.value.map(({ name, version: live }): Versioned => ({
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
