import type { ReviewContext } from "../../gate/approvals.ts";
import { approvalRequirements, teamsIn, type ApproverContext } from "../../gate/approvers.ts";
import type { PullRequest } from "../../model/forge.ts";
import type { LedgerSnapshot } from "../../model/ledger.ts";
import type { ThreadRecord } from "../../model/thread.ts";
import { newThreadRecord } from "../../state/thread.ts";
import type { ActionContext } from "../action-context.ts";
import { fetchGovernance } from "../fetch-policy.ts";
import type { ThreadRef } from "../work.ts";

export function pullRef({ number, author, state, head, mergedAt, labels }: PullRequest, policyAt: string): ThreadRef {
  return { number, kind: "pull", authors: [author], state, head, mergedAt, labels, policyAt };
}

/** Of a cluster issue that is open. */
export function issueRef(number: number, authors: string[], policyAt: string): ThreadRef {
  return { number, kind: "issue", authors, state: "merged", labels: [], policyAt };
}

export function threadRecord({ number, kind, authors }: ThreadRef, snapshot: LedgerSnapshot): ThreadRecord {
  return snapshot.thread(number) ?? newThreadRecord(number, kind, authors);
}

/** Asks GitHub about everyone whose rights matter to a thread now. `commenters` have commands pending. */
export async function fetchReviewContext(
  context: ActionContext,
  threadRef: ThreadRef,
  snapshot: LedgerSnapshot,
  commenters: string[] = [],
): Promise<ReviewContext> {
  const { forge, host } = context;
  const thread = threadRecord(threadRef, snapshot);
  const { governance, findings } = await fetchGovernance(context, threadRef.policyAt);
  const people = [...new Set([...commenters, ...[...thread.approvals, ...thread.lgtms].map(({ by }) => by)])];
  const requirements = Object.values(thread.plans).flatMap((record) =>
    approvalRequirements(record, thread.authors, governance),
  );
  const [rights, teams] = await Promise.all([
    Promise.all(people.map((login) => forge.canWrite(login))),
    Promise.all(teamsIn(requirements).map(async (team) => [team, await forge.teamMembers(team)] as const)),
  ]);
  const writers = new Set(people.filter((_, index) => rights[index]));
  const approverContext: ApproverContext = {
    governance,
    findings,
    writers,
    allWriters: thread.authors.some((author) => writers.has(author)) ? await forge.writers() : undefined,
    teams: new Map(teams),
    now: host.clock.now(),
  };
  return { thread, approverContext, snapshot };
}
