import type { Blocker } from "../../model/approval.ts";
import { JUST_READ_MS } from "../../model/ledger.ts";
import type { Finding } from "../../model/problem.ts";
import type { ClusterResult } from "../../model/result.ts";
import { markReported } from "../../state/cluster.ts";
import { clearUnreported } from "../../state/reporting.ts";
import { markWaitTold } from "../../state/waiting.ts";
import type { ActionContext } from "../action-context.ts";
import { needsNewPlan } from "../approval-request/build-request.ts";
import { accountOfOvertaken } from "../overtaken.ts";
import { changeClusters } from "../update-clusters.ts";
import { numbersOf, type WorkResult } from "../work.ts";
import { outcomeText } from "./outcome-text.ts";
import { findingsIfRefused } from "./rejections.ts";
import type { SyncedComment } from "./sync-comment.ts";

/** Posts one new comment on each thread, so that people are notified. Gives what could not be posted. */
export async function postOutcomes(
  { forge, ledger, host, run, job, url, reportsOwnWork }: ActionContext,
  all: WorkResult[],
  prefix: string,
  synced: Map<number, SyncedComment>,
): Promise<Finding[]> {
  const snapshot = run.attempt > 1 || all.some(isStopped) ? await ledger.read(JUST_READ_MS) : undefined;
  // A newer run has parked the cluster since, and this run's older outcome would stand below that one's.
  const isOutdated = (one: WorkResult) => {
    const parked = isStopped(one) && one.result.findings.length === 0 && snapshot?.cluster(one.result.name)?.parked;
    return parked && parked.unreportedBy?.run !== run.run;
  };
  // An earlier attempt of a fleet's report job has posted it, or a later run has.
  const wasPosted = ({ result: { name, applyId } }: WorkResult) => {
    const record = applyId && run.attempt > 1 ? snapshot?.cluster(name) : undefined;
    return record && !record.unreported?.some(({ result }) => result.applyId === applyId);
  };
  const isFirstReport = reportsOwnWork === true || run.attempt === 1;
  const current = all
    .filter((one) => !wasPosted(one))
    .flatMap((one) => (!isOutdated(one) ? [one] : isFirstReport ? accountOfOvertaken(one) : []));
  const findings: Finding[] = [];
  for (const number of new Set(current.flatMap(threadsOf))) {
    const own = current.filter((one) => threadsOf(one).includes(number));
    const { gate, plan } = synced.get(number) ?? {};
    const outcomes = own.map((one) => ({ ...one, result: asSeenFrom(number, one, gate?.blockers ?? []) }));
    const hasNewPlan = own.some((one) => one.planData && takesApproval(number, one));
    const unique = [run, job, host.clock.now()];
    const body = outcomeText(number, outcomes, { prefix, url, plan: hasNewPlan ? plan : undefined, unique });
    try {
      await forge.createComment(number, body);
    } catch (error) {
      findings.push(...findingsIfRefused(error));
    }
  }
  return findings;
}

function threadsOf({ threadRefs, alsoNotify = [] }: WorkResult): number[] {
  return [...numbersOf(threadRefs), ...alsoNotify];
}

function takesApproval(thread: number, { approveOn = [], waitingOn = [] }: WorkResult): boolean {
  const threads = approveOn.length > 0 ? approveOn : waitingOn;
  return threads.length === 0 || threads.includes(thread);
}

/** A thread is told of the blockers that a command on it can lift, and where the others are. */
function asSeenFrom(thread: number, one: WorkResult, ofGate: Blocker[]): ClusterResult {
  const { result, waitingOn = [] } = one;
  const threads = waitingOn.filter((number) => number !== thread);
  if (threads.length === 0) return result;
  const isOwn = (blocker: Blocker) =>
    blocker.kind === "held"
      ? ofGate.some((own) => own.kind === "held" && own.by === blocker.by)
      : !needsNewPlan([blocker]) || takesApproval(thread, one);
  const own = waitingOn.includes(thread) ? result.blockers.filter(isOwn) : [];
  if (own.length > 0 && own.length === result.blockers.length) return result;
  return { ...result, blockers: [...own, { kind: "elsewhere", cluster: result.name, threads }] };
}

/** If the run dies before this, a cluster that it parked is due again, and the next run reports one that converged. */
export async function markOutcomesReported(
  context: ActionContext,
  all: WorkResult[],
  wereAllPosted: boolean,
): Promise<void> {
  const { ledger, run } = context;
  const stopped = all.filter((one) => isStopped(one) || tellsOfWait(one)).map(({ result }) => result.name);
  const applies = new Map(all.flatMap(({ result }) => (result.applyId ? [[result.name, result.applyId]] : [])));
  const names = [...new Set([...stopped, ...applies.keys()])];
  if (names.length === 0) return;
  const message = `${applies.size > 0 || !all.some(isStopped) ? "Report" : "Park"} ${names.join(", ")}`;
  const decide = changeClusters(names, (record) => {
    const applyId = applies.get(record.name);
    if (applyId) return clearUnreported(record, ({ result }) => result.applyId === applyId);
    if (record.waiting?.telling?.by.run === run.run) return markWaitTold(record);
    return record.parked?.unreportedBy?.run === run.run ? markReported(record) : undefined;
  });
  // The comment itself shows that it was posted, and looking at one costs the next run less than a push costs this one.
  const isOneComment = new Set(all.flatMap(threadsOf)).size <= 1 && all.every((one) => one.closeIssue === undefined);
  // A preview that is torn down is forgotten next, and only once this is written.
  const isLast = all.some(({ result }) => result.preview?.teardown);
  if (context.reportsOwnWork && !isLast && wereAllPosted && stopped.length === 0 && isOneComment)
    ledger.updateLater(message, decide);
  else await ledger.update(message, decide);
}

/** Work on a commit ended short of it, as against an error that came before any commit was chosen. */
function isStopped({ result, threadRefs }: WorkResult): boolean {
  return ["blocked", "failed"].includes(result.result) && (threadRefs.length > 0 || result.commit !== undefined);
}

function tellsOfWait({ result, threadRefs }: WorkResult): boolean {
  return result.postponed?.why === "waits" && threadRefs.length > 0;
}
