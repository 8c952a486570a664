import type { Trigger } from "../event/trigger.ts";
import type { PullRequest } from "../model/forge.ts";
import { JUST_READ_MS } from "../model/ledger.ts";
import { GOVERNANCE } from "../model/plan.ts";
import { plansOf } from "../model/thread.ts";
import { seatOf, threadAt } from "./hearing.ts";
import { tipOf, type Hub } from "./hub.ts";
import { listen } from "./listen.ts";
import { routeDue } from "./route-due.ts";
import { needsPlan, routePull } from "./route-pull.ts";
import { routing, type Routing, type Seat } from "./work.ts";

/** Takes in what was said, and decides what this run is to do. It runs none of the repository's code. */
export async function route(hub: Hub, trigger: Trigger): Promise<Routing> {
  if (trigger.kind === "nothing") return routing({ note: trigger.why });
  if (trigger.kind === "push" || trigger.kind === "sweep")
    return routeDue(hub, await tipOf(hub), { everywhere: true, drift: trigger.kind === "sweep" });

  const heard = trigger.kind === "comment" ? { comment: trigger.comment, edited: trigger.edited } : undefined;
  const pull = trigger.kind === "comment" && !trigger.onPull ? undefined : await hub.forge.pull(trigger.number);
  if (pull && pull.baseBranch !== hub.branch) return routing({ note: `Slipway acts on ${hub.branch} alone.` });
  if (pull && pull.state !== "open" && trigger.kind === "pull") return routing({ note: `It is ${pull.state}.` });
  const [tip] = await Promise.all([tipOf(hub), hub.ledger.read()]);
  const seat = pull ? await seatOfPull(hub, pull, tip) : await seatOfIssue(hub, trigger.number, tip);
  if (!seat) return routing({ note: "It is no cluster issue." });
  if (trigger.kind === "review") return routing({ seats: [seat] });
  if (trigger.kind === "queue") return routing({ seats: [seat], queued: trigger.commit });

  await listen(hub, seat, tip, heard);
  if (seat.state === "closed") return routing();
  if (!pull || pull.state === "merged") {
    return { ...(await routeDue(hub, tip, { thread: seat.number })), seats: [seat] };
  }

  const books = await hub.ledger.read(JUST_READ_MS);
  if (trigger.kind === "comment" && !needsPlan(pull, threadAt(seat, books), books)) return routing({ seats: [seat] });
  const { draft, work } = await routePull(hub, pull, seat, books);
  // This also finds out that a token is read-only before any engine runs.
  if (work.length > 0)
    await hub.forge.setStatus(pull.head, { state: "pending", description: "Planning", url: hub.url });
  return routing({ work, pull: draft, seats: [seat] });
}

/** A merged pull request is judged by the policy as it was just before its merge. */
async function seatOfPull(hub: Hub, pull: PullRequest, tip: string): Promise<Seat> {
  if (pull.state !== "merged") return seatOf(pull, tip);
  const books = await hub.ledger.read(JUST_READ_MS);
  const thread = threadAt(seatOf(pull, tip), books);
  for (const { plan } of plansOf(thread).filter((record) => record.plan.cluster !== GOVERNANCE)) {
    const { landings } = await hub.history.arrivals(plan.cluster, tip, books);
    const landing = landings.find((one) => one.pull.number === pull.number);
    if (landing) return seatOf(pull, landing.base);
  }
  return seatOf(pull, await stillThere(hub, thread.policyAt, tip));
}

async function seatOfIssue(hub: Hub, number: number, tip: string): Promise<Seat | undefined> {
  const thread = (await hub.ledger.read(JUST_READ_MS)).thread(number);
  if (!thread) return undefined;
  const state = (await hub.forge.issue(number)).open ? "merged" : "closed";
  const policyAt = await stillThere(hub, thread.policyAt, tip);
  return { number, kind: "issue", authors: thread.authors, state, labels: [], policyAt };
}

async function stillThere({ repo }: Hub, commit: string | undefined, tip: string): Promise<string> {
  return commit !== undefined && (await repo.obtain(commit)) ? commit : tip;
}
