import type { Digest } from "../lib/digest.ts";
import type { Blocker } from "./approval.ts";
import type { Action, Attribute, Change } from "./change.ts";
import type { ReadyCheck } from "./cluster.ts";
import type { RecordedOutputs, UpstreamChange } from "./dependency.ts";
import type { RunId } from "./forge.ts";
import type { FreezeRecord } from "./freeze.ts";
import type { HistoryEntry } from "./history.ts";
import type { ObservedInputs } from "./inputs.ts";
import type { LockHolder } from "./lock-holder.ts";
import type { NotifiedRecord } from "./notice.ts";
import type { Override } from "./override.ts";
import type { Pins } from "./plan.ts";
import type { PreviewRecord } from "./preview.ts";
import type { PullsToUpdate, Reservation, Unmerged } from "./reservation.ts";
import type { ClusterResult } from "./result.ts";
import type { ThreadRecord } from "./thread.ts";
import type { WaitRecord, WaitSpan } from "./wait.ts";

export interface Lock {
  holder: LockHolder;
  /** Tells two processes of one holder apart. */
  token: string;
  /** When it was taken. */
  since: number;
}

/** One change that Slipway began. */
export interface JournalEntry {
  /** Counts from 1, and never repeats. */
  seq: number;
  stage: string;
  address: string;
  action: Action;
  /** The object that it acted on. */
  object?: string;
  deposed?: boolean;
  done: boolean;
  /** An approved replacement that never started. It is noted because the next plan may no longer show it. */
  owed?: boolean;
  /** The approvals that it used up, as in `ApprovedPlan.source`. */
  sources: string[];
  /** For an update: the values that it wrote. */
  attributes: Attribute<Digest>[];
}

/** An apply that was started, and whose result is not in the journal yet. */
export interface InFlight {
  stage: string;
  sources: string[];
  changes: Change<Digest>[];
}

export interface Parked {
  why: "blocked" | "failed";
  /** What failed was a plan, and no apply began. */
  inPlan?: boolean;
  /** It failed on a lock of its state, which a dead run may have left. */
  onStateLock?: boolean;
  /** For display only: what blocked it, or the first line of what it failed with. */
  blockers?: Blocker["kind"][];
  error?: string;
  /** Changed inputs resume it, and so does a thread whose `resumeCountFor` it has passed the one here. */
  inputs: Digest;
  resumeCounts: Record<string, number>;
  /** The `reservationKey` that it was parked under. Any other target resumes it. */
  target?: string;
  /** It is also resumed when these clusters, which it comes `after`, have converged. */
  waitsFor?: string[];
  /** This run has yet to post the outcome. If it ends first, the cluster is due again. */
  unreportedBy?: RunId;
  /** It matches git, and only a `--replace` on its cluster issue waits. */
  requested?: boolean;
  /** A scheduled plan had changes, although the engine saw nothing that was changed outside git. */
  changedInput?: boolean;
  /** The objects that a scheduled plan of what was last applied would change, while it waits. */
  changed?: string[];
}

/** An apply that converged, whose outcome is not known to have been posted. */
export interface UnreportedOutcome {
  /** The run that is to post it. If that ends first, the next one does. */
  by: RunId;
  url?: string;
  result: ClusterResult;
  threads: number[];
  /** Those of `threads` whose change was taken back. */
  superseded?: number[];
  /** The cluster issue, which is to be closed. */
  issue?: number;
}

/** What a cluster issue must know to ask about the rest. */
export interface PartlyApplied {
  /** When the last partial apply ended. No approval on the issue from before then covers the rest. */
  at: number;
  /** The pull requests behind it. */
  pulls: number[];
  /** Their authors, and those who asked for the part. */
  authors: string[];
}

export interface Convergence {
  commit: string;
  inputs: Digest;
  at: number;
}

/** The journal and the history up to the `seq` `upTo` are in the record `name`, at this commit of the ledger's log. */
export interface JournalArchive {
  commit: string;
  name: string;
  upTo: number;
}

/** Only the transitions in `state/` build or change one. */
export interface ClusterRecord {
  name: string;
  /** Commits after this one are not yet applied. Without one, the cluster starts at the triggering push. */
  since?: string;
  /** When the cluster last matched git. */
  converged?: Convergence;
  /** The edition of the rules that made the digests in `converged` and `parked`. Older ledgers lack it. */
  inputRules?: number;
  /** Inputs that no text names. Those digests include them. */
  observed?: ObservedInputs;
  /** Something was applied since then. */
  unfinished?: boolean;
  /** One of those applies was partial. */
  partlyApplied?: PartlyApplied;
  /** Other clusters have changed outputs that it reads since then. `upstreamCount` counts all such changes ever. */
  upstream?: UpstreamChange[];
  upstreamCount?: number;
  /** As they were then, for the stages that another spec's `varsFrom` names. */
  outputs?: RecordedOutputs;
  /** While it lasts, the cluster's target is an open pull request, and nothing else is applied. */
  reservation?: Reservation;
  unmerged?: Unmerged;
  pullsToUpdate?: PullsToUpdate;
  inFlight?: InFlight;
  parked?: Parked;
  /** Its apply is approved, and waits for a freeze, a window or a soak. */
  waiting?: WaitRecord;
  /** Since it last caught up. This time does not count towards `approvalMaxAge`. */
  waited?: WaitSpan[];
  /** When it was last checked for drift. It is kept only under `driftEvery`. */
  driftCheckedAt?: number;
  /** Only `/unlock` clears it. `rescued` is where the state that could not be saved went. */
  needsUnlock?: { why: "killed" | "unsaved-state" | "tool"; rescued?: string };
  /** `/unlock` was given, and the next apply has yet to clear the tools' own locks. */
  clearEngineLocks?: boolean;
  lock?: Lock;
  /** The threads, merged or issues, that its pending work is reported to. */
  threads: number[];
  /** A scheduled plan found changes made outside git, and the cluster issue asks to repair them. */
  drifted?: boolean;
  /** The open cluster issue. */
  issue?: number;
  /** The issue of parked clusters, while that names it. */
  listedIn?: number;
  unreported?: UnreportedOutcome[];
  /** By stage. */
  pins: Record<string, Pins>;
  identity: Record<string, string>;
  /** Where each stage's state is kept, as `PlannedStage.stateAt` has it. */
  states?: Record<string, Digest>;
  /** By stage: the version of its control plane. */
  kubernetes?: Record<string, string>;
  /** Stages that were torn down. */
  gone?: string[];
  /** The whole cluster was torn down or abandoned, so its spec may be deleted. */
  retired?: boolean;
  /** The phase of a rollout that was begun last, and what must be ready before the next. */
  phase?: { stage: string; sources: string[]; only: string[]; checks: ReadyCheck[] };
  /** These name the assets folder, which a rename or a moved spec does not change. */
  firstApplyAt?: number;
  firstAppliedAs?: { name: string; dir: string };
  /** Digests of the plain text behind each encrypted asset, so that an unchanged one is not encrypted anew. */
  encryptedAssets: Record<string, Digest>;
  /** The last `seq` that was given out. The journal keeps only its newest entries. */
  seq: number;
  journal: JournalEntry[];
  /** Its newest applies, oldest first. */
  history?: HistoryEntry[];
  /** Where the older part of those two is. */
  archive?: JournalArchive;
  /** Plans made before this `seq` approve nothing: somebody has used `--break-glass` since. */
  voidBefore?: number;
  /** Its newest emergencies and break-glass applies, oldest first. */
  overrides?: Override[];
  preview?: PreviewRecord;
}

/** Which issue is the dashboard, so that no run has to search for it. */
export interface DashboardRecord {
  issue?: number;
}

/** The threads that are read for a cluster's sake, whatever started the run. */
export function threadsNamedBy(record: ClusterRecord): number[] {
  const { threads, issue, parked, unreported = [], upstream = [], reservation } = record;
  const toTell = unreported.flatMap((outcome) => outcome.threads);
  const dueUnder = upstream.flatMap(({ pulls }) => pulls.map(({ number }) => number));
  return [...threads, ...Object.keys(parked?.resumeCounts ?? {}).map(Number), ...toTell, ...dueUnder].concat(
    issue ?? [],
    reservation?.pull ?? [],
  );
}

/** The ledger at one moment. Reading a damaged record, or one of a newer version, throws a `Problem`. */
export interface LedgerSnapshot {
  /** There is a ledger at all. */
  exists: boolean;
  clusterNames(): string[];
  cluster(name: string): ClusterRecord | undefined;
  /** Throws for a pruned thread that was neither recalled nor followed. It never gives nothing for one. */
  thread(number: number): ThreadRecord | undefined;
  freezes(): FreezeRecord;
  dashboard(): DashboardRecord;
  notified(): NotifiedRecord;
  /** Fetches a thread from the log if it was pruned, and follows it. */
  recall(number: number): Promise<void>;
  /** The threads at the tip that no cluster names, and that this process has not asked about. */
  idleThreads(): number[];
  /** Only a ledger on a branch has one. */
  log?: LedgerLog;
}

export interface LedgerLog {
  /** The snapshot's own commit. */
  commit: string;
  /** The lowest `seq` of these clusters' plans in the threads at the tip: `Infinity` with none, and 0 if it cannot tell. */
  oldestPlanSeq(clusters: string[]): number;
  /** Throws if the log no longer has it. */
  fetchArchive(archive: JournalArchive): Promise<ClusterRecord>;
}

export interface LedgerWrite {
  clusters?: ClusterRecord[];
  threads?: ThreadRecord[];
  freezes?: FreezeRecord;
  dashboard?: DashboardRecord;
  notified?: NotifiedRecord;
  /** Names of clusters whose record goes. */
  forget?: string[];
  /** Threads whose record leaves the tip if it is idle. It stays in the log, and returns when it is next written. */
  prune?: number[];
  /** For the log, in place of the update's own. */
  message?: string;
}

/** Pure. It runs again after a lost push. */
export type Decide<T> = (snapshot: LedgerSnapshot) => { write?: LedgerWrite; result: T };

/** A snapshot this recent is reused. On a slow network, a new fetch would be as old by the time that it arrived. */
export const JUST_READ_MS = 2000;

export interface Ledger {
  /** A read, or a write of this process's, that is at most `withinMs` old may stand in for a fresh one. */
  read(withinMs?: number): Promise<LedgerSnapshot>;
  /** A write that changes nothing makes no commit. */
  update<T>(message: string, decide: Decide<T>): Promise<T>;
  /** Every later snapshot has these threads, also if they were pruned. So has it any thread that was once read. */
  follow(threads: number[]): void;
  /** Throws what a write would. Only a ledger whose server may refuse writes has it. */
  checkWritable?(message: string): Promise<void>;
}

/** The ledger of a job, whose updates share commits. */
export interface BatchedLedger extends Ledger {
  /** For tidying that may be lost: it is written with this process's next write, if there is one. */
  updateLater(message: string, decide: Decide<void>): void;
}
