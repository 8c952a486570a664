import { isControlPlane } from "../model/change.ts";
import type { Cluster, Stage } from "../model/cluster.ts";
import { ownsState } from "../model/engine-traits.ts";
import { splitFetchedModules } from "../model/fetched-modules.ts";
import type { ClusterRecord } from "../model/ledger.ts";
import type { Pins, PlannedStage } from "../model/plan.ts";
import { minorOf } from "../model/skew.ts";
import { KUBERNETES_IDENTITY } from "./identity.ts";

/* The transitions of what a cluster's record holds for each stage. */

function withEntry<T>(all: Record<string, T> = {}, key: string, value: T | undefined): Record<string, T> {
  return Object.fromEntries([
    ...Object.entries(all).filter(([other]) => other !== key),
    ...(value === undefined ? [] : [[key, value] as const]),
  ]);
}

/** Records what a plan of the whole stage showed: which state or cluster it is, and its versions. */
export function recordStage(record: ClusterRecord, stage: Stage, planned: PlannedStage<unknown>): ClusterRecord {
  if (stage.state !== "present") return record;
  const { fetched } = splitFetchedModules(record.pins[stage.name]);
  return {
    ...record,
    identity: withEntry(record.identity, stage.name, identityToRecord(planned, stage)),
    states: withEntry(record.states, stage.name, planned.stateAt),
    pins: withEntry(record.pins, stage.name, { ...splitFetchedModules(planned.pins).versions, ...fetched }),
    gone: record.gone?.filter((name) => name !== stage.name),
    ...(planned.versions && withKubernetes(record, stage.name, runningVersion(planned))),
  };
}

function runningVersion({ versions = [] }: PlannedStage<unknown>): string | undefined {
  return versions.find((one) => isControlPlane(one) && minorOf(one.live) !== undefined)?.live ?? undefined;
}

function withKubernetes({ kubernetes }: ClusterRecord, stage: string, version: string | undefined) {
  return (kubernetes ?? version) === undefined ? {} : { kubernetes: withEntry(kubernetes, stage, version) };
}

/**
 * Records what was fetched for the stage's modules, which later approvals then accept. Only an apply does: an empty
 * plan fetches whatever is newest, and is checked against no approval.
 */
export function recordFetchedModules(record: ClusterRecord, stage: Stage, pins: Pins): ClusterRecord {
  if (stage.state !== "present") return record;
  const { versions } = splitFetchedModules(record.pins[stage.name]);
  return { ...record, pins: withEntry(record.pins, stage.name, { ...versions, ...splitFetchedModules(pins).fetched }) };
}

/** A state that manages something but has no lineage is recorded as "", so that its going empty is still noticed. */
function identityToRecord({ identity, blank }: PlannedStage<unknown>, stage: Stage): string | undefined {
  if (!ownsState(stage)) return identity;
  return blank ? undefined : (identity ?? "");
}

/** The stage was torn down or abandoned. */
export function forgetStage(record: ClusterRecord, { name, state }: Stage): ClusterRecord {
  const others = (record.gone ?? []).filter((one) => one !== name);
  return {
    ...record,
    identity: withEntry(record.identity, name, undefined),
    states: withEntry(record.states, name, undefined),
    pins: withEntry(record.pins, name, undefined),
    ...withKubernetes(record, name, undefined),
    gone: state === "absent" ? [...others, name] : others,
  };
}

/** An approved replacement made a new cluster, whose identity the next Kubernetes stage records. */
export function forgetClusterIdentity(record: ClusterRecord): ClusterRecord {
  const others = Object.entries(record.identity).filter(([, identity]) => !identity.startsWith(KUBERNETES_IDENTITY));
  return { ...record, identity: Object.fromEntries(others) };
}

/** A stage is about to be applied: whole, or one `phase` of its rollout. The first apply names the assets folder. */
export function enterStage(
  record: ClusterRecord,
  { name, dir }: Cluster,
  phase: ClusterRecord["phase"],
): ClusterRecord {
  return { ...record, firstAppliedAs: record.firstAppliedAs ?? { name, dir }, phase };
}
