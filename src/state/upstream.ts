import { distinctBy } from "../lib/distinct.ts";
import { isLive, outputName, readAmong, type Dependency, type UpstreamPull } from "../model/dependency.ts";
import type { ClusterRecord, LedgerSnapshot } from "../model/ledger.ts";
import { latestPlan } from "../model/thread.ts";
import { newClusterRecord } from "./cluster.ts";
import { findRecord } from "./identity.ts";
import { inheritWaits } from "./waiting.ts";

/* The transitions by which one cluster's apply makes those that read its outputs due. */

/** A stage is about to be applied under `pulls`, and its plan changes these outputs. */
export interface OutputsChanging {
  stage: string;
  outputs: string[];
  pulls: UpstreamPull[];
  at: number;
}

/** The records of the readers, for the write that begins the apply. After it, no plan may show the change any more. */
export function markReaders(readers: Dependency[], changing: OutputsChanging, snapshot: LedgerSnapshot) {
  const marked = new Map<string, ClusterRecord>();
  for (const dependency of readers.filter((one) => isLive(one) && one.upstream.stage === changing.stage)) {
    const { reader, upstream } = dependency;
    const outputs = readAmong(dependency, changing.outputs).map((name) => outputName(upstream, name));
    const record = outputs.length > 0 && (marked.get(reader.cluster) ?? findReaderRecord(reader, snapshot));
    if (!record) continue;
    const showing = findPullsShowing(reader.cluster, upstream.cluster, changing.pulls, snapshot);
    const pulls = showing.length > 0 ? showing : changing.pulls;
    const noted = noteUpstreamChange(record, { cluster: upstream.cluster, outputs, pulls });
    marked.set(reader.cluster, inheritWaits(noted, snapshot.cluster(upstream.cluster)?.waited ?? [], changing.at));
  }
  return [...marked.values()];
}

/** The pull requests that have planned `reader` for the outputs of `upstream`. */
export function findPullsShowing(reader: string, upstream: string, pulls: UpstreamPull[], snapshot: LedgerSnapshot) {
  return pulls.filter(({ number }) => {
    const thread = snapshot.thread(number);
    return Object.hasOwn((thread && latestPlan(thread, reader)?.edits.upstream) ?? {}, upstream);
  });
}

/** A damaged record stops its own cluster alone, and is never overwritten. */
function findReaderRecord({ cluster: name, renamedFrom }: Dependency["reader"], snapshot: LedgerSnapshot) {
  try {
    return findRecord({ name, renamedFrom }, snapshot) ?? newClusterRecord(name);
  } catch {
    return undefined;
  }
}

/** Like new inputs, it resumes a parked cluster. */
function noteUpstreamChange(
  record: ClusterRecord,
  { cluster, outputs, pulls }: { cluster: string; outputs: string[]; pulls: UpstreamPull[] },
): ClusterRecord {
  const { upstream = [], upstreamCount = 0 } = record;
  const earlier = upstream.find((one) => one.cluster === cluster);
  const change = {
    id: upstreamCount + 1,
    cluster,
    outputs: [...new Set([...(earlier?.outputs ?? []), ...outputs])],
    pulls: distinctBy([...pulls, ...(earlier?.pulls ?? [])], ({ number }) => String(number)),
  };
  const others = upstream.filter((one) => one !== earlier);
  return { ...record, parked: undefined, upstream: [...others, change], upstreamCount: change.id };
}

/** The IDs of the changes whose apply has ended, so that a plan which begins now sees their values. */
export function findEndedChanges(record: ClusterRecord | undefined, snapshot: LedgerSnapshot): number[] {
  return (record?.upstream ?? []).filter(({ cluster }) => !snapshot.cluster(cluster)?.inFlight).map(({ id }) => id);
}

/** The cluster has converged on the values that these changes left. */
export function settleUpstream(record: ClusterRecord, ids: number[] = []): ClusterRecord {
  const left = record.upstream?.filter(({ id }) => !ids.includes(id));
  return { ...record, upstream: left?.length ? left : undefined };
}
