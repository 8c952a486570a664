import { digestOf } from "../lib/digest.ts";
import { blockersOf } from "../model/approval.ts";
import { JUST_READ_MS } from "../model/ledger.ts";
import { GOVERNANCE } from "../model/plan.ts";
import { Problem, type Finding } from "../model/problem.ts";
import type { ClusterResult } from "../model/result.ts";
import { outcomeComment } from "../report/outcome.ts";
import { twinsAmong } from "../safety/shared-state.ts";
import { addRevision, newPlanRecord } from "../state/revisions.ts";
import { fetchTip, type ActionContext } from "./action-context.ts";
import { recordApprovalRequest } from "./approval-request/record-request.ts";
import { resultOfPlan, withObjectionBlockers } from "./cluster/plan-cluster.ts";
import { failedPlan } from "./cluster/run-plan.ts";
import { fetchCommandPrefix } from "./threads/process-commands.ts";
import { threadRecord } from "./threads/review-context.ts";
import { syncComment, type SyncedComment } from "./threads/sync-comment.ts";
import type { NextRevision, Routing, ThreadRef, WorkResult } from "./work.ts";

export interface RunReport {
  results: ClusterResult[];
  /** Broken files, and failures that belong to no cluster. */
  findings: Finding[];
  /** Markdown, for the job summary. */
  summary: string[];
}

/** Records what the work came to, and tells the threads. `resumed` names clusters that had their one second go. */
export async function reportResults(
  context: ActionContext,
  routed: Routing,
  finished: WorkResult[],
  resumed = new Set<string>(),
): Promise<RunReport> {
  const outcome: RunReport = { results: [], findings: [...routed.findings], summary: [] };
  const all: WorkResult[] = [];
  const threadRefs = new Map(routed.threadRefs.map((threadRef) => [threadRef.number, threadRef]));
  if (routed.pull) outcome.results.push(...(await recordPull(context, routed.pull, finished)));
  for (const done of routed.pull ? [] : [...routed.results, ...finished]) {
    const { approvalRequest, result } = done;
    const told = approvalRequest
      ? await recordApprovalRequest(context, { ...done, approvalRequest }, !resumed.has(result.name))
      : done;
    if (told) all.push(told);
    else resumed.add(result.name);
  }
  outcome.results.push(...all.map(({ result }) => result));
  for (const threadRef of all.flatMap((done) => [...done.threadRefs, ...(done.showPlanOn ?? [])]))
    threadRefs.set(threadRef.number, threadRef);
  if (threadRefs.size === 0 && all.length === 0) return outcome;

  // An open pull request is judged by the tip that this run has fetched already.
  const [first] = routed.threadRefs;
  const tip = first?.state === "open" ? first.policyAt : await fetchTip(context);
  const shown = new Map<number, SyncedComment>();
  for (const threadRef of threadRefs.values())
    shown.set(threadRef.number, await syncComment(context, threadRef, tip, routed.queued));
  if (routed.pull) {
    const { gate, summary } = shown.get(routed.pull.threadRef.number) ?? {};
    outcome.summary.push(summary?.() ?? "");
    const broken = (gate ? blockersOf(gate) : []).flatMap((one) => (one.kind === "bad-files" ? one.findings : []));
    outcome.findings.push(...broken);
  }
  await tell(context, all, { tip, shown, threadRefs });
  if (all.length > 0) {
    const results = all.map(({ result }) => result);
    const asked = all
      .filter(({ planData }) => planData)
      .flatMap((done) => [...done.threadRefs, ...(done.showPlanOn ?? [])]);
    outcome.summary.push(outcomeComment({ results, prefix: await fetchCommandPrefix(context, tip) }));
    outcome.summary.push(...new Set(asked.map(({ number }) => shown.get(number)?.summary() ?? "")));
  }
  return outcome;
}

/** A slow older plan never replaces a newer one. */
async function recordPull(
  context: ActionContext,
  { threadRef, revision, request, entries }: NextRevision,
  finished: WorkResult[],
) {
  const byName = new Map(finished.map((done) => [done.result.name, done]));
  const unplanned = new Problem({ what: "The run ended before this cluster was planned.", fix: "Plan again." });
  const all = entries.map(({ cluster, metadata, planData }) => ({
    ...(planData ?? byName.get(cluster)?.planData ?? failedPlan(cluster, unplanned)),
    ...metadata,
  }));
  const merged = byName.size > 0 ? await context.repo.merge(threadRef.policyAt, revision.head) : undefined;
  const plans = all.map(({ plan }) => plan);
  const checked =
    merged && "commit" in merged
      ? await twinsAmong(await context.repo.tree(merged.commit), plans, await context.ledger.read(Infinity))
      : undefined;
  const records = all.map((parts) => newPlanRecord({ ...parts, plan: checked?.(parts.plan) ?? parts.plan }));
  await context.ledger.update(`Plan #${threadRef.number}`, (now) => {
    const known = threadRecord(threadRef, now);
    if ((known.revisions.at(-1)?.startedAt ?? 0) > revision.startedAt) return { result: undefined };
    const requests = { ...known.requests, plan: known.requests.plan?.at === request ? undefined : known.requests.plan };
    const thread = addRevision({ ...known, requests, policyAt: threadRef.policyAt }, revision, records);
    return { write: { threads: [thread] }, result: undefined };
  });
  return records
    .filter(({ plan }) => plan.cluster !== GOVERNANCE)
    .map(({ plan }) =>
      withObjectionBlockers(plan, byName.get(plan.cluster)?.result ?? resultOfPlan(plan, { protect: [] })),
    );
}

/** One new comment a thread, so that people are notified. Only then does a parked cluster count as told. */
async function tell(
  context: ActionContext,
  all: WorkResult[],
  synced: { tip: string; shown: Map<number, SyncedComment>; threadRefs: Map<number, ThreadRef> },
) {
  const { forge, ledger, url } = context;
  const prefix = await fetchCommandPrefix(context, synced.tip);
  const threadsOf = (done: WorkResult) => [...done.threadRefs.map(({ number }) => number), ...(done.alsoNotify ?? [])];
  const snapshot = all.some(isStopped) ? await ledger.read(JUST_READ_MS) : undefined;
  // A newer run has parked the cluster since, and this one's word would stand below that one's.
  const isOvertaken = (done: WorkResult) => {
    const parked = isStopped(done) && done.result.findings.length === 0 && snapshot?.cluster(done.result.name)?.parked;
    return parked && parked.unreportedBy?.run !== context.run.run;
  };
  const current = all.filter((done) => !isOvertaken(done));
  for (const number of new Set(current.flatMap(threadsOf))) {
    const own = current.filter((done) => threadsOf(done).includes(number));
    const isElsewhere = ({ waitingOn: asks = [] }: WorkResult) => asks.length > 0 && !asks.includes(number);
    const results = own.map((done) => {
      const { result, waitingOn: threads = [] } = done;
      return isElsewhere(done)
        ? { ...result, blockers: [{ kind: "elsewhere" as const, cluster: result.name, threads }] }
        : result;
    });
    const plan = own.some((done) => done.planData && !isElsewhere(done)) ? synced.shown.get(number)?.plan : undefined;
    const marker = `<!-- slipway:outcome ${digestOf([context.run, context.job, context.host.clock.now(), results])} -->`;
    await forge.createComment(number, `${outcomeComment({ results, prefix, url, plan })}\n${marker}`);
  }
  for (const { closeIssue: closes } of all) if (closes !== undefined) await forge.closeIssue(closes);

  const stopped = all.filter(isStopped);
  if (stopped.length === 0) return;
  await ledger.update(`Park ${stopped.map(({ result }) => result.name).join(", ")}`, (now) => {
    const clusters = stopped
      .flatMap(({ result }) => now.cluster(result.name) ?? [])
      .flatMap((record) =>
        record.parked?.unreportedBy?.run === context.run.run
          ? [{ ...record, parked: { ...record.parked, unreportedBy: undefined } }]
          : [],
      );
    return { write: { clusters }, result: undefined };
  });
}

/** Work on a commit ended short of it, as against an error that came before any was chosen. */
function isStopped({ result, threadRefs }: WorkResult): boolean {
  return ["blocked", "failed"].includes(result.result) && (threadRefs.length > 0 || result.commit !== undefined);
}
