import type { BotCommand } from "../../event/commands.ts";
import { canonical } from "../../lib/digest.ts";
import { distinctBy } from "../../lib/distinct.ts";
import type { Blocker, Gate, Refusal } from "../../model/approval.ts";
import type { PlanRecord } from "../../model/plan-record.ts";
import { hasWork } from "../../model/plan.ts";
import type { Reservation } from "../../model/reservation.ts";
import { planFor, plansOf } from "../../model/thread.ts";
import { hasBeforeMergeRules, rulesInForce } from "../../spec/rules.ts";
import { newClusterRecord } from "../../state/cluster.ts";
import { endReservation, findOtherHolder, isTargetApplied, reserve } from "../../state/reservation.ts";
import { shownDuring } from "../../state/revisions.ts";
import { isConverged } from "../../state/status.ts";
import { requestPlan } from "../../state/thread.ts";
import { isOnCall } from "../approvers.ts";
import { evaluateGate } from "../gate.ts";
import { findPlansBeforeMerge, isRuledBeforeMerge, withReservations } from "../reservations.ts";
import { runApprove, type ApproveCommand } from "./approve.ts";
import { runApplyCommand } from "./cluster-commands.ts";
import {
  refuseCommand,
  refuseUnknownClusters,
  resolveName,
  type CommandContext,
  type CommandOrigin,
  type CommandResult,
  type OpenPullFacts,
} from "./command-context.ts";
import { refusalFor, refusalsOfPull } from "./pull-refusals.ts";

/* The commands that begin, move and end a reservation. */

/** `/apply` on an open pull request. It reserves all of its clusters or none, and starts those that it names. */
export function runApplyBeforeMerge(
  command: Extract<BotCommand, { kind: "apply" }>,
  origin: CommandOrigin,
  context: CommandContext,
): CommandResult {
  const { thread, openPull: facts, approverContext } = context;
  if (!facts || !hasBeforeMergeRules(approverContext.governance.policy)) return refuseCommand({ kind: "not-merged" });
  if (!facts.isOpen) return refuseCommand({ kind: "closed" });
  const gate = withReservations(evaluateGate(context, facts.head), context, {});
  const all = findPlansBeforeMerge(context);
  const reserved = (thread.revisions.at(-1)?.reserved ?? []).flatMap(({ names }) => names.slice(0, 1));
  const known = [...plansOf(thread).map(({ plan }) => plan.cluster), ...reserved];
  const named = command.clusters.map((name) => resolveName(known, name));
  const chosen = all.filter(({ plan }) => named.length === 0 || named.includes(plan.cluster));
  const left = plansOf(thread).filter(
    (record) => !all.includes(record) && (named.includes(record.plan.cluster) || all.length + named.length === 0),
  );
  const refusals = [
    ...refusalsOfPull(facts),
    ...((known.length > 0 ? refuseUnknownClusters(named, known)?.refusals : undefined) ?? []),
    ...left.map((record): Refusal => {
      return isRuledBeforeMerge(record, context)
        ? { kind: "left-to-merge", cluster: record.plan.cluster }
        : { kind: "not-merged" };
    }),
    ...(left.length > 0 && chosen.length === 0 ? [] : refusalsOfGate(gate, chosen, context)),
    ...all.flatMap((record) => refusalsOfCluster(record, facts, context)),
    ...chosen.flatMap((record) => refusalsOfTarget(record, origin, { facts, gate }, context)),
  ];
  if (refusals.length > 0) return refuseCommand(...distinctBy(refusals, canonical));
  if (chosen.length === 0) return refuseCommand({ kind: "no-cluster" });

  const requested = runApplyCommand({ ...command, clusters: chosen.map(({ plan }) => plan.cluster) }, origin, context);
  if (!requested.thread) return requested;
  const clusters = all.flatMap((record) => reserveFor(record, chosen.includes(record), origin, facts, context) ?? []);
  return { ...requested, clusters };
}

function refusalsOfGate(gate: Gate, chosen: PlanRecord[], { thread }: CommandContext): Refusal[] {
  const ofChosen = gate.clusters.filter(({ record }) => chosen.includes(record)).flatMap(({ blockers }) => blockers);
  // The plan that was asked for may be of a part, or have a replacement.
  const pending: Blocker[] = thread.requests.plan ? [{ kind: "not-planned" }] : [];
  return [...gate.blockers, ...pending, ...ofChosen].filter(({ kind }) => kind !== "not-applied").map(refusalFor);
}

/** Why a cluster cannot be reserved now. */
function refusalsOfCluster({ plan }: PlanRecord, facts: OpenPullFacts, context: CommandContext): Refusal[] {
  const { cluster } = plan;
  const record = context.snapshot.cluster(cluster);
  const reservation = record?.reservation;
  if (reservation && reservation.pull !== context.thread.number) return [];
  if (reservation?.ending || (record?.lock && !reservation)) return [{ kind: "still-running", cluster }];
  const found = facts.clusters.get(cluster);
  // An apply since then may have gone past the tip that was read.
  return found && !reservation && found.recordedSince !== record?.since ? [{ kind: "just-changed", cluster }] : [];
}

/** Why the pull request, merged with the tip, may not be applied to a cluster. */
function refusalsOfTarget(
  { plan: { cluster }, edits }: PlanRecord,
  { at }: CommandOrigin,
  { facts, gate }: { facts: OpenPullFacts; gate: Gate },
  { thread, snapshot }: CommandContext,
): Refusal[] {
  const isExplained = facts.conflicts.length > 0 || thread.revisions.at(-1)?.head !== facts.head;
  if (isExplained || findOtherHolder(snapshot, [cluster], thread.number) !== undefined) return [];
  const found = facts.clusters.get(cluster);
  if (found?.edits.token !== edits.token) return [refusalFor({ kind: "not-planned" })];
  const shown = shownDuring(thread, at, at).at(-1);
  if (!shown) return [{ kind: "no-plan-shown" }];
  if (planFor(thread, cluster, shown)?.edits.token !== edits.token) return [{ kind: "just-changed", cluster }];

  const isEmergency = gate.clusters.some((one) => one.cluster === cluster && one.emergencies);
  const cause = isEmergency && found.cause?.kind === "unmerged-changes" ? undefined : found.cause;
  const record = snapshot.cluster(cluster);
  const [needsUnlock, issue] = [record?.needsUnlock, record?.issue];
  const threads = [...found.blockedOn, ...(cause && issue !== undefined ? [issue] : [])];
  return [
    ...(cause || threads.length > 0
      ? [{ kind: "tip-unapproved", cluster, threads, cause, isReserved: record?.reservation !== undefined } as const]
      : []),
    ...(needsUnlock ? [refusalFor({ kind: "needs-unlock", cluster, ...needsUnlock })] : []),
  ];
}

function reserveFor(
  { plan, seq, edits }: PlanRecord,
  isChosen: boolean,
  { by, at }: CommandOrigin,
  { base, head, clusters }: OpenPullFacts,
  { thread, snapshot }: CommandContext,
) {
  const record = snapshot.cluster(plan.cluster) ?? newClusterRecord(plan.cluster);
  if (!isChosen && record.reservation) return undefined;
  const found = clusters.get(plan.cluster);
  // Applying it again would do nothing, but restart the soak of the clusters after it.
  const isDone =
    !record.lock &&
    isTargetApplied(record) &&
    isConverged(record, found?.inputs ?? "") &&
    (!hasWork(plan) || seq < record.seq);
  const reservation: Reservation = {
    pull: thread.number,
    authors: thread.authors,
    by,
    at,
    base,
    head,
    edits: found?.edits ?? edits,
    clusters: plansOf(thread).map((one) => one.plan.cluster),
    state: !isChosen ? "held" : isDone ? "applied" : "due",
  };
  return reserve(record, reservation, found?.since);
}

/** `/approve --emergency`, which ends the reservation of another pull request. A cluster that had no plan gets one. */
export function runEmergency(command: ApproveCommand, context: CommandContext): CommandResult {
  const { thread, snapshot, approverContext } = context;
  const { by, at } = command;
  const end = (names: string[]) =>
    names
      .filter((name) => findOtherHolder(snapshot, [name], thread.number) !== undefined)
      .flatMap((name) => snapshot.cluster(name) ?? [])
      .map((record) => endReservation(record, { why: "emergency", by, at }));
  const unplanned = (thread.revisions.at(-1)?.reserved ?? []).find(({ names }) =>
    command.clusters.some((typed) => resolveName(names, typed) === names[0]),
  );
  if (!unplanned) {
    const approved = runApprove(command, context);
    const added = approved.thread?.approvals.filter((one) => !thread.approvals.includes(one)) ?? [];
    return { ...approved, clusters: end(added.map(({ cluster }) => cluster)) };
  }
  const { names, pull } = unplanned;
  const [cluster = ""] = names;
  const onCall = rulesInForce(approverContext.governance.policy, { names, authors: thread.authors }).emergency ?? [];
  if (!isOnCall(by, onCall, approverContext)) return refuseCommand({ kind: "not-on-call", cluster, onCall });
  return {
    thread: requestPlan(thread, { at, clusters: [cluster], upgrade: false }, {}),
    clusters: end(names),
    refusals: [{ kind: "emergency-needs-plan", cluster, pull }],
  };
}
