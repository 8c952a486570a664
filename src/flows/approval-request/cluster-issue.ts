import { digestOf } from "../../lib/digest.ts";
import type { Cluster } from "../../model/cluster.ts";
import type { LedgerSnapshot } from "../../model/ledger.ts";
import { clusterIssueText } from "../../report/outcome.ts";
import { findRecord } from "../../state/identity.ts";
import type { ActionContext } from "../action-context.ts";
import { fetchCommandPrefix } from "../fetch-policy.ts";
import { issueRef } from "../threads/review-context.ts";
import type { ResultWithRequest, ThreadRef } from "../work.ts";

const MARKER = /<!-- slipway:issue (\S+) \S+ -->/;
/** A younger issue may be one that another run has only just opened, and is about to record. */
const UNRECORDED_GRACE_MS = 60 * 60_000;

const clusterIn = (body: string) => MARKER.exec(body)?.[1];

/** The cluster issue, if the request is for it: the open one, one that a run opened just before it died, or a new one. */
export async function ensureClusterIssue(
  context: ActionContext,
  { approvalRequest, result, planData }: ResultWithRequest,
): Promise<(ThreadRef & { created?: boolean }) | undefined> {
  const { forge, ledger, run, job } = context;
  const { targets, tip, blockers, startedAt } = approvalRequest;
  const target = targets.find(({ threadRef }) => threadRef?.kind !== "pull");
  if (!target || !planData) return undefined;
  const { threadRef, authors, policyAt = tip } = target;
  if (threadRef && (await forge.issue(threadRef.number)).open) return threadRef;

  const prefix = await fetchCommandPrefix(context, tip);
  const { title, body } = clusterIssueText({ cluster: result.name, blocker: blockers[0], prefix });
  const [open, snapshot] = await Promise.all([forge.botIssues(), ledger.read()]);
  const unrecorded = open.find((one) => clusterIn(one.body) === result.name && !snapshot.thread(one.number));
  if (unrecorded) return issueRef(unrecorded.number, authors, policyAt);
  const marker = `<!-- slipway:issue ${result.name} ${digestOf([run, job, startedAt])} -->`;
  const { number } = await forge.createIssue({ title, body: `${body}\n${marker}` });
  return { ...issueRef(number, authors, policyAt), created: true };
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
    const thread = snapshot.thread(number);
    const mayClose = thread ? thread.kind === "issue" : host.clock.now() - createdAt > UNRECORDED_GRACE_MS;
    if (record && record.issue !== number && mayClose) await forge.closeIssue(number);
  }
}
