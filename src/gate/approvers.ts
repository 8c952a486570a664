import { changesOf, GOVERNANCE, type PlanRecord } from "../model/plan.ts";
import type { Governance, Rules } from "../model/policy.ts";
import type { Finding } from "../model/problem.ts";
import { rulesFor } from "../spec/rules.ts";
import { findProtected } from "./protected.ts";

/** The rules that a thread is judged by, and what GitHub says about the people in it. */
export interface ApproverContext {
  governance: Governance;
  /** What is wrong with the policy, OWNERS or CODEOWNERS. Any of it shuts the gate. */
  findings: Finding[];
  /** Those who were asked about and have write access. */
  writers: ReadonlySet<string>;
  /** Everyone with write access. It is asked for only when an author approves. */
  allWriters?: string[];
  teams: ReadonlyMap<string, string[] | "unreadable">;
  now: number;
}

/** Each group owes one approval, and all together `rules.approvals`. An empty group is anyone with write access. */
export interface ApprovalRequirement {
  rules: Rules;
  groups: string[][];
}

type Subject = Pick<PlanRecord, "edits" | "spec" | "governs" | "guarded"> & { plan: { cluster: string } };

/** A change to the policy answers to the rules of every cluster that it touches, a renaming to those of the old name. */
export function approvalRequirements(
  subject: Subject,
  authors: string[],
  { policy, ownersOf }: Governance,
): ApprovalRequirement[] {
  const requirement = (cluster: string | undefined, files: string[]): ApprovalRequirement => {
    const rules = rulesFor(policy, cluster, authors);
    if (rules.approvers) return { rules, groups: [rules.approvers] };
    const fallback = subject.spec === undefined ? [] : ownersOf(subject.spec).approvers;
    const owned = files.map((file) => ownersOf(file).approvers).map((own) => (own.length > 0 ? own : fallback));
    const named = [...new Map(owned.map((group) => [[...group].sort().join(), group])).values()].filter(
      (group) => group.length > 0,
    );
    return { rules, groups: named.length > 0 ? named : [fallback] };
  };
  const { files } = subject.edits;
  const { cluster: own } = subject.plan;
  const all = [...files, ...(subject.guarded ?? [])];
  return [own === GOVERNANCE ? undefined : own, ...(subject.governs ?? [])].map((cluster) => requirement(cluster, all));
}

/** The changes that need `--allow-destroy` under any of the demands. */
export function protectedUnder(
  requirements: ApprovalRequirement[],
  { plan }: PlanRecord,
): ReturnType<typeof findProtected> {
  const limits = requirements.flatMap(({ rules }) => rules.maxDeletes ?? []);
  const protect = requirements.flatMap(({ rules }) => rules.protect);
  return findProtected(changesOf(plan), { protect, maxDeletes: limits.length > 0 ? Math.min(...limits) : undefined });
}

export function teamsIn(requirements: ApprovalRequirement[]): string[] {
  return [...new Set(requirements.flatMap(({ groups }) => groups.flat().filter(isTeam)))];
}

export function unreadableTeams(groups: string[][], approverContext: ApproverContext): string[] {
  return [...new Set(groups.flat())].filter((name) => isTeam(name) && !Array.isArray(approverContext.teams.get(name)));
}

export function isInGroup(login: string, group: string[], approverContext: ApproverContext): boolean {
  return (
    approverContext.writers.has(login) && (group.length === 0 || membersOf(group, approverContext).includes(login))
  );
}

/** The author counts only with `selfApproval`, or where nobody else could approve. */
export function countsAsApprover(
  login: string,
  group: string[],
  { rules }: ApprovalRequirement,
  authors: string[],
  approverContext: ApproverContext,
): boolean {
  if (!isInGroup(login, group, approverContext)) return false;
  if (!authors.includes(login) || rules.selfApproval) return true;
  if (!approverContext.allWriters || unreadableTeams([group], approverContext).length > 0) return false;
  const members = membersOf(group, approverContext);
  const possible = approverContext.allWriters.filter((writer) => group.length === 0 || members.includes(writer));
  return possible.every((writer) => authors.includes(writer));
}

export function mayApprove(
  login: string,
  requirements: ApprovalRequirement[],
  authors: string[],
  approverContext: ApproverContext,
): boolean {
  return requirements.some((requirement) =>
    requirement.groups.some((group) => countsAsApprover(login, group, requirement, authors, approverContext)),
  );
}

function membersOf(group: string[], approverContext: ApproverContext): string[] {
  return group.flatMap((name) => {
    const members = isTeam(name) ? approverContext.teams.get(name) : [name];
    return Array.isArray(members) ? members : [];
  });
}

function isTeam(name: string): boolean {
  return name.startsWith("@");
}
