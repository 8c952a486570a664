import { interrupted } from "../apply/converge-cluster.ts";
import { takeCustody, type Custody } from "../apply/custody.ts";
import { settled } from "../apply/learn.ts";
import { commitAssets } from "../assets/commit.ts";
import type { Claim } from "../gate/identity.ts";
import type { Judgement } from "../gate/mandate.ts";
import { carriedOver, layered, pinsOf } from "../gate/pins.ts";
import type { Books, ClusterRecord, Parked } from "../model/ledger.ts";
import type { Pins } from "../model/plan.ts";
import { bareResult, hasConverged, type ClusterResult } from "../model/result.ts";
import type { ThreadRecord } from "../model/thread.ts";
import { isDue, nudgesOf } from "../plan/due.ts";
import { inputsAt } from "../plan/edits.ts";
import { knownOf } from "../plan/known.ts";
import { atSite, scratchOf } from "../plan/site.ts";
import { haltIfDue } from "../retry/attempts.ts";
import { applyAt, type Applied, type Keeper } from "./apply.ts";
import { checkoutName, tipOf, type Hub } from "./hub.ts";
import { listen, listenLately } from "./listen.ts";
import { withProgress } from "./progress.ts";
import { needsNewPlan, questionOf } from "./question.ts";
import { runPlan } from "./run-plan.ts";
import { holding, judged, seatsOf, survey, type Survey } from "./survey.ts";
import { othersClaims } from "./twins.ts";
import type { Done } from "./work.ts";

/** What the post step needs to finish an apply whose process died. */
export interface Note {
  root: string;
  commit: string;
  pins: Record<string, Pins>;
}

export function notePath(hub: Hub, name: string): string {
  return `${scratchOf({ host: hub.host, cluster: { name }, phase: "apply" })}/note.json`;
}

export function keeperOf({ repo, forge, host, branch, assetsParent }: Hub, commit: string): Keeper {
  return {
    parent: assetsParent,
    keep: (request) => commitAssets({ ...request, repo, forge, clock: host.clock, defaultBranch: branch, commit }),
  };
}

/** Applies one due cluster under its lock. Nothing when it turns out that there is nothing for this run to apply. */
export async function runApply(hub: Hub, name: string, since?: string): Promise<Done | undefined> {
  let custody: Custody | undefined;
  try {
    haltIfDue(hub.host);
    hub.onLock();
    const lock = { holder: { kind: "run" as const, ...hub.run }, token: hub.job, since: hub.host.clock.now() };
    const taken = await takeCustody(hub.ledger, { name, lock, since });
    if ("holder" in taken) {
      return {
        result: bareResult(name, "postponed", { postponed: { why: "locked", holder: taken.holder } }),
        seats: [],
      };
    }
    custody = taken;
    return await underLock(hub, taken);
  } catch (error) {
    // What went wrong is not the cluster's doing, so it stays due. The post step tries again to unlock.
    if (custody?.record.lock) await custody.release(`Unlock ${name}`).catch(() => undefined);
    return { result: interrupted(name, error), seats: [] };
  }
}

/** Only the tip that is fetched under the lock is ever applied, whichever event started the run. */
async function underLock(hub: Hub, custody: Custody): Promise<Done | undefined> {
  const { name } = custody.record;
  const tip = await tipOf(hub);
  const { cluster, digest } = await inputsAt(await hub.repo.tree(tip), name);
  let books = await hub.ledger.read();
  const surveyed =
    cluster && isDue(custody.record, digest, books, () => true) && (await survey(hub, cluster, tip, books));
  if (!surveyed) return void (await custody.release(`Unlock ${name}`));

  const seats = seatsOf(surveyed);
  let judgement: Judgement | undefined;
  const authorize = async () => {
    for (const seat of seats) await (judgement ? listen : listenLately)(hub, seat, tip);
    books = await hub.ledger.read();
    return (judgement = await judged(hub, surveyed, books));
  };
  const first = await authorize();
  if (hub.appliesOnly && needsNewPlan(first.blockers)) return void (await custody.release(`Unlock ${name}`));
  const claims = await othersClaims(await hub.repo.tree(tip), name, books);
  const numbers = seats.map(({ number }) => number);
  const { result, learnt } =
    first.blockers.length > 0
      ? { result: bareResult(name, "blocked", { blockers: first.blockers }), learnt: {} }
      : await withProgress(hub, custody, numbers, (watched) =>
          applyTip(watched, custody, surveyed, { first, authorize, claims }),
        );

  const asOf = books;
  const done: Done = { result: { ...result, commit: tip }, seats: [...seats] };
  const told = custody.record.threads;
  if (hasConverged(result)) done.closes = custody.record.issue;
  await custody.release(`Unlock ${name}: ${result.result}`, (record, now) => {
    const threads = seats.flatMap(({ number }) => now.thread(number) ?? []).map((thread) => served(thread, result));
    return { record: recorded(hub, { ...record, ...learnt }, surveyed, result, asOf), threads };
  });
  done.asks = await holding(hub, seats, result.blockers);
  done.also = told.filter((number) => !seats.some((seat) => seat.number === number));
  if (result.result !== "blocked" || !needsNewPlan(result.blockers) || !judgement) return done;

  books = await hub.ledger.read();
  const { question, job } = await questionOf(hub, surveyed, { ...judgement, blockers: result.blockers }, books);
  const { drafted } = await runPlan(hub, name, job);
  return { ...done, drafted, question: { ...question, nudges: custody.record.parked?.nudges ?? question.nudges } };
}

async function applyTip(
  hub: Hub,
  custody: Custody,
  { cluster, tip }: Survey,
  { first, authorize, claims }: { first: Judgement; authorize: () => Promise<Judgement>; claims: Claim[] },
): Promise<Applied> {
  const { host } = hub;
  const checkout = await hub.repo.checkout(tip, checkoutName(cluster.name));
  const pins = layered(carriedOver(custody.record.pins), ...first.grants.map(({ plan }) => pinsOf(plan)));
  let unused: Judgement | undefined = first;
  const next = async () => {
    const mandate = unused ?? (await authorize());
    unused = undefined;
    return mandate;
  };
  try {
    return await atSite(
      { host, cluster, root: checkout.dir, phase: "apply", pins, known: knownOf(custody.record) },
      async (site) => {
        await host.disk.write(
          notePath(hub, cluster.name),
          JSON.stringify({ root: checkout.dir, commit: tip, pins } satisfies Note),
        );
        return applyAt(site, custody, { authorize: next, claims }, keeperOf(hub, tip));
      },
    );
  } finally {
    await checkout.remove();
  }
}

/** A failure that belongs to no stage, such as one of GitHub's, leaves the cluster due. Others park it. */
function recorded(
  hub: Hub,
  record: ClusterRecord,
  surveyed: Survey,
  result: ClusterResult,
  books: Books,
): ClusterRecord {
  const { tip, inputs } = surveyed;
  if (hasConverged(result)) {
    return {
      ...settled(record, surveyed.cluster, { commit: tip, inputs, at: hub.host.clock.now() }),
      since: tip,
      issue: undefined,
    };
  }
  const seated = seatsOf(surveyed).map(({ number }) => number);
  // Where no thread answers for it, those that were last told can still free it.
  const threads = seated.length > 0 ? seated : record.threads;
  const stopped = result.stages.some(({ diagnostics, unconverged }) => diagnostics.length + unconverged.length > 0);
  if (result.result !== "blocked" && !stopped) return { ...record, threads, parked: undefined, unfinished: true };
  return { ...record, threads, parked: parkedAt(hub, result, inputs, nudgesOf(threads, books)) };
}

export function parkedAt({ run }: Hub, result: ClusterResult, inputs: string, nudges: Parked["nudges"]): Parked {
  const [only, other] = result.blockers;
  const waitsFor = only?.kind === "waits-for" && !other ? only.after : undefined;
  return { why: result.result === "blocked" ? "blocked" : "failed", inputs, nudges, waitsFor, untold: run };
}

/** `--untaint` is for one apply. `/apply` itself holds until the cluster matches, so that `/approve` can resume it. */
function served(thread: ThreadRecord, result: ClusterResult): ThreadRecord {
  const { name } = result;
  const without = <T>(all: Record<string, T>) =>
    Object.fromEntries(Object.entries(all).filter(([key]) => key !== name));
  const { requests } = thread;
  if (hasConverged(result)) {
    return { ...thread, requests: { ...requests, apply: without(requests.apply), replace: without(requests.replace) } };
  }
  const asked = Object.hasOwn(requests.apply, name) ? requests.apply[name] : undefined;
  if (!asked || result.stages.length === 0) return thread;
  return { ...thread, requests: { ...requests, apply: { ...requests.apply, [name]: { ...asked, untaint: [] } } } };
}
