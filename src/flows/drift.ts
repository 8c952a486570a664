import type { Books, ClusterRecord } from "../model/ledger.ts";
import { hasFailed, type ClusterPlan } from "../model/plan.ts";
import type { Hub } from "./hub.ts";
import { SICK_NODES } from "./plan.ts";
import { isStale, questionOf } from "./question.ts";
import { seatsOf, type Survey } from "./survey.ts";
import type { Asking, Done, Work } from "./work.ts";

/** It matches git as far as the ledger knows, and nothing but an earlier drift holds it up. */
export function mayHaveDrifted({ lock, parked, drifted, retired, needsPerson }: ClusterRecord): boolean {
  return !lock && !retired && !needsPerson && (!parked || (drifted === true && parked.why === "blocked"));
}

/** A plan of a cluster that should have no changes, for its cluster issue. */
export async function driftWork(hub: Hub, survey: Survey, books: Books): Promise<Work> {
  const { cluster, rules, issue } = survey;
  const unapproved = seatsOf(survey).map(({ number }) => number);
  const { question, job } = await questionOf(hub, survey, { blockers: [], unapproved, protection: rules }, books);
  const target = question.targets.find(({ seat }) => seat?.kind === "issue") ?? { authors: [], edits: issue.edits };
  return {
    cluster: cluster.name,
    phase: "plan",
    environment: rules.planEnvironment,
    wave: 0,
    job: { ...job, checks: rules.checks, nodes: true },
    question: {
      ...question,
      particulars: { ...question.particulars, checks: rules.checks },
      targets: [target],
      drift: true,
    },
  };
}

/**
 * Nothing would change. Volatile differences do not count, nor do files that every fresh checkout lacks.
 */
export function isClean({ stages, objections }: ClusterPlan<unknown>): boolean {
  const idle = stages.every(
    (stage) =>
      stage.kind === "planned" &&
      stage.changes.every(({ volatile, local }) => volatile !== undefined || local === true),
  );
  return idle && objections.length === 0;
}

export function hasDrifted(plan: ClusterPlan<unknown>): boolean {
  return !hasFailed(plan) && (!isClean(plan) || plan.warnings.some(({ at }) => at?.key === SICK_NODES));
}

/** The drift is gone by other means, so its issue closes. */
export function clearDrift(hub: Hub, done: Asking): Promise<Done> {
  const result = { ...done.result, result: "no-changes" as const };
  return hub.ledger.update<Done>(`${result.name} has not drifted`, (books) => {
    const record = books.cluster(result.name);
    if (!record?.drifted || isStale(record, done.question)) return { result: { result, seats: [] } };
    const cleared = { ...record, drifted: undefined, parked: undefined, issue: undefined, threads: [] };
    const also = record.issue === undefined ? [] : [record.issue];
    return { write: { clusters: [cleared] }, result: { result, seats: [], also, closes: record.issue } };
  });
}
