import type { Cluster, Stage } from "../model/cluster.ts";
import type { ClusterRecord } from "../model/ledger.ts";
import type { PlannedStage } from "../model/plan.ts";
import { stagesInOrder } from "../model/stage-order.ts";
import { identityToRecord } from "../safety/identity.ts";
import { KUBERNETES_IDENTITY } from "./identity.ts";
import { converged } from "./journal.ts";

function withEntry<T>(all: Record<string, T> = {}, key: string, value: T | undefined): Record<string, T> {
  return Object.fromEntries([
    ...Object.entries(all).filter(([other]) => other !== key),
    ...(value === undefined ? [] : [[key, value] as const]),
  ]);
}

/** Records what a stage's plan showed of it: which state or cluster it is, and its versions. */
export function recordStage(record: ClusterRecord, stage: Stage, planned: PlannedStage<unknown>): ClusterRecord {
  if (stage.state !== "present") return record;
  return {
    ...record,
    identity: withEntry(record.identity, stage.name, identityToRecord(planned, stage)),
    states: withEntry(record.states, stage.name, planned.stateAt),
    pins: withEntry(record.pins, stage.name, planned.pins),
    gone: record.gone?.filter((name) => name !== stage.name),
  };
}

/** A stage that was torn down or abandoned. */
export function forgetStage(record: ClusterRecord, { name, state }: Stage): ClusterRecord {
  const others = (record.gone ?? []).filter((one) => one !== name);
  return {
    ...record,
    identity: withEntry(record.identity, name, undefined),
    states: withEntry(record.states, name, undefined),
    pins: withEntry(record.pins, name, undefined),
    gone: state === "absent" ? [...others, name] : others,
  };
}

/** An approved replacement made a new cluster, whose identity the next Kubernetes stage records. */
export function forgetClusterIdentity(record: ClusterRecord): ClusterRecord {
  return {
    ...record,
    identity: Object.fromEntries(
      Object.entries(record.identity).filter(([, one]) => !one.startsWith(KUBERNETES_IDENTITY)),
    ),
  };
}

/** The record of a cluster that matches its spec. One that is gone or let go of leaves nothing for a namesake. */
export function settled(
  known: ClusterRecord,
  cluster: Cluster,
  state: NonNullable<ClusterRecord["converged"]>,
): ClusterRecord {
  const stages = stagesInOrder(cluster);
  const current = <T>(all: Record<string, T> = {}) =>
    Object.fromEntries(Object.entries(all).filter(([key]) => stages.some(({ name }) => name === key)));
  const record = {
    ...converged(known, state),
    identity: current(known.identity),
    states: current(known.states),
    pins: current(known.pins),
    gone: known.gone?.filter((gone) => stages.some(({ name }) => name === gone)),
    drifted: undefined,
    phase: undefined,
  };
  if (cluster.state === "present") return { ...record, retired: undefined };
  return { ...record, retired: true, firstApplyAt: undefined, firstAppliedAs: undefined, encryptedAssets: {} };
}
