import { readInputs, storedBasis } from "../../inputs/read-inputs.ts";
import type { Digest } from "../../lib/digest.ts";
import type { ClusterRecord, LedgerSnapshot } from "../../model/ledger.ts";
import { findingsOf, type Finding } from "../../model/problem.ts";
import type { Tree } from "../../model/repo.ts";
import type { ClusterStatus } from "../../report/status.ts";
import { readClusters } from "../../spec/discover.ts";
import { isConverged, stateOf, wasAskedToResume } from "../../state/status.ts";

/** Each cluster's status, from the ledger and `tree`. No engine runs, and a bad file affects only its own cluster. */
export async function readStatus(
  tree: Tree,
  snapshot: LedgerSnapshot,
): Promise<{ clusters: ClusterStatus[]; findings: Finding[] }> {
  const specs = await readClusters(tree);
  const namesWithSpec = new Set(specs.clusters.map(({ name }) => name));
  const findings = [...specs.findings];
  const clusters: ClusterStatus[] = [];
  for (const name of new Set([...namesWithSpec, ...snapshot.clusterNames()])) {
    try {
      const inputs = namesWithSpec.has(name)
        ? (await readInputs(tree, name, storedBasis(snapshot.cluster(name)))).digest
        : undefined;
      clusters.push(clusterStatus(name, inputs, snapshot));
    } catch (error) {
      clusters.push({ name, state: "unreadable", threads: [] });
      findings.push(...findingsOf(error));
    }
  }
  return { clusters, findings };
}

function clusterStatus(name: string, inputs: Digest | undefined, snapshot: LedgerSnapshot): ClusterStatus {
  const record = snapshot.cluster(name);
  if (!record) return { name, state: "due", why: "never-applied", threads: [] };
  const { converged, lock, needsUnlock, threads, issue } = record;
  return {
    name,
    ...describeState(record, inputs, snapshot),
    threads: [...new Set([...threads, ...(issue === undefined ? [] : [issue])])],
    applied: converged && { commit: converged.commit, at: new Date(converged.at).toISOString() },
    lock: lock && { holder: lock.holder, since: new Date(lock.since).toISOString() },
    waitsFor: record.parked?.waitsFor,
    rescued: needsUnlock?.rescued,
  };
}

/** A clone may be behind the default branch, so its files never make a parked cluster look due. */
function describeState(
  record: ClusterRecord,
  inputs: Digest | undefined,
  snapshot: LedgerSnapshot,
): Pick<ClusterStatus, "state" | "why"> {
  const state = stateOf(record);
  switch (state) {
    case "locked":
      return { state };
    case "needs-unlock":
      return { state: "parked", why: record.needsUnlock?.why ?? "killed" };
    case "drifted":
    case "parked":
      if (wasAskedToResume(record, snapshot)) return { state: "due", why: "requested" };
      if (record.parked?.changedInput) return { state, why: "changed-input" };
      return state === "drifted" ? { state } : { state, why: record.parked?.waitsFor ? "waits" : record.parked?.why };
    case "waiting":
      return { state: "due", why: "postponed" };
    case "partly-applied":
      return { state: record.parked ? "parked" : "due", why: state };
    case "unfinished":
      return { state: "due", why: state };
    case "new":
      return { state: "due", why: "never-applied" };
    case "converged":
      if (inputs === undefined) return { state: "applied", why: "no-spec" };
      if (record.upstream && record.converged?.inputs === inputs) return { state: "due", why: "upstream-changed" };
      return isConverged(record, inputs) ? { state: "applied" } : { state: "due", why: "inputs-changed" };
  }
}
