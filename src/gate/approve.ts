import type { Refusal } from "../model/approval.ts";
import { changesOf, hasFailed, type PlanRecord } from "../model/plan.ts";
import { planFor, plansOf, type Approval, type Revision } from "../model/thread.ts";
import { demandsOf, isIn, mayApprove, unreadableIn } from "./approvers.ts";
import { protectedIn } from "./protected.ts";
import { shownDuring } from "./revisions.ts";
import { growthFrom, type Hearing } from "./standing.ts";

/** Somebody who began to type before the plan grew has not seen what was added. */
export const JUST_NOW_MS = 30_000;

export interface Approving {
  by: string;
  at: number;
  clusters: string[];
  allowDestroy: boolean;
  plan?: string;
  review?: number;
}

/** Binds an approval to the plans that were on show when it was given. */
export function approve(request: Approving, hearing: Hearing): { approvals: Approval[]; refusals: Refusal[] } {
  const refuse = (...refusals: Refusal[]) => ({ approvals: [], refusals });
  const earlier = shownDuring(hearing.thread, request.at - JUST_NOW_MS, request.at);
  const revision = earlier.pop();
  if (!revision) return refuse({ kind: "no-plan-shown" });
  if (request.plan !== undefined && request.plan !== revision.id) {
    return refuse({ kind: "other-plan", named: request.plan, shown: revision.id });
  }
  const shown = plansOf(hearing.thread, revision);
  if (shown.length === 0) return refuse({ kind: revision.untrusted ? "no-plan-shown" : "nothing-to-approve" });
  const known = shown.map(({ plan }) => plan.cluster);
  const unknown = request.clusters.filter((cluster) => !known.includes(cluster));
  if (unknown.length > 0)
    return refuse(...unknown.map((cluster): Refusal => ({ kind: "unknown-cluster", cluster, known })));
  const named = request.clusters.length > 0;
  if (request.allowDestroy && !named) return refuse({ kind: "name-the-cluster", clusters: known });

  const verdicts = shown
    .filter(({ plan }) => !named || request.clusters.includes(plan.cluster))
    .map((record) => {
      const person = personRefusals(request.by, record, hearing);
      const grew = request.plan === undefined && earlier.some((before) => hasGrown(before, record, hearing));
      const plan = [...planRefusals(request, record, hearing), ...(grew ? [justGrew(revision)] : [])];
      return { record, person, plan };
    });
  // A plain `/approve` is for the clusters that its writer answers for, if there are any.
  const theirs = verdicts.filter(({ person }) => person.length === 0);
  const meant = named || theirs.length === 0 ? verdicts : theirs;
  const { by, at, allowDestroy, review } = request;
  const refusals = meant.flatMap(({ person, plan }) => [...person, ...plan]);
  return {
    approvals: meant
      .filter(({ person, plan }) => person.length + plan.length === 0)
      .map(({ record }) => ({ by, at, allowDestroy, review, cluster: record.plan.cluster, plan: record.id })),
    refusals: [...new Map(refusals.map((refusal) => [JSON.stringify(refusal), refusal])).values()],
  };
}

function justGrew({ id }: Revision): Refusal {
  return { kind: "plan-just-grew", plan: id };
}

/** A first plan has not grown: there was nothing else that its approver could have meant. */
function hasGrown(before: Revision | undefined, record: PlanRecord, hearing: Hearing): boolean {
  if (!before) return true;
  if (plansOf(hearing.thread, before).every(({ plan }) => hasFailed(plan))) return false;
  const old = planFor(hearing.thread, record.plan.cluster, before);
  return !old || growthFrom(old, record, hearing) !== undefined;
}

function personRefusals(by: string, record: PlanRecord, { thread, court }: Hearing): Refusal[] {
  const demands = demandsOf(record, thread.authors, court.governance);
  if (mayApprove(by, demands, thread.authors, court)) return [];
  const groups = demands.flatMap((demand) => demand.groups);
  const unreadable = unreadableIn(groups, court).map((team): Refusal => ({ kind: "team-unreadable", team }));
  const own: Refusal[] = thread.authors.includes(by) ? [{ kind: "own-change" }] : [];
  if (groups.some((group) => isIn(by, group, court))) return own;
  return [...own, { kind: "not-an-approver", cluster: record.plan.cluster, from: groups }, ...unreadable];
}

function planRefusals({ allowDestroy }: Approving, record: PlanRecord, { thread, court }: Hearing): Refusal[] {
  const { cluster } = record.plan;
  if (hasFailed(record.plan)) return [{ kind: "plan-failed", cluster }];
  const [demand] = demandsOf(record, thread.authors, court.governance);
  const { addresses } = protectedIn(changesOf(record.plan), demand?.rules ?? { protect: [] });
  return addresses.length > 0 && !allowDestroy ? [{ kind: "needs-allow-destroy", cluster, addresses }] : [];
}
