import { concernsAny, isBehindReservations, showsOldReservation } from "../../gate/reservations.ts";
import { canonical } from "../../lib/digest.ts";
import { isClosedOrRetargeted, type PullRequest } from "../../model/forge.ts";
import { JUST_READ_MS, type ClusterRecord, type LedgerSnapshot } from "../../model/ledger.ts";
import { findingsOf, type Finding } from "../../model/problem.ts";
import { reservationEndedNote } from "../../report/reservation.ts";
import { readClusters } from "../../spec/discover.ts";
import { namesOf } from "../../spec/rules.ts";
import { markPullsUpdated, recordsWhere } from "../../state/reservation.ts";
import { fetchTip, type ActionContext } from "../action-context.ts";
import { fetchCommandPrefix } from "../fetch-policy.ts";
import { finishRound } from "../finish-round.ts";
import { routePull } from "../pull-request/route-pull.ts";
import { commentOnce } from "../threads/comment-once.ts";
import { processCommands } from "../threads/process-commands.ts";
import { findingsIfRefused } from "../threads/rejections.ts";
import { resolvePull } from "../threads/resolve-thread.ts";
import { pullRef } from "../threads/review-context.ts";
import { syncComment } from "../threads/sync-comment.ts";
import { updateClusters } from "../update-clusters.ts";
import { newRouting, type Routing } from "../work.ts";
import { endFor } from "./settle.ts";
import { showAsClosed } from "./show-as-closed.ts";

export interface PullUpdates {
  /** Of the first pull request that needs an engine, where there was no way to run one. */
  left?: Routing;
  findings: Finding[];
}

/**
 * After a reservation has begun, moved or ended: tells its pull request, and plans the other open ones again. With no
 * `plan`, it does only what needs no engine. The ledger keeps asking for this until all of it is done.
 */
export async function updateOpenPulls(
  context: ActionContext,
  first: Routing,
  plan?: (routing: Routing) => Promise<unknown>,
): Promise<PullUpdates> {
  const { ledger, forge } = context;
  const { looksAgain, updatesPulls, pull, thenPlan } = first;
  const findFlagged = (snapshot: LedgerSnapshot) => recordsWhere(snapshot, ({ pullsToUpdate }) => pullsToUpdate);
  if (!looksAgain && !updatesPulls && !pull) return { findings: [] };
  if (thenPlan === undefined && findFlagged(await ledger.read(Infinity)).length === 0) return { findings: [] };
  const updates: PullUpdates = { findings: [] };
  try {
    const flagged = findFlagged(await ledger.read());
    const holders = flagged.flatMap(({ reservation }) => reservation?.pull ?? []);
    const former = flagged.flatMap(({ pullsToUpdate }) => pullsToUpdate?.ended?.map(({ pull }) => pull) ?? []);
    const noteRefusal = (error: unknown) => void updates.findings.push(...findingsIfRefused(error));
    const told = new Set([...holders, ...former]);
    for (const number of told) await tellHolder(context, number, flagged).catch(noteRefusal);
    const asked = holders.concat(thenPlan ?? []);
    for (const number of new Set([...asked, ...(await forge.activePulls())])) {
      const changed = told.has(number) ? [] : flagged.map(({ name }) => name);
      const routing = await routeIfBehind(context, number, { servesPlan: asked.includes(number), changed });
      if (routing?.work.length === 0) await finishRound(context, routing, []).catch(noteRefusal);
      else if (routing && plan) await plan(routing).catch(noteRefusal);
      else updates.left ??= routing;
    }
    if (updates.left || context.host.signal.aborted) return updates;
    const seen = new Map(flagged.map(({ name, pullsToUpdate }) => [name, canonical(pullsToUpdate)]));
    await updateClusters(ledger, "Update the open pull requests", [...seen.keys()], (record) =>
      record.pullsToUpdate && canonical(record.pullsToUpdate) === seen.get(record.name)
        ? markPullsUpdated(record)
        : undefined,
    );
    // A holder's new plan may itself have ended a reservation.
    const isDropped = ({ name, pullsToUpdate }: ClusterRecord) =>
      flagged.some((one) => one.name === name && one.reservation) && pullsToUpdate?.ended?.at(-1)?.why === "dropped";
    if (findFlagged(await ledger.read(Infinity)).some(isDropped)) {
      const { left, findings } = await updateOpenPulls(context, first, plan);
      return { left, findings: [...updates.findings, ...findings] };
    }
  } catch (error) {
    updates.findings.push(...findingsOf(error));
  }
  return updates;
}

/** Says why its reservations have ended, unless by its merge, and brings its comment and its gate up to date. */
async function tellHolder(context: ActionContext, number: number, records: ClusterRecord[]): Promise<void> {
  const { forge, repo, ledger, branch } = context;
  ledger.follow([number]);
  let pull = await forge.pull(number);
  const tip = await fetchTip(context);
  const prefix = await fetchCommandPrefix(context, tip);
  const { clusters } = await readClusters(await repo.tree(tip));
  for (const { name, pullsToUpdate } of records) {
    for (const end of pullsToUpdate?.ended?.filter((one) => one.pull === number && one.why !== "merged") ?? []) {
      const note = reservationEndedNote(name, { ...end, hasSpec: clusters.flatMap(namesOf).includes(name) }, prefix);
      await commentOnce(forge, number, `released ${encodeURIComponent(name)} ${end.at}`, note);
    }
  }
  if (isClosedOrRetargeted(pull, branch)) {
    await showAsClosed(context, pull, tip, prefix);
    // It may have come back meanwhile, and its own run may have been quicker.
    pull = await forge.pull(number);
    if (isClosedOrRetargeted(pull, branch)) return;
  }
  await ledger.read();
  const threadRef = await resolvePull(context, pull, tip);
  const { comments } = await processCommands(context, threadRef, tip);
  await syncComment(context, threadRef, { comments, prefix });
}

/** One that has a plan of a `changed` cluster is shown again at least, since a run may have died between the two. */
async function routeIfBehind(
  context: ActionContext,
  number: number,
  { servesPlan, changed }: { servesPlan: boolean; changed: string[] },
): Promise<Routing | undefined> {
  const { ledger, forge, host } = context;
  const known = await ledger.read(JUST_READ_MS);
  await known.recall(number);
  const thread = known.thread(number);
  if (!thread) return undefined;
  const needsPlan = isBehindReservations(thread, known) || (servesPlan && thread.requests.plan !== undefined);
  if (!needsPlan && !concernsAny(thread, changed) && !showsOldReservation(thread)) return undefined;
  const startedAt = host.clock.now();
  const pull = await forge.pull(number);
  if (endFor(context, pull) || !wasPlanned(pull, thread.revisions.at(-1))) return undefined;
  // The tip is read last, so that it has the merge which ended a reservation.
  const snapshot = await ledger.read();
  const threadRef = pullRef(pull, await fetchTip(context));
  if (!needsPlan) return newRouting({ threadRefs: [threadRef] });
  const { next, work } = await routePull(context, pull, threadRef, snapshot);
  return newRouting({ work, pull: { ...next, revision: { ...next.revision, startedAt } }, threadRefs: [threadRef] });
}

/** A newer head is left to its own event, which knows who pushed it. */
function wasPlanned({ head }: PullRequest, revision?: { head: string; untrusted?: boolean }): boolean {
  return revision?.head === head && !revision.untrusted;
}
