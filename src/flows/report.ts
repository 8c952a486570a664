import { planRecord, withRevision } from "../gate/revisions.ts";
import { blockersOf } from "../model/approval.ts";
import { digestOf } from "../model/digest.ts";
import { JUST_READ_MS } from "../model/ledger.ts";
import { GOVERNANCE } from "../model/plan.ts";
import { Problem, type Finding } from "../model/problem.ts";
import type { ClusterResult } from "../model/result.ts";
import { outcomeComment } from "../report/outcome.ts";
import { ask } from "./ask.ts";
import { display, type Shown } from "./display.ts";
import { threadAt } from "./hearing.ts";
import { tipOf, type Hub } from "./hub.ts";
import { prefixAt } from "./listen.ts";
import { resultOfPlan, withVerdictOf } from "./plan.ts";
import { failedDraft } from "./run-plan.ts";
import { twinsAmong } from "./twins.ts";
import type { Done, PullDraft, Routing, Seat } from "./work.ts";

export interface Report {
  results: ClusterResult[];
  /** Broken files, and failures that belong to no cluster. */
  findings: Finding[];
  /** Markdown, for the job summary. */
  summary: string[];
}

/** Records what the work came to, and tells the threads. `resumed` names clusters that had their one second go. */
export async function report(
  hub: Hub,
  routed: Routing,
  finished: Done[],
  resumed = new Set<string>(),
): Promise<Report> {
  const outcome: Report = { results: [], findings: [...routed.findings], summary: [] };
  const all: Done[] = [];
  const seats = new Map(routed.seats.map((seat) => [seat.number, seat]));
  if (routed.pull) outcome.results.push(...(await recordPull(hub, routed.pull, finished)));
  for (const done of routed.pull ? [] : [...routed.done, ...finished]) {
    const { question, result } = done;
    const told = question ? await ask(hub, { ...done, question }, !resumed.has(result.name)) : done;
    if (told) all.push(told);
    else resumed.add(result.name);
  }
  outcome.results.push(...all.map(({ result }) => result));
  for (const seat of all.flatMap((done) => [...done.seats, ...(done.shows ?? [])])) seats.set(seat.number, seat);
  if (seats.size === 0 && all.length === 0) return outcome;

  // An open pull request is judged by the tip that this run has fetched already.
  const [first] = routed.seats;
  const tip = first?.state === "open" ? first.policyAt : await tipOf(hub);
  const shown = new Map<number, Shown>();
  for (const seat of seats.values()) shown.set(seat.number, await display(hub, seat, tip, routed.queued));
  if (routed.pull) {
    const { gate, summary } = shown.get(routed.pull.seat.number) ?? {};
    outcome.summary.push(summary?.() ?? "");
    const broken = (gate ? blockersOf(gate) : []).flatMap((one) => (one.kind === "bad-files" ? one.findings : []));
    outcome.findings.push(...broken);
  }
  await tell(hub, all, { tip, shown, seats });
  if (all.length > 0) {
    const results = all.map(({ result }) => result);
    const asked = all.filter(({ drafted }) => drafted).flatMap((done) => [...done.seats, ...(done.shows ?? [])]);
    outcome.summary.push(outcomeComment({ results, prefix: await prefixAt(hub, tip) }));
    outcome.summary.push(...new Set(asked.map(({ number }) => shown.get(number)?.summary() ?? "")));
  }
  return outcome;
}

/** A slow older plan never replaces a newer one. */
async function recordPull(hub: Hub, { seat, revision, request, entries }: PullDraft, finished: Done[]) {
  const byName = new Map(finished.map((done) => [done.result.name, done]));
  const unplanned = new Problem({ what: "The run ended before this cluster was planned.", fix: "Plan again." });
  const all = entries.map(({ cluster, particulars, drafted }) => ({
    ...(drafted ?? byName.get(cluster)?.drafted ?? failedDraft(cluster, unplanned)),
    ...particulars,
  }));
  const merged = byName.size > 0 ? await hub.repo.merge(seat.policyAt, revision.head) : undefined;
  const plans = all.map(({ plan }) => plan);
  const checked =
    merged && "commit" in merged
      ? await twinsAmong(await hub.repo.tree(merged.commit), plans, await hub.ledger.read(Infinity))
      : undefined;
  const records = all.map((parts) => planRecord({ ...parts, plan: checked?.(parts.plan) ?? parts.plan }));
  await hub.ledger.update(`Plan #${seat.number}`, (now) => {
    const known = threadAt(seat, now);
    if ((known.revisions.at(-1)?.startedAt ?? 0) > revision.startedAt) return { result: undefined };
    const requests = { ...known.requests, plan: known.requests.plan?.at === request ? undefined : known.requests.plan };
    const thread = withRevision({ ...known, requests, policyAt: seat.policyAt }, revision, records);
    return { write: { threads: [thread] }, result: undefined };
  });
  return records
    .filter(({ plan }) => plan.cluster !== GOVERNANCE)
    .map(({ plan }) => withVerdictOf(plan, byName.get(plan.cluster)?.result ?? resultOfPlan(plan, { protect: [] })));
}

/** One new comment a thread, so that people are notified. Only then does a parked cluster count as told. */
async function tell(
  hub: Hub,
  all: Done[],
  context: { tip: string; shown: Map<number, Shown>; seats: Map<number, Seat> },
) {
  const { forge, ledger, url } = hub;
  const prefix = await prefixAt(hub, context.tip);
  const threadsOf = (done: Done) => [...done.seats.map(({ number }) => number), ...(done.also ?? [])];
  const books = all.some(isStopped) ? await ledger.read(JUST_READ_MS) : undefined;
  // A newer run has parked the cluster since, and this one's word would stand below that one's.
  const isOvertaken = (done: Done) => {
    const parked = isStopped(done) && done.result.findings.length === 0 && books?.cluster(done.result.name)?.parked;
    return parked && parked.untold?.run !== hub.run.run;
  };
  const current = all.filter((done) => !isOvertaken(done));
  for (const number of new Set(current.flatMap(threadsOf))) {
    const own = current.filter((done) => threadsOf(done).includes(number));
    const isElsewhere = ({ asks = [] }: Done) => asks.length > 0 && !asks.includes(number);
    const results = own.map((done) => {
      const { result, asks: threads = [] } = done;
      return isElsewhere(done)
        ? { ...result, blockers: [{ kind: "elsewhere" as const, cluster: result.name, threads }] }
        : result;
    });
    const plan = own.some((done) => done.drafted && !isElsewhere(done)) ? context.shown.get(number)?.plan : undefined;
    const marker = `<!-- slipway:outcome ${digestOf([hub.run, hub.job, hub.host.clock.now(), results])} -->`;
    await forge.createComment(number, `${outcomeComment({ results, prefix, url, plan })}\n${marker}`);
  }
  for (const { closes } of all) if (closes !== undefined) await forge.closeIssue(closes);

  const stopped = all.filter(isStopped);
  if (stopped.length === 0) return;
  await ledger.update(`Park ${stopped.map(({ result }) => result.name).join(", ")}`, (now) => {
    const clusters = stopped
      .flatMap(({ result }) => now.cluster(result.name) ?? [])
      .flatMap((record) =>
        record.parked?.untold?.run === hub.run.run
          ? [{ ...record, parked: { ...record.parked, untold: undefined } }]
          : [],
      );
    return { write: { clusters }, result: undefined };
  });
}

/** Work on a commit ended short of it, as against an error that came before any was chosen. */
function isStopped({ result, seats }: Done): boolean {
  return ["blocked", "failed"].includes(result.result) && (seats.length > 0 || result.commit !== undefined);
}
