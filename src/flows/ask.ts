import { planRecord, withRevision } from "../gate/revisions.ts";
import { standingOf } from "../gate/standing.ts";
import type { Blocker } from "../model/approval.ts";
import { canonical } from "../model/digest.ts";
import { blankRecord, type Books, type ClusterRecord } from "../model/ledger.ts";
import { GOVERNANCE, hasFailed, type PlanRecord } from "../model/plan.ts";
import { plansOf, type ThreadRecord } from "../model/thread.ts";
import { nudgesOf } from "../plan/due.ts";
import { adopt, matchesAlready } from "./adopt.ts";
import { issueFor } from "./cluster-issue.ts";
import { clearDrift, hasDrifted } from "./drift.ts";
import { hear, threadAt } from "./hearing.ts";
import type { Hub } from "./hub.ts";
import { isStale, needsNewPlan } from "./question.ts";
import { parkedAt } from "./run-apply.ts";
import { holding } from "./survey.ts";
import { twinsAmong } from "./twins.ts";
import type { Asking, Done, Question, Seat } from "./work.ts";

/**
 * Puts a blocked cluster's new plan before the people who can approve it, and parks the cluster until they do.
 * Nothing when the question has gone out of date, or has answered itself.
 */
export async function ask(hub: Hub, given: Asking, mayResume: boolean): Promise<Done | undefined> {
  const done = await withTwins(hub, given);
  const { question, drafted, result } = done;
  const { name } = result;
  const { inputs } = question.particulars;
  if (result.result === "postponed") return { ...done, seats: [] };
  if (question.adopt && drafted && matchesAlready(drafted.plan)) return adopt(hub, done);
  if (question.drift && (!drafted || hasFailed(drafted.plan))) return { result, seats: [] };
  if (question.drift && drafted && !hasDrifted(drafted.plan)) return clearDrift(hub, done);

  const opened = await issueFor(hub, done);
  const targets = (drafted ? question.targets : []).flatMap((target) => {
    const seat = target.seat?.kind === "pull" ? target.seat : opened;
    const record = drafted && planRecord({ ...drafted, ...question.particulars, edits: target.edits });
    return seat && record ? [{ ...target, seat, record }] : [];
  });
  const seats = [...question.seats.filter(({ kind }) => kind === "pull" || !opened), ...(opened ? [opened] : [])];
  const asked = {
    ...result,
    result: result.result === "failed" ? "failed" : "blocked",
    blockers: question.blockers,
  } as const;

  const { recorded, known: before } = await hub.ledger.update(`Ask about ${name}`, (books) => {
    const known = books.cluster(name) ?? blankRecord(name);
    const rival =
      opened && known.issue !== undefined && ![opened, ...question.seats].some(({ number }) => number === known.issue);
    if (isStale(known, question) || rival) return { result: { recorded: false, known } };
    // Where no thread answers for it, those that were last told can still free it.
    const told = seats.length > 0 ? seats.map(({ number }) => number) : known.threads;
    const nudges =
      seats.length > 0
        ? Object.fromEntries(told.map((number) => [number, question.nudges[number] ?? 0]))
        : nudgesOf(told, books);
    const record: ClusterRecord = {
      ...known,
      since: known.since ?? question.since,
      threads: told,
      issue: opened?.number ?? known.issue,
      parked: question.blockers.length > 0 ? parkedAt(hub, asked, inputs, nudges) : known.parked,
      ...(question.drift ? { drifted: true, parked: { why: "blocked", inputs, nudges } } : {}),
    };
    const threads = targets.map((target) => withPlan(hub, question, target, books));
    return { write: { clusters: [record], threads }, result: { recorded: true, known } };
  });
  if (!recorded) {
    if (opened?.created && opened.number !== before.issue) await hub.forge.closeIssue(opened.number);
    return undefined;
  }
  if (question.blockers.length === 0) {
    const drifted = question.drift && result.result === "no-changes";
    return { ...done, result: drifted ? { ...result, result: "changes" } : result, seats: [], shows: seats };
  }
  const owed = await owedFor(hub, targets);
  // The new plan needs nobody: its threads need no review, or approvals that they have already cover it.
  if (mayResume && owed?.length === 0 && needsNewPlan(question.blockers)) {
    await unpark(hub, name);
    return undefined;
  }
  const asks = [
    ...new Set([...targets.map(({ seat }) => seat.number), ...(await holding(hub, seats, question.blockers))]),
  ];
  return {
    ...done,
    result: { ...asked, blockers: stillInTheWay(question.blockers, owed) },
    seats,
    asks,
    also: seats.length > 0 ? done.also : before.threads,
  };
}

async function withTwins({ repo, ledger }: Hub, done: Asking): Promise<Asking> {
  const { drafted, question } = done;
  if (!drafted) return done;
  const checked = await twinsAmong(await repo.tree(question.tip), [drafted.plan], await ledger.read());
  return { ...done, drafted: { ...drafted, plan: checked(drafted.plan) } };
}

type Target = Question["targets"][number] & { seat: Seat; record: PlanRecord };

/** The thread's other clusters keep their plans. */
function withPlan(hub: Hub, { tip, startedAt }: Question, target: Target, books: Books): ThreadRecord {
  const { seat, record, request, authors, policyAt } = target;
  const known = threadAt(seat, books);
  const old = plansOf(known);
  const isSame = ({ plan }: PlanRecord) => plan.cluster === record.plan.cluster;
  const records = old.some(isSame) ? old.map((one) => (isSame(one) ? record : one)) : [...old, record];
  records.sort((a, b) => Number(a.plan.cluster === GOVERNANCE) - Number(b.plan.cluster === GOVERNANCE));
  const requests = { ...known.requests, plan: known.requests.plan?.at === request ? undefined : known.requests.plan };
  const thread = { ...known, authors: [...new Set([...known.authors, ...authors])], policyAt, requests };
  return withRevision(thread, { head: tip, startedAt, findings: [], conflicts: [], url: hub.url }, records);
}

/** What the new plan still needs on the threads that it was put to. Nothing when there is no new plan. */
async function owedFor(hub: Hub, targets: Target[]): Promise<Blocker[] | undefined> {
  if (targets.length === 0) return undefined;
  const books = await hub.ledger.read();
  const owed: Blocker[] = [];
  for (const { seat, record } of targets) {
    const hearing = await hear(hub, seat, books);
    const { findings } = hearing.court;
    owed.push(
      ...(findings.length > 0 ? [{ kind: "bad-files" as const, findings }] : []),
      ...standingOf(record, hearing).blockers,
    );
  }
  return owed;
}

const OF_THE_PLAN = new Set<Blocker["kind"]>([
  "not-planned",
  "plan-failed",
  "objection",
  "needs-approval",
  "needs-allow-destroy",
]);

/** What was said of the old plan gives way to what is true of the new one. */
function stillInTheWay(blockers: Blocker[], owed: Blocker[] | undefined): Blocker[] {
  const all = owed ? [...blockers.filter(({ kind }) => !OF_THE_PLAN.has(kind)), ...owed] : blockers;
  return all.length === 0 ? blockers : [...new Map(all.map((one) => [canonical(one), one])).values()];
}

async function unpark({ ledger }: Hub, name: string): Promise<void> {
  await ledger.update(`Resume ${name}`, (books) => {
    const record = books.cluster(name);
    return { write: record && { clusters: [{ ...record, parked: undefined, unfinished: true }] }, result: undefined };
  });
}
