import { distinctBy } from "../lib/distinct.ts";
import { kindOfPlan } from "../model/plan-kind.ts";
import { GOVERNANCE, type Edits, type PlanRecord } from "../model/plan-record.ts";
import type { ClusterPlan } from "../model/plan.ts";
import type { ApprovalRule, Governance, RulesInForce } from "../model/policy.ts";
import type { Finding } from "../model/problem.ts";
import { hasPlanRules, rulesInForce } from "../spec/rules.ts";

/** The policy and owners that apply to a thread, and what GitHub says about the people in it. */
export interface ApproverContext {
  governance: Governance;
  /** What is wrong with the policy, OWNERS or CODEOWNERS. Any of it shuts the gate. */
  findings: Finding[];
  /** Those who were asked about and have write access. */
  writers: ReadonlySet<string>;
  /** Those who were asked about and have none. */
  nonWriters: ReadonlySet<string>;
  /** Everyone with write access, where GitHub can tell. It is fetched only when an author approves. */
  allWriters?: string[];
  teams: ReadonlyMap<string, string[] | "unreadable">;
  now: number;
}

/** Each group owes one approval, and all together `rule.approvals`. An empty group is anyone with write access. */
export interface ApprovalRequirement {
  rule: ApprovalRule;
  groups: string[][];
}

type PlanSubject = Pick<PlanRecord, "spec" | "bases" | "governs" | "guarded" | "previewOf" | "isTemplate"> & {
  plan: { cluster: string } & Partial<ClusterPlan<unknown>>;
  edits: Pick<Edits, "files" | "upstream" | "exclusions">;
};

/** An edit to the policy is under the rules of every cluster that it touches, and a rename under those of both names. */
export function rulesForPlan(
  { plan, edits, governs = [], previewOf }: PlanSubject,
  authors: string[],
  { policy }: Governance,
): RulesInForce {
  const names = [plan.cluster === GOVERNANCE ? undefined : (previewOf?.template ?? plan.cluster), ...governs];
  return rulesInForce(policy, { names, authors, plan: hasPlanRules(policy) ? kindOfPlan({ plan, edits }) : undefined });
}

export function approvalRequirements(
  subject: PlanSubject,
  authors: string[],
  governance: Governance,
): ApprovalRequirement[] {
  return rulesForPlan(subject, authors, governance).approvalRules.map((rule) => ({
    rule,
    groups: rule.approvers ? [rule.approvers] : ownerGroups(subject, governance),
  }));
}

/** The distinct sets of owners of the edited files. The spec's owners stand in for a file that has none, and answer for its bases and for the outputs that it reads. */
function ownerGroups({ edits, guarded = [], spec, bases = [] }: PlanSubject, { ownersOf }: Governance): string[][] {
  const fallback = spec === undefined ? [] : ownersOf(spec).approvers;
  const owners = [...edits.files, ...guarded].map((file) => ownersOf(file).approvers);
  if (edits.upstream || edits.files.some((file) => bases.includes(file))) owners.push(fallback);
  const groups = owners.map((group) => (group.length > 0 ? group : fallback)).filter((group) => group.length > 0);
  return groups.length > 0 ? distinctBy(groups, (group) => [...group].sort().join()) : [fallback];
}

/** The lists that somebody must be in to declare an emergency. An edit to the policy has no apply, and so no emergency. */
export function onCallFor(subject: PlanSubject, authors: string[], governance: Governance): string[][] {
  return subject.plan.cluster === GOVERNANCE ? [] : (rulesForPlan(subject, authors, governance).emergency ?? []);
}

/** The author counts too. */
export function isOnCall(login: string, onCall: string[][], context: ApproverContext): boolean {
  return onCall.length > 0 && onCall.every((group) => isInGroup(login, group, context));
}

export function teamsIn(groups: string[][]): string[] {
  return [...new Set(groups.flat().filter(isTeam))];
}

export function unreadableTeams(groups: string[][], { teams }: ApproverContext): string[] {
  return [...new Set(groups.flat())].filter((name) => isTeam(name) && !Array.isArray(teams.get(name)));
}

export function isInGroup(login: string, group: string[], context: ApproverContext): boolean {
  return context.writers.has(login) && (group.length === 0 || membersOf(group, context).includes(login));
}

/** The author counts only with `selfApproval`, or where it is proven that nobody else could approve. */
export function countsAsApprover(
  login: string,
  group: string[],
  { rule }: ApprovalRequirement,
  authors: string[],
  context: ApproverContext,
): boolean {
  if (!isInGroup(login, group, context)) return false;
  if (!authors.includes(login) || rule.selfApproval) return true;
  const isAuthor = (name: string) => authors.includes(name);
  // A list that lacks the author, who can write, is not complete.
  if (group.length === 0)
    return (context.allWriters?.includes(login) ?? false) && (context.allWriters ?? []).every(isAuthor);
  if (unreadableTeams([group], context).length > 0) return false;
  return membersOf(group, context).every((member) => isAuthor(member) || context.nonWriters.has(member));
}

export function mayApprove(
  login: string,
  requirements: ApprovalRequirement[],
  authors: string[],
  context: ApproverContext,
): boolean {
  return requirements.some((requirement) =>
    requirement.groups.some((group) => countsAsApprover(login, group, requirement, authors, context)),
  );
}

export function membersOf(group: string[], { teams }: Pick<ApproverContext, "teams">): string[] {
  return group.flatMap((name) => {
    const members = isTeam(name) ? teams.get(name) : [name];
    return Array.isArray(members) ? members : [];
  });
}

function isTeam(name: string): boolean {
  return name.startsWith("@");
}
