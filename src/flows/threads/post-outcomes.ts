import { JUST_READ_MS } from "../../model/ledger.ts";
import type { ClusterResult } from "../../model/result.ts";
import { outcomeComment } from "../../report/outcome.ts";
import { markReported } from "../../state/cluster.ts";
import { clearUnreported } from "../../state/reporting.ts";
import type { ActionContext } from "../action-context.ts";
import { updateClusters } from "../update-clusters.ts";
import { numbersOf, type WorkResult } from "../work.ts";
import { convergedMarker, outcomeMarker } from "./outcome-marker.ts";
import type { SyncedComment } from "./sync-comment.ts";

/** Posts one new comment on each thread, so that people are notified. */
export async function postOutcomes(
  { forge, ledger, host, run, job, url }: ActionContext,
  all: WorkResult[],
  prefix: string,
  synced: Map<number, SyncedComment>,
): Promise<void> {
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
  const current = all.filter((one) => !isOutdated(one) && !wasPosted(one));
  const threadsOf = ({ threadRefs, alsoNotify = [] }: WorkResult) => [...numbersOf(threadRefs), ...alsoNotify];
  for (const number of new Set(current.flatMap(threadsOf))) {
    const own = current.filter((one) => threadsOf(one).includes(number));
    const waitsElsewhere = ({ waitingOn = [] }: WorkResult) => waitingOn.length > 0 && !waitingOn.includes(number);
    const results = own.map((one): ClusterResult => {
      const { result, waitingOn: threads = [] } = one;
      if (one.superseded?.includes(number)) return { ...result, superseded: true };
      return waitsElsewhere(one)
        ? { ...result, blockers: [{ kind: "elsewhere", cluster: result.name, threads }] }
        : result;
    });
    const plan = own.some((one) => one.planData && !waitsElsewhere(one)) ? synced.get(number)?.plan : undefined;
    const marker = convergedMarker(results) + outcomeMarker([run, job, host.clock.now(), results]);
    await forge.createComment(number, `${outcomeComment({ results, prefix, url, plan })}\n${marker}`);
  }
}

/** If the run dies before this, a cluster that it parked is due again, and the next run reports one that converged. */
export async function markOutcomesReported({ ledger, run }: ActionContext, all: WorkResult[]): Promise<void> {
  const stopped = all.filter(isStopped).map(({ result }) => result.name);
  const applies = new Map(all.flatMap(({ result }) => (result.applyId ? [[result.name, result.applyId]] : [])));
  const names = [...new Set([...stopped, ...applies.keys()])];
  if (names.length === 0) return;
  await updateClusters(ledger, `${applies.size > 0 ? "Report" : "Park"} ${names.join(", ")}`, names, (record) => {
    const applyId = applies.get(record.name);
    if (applyId) return clearUnreported(record, ({ result }) => result.applyId === applyId);
    return record.parked?.unreportedBy?.run === run.run ? markReported(record) : undefined;
  });
}

/** Work on a commit ended short of it, as against an error that came before any commit was chosen. */
function isStopped({ result, threadRefs }: WorkResult): boolean {
  return ["blocked", "failed"].includes(result.result) && (threadRefs.length > 0 || result.commit !== undefined);
}
