import type { OpenPullFacts, TargetFacts } from "../../gate/commands/command-context.ts";
import type { PendingCommand } from "../../gate/commands/pending-commands.ts";
import type { ReviewContext } from "../../gate/approvals.ts";
import { findPlansBeforeMerge } from "../../gate/reservations.ts";
import { findEdits } from "../../inputs/edits.ts";
import { basisOf, readInputs } from "../../inputs/read-inputs.ts";
import type { LedgerSnapshot } from "../../model/ledger.ts";
import type { PlanRecord } from "../../model/plan-record.ts";
import type { ThreadRecord } from "../../model/thread.ts";
import { hasBeforeMergeRules } from "../../spec/rules.ts";
import { newClusterRecord } from "../../state/cluster.ts";
import { findOtherHolder, reserve } from "../../state/reservation.ts";
import { fetchTip, type ActionContext } from "../action-context.ts";
import { authorizePending } from "../default-branch/authorize.ts";
import { findPendingChanges } from "../default-branch/pending-changes.ts";
import { findTemplates } from "../pull-request/template-entries.ts";
import { threadRecord } from "../threads/review-context.ts";
import type { ThreadRef } from "../work.ts";
import { endFor } from "./settle.ts";

/** What a command that would reserve clusters must know, as it is now. Nothing when no pending command asks. */
export async function findOpenPullFacts(
  context: ActionContext,
  threadRef: ThreadRef,
  pending: PendingCommand[],
  reviewContext: ReviewContext & { snapshot: LedgerSnapshot },
): Promise<OpenPullFacts | undefined> {
  const { repo, forge } = context;
  const { snapshot, approverContext } = reviewContext;
  const kinds = pending.flatMap((one) => ("typed" in one ? one.typed.map(({ command }) => command.kind) : []));
  const applies = kinds.includes("apply") && hasBeforeMergeRules(approverContext.governance.policy);
  const previews =
    kinds.includes("preview") || (kinds.includes("approve") && reviewContext.thread.previews !== undefined);
  if (threadRef.state !== "open" || !(applies || previews)) return undefined;
  const [pull, base] = await Promise.all([forge.pull(threadRef.number), fetchTip(context)]);
  const { head, fork, draft = false } = pull;
  const isOpen = endFor(context, pull) === undefined;
  const facts: OpenPullFacts = { isOpen, fork, draft, base, head, conflicts: [], clusters: new Map() };
  if (!isOpen || !(await repo.fetchCommit(head))) return facts;
  const merged = await repo.merge(base, head);
  if ("conflicts" in merged) return { ...facts, ...merged };

  const thread = threadRecord(threadRef, snapshot);
  if (kinds.includes("preview")) facts.templates = await findTemplates(repo, base, merged.commit);
  for (const record of applies ? findPlansBeforeMerge(reviewContext) : []) {
    const name = record.plan.cluster;
    if (findOtherHolder(snapshot, [name], thread.number) !== undefined) continue;
    const found = await findTargetFacts(context, record, { base, head, result: merged.commit }, thread, snapshot);
    if (found) facts.clusters.set(name, found);
  }
  return facts;
}

/** Asks what the apply would, as if the cluster were reserved already. */
async function findTargetFacts(
  context: ActionContext,
  { plan: { cluster: name }, edits: shown }: PlanRecord,
  commits: { base: string; head: string; result: string },
  thread: ThreadRecord,
  snapshot: LedgerSnapshot,
): Promise<TargetFacts | undefined> {
  const { repo, origins, host } = context;
  const { base, head, result } = commits;
  const { cluster, digest: inputs } = await readInputs(await repo.tree(result), name, basisOf({ name }, snapshot));
  if (!cluster) return undefined;
  const edits = await findEdits(repo, name, commits, shown, { thread, ...basisOf(cluster, snapshot, thread) });
  const record = snapshot.cluster(name);
  const { since } = await origins.find(name, base, snapshot);
  const { number: pull, authors } = thread;
  const reservation = { pull, authors, by: "", at: host.clock.now(), base, head, edits, clusters: [] };
  const reserved = reserve(record ?? newClusterRecord(name), { ...reservation, state: "due" }, since);
  const asIf = { ...snapshot, cluster: (one: string) => (one === name ? reserved : snapshot.cluster(one)) };
  const pending = await findPendingChanges(context, cluster, base, asIf);
  const { unapproved, blockers } = await authorizePending(context, pending, asIf);
  const isHeld = (number: number) => (snapshot.thread(number)?.holds.length ?? 0) > 0;
  const blockedOn = [...pending.carried, ...pending.pulls.map((one) => one.threadRef)]
    .map(({ number }) => number)
    .filter((number) => number !== pull && (unapproved.includes(number) || isHeld(number)));
  const cause = blockers.find((blocker) => blocker === pending.issue.cause);
  return { edits, inputs, since, recordedSince: record?.since, blockedOn, cause };
}
