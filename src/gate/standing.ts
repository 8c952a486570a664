import type { Blocker, Gate, Grant, Lapse, Standing } from "../model/approval.ts";
import { digestOf, type Digest } from "../model/digest.ts";
import type { Books } from "../model/ledger.ts";
import { GOVERNANCE, hasFailed, type PlanRecord } from "../model/plan.ts";
import { plansOf, type Approval, type Revision, type ThreadRecord } from "../model/thread.ts";
import { rulesFor } from "../spec/rules.ts";
import { counts, demandsOf, mayApprove, protectedUnder, unreadableIn, type Court, type Demand } from "./approvers.ts";
import { staysWithin } from "./coverage.ts";

/** A thread, with all that is needed to judge it. */
export interface Hearing {
  thread: ThreadRecord;
  court: Court;
  books: Pick<Books, "cluster">;
}

export function grantOf(thread: ThreadRecord, { plan, seq }: PlanRecord): Grant {
  return { source: String(thread.number), plan, seq };
}

/** Why an approval of one plan does not hold for another, if it does not. */
export function growthFrom(approved: PlanRecord, later: PlanRecord, hearing: Hearing): Lapse["why"] | undefined {
  if (approved.edits.token !== later.edits.token) return "edits-changed";
  if (approved.id === later.id) return undefined;
  const journal = hearing.books.cluster(later.plan.cluster)?.journal ?? [];
  return staysWithin(later, grantOf(hearing.thread, approved), journal) ? undefined : "plan-grew";
}

export function isVoid({ plan, seq }: PlanRecord, books: Pick<Books, "cluster">): boolean {
  return seq < (books.cluster(plan.cluster)?.voidBefore ?? 0);
}

/** Where one plan stands: who has approved it, and what is still owed. Holds and `/lgtm` belong to the whole thread. */
export function standingOf(record: PlanRecord, hearing: Hearing): Standing {
  const { thread, court } = hearing;
  const { cluster } = record.plan;
  const demands = demandsOf(record, thread.authors, court.governance);
  const rules = demands[0]?.rules;
  const guarded = protectedUnder(demands, record);
  const destroys = guarded.addresses.length > 0;

  const valid: Approval[] = [];
  const lapsed = new Map<string, Lapse>();
  for (const approval of thread.approvals.filter((one) => one.cluster === cluster)) {
    const why = lapseOf(approval, record, demands, hearing);
    if (why) lapsed.set(approval.by, { by: approval.by, why });
    else if (approval.allowDestroy || !destroys) valid.push(approval);
  }
  const approvedBy = [...new Set(valid.map(({ by }) => by))];
  const owed = demands.map((demand) => owedUnder(demand, approvedBy, destroys, hearing));
  const missing = Math.max(...owed.map((one) => one.missing));
  const from = [...new Map(owed.flatMap((one) => one.from).map((group) => [group.join(), group])).values()];

  const blockers: Blocker[] = record.plan.objections.map((finding) => ({ kind: "objection", cluster, finding }));
  if (hasFailed(record.plan)) blockers.push({ kind: "plan-failed", cluster });
  else if (lacksChecks(record, hearing)) blockers.push({ kind: "not-planned" });
  else if (missing > 0) {
    const gone = [...lapsed.values()].filter(({ by }) => !approvedBy.includes(by));
    blockers.push({ kind: "needs-approval", cluster, missing, from, lapsed: gone });
    if (destroys) blockers.push({ kind: "needs-allow-destroy", cluster, ...guarded });
    blockers.push(...unreadableIn(from, court).map((team): Blocker => ({ kind: "team-unreadable", team })));
  }
  const manual = cluster !== GOVERNANCE && rules?.apply === "manual";
  return { cluster, record, approvedBy, protected: guarded.addresses, manual, blockers };
}

/** The policy has gained a check since the plan was made. */
function lacksChecks({ plan, checks = [] }: PlanRecord, { thread, court }: Hearing): boolean {
  if (plan.cluster === GOVERNANCE) return false;
  return rulesFor(court.governance.policy, plan.cluster, thread.authors).checks.some((one) => !checks.includes(one));
}

function lapseOf(
  approval: Approval,
  record: PlanRecord,
  demands: Demand[],
  hearing: Hearing,
): Lapse["why"] | undefined {
  const { thread, court, books } = hearing;
  const approved = thread.plans[approval.plan];
  if (!approved) return "plan-grew";
  if (isVoid(approved, books)) return "voided";
  if (demands.some(({ rules }) => court.now - approval.at > (rules.approvalMaxAgeMs ?? Infinity))) return "expired";
  if (!mayApprove(approval.by, demands, thread.authors, court)) return "no-rights";
  return growthFrom(approved, record, hearing);
}

function owedUnder(demand: Demand, approvers: string[], destroys: boolean, { thread, court }: Hearing) {
  const { authors, kind } = thread;
  // `approvals: 0` trusts a merge. A direct push or drift has not even had that.
  const quorum = Math.max(demand.rules.approvals, destroys || kind === "issue" ? 1 : 0);
  if (quorum === 0) return { missing: 0, from: [] };
  const answers = (login: string, group: string[]) => counts(login, group, demand, authors, court);
  const counted = approvers.filter((login) => demand.groups.some((group) => answers(login, group)));
  const open = demand.groups.filter((group) => !counted.some((login) => answers(login, group)));
  const missing = Math.max(quorum - counted.length, open.length > 0 ? 1 : 0);
  const groups = open.length > 0 || missing === 0 ? open : [[...new Set(demand.groups.flat())]];
  const from = groups.map((group) => {
    const others = group.filter((name) => !counted.includes(name));
    const eligible = others.filter((name) => demand.rules.selfApproval || !authors.includes(name));
    return [eligible, others].find((names) => names.length > 0) ?? group;
  });
  return { missing, from };
}

/** `/lgtm` is given to a pull request's edits, and lasts while they stay the same. */
export function editsDigest(thread: ThreadRecord, revision?: Revision): Digest {
  return digestOf(Object.fromEntries(plansOf(thread, revision).map(({ plan, edits }) => [plan.cluster, edits.token])));
}

export function hasLgtm({ thread, court }: Hearing): boolean {
  const now = editsDigest(thread);
  return thread.lgtms.some(({ by, edits }) => edits === now && court.writers.has(by) && !thread.authors.includes(by));
}

export function holdsOf({ holds }: ThreadRecord): Blocker[] {
  return holds.map(({ by, reason }) => ({ kind: "held", by, reason }));
}

/** The gate for the current revision. `head` is the pull request's head now, where it is still open. */
export function gateOf(hearing: Hearing, head?: string): Gate {
  const { thread, court } = hearing;
  const revision = thread.revisions.at(-1);
  const records = plansOf(thread);
  const lgtm = hasLgtm(hearing);
  const blockers: Blocker[] = [];

  const inherited = court.findings.map((one) => ({ ...one, fix: `${one.fix} Mend it on the default branch first.` }));
  const findings = [...(head === undefined ? court.findings : inherited), ...(revision?.findings ?? [])];
  if (findings.length > 0) blockers.push({ kind: "bad-files", findings });
  if (!revision || (head !== undefined && revision.head !== head)) blockers.push({ kind: "not-planned" });
  else if (revision.untrusted) blockers.push({ kind: "needs-ok-to-test", head: revision.head });
  else if (revision.conflicts.length > 0) blockers.push({ kind: "conflict", files: revision.conflicts });
  else if (records.length < revision.plans.length) blockers.push({ kind: "not-planned" });
  const demands = records.flatMap((record) => demandsOf(record, thread.authors, court.governance));
  if (!lgtm && demands.some(({ rules }) => rules.requireLgtm)) blockers.push({ kind: "needs-lgtm" });
  blockers.push(...holdsOf(thread));
  return { blockers, clusters: records.map((record) => standingOf(record, hearing)), lgtm };
}
