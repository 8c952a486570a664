import { basisOf, readInputDigest, readInputs } from "../../inputs/read-inputs.ts";
import { listObserved, type InputBasis } from "../../model/inputs.ts";
import type { ClusterRecord, LedgerSnapshot } from "../../model/ledger.ts";
import type { Commit, Repo } from "../../model/repo.ts";
import { readClusters } from "../../spec/discover.ts";
import { isConverged } from "../../state/status.ts";
import type { BranchHistory } from "./branch-history.ts";

/** How many commits back a cluster looks when its record names none that is in the history. */
const MAX_LOOK_BACK = 200;
/** So many of its commits in a row with no plan are from before Slipway. Each costs a request. */
const MAX_UNPLANNED = 10;

/** The cluster whose inputs are compared. */
interface InputSubject {
  name: string;
  basis: InputBasis;
}

interface CommitSearch {
  repo: Repo;
  history: BranchHistory;
  tip: string;
}

/** The commits that changed a cluster's inputs since its record. Those that were fully reverted need no approval. */
export async function findUnappliedCommits(
  search: CommitSearch,
  record: ClusterRecord,
  snapshot: LedgerSnapshot,
): Promise<Commit[]> {
  const { repo, history, tip } = search;
  const { name, since, converged, unfinished } = record;
  const subject = { name, basis: { observed: listObserved(record) } };
  const isAsApplied = async (commit: string) =>
    (await digestOfSubject(repo, commit, subject)) === converged?.inputs &&
    !(await hasEditsHiddenAhead({ ...search, tip: commit }, record, subject, snapshot));
  // The search below misses this when the last commit only removed a file that an earlier one had added.
  if (converged && !unfinished && (await isAsApplied(tip))) return [];
  const all = await history.listCommits({ since, tip });
  // `--break-glass` may have applied a commit in between, with files that neither end has.
  const applied = all.find(({ id }) => id === converged?.commit)?.id;
  const commits = await filterRelevant(repo, all, subject, [since, applied, tip]);
  // A partial apply may have come from files that were deleted since, and those commits still need an approval.
  if (unfinished) {
    const found = new Set([...commits, ...(await filterChangingInputs(repo, all, subject))]);
    return all.filter((commit) => found.has(commit));
  }
  for (const [index, { id }] of converged ? [...commits.entries()].reverse() : [])
    if (await isAsApplied(id)) return commits.slice(index + 1);
  return commits;
}

/** An `ignore` that was applied before its merge must not hide what others did to those files on the default branch. */
async function hasEditsHiddenAhead(
  { repo, history, tip }: CommitSearch,
  { since, unmerged }: ClusterRecord,
  { name, basis }: InputSubject,
  snapshot: LedgerSnapshot,
): Promise<boolean> {
  if (!unmerged || since === undefined) return false;
  const ignoredAt = async (commit: string) => (await readInputs(await repo.tree(commit), name, basis)).ignored;
  const before = new Set(await ignoredAt(since));
  const hidden = new Set((await ignoredAt(tip)).filter((path) => !before.has(path)));
  if (hidden.size === 0) return false;
  for (const { id, paths } of await history.listCommits({ since, tip })) {
    if (!paths.some((path) => hidden.has(path))) continue;
    const pull = await history.findPull(id, snapshot);
    if (!pull || !unmerged.pulls.includes(pull.number)) return true;
  }
  return false;
}

/** For a cluster with no record: the triggering push, and all since the oldest pull request that Slipway planned. */
export async function findInitialCommits(
  { repo, history, tip }: CommitSearch,
  name: string,
  snapshot: LedgerSnapshot,
  beforePush: string | undefined,
): Promise<Commit[]> {
  const before = beforePush && (await history.contains(beforePush, tip)) ? beforePush : undefined;
  const pushed = new Set(before ? (await history.listCommits({ since: before, tip })).map(({ id }) => id) : []);
  const recent = await history.listCommits({ tip, limit: MAX_LOOK_BACK + pushed.size });
  const newestFirst: Commit[] = [];
  let count = 0;
  for (const commit of (
    await filterRelevant(repo, recent, { name, basis: basisOf({ name }, snapshot) }, [before, tip])
  ).reverse()) {
    // An earlier cluster may have had the same name. This one begins after the spec was last missing.
    if (!(await readInputs(await repo.tree(commit.id), name)).cluster) break;
    if (!pushed.has(commit.id) && !snapshot.exists) break;
    newestFirst.push(commit);
    const pull = pushed.has(commit.id) ? undefined : await history.findPull(commit.id, snapshot);
    if (pull) await snapshot.recall(pull.number);
    if (pushed.has(commit.id) || (pull && snapshot.thread(pull.number))) count = newestFirst.length;
    else if (newestFirst.length - count >= MAX_UNPLANNED) break;
  }
  return newestFirst.slice(0, count).reverse();
}

/** After a force-push: the newest commit of the new history whose inputs are those that the cluster matches. */
export async function findMatchingCommit(
  { repo, history, tip }: CommitSearch,
  record: ClusterRecord,
): Promise<string | undefined> {
  const { name, since } = record;
  if (!record.converged || record.unfinished) return undefined;
  const subject = { name, basis: { observed: listObserved(record) } };
  const matches = async (commit?: string) => isConverged(record, (await digestOfSubject(repo, commit, subject)) ?? "");
  if (await matches(tip)) return tip;
  const recent = await history.listCommits({ tip, limit: MAX_LOOK_BACK });
  const applied = since !== undefined && (await repo.fetchCommit(since)) ? since : undefined;
  for (const { parents } of (await filterRelevant(repo, recent, subject, [applied, tip])).reverse())
    if (await matches(parents[0])) return parents[0];
  return undefined;
}

/** A file that is an input at neither end of the range cannot affect what is applied, so edits to it are ignored. */
async function filterRelevant(repo: Repo, commits: Commit[], subject: InputSubject, ends: (string | undefined)[]) {
  const files = new Set<string>();
  const specs: string[] = [];
  let renamedFrom: string | undefined;
  for (const end of ends.toReversed()) {
    if (end === undefined) continue;
    const tree = await repo.tree(end);
    let inputs = await readInputs(tree, subject.name, subject.basis);
    // A file that was deleted after a rename is an input only at the older end, under the former name.
    if (!inputs.cluster && renamedFrom !== undefined) inputs = await readInputs(tree, renamedFrom, subject.basis);
    renamedFrom ??= inputs.cluster?.renamedFrom;
    // A file that is ignored by now may have been an input when it was edited, and an apply may still run it.
    for (const file of [...inputs.files, ...inputs.ignored]) files.add(file);
    if (inputs.cluster) specs.push(inputs.cluster.file);
  }
  const touching = commits.filter(({ paths }) => paths.some((path) => files.has(path)));
  const found = new Set(await filterChangingInputs(repo, touching, subject));
  // While its spec is broken a cluster has no inputs, so their digest does not show an edit.
  for (const commit of touching) {
    const { broken } = await readClusters(await repo.tree(commit.id));
    if (specs.some((file) => broken.includes(file))) found.add(commit);
  }
  return touching.filter((commit) => found.has(commit));
}

async function filterChangingInputs(repo: Repo, commits: Commit[], subject: InputSubject): Promise<Commit[]> {
  const found: Commit[] = [];
  for (const commit of commits) {
    const digest = await digestOfSubject(repo, commit.id, subject);
    if (digest !== (await digestOfSubject(repo, commit.parents[0], subject))) found.push(commit);
  }
  return found;
}

async function digestOfSubject(repo: Repo, commit: string | undefined, { name, basis }: InputSubject) {
  return commit === undefined ? undefined : readInputDigest(repo, commit, name, basis);
}
