import type { DependencyGraph } from "../../inputs/dependency-graph.ts";
import type { LedgerSnapshot } from "../../model/ledger.ts";
import type { LockHolder } from "../../model/lock-holder.ts";
import { lockedResult } from "../../model/result.ts";
import { wasTakenFrom } from "../../state/reservation.ts";
import { isConverged, isDue } from "../../state/status.ts";
import type { ActionContext } from "../action-context.ts";
import type { TargetInputs } from "../reservation/target.ts";
import type { Routing, Work } from "../work.ts";
import { isWaitingAlready } from "./decide-start.ts";
import type { PendingChanges } from "./pending-changes.ts";

export interface RouteDueOptions {
  /** Clusters that this run has given up on. */
  skip?: ReadonlySet<string>;
  /** Only these. */
  only?: string[];
  /** Also run the pending commands on the threads of parked clusters, in case the run for them was dropped. */
  allThreads?: boolean;
  /** Also plan the clusters that are not due, to find what was changed outside git, and name the parked ones. */
  drift?: boolean;
  /** Somebody started this sweep, so `driftEvery` spares no cluster. */
  byHand?: boolean;
  /** The thread whose comment started the run. */
  thread?: number;
}

/** The routing of the default branch, while it is worked out. */
export interface DueScan extends RouteDueOptions {
  context: ActionContext;
  tip: string;
  /** Each cluster's target, and the digest of its inputs there. */
  targets: Map<string, TargetInputs>;
  snapshot: LedgerSnapshot;
  routing: Routing;
  graph: DependencyGraph;
  /** The clusters that this round applies. */
  applying: Map<string, PendingChanges>;
  /** The clusters that this round has found to wait. For those in `undecided`, the next round knows until when. */
  waiting: Set<string>;
  undecided: Set<string>;
}

export function matchesTarget({ snapshot, targets }: DueScan, name: string): boolean {
  const record = snapshot.cluster(name);
  return (
    isConverged(record, targets.get(name)?.inputs ?? "") && (record?.reservation?.state ?? "applied") === "applied"
  );
}

export function isDueNow(scan: DueScan, name: string): boolean {
  const { snapshot, targets } = scan;
  const record = snapshot.cluster(name);
  const isOnItsWay = (other: string) =>
    !wasTakenFrom(record?.reservation, other, snapshot) &&
    (matchesTarget(scan, other) ||
      findApply(scan, other) !== undefined ||
      scan.waiting.has(other) ||
      isWaitingAlready(other, snapshot));
  return isDue(record, targets.get(name)?.inputs ?? "", snapshot, isOnItsWay);
}

export function findApply({ routing }: DueScan, name: string): Work | undefined {
  return routing.work.find(({ cluster, phase }) => cluster === name && phase === "apply");
}

export function postponeLocked({ routing }: DueScan, name: string, holder: LockHolder): undefined {
  routing.results.push({ result: lockedResult(name, holder), threadRefs: [] });
}
