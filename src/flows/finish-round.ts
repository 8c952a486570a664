import { distinctBy } from "../lib/distinct.ts";
import { JUST_READ_MS } from "../model/ledger.ts";
import { findingsOf, type Finding } from "../model/problem.ts";
import { hasConverged, type ClusterResult } from "../model/result.ts";
import { findingLine } from "../report/finding.ts";
import { commentFormatter } from "../report/formatter.ts";
import { outcomeComment } from "../report/outcome.ts";
import { parkedSummary } from "../report/parked.ts";
import { fetchTip, type ActionContext } from "./action-context.ts";
import { recordDriftChecks } from "./approval-request/drift-every.ts";
import { keepIssuesOpen, updateParkedIssue } from "./approval-request/parked-issue.ts";
import { recordApprovalRequest } from "./approval-request/record-request.ts";
import { followOvertakingRenames } from "./default-branch/unused-record.ts";
import { fetchCommandPrefix } from "./fetch-policy.ts";
import { sendNotices } from "./notify/send-notices.ts";
import { accountOfOvertaken, withoutOvertaken } from "./overtaken.ts";
import { forgetTornDown } from "./preview/forget.ts";
import { routeAssetsPulls } from "./pull-request/assets-pull.ts";
import { finishPull } from "./pull-request/finish-pull.ts";
import { recordPullPlans } from "./pull-request/record-plans.ts";
import type { RunReport } from "./run-totals.ts";
import { markOutcomesReported, postOutcomes } from "./threads/post-outcomes.ts";
import { refreshThread } from "./threads/refresh-thread.ts";
import { findingsIfRefused } from "./threads/rejections.ts";
import { resolvePull } from "./threads/resolve-thread.ts";
import { reviewOverrides } from "./threads/review-overrides.ts";
import type { SyncedComment } from "./threads/sync-comment.ts";
import { numbersOf, threadsOfRound, withThread, type Routing, type WorkResult } from "./work.ts";

/**
 * Records a round's plans and approval requests in the ledger, and then shows the results on their threads. `resumed`
 * names the clusters that were already retried once in this run, and gains those that are to be retried now.
 */
export async function finishRound(
  context: ActionContext,
  routing: Routing,
  finished: WorkResult[],
  resumed = new Set<string>(),
): Promise<RunReport> {
  context.ledger.follow(threadsOfRound(routing, finished));
  if (routing.pull) {
    const { summary, warnings, ...report } = await finishPull(context, routing, routing.pull, finished);
    // That is no fault of this pull request.
    const unreviewed = await reviewOverrides(context);
    const results = report.results.map((result) => withThread({ result, threadRefs: [] }, routing));
    return { ...report, results, summary: [summary, ...[...warnings, ...unreviewed].map(warningLine)] };
  }
  const written: WorkResult[] = [];
  for (const workResult of await withoutOvertaken(context, [...routing.results, ...finished])) {
    const { approvalRequest, result } = workResult;
    const current = approvalRequest
      ? await recordApprovalRequest(context, { ...workResult, approvalRequest }, !resumed.has(result.name))
      : workResult;
    written.push(...(current ? [current] : accountOfOvertaken(workResult)));
    if (!current) resumed.add(result.name);
  }
  await recordDriftChecks(context, finished, written);
  const isNew = ({ approvalRequest }: WorkResult) => approvalRequest && !approvalRequest.wasStarted;
  const newNames = [...routing.results, ...finished].filter(isNew).map(({ result }) => result.name);
  const renamed = await followOvertakingRenames(context, newNames);
  const recorded = written.filter(({ result }) => !renamed.includes(result.name));
  const results = recorded.map((one) => withThread(one, routing));
  // It comes first, so that people hear of a failure also when GitHub takes no comment.
  const unrecorded = await sendNotices(context, results);
  const ungated = await gateAssetsPulls(context, results).then(() => [], findingsOf);
  const { summary, findings: untold } = await publishResults(context, routing, recorded);
  const unreviewed = routing.looksAgain ? await reviewOverrides(context) : [];
  const findings: Finding[] = await keepParkedInSight(context, routing, recorded, resumed).then(() => [], findingsOf);
  if (routing.looksAgain || routing.updatesPulls)
    findings.push(...(await forgetTornDown(context, await context.ledger.read(Infinity))));
  return {
    results,
    findings: [...routing.findings, ...ungated, ...untold, ...unreviewed, ...findings],
    summary: [...summary, ...[...(routing.warnings ?? []), ...unrecorded].map(warningLine)],
  };
}

function warningLine(warning: Finding): string {
  return `**Warning:** ${findingLine(warning, commentFormatter("/"))}\n`;
}

/** The gate is the one that any run would set, so a hold counts, and a merge queue finds its revision. */
async function gateAssetsPulls(context: ActionContext, results: ClusterResult[]): Promise<void> {
  for (const next of await routeAssetsPulls(context, results)) {
    await recordPullPlans(context, next, []);
    await refreshThread(context, next.threadRef, next.threadRef.policyAt);
  }
}

async function keepParkedInSight(context: ActionContext, routing: Routing, all: WorkResult[], resumed: Set<string>) {
  const results = all.map(({ result }) => result).filter(({ postponed }) => postponed?.why !== "overtaken");
  const workedOn = results.map(({ name }) => name);
  const triedAgain = [...resumed].filter((name) => !workedOn.includes(name));
  if (routing.listsParked) await keepIssuesOpen(context, { results, triedAgain });
  else if (routing.looksAgain) await updateParkedIssue(context, workedOn);
}

/** Gives the parts of the job summary, and a finding for each thread that is locked or gone. The others are still told. */
async function publishResults(
  context: ActionContext,
  routing: Routing,
  all: WorkResult[],
): Promise<Omit<RunReport, "results">> {
  const threadsOf = ({ threadRefs, showPlanOn = [] }: WorkResult) => [...threadRefs, ...showPlanOn];
  const threadRefs = distinctBy([...routing.threadRefs, ...all.flatMap(threadsOf)], ({ number }) => String(number));
  if (threadRefs.length === 0 && all.length === 0) return { summary: [], findings: [] };

  const holders = numbersOf(all.flatMap(threadsOf).filter(({ state }) => state === "open"));
  // An open pull request is under the tip that this run has fetched already.
  const [first] = routing.threadRefs;
  const tip = first?.state === "open" && holders.length === 0 ? first.policyAt : await fetchTip(context);
  const synced = new Map<number, SyncedComment>();
  const findings: Finding[] = [];
  const noteRefusal = (error: unknown) => void findings.push(...findingsIfRefused(error));
  for (const known of threadRefs) {
    try {
      // It may have been pushed to, merged or closed while it was applied.
      const isOld = holders.includes(known.number);
      const threadRef = isOld ? await resolvePull(context, await context.forge.pull(known.number), tip) : known;
      if (isOld && threadRef.state === "closed") continue;
      synced.set(threadRef.number, await refreshThread(context, threadRef, tip, routing.queued));
    } catch (error) {
      if (all.length === 0) throw error;
      noteRefusal(error);
    }
  }
  const warnings = [...synced.values()].flatMap((one) => one.warnings).map(warningLine);
  if (all.length === 0) return { summary: warnings, findings };

  const prefix = await fetchCommandPrefix(context, tip);
  findings.push(...(await postOutcomes(context, all, prefix, synced)));
  for (const { closeIssue } of all) if (closeIssue !== undefined) await context.forge.closeIssue(closeIssue);
  await markOutcomesReported(context, all, findings.length === 0);
  // The plan comment links the outcome of a failed apply, which it could not do before there was one.
  const failed = threadRefs.filter(({ number }) => synced.get(number)?.hasFailedApply);
  for (const threadRef of failed) await refreshThread(context, threadRef, tip).catch(noteRefusal);
  await refreshNotified(context, all, numbersOf(threadRefs), tip).catch(noteRefusal);
  const results = all.map(({ result }) => result);
  const [parked, worked] = [results.filter((one) => one.parked), results.filter((one) => !one.parked)];
  const replanned = all.filter(({ planData }) => planData).flatMap(threadsOf);
  const summary = [
    ...(parked.length > 0 ? [parkedSummary(parked, prefix)] : []),
    ...(worked.length > 0 ? [outcomeComment({ results: worked, prefix })] : []),
    ...new Set(replanned.map(({ number }) => synced.get(number)?.summary() ?? "")),
    ...warnings,
  ];
  return { summary, findings };
}

/** A pull request that was only told of an outcome still has a plan comment, which may now say otherwise. */
async function refreshNotified(context: ActionContext, all: WorkResult[], done: number[], tip: string): Promise<void> {
  const changesComment = ({ result }: WorkResult) =>
    hasConverged(result) || result.blockers.some(({ kind }) => kind === "bad-files");
  for (const number of new Set(all.filter(changesComment).flatMap(({ alsoNotify = [] }) => alsoNotify))) {
    if (done.includes(number) || (await context.ledger.read(JUST_READ_MS)).thread(number)?.kind !== "pull") continue;
    const pull = await context.forge.pull(number);
    if (pull.state === "merged") await refreshThread(context, await resolvePull(context, pull, tip), tip);
  }
}
