import { carryOverPins, pinsOf } from "../../gate/coverage/pins.ts";
import { isVoid } from "../../gate/gate.ts";
import { affectedBetween } from "../../inputs/cluster-inputs.ts";
import { editsGovernance, findEdits, readInputs, type MergeCommits } from "../../inputs/edits.ts";
import { canonical } from "../../lib/digest.ts";
import { matchesAny } from "../../lib/pattern.ts";
import type { Cluster } from "../../model/cluster.ts";
import type { PullRequest } from "../../model/forge.ts";
import type { LedgerSnapshot } from "../../model/ledger.ts";
import { GOVERNANCE, hasFailed, type ClusterPlan, type PlanRecord } from "../../model/plan.ts";
import type { Governance, Policy, Rules } from "../../model/policy.ts";
import { Problem, type Finding } from "../../model/problem.ts";
import type { Tree } from "../../model/repo.ts";
import { planFor, plansOf, type ThreadRecord } from "../../model/thread.ts";
import { readClusters } from "../../spec/discover.ts";
import { readGovernance } from "../../spec/governance.ts";
import { changedRules, rulesFor } from "../../spec/rules.ts";
import { findRecord, recordedIdentity } from "../../state/identity.ts";
import { isSelected, type ActionContext } from "../action-context.ts";
import { threadRecord } from "../threads/review-context.ts";
import type { NextRevision, ThreadRef, Work } from "../work.ts";
import { findOrphans } from "./orphans.ts";

/** Whether a run that was not started by a push to the pull request must plan it. */
export function needsPlan(pull: PullRequest, thread: ThreadRecord, snapshot: LedgerSnapshot): boolean {
  const revision = thread.revisions.at(-1);
  if (revision?.head !== pull.head || thread.requests.plan) return true;
  return revision.untrusted ? isTrusted(pull, thread) : plansOf(thread).some((record) => isVoid(record, snapshot));
}

function isTrusted({ fork, head }: PullRequest, { trustedCommits }: ThreadRecord): boolean {
  return !fork || trustedCommits.includes(head);
}

/** Works out an open pull request's next revision, and which of its plans need an engine. It runs none of its code. */
export async function routePull(
  context: ActionContext,
  pull: PullRequest,
  threadRef: ThreadRef,
  snapshot: LedgerSnapshot,
) {
  const { repo, host } = context;
  const thread = threadRecord(threadRef, snapshot);
  const revision: NextRevision["revision"] = {
    head: pull.head,
    startedAt: host.clock.now(),
    findings: [],
    conflicts: [],
    url: context.url,
  };
  const draft: NextRevision = { threadRef, revision, request: thread.requests.plan?.at, entries: [] };
  const work: Work[] = [];
  if (!(await repo.fetchCommit(pull.head))) {
    throw new Problem({ what: `The head of #${pull.number} could not be fetched.`, fix: "Run the job again." });
  }
  const merged = await repo.merge(threadRef.policyAt, pull.head);
  if ("conflicts" in merged) return { draft: { ...draft, revision: { ...revision, ...merged } }, work };

  const landed = { base: threadRef.policyAt, head: pull.head, result: merged.commit };
  const [before, after] = await Promise.all([repo.tree(landed.base), repo.tree(landed.result)]);
  const [{ governance }, specs, affected] = await Promise.all([
    readGovernance(before),
    readClusters(after),
    affectedBetween(before, after),
  ]);
  const touched = new Set(affected.map(({ cluster }) => cluster));
  revision.findings = [
    ...(await newFindings(before, after)),
    ...(await findOrphans(before, after, [...touched], snapshot)),
  ];
  if (affected.length > 0 && !isTrusted(pull, thread)) {
    revision.untrusted = true;
    return { draft, work };
  }

  const pullContext = { context, thread, snapshot, landed, governance };
  for (const { name } of specs.clusters.filter((cluster) => touched.has(cluster.name))) {
    const { entry, job } = await entryFor(name, pullContext);
    if (job && !isSelected(context, name)) continue;
    draft.entries.push(entry);
    if (job) work.push(job);
  }
  if (editsGovernance(before, after)) draft.entries.push(await governanceEntry(pullContext, before, after));
  return { draft, work };
}

/** What is wrong on the default branch already is not this pull request's to mend, unless it edits that file. */
async function newFindings(before: Tree, after: Tree): Promise<Finding[]> {
  const read = async (tree: Tree) => [...(await readClusters(tree)).findings, ...(await readGovernance(tree)).findings];
  const known = new Set((await read(before)).map(canonical));
  const edited = (file = "") => before.files.get(file)?.id !== after.files.get(file)?.id;
  return (await read(after)).filter((finding) => !known.has(canonical(finding)) || edited(finding.at?.file));
}

interface Context {
  context: ActionContext;
  thread: ThreadRecord;
  snapshot: LedgerSnapshot;
  landed: MergeCommits;
  governance: Governance;
}

/** The thread's newest plan of a cluster, also from before a conflict or a commit that was not planned. */
export function latestPlan(thread: ThreadRecord, cluster: string): PlanRecord | undefined {
  return thread.revisions.flatMap((revision) => planFor(thread, cluster, revision) ?? []).at(-1);
}

async function entryFor(name: string, { context, thread, snapshot, landed, governance }: Context) {
  const previous = latestPlan(thread, name);
  const { cluster, digest: inputs } = await readInputs(await context.repo.tree(landed.result), name);
  const rules = rulesOver(governance.policy, cluster ?? { name }, thread.authors);
  const record = findRecord(cluster ?? { name }, snapshot);
  const edits = await findEdits(context.repo, name, landed, previous?.edits);
  const metadata = {
    inputs,
    seq: record?.seq ?? 0,
    edits,
    spec: cluster?.file,
    checks: rules.checks,
    governs: formerNames(cluster),
  };

  const request = thread.requests.plan;
  const asked = request !== undefined && (request.clusters.length === 0 || request.clusters.includes(name));
  const same =
    previous?.inputs === inputs &&
    previous.seq === metadata.seq &&
    canonical(previous.checks) === canonical(rules.checks);
  if (previous && same && !asked && !hasFailed(previous.plan) && previous.plan.objections.length === 0) {
    return { entry: { cluster: name, metadata, planData: { plan: previous.plan, view: previous.view } } };
  }
  const pins = asked && request.upgrade ? {} : carryOverPins(record?.pins ?? {}, previous ? pinsOf(previous.plan) : {});
  const job: Work = {
    cluster: name,
    phase: "plan",
    environment: rules.planEnvironment,
    wave: 0,
    job: {
      base: landed.base,
      head: landed.head,
      replace: replacementsOn(thread, name),
      pins,
      protection: { protect: rules.protect, maxDeletes: rules.maxDeletes },
      known: recordedIdentity(record),
      checks: rules.checks,
      checksAt: landed.base,
    },
  };
  return { entry: { cluster: name, metadata }, job };
}

/** A renamed cluster answers to the rules of its old name too, or a rename would be a way around them. */
export function formerNames(cluster: Cluster | undefined): string[] | undefined {
  return cluster?.renamedFrom === undefined ? undefined : [cluster.renamedFrom];
}

export function rulesOver(
  policy: Policy,
  { name, renamedFrom }: Pick<Cluster, "name" | "renamedFrom">,
  authors: string[],
): Rules {
  const rules = rulesFor(policy, name, authors);
  const former = renamedFrom === undefined ? [] : rulesFor(policy, renamedFrom, authors).checks;
  return { ...rules, checks: [...new Set([...rules.checks, ...former])] };
}

export function replacementsOn({ requests: { replace } }: ThreadRecord, cluster: string): string[] {
  return (Object.hasOwn(replace, cluster) ? replace[cluster] : undefined) ?? [];
}

/** Edits to the policy and to owners need the approval of those whose say they change, under the old rules. */
async function governanceEntry({ context, thread, landed, governance }: Context, before: Tree, after: Tree) {
  const { governance: next } = await readGovernance(after);
  const { clusters } = await readClusters(before);
  const rules = changedRules(governance.policy, next.policy);
  const ruled = clusters.filter(({ name }) => rules.some((rule) => !rule.clusters || matchesAny(rule.clusters, name)));
  const owners = (side: Governance, file: string) => canonical(side.ownersOf(file).approvers);
  const reowned = clusters.filter(({ file }) => owners(governance, file) !== owners(next, file));
  const plan: ClusterPlan<string> = { cluster: GOVERNANCE, stages: [], objections: [], warnings: [] };
  const metadata = {
    inputs: (await readInputs(after, GOVERNANCE)).digest,
    seq: 0,
    edits: await findEdits(context.repo, GOVERNANCE, landed, latestPlan(thread, GOVERNANCE)?.edits),
    governs: ruled.map(({ name }) => name),
    guarded: [...new Set([...ruled, ...reowned].map(({ file }) => file))],
  };
  return { cluster: GOVERNANCE, metadata, planData: { plan, view: {} } };
}
