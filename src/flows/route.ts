import type { Trigger } from "../event/trigger.ts";
import type { PullRequest } from "../model/forge.ts";
import { JUST_READ_MS } from "../model/ledger.ts";
import { GOVERNANCE } from "../model/plan.ts";
import { plansOf } from "../model/thread.ts";
import { fetchTip, type ActionContext } from "./action-context.ts";
import { routeDue } from "./default-branch/route-due.ts";
import { needsPlan, routePull } from "./pull-request/route-pull.ts";
import { processCommands } from "./threads/process-commands.ts";
import { pullRef, threadRecord } from "./threads/review-context.ts";
import { routing, type Routing, type ThreadRef } from "./work.ts";

/** Takes in what was said, and decides what this run is to do. It runs none of the repository's code. */
export async function route(context: ActionContext, trigger: Trigger): Promise<Routing> {
  if (trigger.kind === "nothing") return routing({ note: trigger.why });
  if (trigger.kind === "push" || trigger.kind === "sweep")
    return routeDue(context, await fetchTip(context), { everywhere: true, drift: trigger.kind === "sweep" });

  const heard = trigger.kind === "comment" ? { comment: trigger.comment, edited: trigger.edited } : undefined;
  const pull = trigger.kind === "comment" && !trigger.onPull ? undefined : await context.forge.pull(trigger.number);
  if (pull && pull.baseBranch !== context.branch) return routing({ note: `Slipway acts on ${context.branch} alone.` });
  if (pull && pull.state !== "open" && trigger.kind === "pull") return routing({ note: `It is ${pull.state}.` });
  const [tip] = await Promise.all([fetchTip(context), context.ledger.read()]);
  const threadRef = pull ? await seatOfPull(context, pull, tip) : await seatOfIssue(context, trigger.number, tip);
  if (!threadRef) return routing({ note: "It is no cluster issue." });
  if (trigger.kind === "review") return routing({ threadRefs: [threadRef] });
  if (trigger.kind === "queue") return routing({ threadRefs: [threadRef], queued: trigger.commit });

  await processCommands(context, threadRef, tip, heard);
  if (threadRef.state === "closed") return routing();
  if (!pull || pull.state === "merged") {
    return { ...(await routeDue(context, tip, { thread: threadRef.number })), threadRefs: [threadRef] };
  }

  const snapshot = await context.ledger.read(JUST_READ_MS);
  if (trigger.kind === "comment" && !needsPlan(pull, threadRecord(threadRef, snapshot), snapshot))
    return routing({ threadRefs: [threadRef] });
  const { draft, work } = await routePull(context, pull, threadRef, snapshot);
  // This also finds out that a token is read-only before any engine runs.
  if (work.length > 0)
    await context.forge.setStatus(pull.head, { state: "pending", description: "Planning", url: context.url });
  return routing({ work, pull: draft, threadRefs: [threadRef] });
}

/** A merged pull request is judged by the policy as it was just before its merge. */
async function seatOfPull(context: ActionContext, pull: PullRequest, tip: string): Promise<ThreadRef> {
  if (pull.state !== "merged") return pullRef(pull, tip);
  const snapshot = await context.ledger.read(JUST_READ_MS);
  const thread = threadRecord(pullRef(pull, tip), snapshot);
  for (const { plan } of plansOf(thread).filter((record) => record.plan.cluster !== GOVERNANCE)) {
    const { mergedPulls: landings } = await context.origins.find(plan.cluster, tip, snapshot);
    const landing = landings.find((one) => one.pull.number === pull.number);
    if (landing) return pullRef(pull, landing.base);
  }
  return pullRef(pull, await stillThere(context, thread.policyAt, tip));
}

async function seatOfIssue(context: ActionContext, number: number, tip: string): Promise<ThreadRef | undefined> {
  const thread = (await context.ledger.read(JUST_READ_MS)).thread(number);
  if (!thread) return undefined;
  const state = (await context.forge.issue(number)).open ? "merged" : "closed";
  const policyAt = await stillThere(context, thread.policyAt, tip);
  return { number, kind: "issue", authors: thread.authors, state, labels: [], policyAt };
}

async function stillThere({ repo }: ActionContext, commit: string | undefined, tip: string): Promise<string> {
  return commit !== undefined && (await repo.fetchCommit(commit)) ? commit : tip;
}
