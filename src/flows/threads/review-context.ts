import { approvalRequirements, teamsIn, type ApproverContext } from "../../gate/approvers.ts";
import type { ReviewContext } from "../../gate/gate.ts";
import type { PullRequest } from "../../model/forge.ts";
import type { LedgerSnapshot } from "../../model/ledger.ts";
import { newThreadRecord, type ThreadRecord } from "../../model/thread.ts";
import { readGovernance } from "../../spec/governance.ts";
import type { ActionContext } from "../action-context.ts";
import type { ThreadRef } from "../work.ts";

export function pullRef({ number, author, state, head, labels }: PullRequest, policyAt: string): ThreadRef {
  return { number, kind: "pull", authors: [author], state, head, labels, policyAt };
}

export function threadRecord({ number, kind, authors }: ThreadRef, snapshot: LedgerSnapshot): ThreadRecord {
  return snapshot.thread(number) ?? newThreadRecord(number, kind, authors);
}

export async function fetchGovernance({ repo }: Pick<ActionContext, "repo">, commit: string) {
  return readGovernance(await repo.tree(commit));
}

/** Asks GitHub about everyone whose rights matter to a thread now. `speakers` have commands waiting. */
export async function fetchReviewContext(
  context: ActionContext,
  threadRef: ThreadRef,
  snapshot: LedgerSnapshot,
  speakers: string[] = [],
): Promise<ReviewContext> {
  const { forge, host } = context;
  const thread = threadRecord(threadRef, snapshot);
  const { governance, findings } = await fetchGovernance(context, threadRef.policyAt);
  const people = [...new Set([...speakers, ...[...thread.approvals, ...thread.lgtms].map(({ by }) => by)])];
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
