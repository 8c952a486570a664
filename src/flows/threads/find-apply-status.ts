import { unlessThrown } from "../../lib/unless-thrown.ts";
import type { Gate } from "../../model/approval.ts";
import type { Comment } from "../../model/forge.ts";
import type { ClusterRecord, LedgerSnapshot } from "../../model/ledger.ts";
import { expiryOf } from "../../model/preview.ts";
import type { ApplyStatus } from "../../report/apply-status.ts";
import { threadsCarriedBy } from "../../state/reservation.ts";
import type { ThreadRef } from "../work.ts";
import { isOutcomeComment } from "./outcome-marker.ts";

/** What the clusters' own records say about a thread's plans. A damaged record says nothing. */
export function findApplyStatus(
  { number, state }: ThreadRef,
  gate: Gate,
  snapshot: LedgerSnapshot,
  comments: Comment[],
): ApplyStatus {
  const recordOf = (name: string) => unlessThrown(() => snapshot.cluster(name));
  const isHeld = ({ issue }: ClusterRecord) =>
    issue !== undefined && (unlessThrown(() => snapshot.thread(issue))?.holds.length ?? 0) > 0;
  if (state === "open") {
    const carries = gate.clusters.flatMap(({ cluster, emergencies }) => {
      const record = emergencies && recordOf(cluster);
      return record?.waiting || record?.parked?.waitsFor ? { cluster, threads: record.threads } : [];
    });
    const afterMerge = gate.clusters.filter(({ beforeMerge = "left" }) => beforeMerge === "left");
    const waits = findWaits({ ...gate, clusters: afterMerge }, recordOf, isHeld);
    const goesAlong = gate.clusters.flatMap(({ cluster, beforeMerge = "left" }) => {
      const record = recordOf(cluster);
      const others = record ? threadsCarriedBy(record, number).filter((one) => one !== record.reservation?.pull) : [];
      return beforeMerge !== "left" && !record?.drifted && others.length > 0 ? { cluster, threads: others } : [];
    });
    const previews = gate.previews?.flatMap(({ cluster }) => {
      const record = recordOf(cluster);
      if (!record) return [];
      const { preview, reservation, parked } = record;
      const hasStopped = parked?.why === "failed" || parked?.blockers?.includes("objection") === true;
      return preview && reservation
        ? { cluster, expiresAt: preview.code && expiryOf(preview), edits: reservation.edits.token, hasStopped }
        : [];
    });
    return { waits, goesAlong, previews, failed: [], ...(carries.length > 0 && { carries }) };
  }
  const failed = gate.clusters
    // A plan that has failed has a heading of its own.
    .filter(({ blockers }) => !blockers.some(({ kind }) => kind === "plan-failed"))
    .map(({ cluster }) => cluster)
    .filter((name) => {
      const record = recordOf(name);
      return record?.threads.includes(number) && (record.parked?.why === "failed" || record.needsUnlock !== undefined);
    });
  const outcome = comments.findLast((one) => isOutcomeComment(one) && failed.some((name) => one.body.includes(name)));
  const inPlan = failed.map(recordOf).every((record) => record?.parked?.inPlan && !record.needsUnlock);
  return { waits: [], failed, inPlan, outcomeComment: outcome?.id };
}

/** The gate's clusters are in the order in which they are applied, so a wait is handed down. */
function findWaits(
  { clusters }: Gate,
  recordOf: (name: string) => ClusterRecord | undefined,
  isHeld: (record: ClusterRecord) => boolean,
): ApplyStatus["waits"] {
  const changed = new Set(clusters.map(({ cluster }) => cluster));
  const causes = new Map<string, ClusterRecord>();
  // Drift alone holds nothing up.
  const parkedRecord = (name: string) => {
    const record = recordOf(name);
    return record?.parked && (!record.drifted || record.unfinished) ? record : undefined;
  };
  for (const { cluster, record, emergencies } of clusters) {
    const after = emergencies ? [] : (record.after ?? []);
    const before = after.map((name) => (changed.has(name) ? causes.get(name) : parkedRecord(name)));
    // The merge tries a failed cluster again, and `before` has what a waiting one waits for.
    const own = parkedRecord(cluster);
    const isStuck = own?.needsUnlock !== undefined || (own?.parked?.why === "blocked" && !own.parked.waitsFor);
    // A hold on its cluster issue stops every apply, even where the issue is only about drift.
    const held = [recordOf(cluster)].find((one) => one && isHeld(one));
    const cause = before.find(Boolean) ?? (isStuck ? own : held);
    if (cause) causes.set(cluster, cause);
  }
  return [...causes].map(([cluster, cause]) => ({
    cluster,
    parked: cause.name,
    threads: cause.threads,
    held: isHeld(cause),
  }));
}
