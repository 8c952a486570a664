import type { ReviewContext } from "../../gate/approvals.ts";
import {
  approvalRequirements,
  membersOf,
  onCallFor,
  teamsIn,
  type ApprovalRequirement,
  type ApproverContext,
} from "../../gate/approvers.ts";
import { KINDS_OR_NONE, limitGovernance } from "../../gate/plan-rules.ts";
import type { Forge, PullRequest } from "../../model/forge.ts";
import type { LedgerSnapshot } from "../../model/ledger.ts";
import type { ThreadRecord } from "../../model/thread.ts";
import { presumedLabels } from "../../report/commit-status.ts";
import { rulesInForce } from "../../spec/rules.ts";
import { addOwnLabels, newThreadRecord } from "../../state/thread.ts";
import type { ActionContext } from "../action-context.ts";
import { fetchGovernance } from "../fetch-policy.ts";
import type { ThreadRef } from "../work.ts";

export function pullRef(
  { number, author, state, head, mergedAt, labels, fork }: PullRequest,
  policyAt: string,
): ThreadRef {
  return { number, kind: "pull", authors: [author], state, head, mergedAt, labels, policyAt, ...(fork && { fork }) };
}

/** Of a cluster issue that is open. */
export function issueRef(number: number, authors: string[], policyAt: string): ThreadRef {
  return { number, kind: "issue", authors, state: "merged", labels: [], policyAt };
}

export function threadRecord({ number, kind, authors }: ThreadRef, snapshot: LedgerSnapshot): ThreadRecord {
  const thread = snapshot.thread(number) ?? newThreadRecord(number, kind, authors);
  // This comes before any transition, which may take away the reason for a label.
  return thread.labels || kind === "issue" ? thread : addOwnLabels(thread, presumedLabels(thread));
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
  // A plan is also judged without the rules that select it by its kind.
  const cases = [...new Set(KINDS_OR_NONE.map((kind) => limitGovernance(governance, kind)))].flatMap((limited) =>
    Object.values(thread.plans).map((record) => [record, thread.authors, limited] as const),
  );
  const requirements = cases.flatMap((one) => approvalRequirements(...one));
  const mayHaveEmergency = commenters.length > 0 || thread.approvals.some(({ emergency }) => emergency);
  const { authors, revisions } = thread;
  const unplanned = commenters.length > 0 ? (revisions.at(-1)?.reserved ?? []) : [];
  const groups = [
    ...unplanned.flatMap(({ names }) => rulesInForce(governance.policy, { names, authors }).emergency ?? []),
    ...requirements.flatMap((requirement) => requirement.groups),
    ...(mayHaveEmergency ? cases.flatMap((one) => onCallFor(...one)) : []),
  ];
  const [rights, teams] = await Promise.all([
    Promise.all(people.map((login) => forge.canWrite(login))),
    Promise.all(teamsIn(groups).map(async (team) => [team, await forge.teamMembers(team)] as const)),
  ]);
  const writers = new Set(people.filter((_, index) => rights[index]));
  const known = { governance, findings, writers, teams: new Map(teams), now: host.clock.now() };
  const others = await fetchOtherApprovers(forge, requirements, thread.authors, known);
  return { thread, approverContext: { ...known, ...others }, snapshot };
}

/** Where an author has approved or commented: whether anybody else could approve. */
async function fetchOtherApprovers(
  forge: Forge,
  requirements: ApprovalRequirement[],
  authors: string[],
  known: Pick<ApproverContext, "writers" | "teams">,
): Promise<Pick<ApproverContext, "allWriters" | "nonWriters">> {
  const nonWriters = new Set<string>();
  const active = authors.filter((author) => known.writers.has(author));
  const groups =
    active.length === 0 ? [] : requirements.flatMap(({ rule, groups }) => (rule.selfApproval ? [] : groups));
  for (const members of groups.map((group) => membersOf(group, known))) {
    if (!members.some((member) => active.includes(member))) continue;
    for (const other of members.filter((member) => !authors.includes(member))) {
      // One who can is enough.
      if (await forge.canWrite(other)) break;
      nonWriters.add(other);
    }
  }
  const isListComplete = groups.some((group) => group.length === 0) && (await forge.isPersonalRepository());
  return { nonWriters, allWriters: isListComplete ? await forge.writers() : undefined };
}
