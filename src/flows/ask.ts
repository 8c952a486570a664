import { converged } from "../apply/journal.ts";
import { planRecord, withRevision } from "../gate/revisions.ts";
import { standingOf } from "../gate/standing.ts";
import { digestOf } from "../model/digest.ts";
import { blankRecord, type Books, type ClusterRecord } from "../model/ledger.ts";
import { GOVERNANCE, type ClusterPlan, type PlanRecord } from "../model/plan.ts";
import { plansOf, type ThreadRecord } from "../model/thread.ts";
import { issueText } from "../report/outcome.ts";
import { hear, threadAt } from "./hearing.ts";
import type { Hub } from "./hub.ts";
import { prefixAt } from "./listen.ts";
import { needsNewPlan } from "./question.ts";
import { parkedAt } from "./run-apply.ts";
import type { Done, Question, Seat } from "./work.ts";

type Asking = Done & { question: Question };

/**
 * Puts a blocked cluster's new plan before the people who can approve it, and parks the cluster until they do.
 * Nothing when the question has gone out of date, or has answered itself.
 */
export async function ask(hub: Hub, done: Asking, mayResume: boolean): Promise<Done | undefined> {
  const { question, drafted, result } = done;
  const { name } = result;
  if (result.result === "postponed") return { ...done, seats: [] };
  if (question.adopt && drafted && isEmpty(drafted.plan)) return adopt(hub, done);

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

  const current = await hub.ledger.update(`Ask about ${name}`, (books) => {
    const known = books.cluster(name) ?? blankRecord(name);
    const rival =
      opened && known.issue !== undefined && ![opened, ...question.seats].some(({ number }) => number === known.issue);
    if (isStale(known, question) || rival) return { result: false };
    const nudges = Object.fromEntries(seats.map(({ number }) => [number, question.nudges[number] ?? 0]));
    const record: ClusterRecord = {
      ...known,
      since: known.since ?? question.since,
      threads: seats.map(({ number }) => number),
      issue: opened?.number ?? known.issue,
      parked: question.blockers.length > 0 ? parkedAt(hub, asked, question.particulars.inputs, nudges) : known.parked,
    };
    const threads = targets.map((target) => withPlan(hub, question, target, books));
    return { write: { clusters: [record], threads }, result: true };
  });
  if (!current) {
    if (opened && !question.seats.some(({ number }) => number === opened.number))
      await hub.forge.closeIssue(opened.number);
    return undefined;
  }
  if (question.blockers.length === 0) return { ...done, seats: [], shows: seats };
  if (mayResume && (await answersItself(hub, question, targets))) {
    await unpark(hub, name);
    return undefined;
  }
  return { ...done, result: asked, seats };
}

function isEmpty({ stages, objections }: ClusterPlan<unknown>): boolean {
  const idle = stages.every(
    (stage) =>
      stage.kind === "planned" && stage.outputs.length === 0 && stage.changes.every(({ volatile }) => volatile),
  );
  return idle && objections.length === 0;
}

function isStale(record: ClusterRecord, { convergedAt, particulars }: Question): boolean {
  return record.lock !== undefined || record.converged?.commit !== convergedAt || record.seq !== particulars.seq;
}

/** A cluster that Slipway has never applied, and that already matches, is recorded as it is. */
async function adopt(hub: Hub, { question, result }: Asking): Promise<Done | undefined> {
  const { name } = result;
  const state = { commit: question.tip, inputs: question.particulars.inputs, at: hub.host.clock.now() };
  return hub.ledger.update(`Record ${name} as it is`, (books) => {
    const known = books.cluster(name) ?? blankRecord(name);
    if (isStale(known, question)) return { result: undefined };
    return {
      write: { clusters: [{ ...converged(known, state), since: question.tip, issue: undefined }] },
      result: {
        result: { ...result, result: "no-changes" },
        seats: question.seats,
        closes: known.issue,
      } satisfies Done,
    };
  });
}

/** The cluster issue, if the question is for it: the open one, or a new one. */
async function issueFor(hub: Hub, { question, result, drafted }: Asking): Promise<Seat | undefined> {
  const target = question.targets.find(({ seat }) => seat?.kind !== "pull");
  if (!target || !drafted) return undefined;
  const { seat, authors, policyAt = question.tip } = target;
  if (seat && (await hub.forge.issue(seat.number)).open) return seat;
  const prefix = await prefixAt(hub, question.tip);
  const { title, body } = issueText({ cluster: result.name, blocker: question.blockers[0], prefix });
  const marker = `<!-- slipway:issue ${digestOf([result.name, hub.run, hub.job, question.startedAt])} -->`;
  const { number } = await hub.forge.createIssue({ title, body: `${body}\n${marker}` });
  return { number, kind: "issue", authors, state: "merged", labels: [], policyAt };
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

/** The new plan needs nobody: its threads need no review, or approvals that they have already cover it. */
async function answersItself(hub: Hub, { blockers }: Question, targets: Target[]): Promise<boolean> {
  if (targets.length === 0 || !needsNewPlan(blockers)) return false;
  const books = await hub.ledger.read();
  for (const { seat, record } of targets) {
    const hearing = await hear(hub, seat, books);
    if (hearing.court.findings.length + standingOf(record, hearing).blockers.length > 0) return false;
  }
  return true;
}

async function unpark({ ledger }: Hub, name: string): Promise<void> {
  await ledger.update(`Resume ${name}`, (books) => {
    const record = books.cluster(name);
    return { write: record && { clusters: [{ ...record, parked: undefined, unfinished: true }] }, result: undefined };
  });
}
