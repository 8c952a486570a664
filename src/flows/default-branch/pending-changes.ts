import { authorizeApply, type ApprovalSource, type Judgement } from "../../gate/authorize-apply.ts";
import { hasLgtm } from "../../gate/gate.ts";
import { findEdits, readInputs } from "../../inputs/edits.ts";
import { digestOf, type Digest } from "../../lib/digest.ts";
import type { Blocker } from "../../model/approval.ts";
import type { Cluster } from "../../model/cluster.ts";
import type { ClusterRecord, LedgerSnapshot } from "../../model/ledger.ts";
import type { Edits } from "../../model/plan.ts";
import type { Rules } from "../../model/policy.ts";
import { isConverged } from "../../state/status.ts";
import type { ActionContext } from "../action-context.ts";
import { latestPlan, rulesOver } from "../pull-request/route-pull.ts";
import { fetchGovernance, fetchReviewContext, pullRef, threadRecord } from "../threads/review-context.ts";
import type { ThreadRef } from "../work.ts";
import type { CommitOrigins } from "./commit-origins.ts";
import { findPushers } from "./pushers.ts";

/** Who answers for what a cluster has not caught up with. */
export interface PendingChanges {
  cluster: Cluster;
  tip: string;
  inputs: Digest;
  since?: string;
  /** At the tip. */
  rules: Rules;
  pulls: { threadRef: ThreadRef; edits: Edits }[];
  /** The cluster issue answers for all that no pull request does. `cause` is set when there is any such thing. */
  issue: { threadRef?: ThreadRef; authors: string[]; policyAt?: string; edits: Edits; cause?: Blocker };
}

export function threadRefsOf({ pulls, issue }: PendingChanges): ThreadRef[] {
  return [...pulls.map(({ threadRef }) => threadRef), ...(issue.threadRef ? [issue.threadRef] : [])];
}

export async function findPendingChanges(
  context: ActionContext,
  cluster: Cluster,
  tip: string,
  snapshot: LedgerSnapshot,
): Promise<PendingChanges> {
  const { name } = cluster;
  const record = snapshot.cluster(name);
  const { digest: inputs, files } = await readInputs(await context.repo.tree(tip), name);
  const arrivals = await context.origins.find(name, tip, snapshot);
  const strays = arrivals.directCommits.map(({ id }) => id);
  const pulls: PendingChanges["pulls"] = [];
  const merged: string[] = [];
  for (const landing of arrivals.mergedPulls) {
    // Under a broken policy nobody could ever approve it, so the cluster issue asks under today's.
    const broken = (await fetchGovernance(context, landing.base)).findings.length > 0;
    if (broken || (await renamesUnapplied(context, cluster, landing.base, record))) {
      strays.push(landing.result);
      merged.push(landing.pull.author);
    } else {
      const threadRef = pullRef(landing.pull, landing.base);
      const previous = latestPlan(threadRecord(threadRef, snapshot), name)?.edits;
      pulls.push({ threadRef, edits: await findEdits(context.repo, name, landing, previous) });
    }
  }

  let cause: Blocker | undefined;
  if (arrivals.rewritten) cause = { kind: "history-rewritten", cluster: name };
  else if (strays.length > 0) cause = { kind: "direct-push", cluster: name, commits: strays };
  else if (!record?.converged && pulls.length === 0) cause = { kind: "no-record", cluster: name };
  const token = digestOf([strays, cause && cause.kind !== "direct-push" ? inputs : null]);
  const touched = new Set(arrivals.directCommits.flatMap(({ paths }) => paths));
  const edits = { token, digest: token, head: tip, files: files.filter((file) => touched.has(file)) };
  const asked = record?.issue === undefined ? undefined : snapshot.thread(record.issue);
  // The issue that already asks about these very commits knows who pushed them.
  const known = asked && latestPlan(asked, name)?.edits.token === token ? asked.authors : undefined;
  const pushers = known ?? (cause && cause.kind !== "no-record" ? await findPushers(context, arrivals, tip) : []);
  const authors = [...new Set([...pushers, ...merged])];
  const policyAt = await policyBefore(context, arrivals);
  const number = record?.issue;
  const threadRef: ThreadRef | undefined =
    number === undefined
      ? undefined
      : { number, kind: "issue", authors, state: "merged", labels: [], policyAt: policyAt ?? tip };

  const rules = rulesOver((await fetchGovernance(context, tip)).governance.policy, cluster, []);
  return {
    cluster,
    tip,
    inputs,
    since: arrivals.since,
    rules,
    pulls,
    issue: { threadRef, authors, policyAt, edits, cause },
  };
}

/** Commits under the old name that were never applied would otherwise come along with a rename, unseen. */
async function renamesUnapplied(
  { repo }: ActionContext,
  { renamedFrom }: Cluster,
  base: string,
  record?: ClusterRecord,
) {
  if (renamedFrom === undefined || !record?.converged) return false;
  const old = await readInputs(await repo.tree(base), renamedFrom);
  return old.cluster !== undefined && old.digest !== record.converged.inputs;
}

/** A direct push cannot loosen its own gate either. */
async function policyBefore(
  context: ActionContext,
  { directCommits: strays, rewritten, since }: CommitOrigins,
): Promise<string | undefined> {
  const before = rewritten ? since : strays[0]?.parents[0];
  if (before === undefined || !(await context.repo.fetchCommit(before))) return undefined;
  return (await fetchGovernance(context, before)).findings.length === 0 ? before : undefined;
}

/** What the ledger allows for a surveyed cluster now. */
export async function judged(
  context: ActionContext,
  { cluster, tip, rules, pulls, issue }: PendingChanges,
  snapshot: LedgerSnapshot,
): Promise<Judgement> {
  const { name } = cluster;
  const approvalSources: ApprovalSource[] = [];
  for (const { threadRef, edits } of pulls)
    approvalSources.push({ ...(await fetchReviewContext(context, threadRef, snapshot)), edits, required: true });
  if (issue.threadRef) {
    approvalSources.push({
      ...(await fetchReviewContext(context, issue.threadRef, snapshot)),
      edits: issue.edits,
      required: issue.cause !== undefined,
    });
  }
  const judgement = authorizeApply(name, approvalSources, rules);

  const blockers = [...judgement.blockers];
  if (issue.cause && (!issue.threadRef || judgement.unapproved.includes(issue.threadRef.number)))
    blockers.unshift(issue.cause);
  const needsUnlock = snapshot.cluster(name)?.needsUnlock;
  if (needsUnlock) blockers.push({ kind: "needs-unlock", cluster: name, ...needsUnlock });
  const after = judgement.skipAfter ? [] : await unsettled(context, cluster.after, tip, snapshot);
  if (after.length > 0) blockers.push({ kind: "waits-for", cluster: name, after });
  return { ...judgement, blockers };
}

async function unsettled(
  { repo }: ActionContext,
  names: string[],
  tip: string,
  snapshot: LedgerSnapshot,
): Promise<string[]> {
  const tree = await repo.tree(tip);
  const inputs = await Promise.all(names.map((name) => readInputs(tree, name)));
  return names.filter((name, index) => !isConverged(snapshot.cluster(name), inputs[index]?.digest ?? ""));
}

/** The threads on which a hold must be lifted, or an `/lgtm` given. */
export async function holding(context: ActionContext, threadRefs: ThreadRef[], blockers: Blocker[]): Promise<number[]> {
  const has = (kind: Blocker["kind"]) => blockers.some((blocker) => blocker.kind === kind);
  if (threadRefs.length < 2 || !(has("held") || has("needs-lgtm"))) return [];
  const snapshot = await context.ledger.read();
  const hearings = await Promise.all(threadRefs.map((threadRef) => fetchReviewContext(context, threadRef, snapshot)));
  return hearings
    .filter((one) => one.thread.holds.length > 0 || (has("needs-lgtm") && !hasLgtm(one)))
    .map(({ thread }) => thread.number);
}
