import { changesOf, GOVERNANCE, type PlanRecord } from "../model/plan.ts";
import type { Governance, Rules } from "../model/policy.ts";
import type { Finding } from "../model/problem.ts";
import { rulesFor } from "../spec/rules.ts";
import { protectedIn } from "./protected.ts";

/** The rules that a thread is judged by, and what GitHub says about the people in it. */
export interface Court {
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
export interface Demand {
  rules: Rules;
  groups: string[][];
}

type Subject = Pick<PlanRecord, "edits" | "spec" | "governs" | "guarded"> & { plan: { cluster: string } };

/** A change to the policy answers to the rules of every cluster that it touches, a renaming to those of the old name. */
export function demandsOf(subject: Subject, authors: string[], { policy, ownersOf }: Governance): Demand[] {
  const demand = (cluster: string | undefined, files: string[]): Demand => {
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
  return [own === GOVERNANCE ? undefined : own, ...(subject.governs ?? [])].map((cluster) => demand(cluster, all));
}

/** The changes that need `--allow-destroy` under any of the demands. */
export function protectedUnder(demands: Demand[], { plan }: PlanRecord): ReturnType<typeof protectedIn> {
  const limits = demands.flatMap(({ rules }) => rules.maxDeletes ?? []);
  const protect = demands.flatMap(({ rules }) => rules.protect);
  return protectedIn(changesOf(plan), { protect, maxDeletes: limits.length > 0 ? Math.min(...limits) : undefined });
}

export function teamsIn(demands: Demand[]): string[] {
  return [...new Set(demands.flatMap(({ groups }) => groups.flat().filter(isTeam)))];
}

export function unreadableIn(groups: string[][], court: Court): string[] {
  return [...new Set(groups.flat())].filter((name) => isTeam(name) && !Array.isArray(court.teams.get(name)));
}

export function isIn(login: string, group: string[], court: Court): boolean {
  return court.writers.has(login) && (group.length === 0 || membersOf(group, court).includes(login));
}

/** The author counts only with `selfApproval`, or where nobody else could approve. */
export function counts(login: string, group: string[], { rules }: Demand, authors: string[], court: Court): boolean {
  if (!isIn(login, group, court)) return false;
  if (!authors.includes(login) || rules.selfApproval) return true;
  if (!court.allWriters || unreadableIn([group], court).length > 0) return false;
  const members = membersOf(group, court);
  const possible = court.allWriters.filter((writer) => group.length === 0 || members.includes(writer));
  return possible.every((writer) => authors.includes(writer));
}

export function mayApprove(login: string, demands: Demand[], authors: string[], court: Court): boolean {
  return demands.some((demand) => demand.groups.some((group) => counts(login, group, demand, authors, court)));
}

function membersOf(group: string[], court: Court): string[] {
  return group.flatMap((name) => {
    const members = isTeam(name) ? court.teams.get(name) : [name];
    return Array.isArray(members) ? members : [];
  });
}

function isTeam(name: string): boolean {
  return name.startsWith("@");
}
