import type { Judgement } from "../gate/mandate.ts";
import { carriedOver, pinsOf } from "../gate/pins.ts";
import type { Blocker } from "../model/approval.ts";
import type { Books, ClusterRecord } from "../model/ledger.ts";
import { nudgesOf } from "../plan/due.ts";
import { knownOf } from "../plan/known.ts";
import { governanceAt, threadAt } from "./hearing.ts";
import type { Hub } from "./hub.ts";
import { formerNames, latestPlan, replacementsOn, rulesOver } from "./route-pull.ts";
import { seatsOf, type Survey } from "./survey.ts";
import type { PlanJob, Question } from "./work.ts";

/** These are lifted by a command alone. For the others, somebody must see a new plan. */
const NEEDS_NO_PLAN = new Set<Blocker["kind"]>(["held", "needs-apply", "needs-lgtm", "needs-unlock", "waits-for"]);

export function needsNewPlan(blockers: Blocker[]): boolean {
  return blockers.some(({ kind }) => !NEEDS_NO_PLAN.has(kind));
}

/** Something was applied since the question was planned, or is being applied. */
export function isStale(record: ClusterRecord, { convergedAt, particulars }: Question): boolean {
  return record.lock !== undefined || record.converged?.commit !== convergedAt || record.seq !== particulars.seq;
}

/** The threads on which `/plan` was asked for this cluster. */
export function askedToPlan(survey: Survey, books: Books): number[] {
  return seatsOf(survey)
    .filter((seat) => {
      const clusters = threadAt(seat, books).requests.plan?.clusters;
      return clusters && (clusters.length === 0 || clusters.includes(survey.cluster.name));
    })
    .map(({ number }) => number);
}

/** What to plan, and whom to ask, for a cluster that may not be applied as things stand. */
export async function questionOf(
  hub: Hub,
  survey: Survey,
  { blockers, unapproved, protection }: Pick<Judgement, "blockers" | "unapproved" | "protection">,
  books: Books,
): Promise<{ question: Question; job: PlanJob }> {
  const { cluster, tip, inputs, since, pulls, issue } = survey;
  const { name } = cluster;
  const record = books.cluster(name);
  const all = await Promise.all(
    [...pulls.map((pull) => ({ ...pull, authors: pull.seat.authors, policyAt: pull.seat.policyAt })), issue].map(
      async ({ seat, authors, policyAt, edits }) => ({
        target: { seat, authors, policyAt, edits, request: seat && threadAt(seat, books).requests.plan?.at },
        rules: rulesOver((await governanceAt(hub, policyAt ?? tip)).governance.policy, cluster, authors),
      }),
    ),
  );

  const wanted = [...unapproved, ...askedToPlan(survey, books)];
  let chosen = all.filter(({ target: { seat } }) => (seat ? wanted.includes(seat.number) : issue.cause !== undefined));
  if (chosen.length === 0 && needsNewPlan(blockers)) {
    // A pull request that needs no review must not approve a difference that a reviewed one may have caused.
    const answering = issue.cause || pulls.length === 0 ? all : all.slice(0, -1);
    const reviewed = answering.filter(({ rules }) => rules.approvals > 0);
    chosen = (reviewed.length > 0 ? reviewed : answering).slice(-1);
  }

  const threads = chosen.flatMap(({ target: { seat } }) => (seat ? [threadAt(seat, books)] : []));
  const plans = seatsOf(survey).flatMap((seat) => latestPlan(threadAt(seat, books), name) ?? []);
  const upgrade = threads.some(({ requests }) => requests.plan?.upgrade);
  const checks = [...new Set(chosen.flatMap(({ rules }) => rules.checks))];
  const job: PlanJob = {
    base: tip,
    replace: [...new Set(seatsOf(survey).flatMap((seat) => stillToReplace(name, threadAt(seat, books), books)))],
    pins: upgrade ? {} : carriedOver(record?.pins ?? {}, ...plans.map(({ plan }) => pinsOf(plan))),
    protection: { protect: protection.protect, maxDeletes: protection.maxDeletes },
    known: knownOf(record),
    checks,
    checksAt: chosen[0]?.target.policyAt ?? tip,
  };
  const seats = seatsOf(survey);
  const question: Question = {
    tip,
    since,
    blockers,
    seats,
    nudges: nudgesOf(
      seats.map(({ number }) => number),
      books,
    ),
    targets: chosen.map(({ target }) => target),
    particulars: { inputs, seq: record?.seq ?? 0, spec: cluster.file, checks, governs: formerNames(cluster) },
    convergedAt: record?.converged?.commit,
    adopt: !record?.converged && !record?.unfinished,
    startedAt: hub.host.clock.now(),
  };
  return { question, job };
}

function stillToReplace(name: string, thread: ReturnType<typeof threadAt>, books: Books): string[] {
  if (thread.requests.plan) return replacementsOn(thread, name);
  const own = books
    .cluster(name)
    ?.journal.filter(({ done, sources }) => done && sources.includes(String(thread.number)));
  return replacementsOn(thread, name).filter((address) => !own?.some((entry) => entry.address === address));
}
