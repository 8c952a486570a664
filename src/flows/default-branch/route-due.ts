import { resultOfError } from "../../apply/converge-cluster.ts";
import { carryOutRename, formerRecord } from "../../apply/rename.ts";
import { readInputs } from "../../inputs/edits.ts";
import type { Digest } from "../../lib/digest.ts";
import type { Cluster } from "../../model/cluster.ts";
import type { LedgerSnapshot, LockHolder } from "../../model/ledger.ts";
import { findingsOf } from "../../model/problem.ts";
import { clusterResult } from "../../model/result.ts";
import { readClusters } from "../../spec/discover.ts";
import { isConverged, isDue } from "../../state/status.ts";
import { isSelected, type ActionContext } from "../action-context.ts";
import { askedToPlan, buildApprovalRequest, needsNewPlan } from "../approval-request/build-request.ts";
import { closeStaleIssues } from "../approval-request/cluster-issue.ts";
import { driftWork, mayHaveDrifted } from "../approval-request/drift.ts";
import { unnamedRecords } from "../pull-request/orphans.ts";
import { processCommandsIfStale } from "../threads/process-commands.ts";
import { fetchGovernance } from "../threads/review-context.ts";
import { routing, type Routing } from "../work.ts";
import { findPendingChanges, judged, threadRefsOf, type PendingChanges } from "./pending-changes.ts";
import { clearDeadRuns, followLatePull, followRewrite } from "./stale-locks.ts";

export interface Looking {
  /** Clusters that this run has given up on. */
  skip?: ReadonlySet<string>;
  /** Also take in what was said on the threads of parked clusters, in case the run for it was dropped. */
  everywhere?: boolean;
  /** Also plan the clusters that are not due, to find what was changed outside git. */
  drift?: boolean;
  /** The thread whose comment started the run. */
  thread?: number;
}

/** Works out from the ledger and git which clusters are due, and whether each is applied or asked about. */
export async function routeDue(
  context: ActionContext,
  tip: string,
  { skip, everywhere, drift, thread }: Looking,
): Promise<Routing> {
  const tree = await context.repo.tree(tip);
  const [specs, policy] = await Promise.all([readClusters(tree), fetchGovernance(context, tip)]);
  const routed = routing({ findings: [...specs.findings, ...policy.findings], looksAgain: true });
  const inputs = new Map<string, Digest>();
  for (const { name } of specs.clusters) inputs.set(name, (await readInputs(tree, name)).digest);

  /** One cluster's trouble, such as a damaged record, stops no other. */
  const each = async <T extends { name: string }>(all: T[], step: (one: T) => Promise<boolean>): Promise<T[]> => {
    const kept: T[] = [];
    for (const one of all) {
      try {
        if (await step(one)) kept.push(one);
      } catch (error) {
        routed.results.push({ result: resultOfError(one.name, error), threadRefs: [] });
      }
    }
    return kept;
  };
  const inputsFor = (name: string) => inputs.get(name) ?? "";
  const applying = (name: string) => routed.work.find((work) => work.cluster === name && work.phase === "apply");
  const due = (name: string, snapshot: LedgerSnapshot) =>
    isDue(snapshot.cluster(name), inputsFor(name), snapshot, (other) => {
      return isConverged(snapshot.cluster(other), inputsFor(other)) || applying(other) !== undefined;
    });

  const lockedBy = (name: string, holder: LockHolder) => {
    routed.results.push({
      result: clusterResult(name, "postponed", { postponed: { why: "locked", holder } }),
      threadRefs: [],
    });
    return false;
  };

  let snapshot = await context.ledger.read();
  if (everywhere && specs.broken.length === 0) {
    const orphans = await unnamedRecords(context, specs.clusters, snapshot).catch(findingsOf);
    if (drift)
      routed.findings.push(...orphans, ...(await closeStaleIssues(context, snapshot).then(() => [], findingsOf)));
  }
  const surveys = new Map<string, PendingChanges>();
  const chosen = specs.clusters.filter(({ name }) => isSelected(context, name) && !skip?.has(name));
  const open = await each(chosen, async (cluster: Cluster) => {
    const { name } = cluster;
    if (await clearDeadRuns(context, name, snapshot)) snapshot = await context.ledger.read();
    if (formerRecord(cluster, snapshot)) {
      await clearDeadRuns(context, cluster.renamedFrom ?? name, snapshot);
      await carryOutRename(context.ledger, cluster);
      snapshot = await context.ledger.read();
      const holder = formerRecord(cluster, snapshot)?.lock?.holder;
      if (holder) return lockedBy(name, holder);
    }
    const record = snapshot.cluster(name);
    if (record && isConverged(record, inputsFor(name)) && !record.parked) {
      await followRewrite(context, record, tip);
      if (!drift) return false;
    }
    const asked = thread !== undefined && record?.threads.includes(thread);
    if (!due(name, snapshot) && !everywhere && !asked && !record?.parked?.waitsFor) return false;
    const pending = await findPendingChanges(context, cluster, tip, snapshot);
    surveys.set(name, pending);
    await followLatePull(context, pending, snapshot);
    for (const threadRef of threadRefsOf(pending)) await processCommandsIfStale(context, threadRef, tip);
    return true;
  });

  snapshot = await context.ledger.read();
  await each(open, async ({ name, after }) => {
    const pending = surveys.get(name);
    const isDueNow = due(name, snapshot);
    const replan = pending !== undefined && askedToPlan(pending, snapshot).length > 0;
    const record = snapshot.cluster(name);
    if (!pending) return false;
    if (!isDueNow && !replan) {
      const idle = record && isConverged(record, pending.inputs) && mayHaveDrifted(record) && !pending.issue.cause;
      if (drift && idle) routed.work.push(await driftWork(context, pending, snapshot));
      return false;
    }
    if (record?.lock) return lockedBy(name, record.lock.holder);

    const judgement = await judged(context, pending, snapshot);
    const coming = (blocker: (typeof judgement.blockers)[number]) =>
      blocker.kind === "waits-for" && blocker.after.every(applying);
    const blockers = isDueNow ? judgement.blockers.filter((blocker) => !coming(blocker)) : [];
    const { environment, planEnvironment } = pending.rules;
    if (blockers.length === 0 && !replan) {
      const wave = Math.max(-1, ...after.map((other) => applying(other)?.wave ?? -1)) + 1;
      routed.work.push({ cluster: name, phase: "apply", environment, wave, since: pending.since });
      return true;
    }
    const { approvalRequest, job } = await buildApprovalRequest(context, pending, { ...judgement, blockers }, snapshot);
    if (replan || needsNewPlan(blockers)) {
      routed.work.push({ cluster: name, phase: "plan", environment: planEnvironment, wave: 0, job, approvalRequest });
    } else
      routed.results.push({
        result: clusterResult(name, "blocked", { blockers, commit: tip }),
        threadRefs: approvalRequest.threadRefs,
        approvalRequest,
      });
    return true;
  });
  return routed;
}
