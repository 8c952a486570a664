import { digestOf } from "../../lib/digest.ts";
import type { Cluster } from "../../model/cluster.ts";
import type { Issue } from "../../model/forge.ts";
import type { LedgerSnapshot } from "../../model/ledger.ts";
import { parsePreviewName } from "../../model/preview.ts";
import { clusterIssueText, isIssueCause } from "../../report/cluster-issue.ts";
import { findRecord } from "../../state/identity.ts";
import type { ActionContext } from "../action-context.ts";
import { fetchCommandPrefix } from "../fetch-policy.ts";
import { issueRef } from "../threads/review-context.ts";
import type { ResultWithRequest, ThreadRef } from "../work.ts";
import { findDifferenceCause } from "./drift.ts";

const MARKER = /<!-- slipway:issue (\S+) \S+ -->/;
/** A younger issue may be one that another run has only just opened, and is about to record. */
const UNRECORDED_GRACE_MS = 60 * 60_000;

const clusterIn = (body: string) => MARKER.exec(body)?.[1];
const firstLine = (body: string) => body.slice(0, body.indexOf("\n"));

/** The cluster issue, if the request is for it: the recorded one, one that a run opened just before it died, or a new one. */
export async function ensureClusterIssue(
  context: ActionContext,
  { approvalRequest, result, planData }: ResultWithRequest,
): Promise<(ThreadRef & { created?: boolean }) | undefined> {
  const { forge } = context;
  const { targets, tip, blockers, startedAt } = approvalRequest;
  const target = targets.find(({ threadRef }) => threadRef?.kind !== "pull");
  if (!target || !planData) return undefined;
  const { threadRef, authors, policyAt = tip } = target;
  const prefix = await fetchCommandPrefix(context, tip);
  const cause = findDifferenceCause(planData);
  const { title, body } = clusterIssueText({ cluster: result.name, blocker: blockers[0], cause, prefix });
  const text = { title, body: `${body}\n${issueMarker(context, result.name, startedAt)}` };
  const known = threadRef && (await forge.issue(threadRef.number));
  if (known && (await reopenIfNeeded(context, result.name, known))) {
    // The cause may no longer be the one that it was opened for.
    const hasNewCause = (approvalRequest.drift || isIssueCause(blockers[0])) && !known.body.includes(firstLine(body));
    if (hasNewCause) await forge.editIssue(known.number, text);
    return threadRef;
  }
  const { number, created } = await openClusterIssue(context, result.name, text);
  return { ...issueRef(number, authors, policyAt), ...(created && { created }) };
}

/** The last line of a cluster issue's text. */
export function issueMarker({ run, job }: ActionContext, cluster: string, at: number): string {
  return `<!-- slipway:issue ${cluster} ${digestOf([run, job, at])} -->`;
}

/** Opens one, unless a run has done so and died before it could record it. */
export async function openClusterIssue(
  { forge, ledger }: ActionContext,
  cluster: string,
  text: { title: string; body: string },
): Promise<{ number: number; created: boolean }> {
  const [open, snapshot] = await Promise.all([forge.botIssues(), ledger.read()]);
  const own = open.filter((one) => clusterIn(one.body) === cluster);
  for (const { number } of own) await snapshot.recall(number);
  const unrecorded = own.find(({ number }) => !snapshot.thread(number));
  const { number } = unrecorded ?? (await forge.createIssue(text));
  return { number, created: !unrecorded };
}

/** Slipway closes an issue only after the ledger has let go of it, so one that the ledger still names was closed by hand. */
export async function reopenIfNeeded(
  { forge, ledger }: ActionContext,
  name: string,
  { number, open }: Issue,
): Promise<boolean> {
  if (open) return true;
  if ((await ledger.read()).cluster(name)?.issue !== number) return false;
  await forge.editIssue(number, { open: true });
  return true;
}

/** Closes cluster issues that no record names any more, which a run that died has left open. */
export async function closeStaleIssues(
  { forge, host }: ActionContext,
  clusters: Cluster[],
  snapshot: LedgerSnapshot,
): Promise<void> {
  for (const { number, body, createdAt } of await forge.botIssues()) {
    const name = clusterIn(body);
    if (name === undefined) continue;
    // A plan that was running during a rename may have left a record under the old name, which does not count.
    const renamed = clusters.find(({ renamedFrom }) => renamedFrom === name);
    const record = renamed ? findRecord(renamed, snapshot) : snapshot.cluster(name);
    await snapshot.recall(number);
    const thread = snapshot.thread(number);
    const mayClose = thread ? thread.kind === "issue" : host.clock.now() - createdAt > UNRECORDED_GRACE_MS;
    if ((record ?? parsePreviewName(name)) && record?.issue !== number && mayClose) await forge.closeIssue(number);
  }
}
