import { isVoid } from "../../gate/approvals.ts";
import { isBehindReservations } from "../../gate/reservations.ts";
import { affectedBetween } from "../../inputs/cluster-inputs.ts";
import { readDependencyGraph } from "../../inputs/dependency-graph.ts";
import { editsGovernance, findEdits, type MergeCommits } from "../../inputs/edits.ts";
import { basisOf, readInputs } from "../../inputs/read-inputs.ts";
import { bindUpstream } from "../../inputs/upstream-edits.ts";
import { canonical } from "../../lib/digest.ts";
import { matchesAny } from "../../lib/pattern.ts";
import type { Cluster } from "../../model/cluster.ts";
import type { PullRequest } from "../../model/forge.ts";
import type { LedgerSnapshot } from "../../model/ledger.ts";
import { GOVERNANCE } from "../../model/plan-record.ts";
import { hasFailed, type PlanData } from "../../model/plan.ts";
import type { Governance } from "../../model/policy.ts";
import { Problem, type Finding } from "../../model/problem.ts";
import type { Repo, Tree } from "../../model/repo.ts";
import {
  findPartRequest,
  latestPlan,
  planFor,
  planRequestFor,
  plansOf,
  replacementsFor,
  type ThreadRecord,
} from "../../model/thread.ts";
import { readClusters } from "../../spec/discover.ts";
import { readGovernance } from "../../spec/governance.ts";
import { findPolicyWarnings } from "../../spec/policy-warnings.ts";
import { checkSoaks } from "../../spec/soak-checks.ts";
import { changedRules, namesOf, rulesInForce } from "../../spec/rules.ts";
import { findRecord } from "../../state/identity.ts";
import { findOtherHolder } from "../../state/reservation.ts";
import { isSelected, type ActionContext } from "../action-context.ts";
import { buildPlanRequest } from "../cluster/plan-request.ts";
import { failedPlan } from "../cluster/plan-result.ts";
import { warnOfUnplanned } from "../clusters-input.ts";
import { threadRecord } from "../threads/review-context.ts";
import { toPlanWork, type NextRevision, type PlanWork, type ThreadRef } from "../work.ts";
import { findDropped, findOwnOrphans, isAppliedFor, withAppliedUpstream } from "./applied-ahead.ts";
import { findOrphans } from "./orphans.ts";
import { findRequestedPreviews, findTemplateEntries } from "./template-entries.ts";
import { findUpstreamPlans, type PlansSoFar, type UpstreamPlans } from "./upstream-plans.ts";

/** Whether a run that was not started by a push to the pull request must plan it. */
export function needsPlan(pull: PullRequest, thread: ThreadRecord, snapshot: LedgerSnapshot): boolean {
  const revision = thread.revisions.at(-1);
  if (revision?.head !== pull.head || thread.requests.plan || revision.partial) return true;
  if (isBehindReservations(thread, snapshot)) return true;
  // The base may have ended a conflict, and no event says so.
  if (revision.conflicts.length > 0) return true;
  if (revision.dependabot) return thread.trustedCommits.includes(pull.head);
  return revision.untrusted ? isTrusted(pull, thread) : plansOf(thread).some((record) => isVoid(record, snapshot));
}

/**
 * What a run that Dependabot started records in place of plans. Nothing where a writer has asked for a plan of this
 * head, or had one made: that is another run's to show.
 */
export function awaitPlanCommand(next: NextRevision, thread: ThreadRecord): NextRevision | undefined {
  if (thread.requests.plan || thread.revisions.at(-1)?.head === next.revision.head) return undefined;
  return {
    ...next,
    revision: { ...next.revision, untrusted: true, dependabot: true, reserved: undefined },
    entries: [],
  };
}

function isTrusted({ fork, head }: Pick<PullRequest, "fork" | "head">, { trustedCommits }: ThreadRecord): boolean {
  return !fork || trustedCommits.includes(head);
}

interface PullContext {
  repo: Repo;
  thread: ThreadRecord;
  snapshot: LedgerSnapshot;
  commits: MergeCommits;
  /** Of the base. */
  governance: Governance;
}

type RevisionEntry = NextRevision["entries"][number];

/** By cluster: the plans that this run has made already. */
export type MadePlans = Map<string, { entry: RevisionEntry; planData: PlanData }>;

/** Works out an open pull request's next revision, and which of its plans need an engine. It runs none of its code. */
export async function routePull(
  context: ActionContext,
  pull: Pick<PullRequest, "number" | "head" | "fork">,
  threadRef: ThreadRef,
  snapshot: LedgerSnapshot,
  made?: MadePlans,
): Promise<{ next: NextRevision; work: PlanWork[] }> {
  const { repo, host, url } = context;
  const thread = threadRecord(threadRef, snapshot);
  const revision: NextRevision["revision"] = {
    head: pull.head,
    startedAt: host.clock.now(),
    findings: [],
    conflicts: [],
    url,
  };
  const next: NextRevision = { threadRef, revision, request: thread.requests.plan?.at, entries: [] };
  const work: PlanWork[] = [];
  if (!(await repo.fetchCommit(pull.head))) {
    throw new Problem({ what: `The head of #${pull.number} could not be fetched.`, fix: "Run the job again." });
  }
  const merged = await repo.merge(threadRef.policyAt, pull.head);
  if ("conflicts" in merged) return { next: { ...next, revision: { ...revision, ...merged } }, work };

  const commits = { base: threadRef.policyAt, head: pull.head, result: merged.commit };
  const [before, after] = await Promise.all([repo.tree(commits.base), repo.tree(commits.result)]);
  const [{ governance }, graph, affected] = await Promise.all([
    readGovernance(before),
    readDependencyGraph(after),
    affectedBetween(before, after, (cluster) => basisOf(cluster, snapshot, thread)),
  ]);
  const touched = new Set(affected.map(({ cluster }) => cluster));
  revision.findings = [
    ...(await findNewProblems(before, after)),
    ...(await findOrphans(before, after, [...touched], snapshot)),
    ...(await findOwnOrphans(pull.number, [before, after], snapshot)),
  ];
  const warnings = await findPolicyWarnings(after);
  if (warnings.length > 0) revision.warnings = warnings;
  if (affected.length > 0 && !isTrusted(pull, thread)) {
    revision.untrusted = true;
    return { next, work };
  }

  const pullContext = { repo, thread, snapshot, commits, governance };
  const unplanned: string[] = [];
  const plans: PlansSoFar = new Map();
  for (const cluster of graph.clusters) {
    const upstream = findUpstreamPlans(graph, cluster.name, plans);
    if (upstream === "later") {
      plans.set(cluster.name, "later");
      next.mayHaveDependants = true;
      continue;
    }
    if (!touched.has(cluster.name) && !upstream.future && !isAppliedFor(pull.number, cluster, snapshot)) continue;
    const holder = findOtherHolder(snapshot, namesOf(cluster), pull.number);
    if (holder !== undefined) {
      revision.reserved = [...(revision.reserved ?? []), { names: namesOf(cluster), pull: holder }];
      continue;
    }
    const known = made?.get(cluster.name);
    const { entry, plan } = known
      ? { ...known, plan: undefined }
      : await routeCluster(
          cluster,
          after,
          pullContext,
          withAppliedUpstream(upstream, cluster.name, plans, pullContext),
        );
    if (plan && !isSelected(context, cluster.name)) {
      unplanned.push(cluster.name);
      continue;
    }
    const planData = known?.planData ?? entry.planData;
    plans.set(cluster.name, planData ? { planData, edits: entry.metadata.edits } : "later");
    next.entries.push(entry);
    if (plan) work.push(plan);
  }
  // A broken spec has no plan either.
  if (revision.findings.length === 0) {
    const planned = graph.clusters.filter(({ name }) => plans.has(name) || unplanned.includes(name));
    next.dropped = findDropped(pull.number, planned.flatMap(namesOf), snapshot);
  }
  next.entries.push(...(await findTemplateEntries(pullContext, after, touched)));
  for (const { cluster, previewOf } of await findRequestedPreviews(pullContext, after)) {
    // Nothing else of this pull request is applied, so it reads other clusters' outputs as they are.
    const asTheyAre = { metadata: { previewOf }, tokens: {} };
    const known = made?.get(cluster.name);
    const { entry, plan } = known
      ? { ...known, plan: undefined }
      : await routeCluster(cluster, after, pullContext, asTheyAre);
    if (plan && !isSelected(context, cluster.name)) unplanned.push(cluster.name);
    else {
      next.entries.push(entry);
      if (plan) work.push(plan);
    }
  }
  if (unplanned.length > 0) revision.warnings = [warnOfUnplanned(unplanned), ...warnings];
  if (editsGovernance(before, after)) next.entries.push(await governanceEntry(pullContext, before, after));
  return { next, work };
}

/** What is wrong on the default branch already is not this pull request's to fix, unless it edits that file. */
async function findNewProblems(before: Tree, after: Tree): Promise<Finding[]> {
  const read = async (tree: Tree) => [
    ...(await readClusters(tree)).findings,
    ...(await readGovernance(tree)).findings,
    ...(await checkSoaks(tree)),
  ];
  const known = new Set((await read(before)).map(canonical));
  const isEdited = (file = "") => before.files.get(file)?.id !== after.files.get(file)?.id;
  return (await read(after)).filter((finding) => !known.has(canonical(finding)) || isEdited(finding.at?.file));
}

/** Reuses the last plan where nothing that it depends on has changed. */
async function routeCluster(
  cluster: Cluster,
  tree: Tree,
  { repo, thread, snapshot, commits, governance }: PullContext,
  upstream: UpstreamPlans,
): Promise<{ entry: RevisionEntry; plan?: PlanWork }> {
  const { name } = cluster;
  const previous = latestPlan(thread, name);
  const asked = planRequestFor(thread, name);
  const rules = rulesInForce(governance.policy, { names: namesOf(cluster), authors: thread.authors });
  const basis = basisOf(cluster, snapshot, thread);
  const { request, metadata } = buildPlanRequest({
    cluster,
    inputs: (await readInputs(tree, name, basis)).digest,
    record: findRecord(cluster, snapshot),
    rules,
    earlier: previous && [previous.plan],
    replace: replacementsFor(thread, name),
    part: findPartRequest([thread], name)?.request,
    upgrade: asked?.upgrade,
  });
  const edits = bindUpstream(
    await findEdits(repo, name, commits, previous?.edits, { thread, ...basis }),
    upstream.tokens,
  );
  const entry = { cluster: name, metadata: { ...metadata, ...upstream.metadata, edits } };
  if (upstream.problem) return { entry: { ...entry, planData: failedPlan(name, upstream.problem) } };

  const isCurrent =
    previous?.inputs === metadata.inputs &&
    previous.edits.token === entry.metadata.edits.token &&
    previous.seq === metadata.seq &&
    previous.links === entry.metadata.links &&
    previous.previewOf?.requestedAt === entry.metadata.previewOf?.requestedAt &&
    canonical(previous.checks) === canonical(rules.checks);
  // The fleet's last run made it, and left only the dependants to this one.
  const { partial, head } = thread.revisions.at(-1) ?? {};
  const isCarriedOn =
    partial && head === commits.head && partial.request === thread.requests.plan?.at && planFor(thread, name);
  // A push may have mended what a check warned of, in a file that is no input.
  const mayBeMended = head !== commits.head && previous?.view.checks?.some(({ outcome }) => outcome === "warned");
  const isSound = previous && !hasFailed(previous.plan) && previous.plan.objections.length === 0 && !mayBeMended;
  if (isCurrent && (isCarriedOn || (!asked && isSound))) {
    const { plan, view, observation, outputs } = previous;
    return { entry: { ...entry, planData: { plan, view, observation, outputs } } };
  }
  const job = { ...request, future: upstream.future, base: commits.base, head: commits.head, checksAt: commits.base };
  return { entry, plan: toPlanWork(name, job, rules) };
}

/** Edits to the policy and to owners need the approval of those whose say they change, under the old rules. */
async function governanceEntry(
  { repo, thread, commits, governance }: PullContext,
  before: Tree,
  after: Tree,
): Promise<RevisionEntry> {
  const { governance: edited } = await readGovernance(after);
  const { all: clusters } = await readClusters(before);
  const rules = changedRules(governance.policy, edited.policy);
  const withNewRules = clusters.filter(({ name }) =>
    rules.some((rule) => !rule.clusters || matchesAny(rule.clusters, name)),
  );
  const owners = (side: Governance, file: string) => canonical(side.ownersOf(file).approvers);
  const withNewOwners = clusters.filter(({ file }) => owners(governance, file) !== owners(edited, file));
  const plan = { cluster: GOVERNANCE, stages: [], objections: [], warnings: [] };
  const metadata = {
    inputs: (await readInputs(after, GOVERNANCE)).digest,
    seq: 0,
    edits: await findEdits(repo, GOVERNANCE, commits, latestPlan(thread, GOVERNANCE)?.edits),
    governs: withNewRules.map(({ name }) => name),
    guarded: [...new Set([...withNewRules, ...withNewOwners].map(({ file }) => file))],
  };
  return { cluster: GOVERNANCE, metadata, planData: { plan, view: {} } };
}
