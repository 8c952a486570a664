import { batchCalls } from "../lib/batch.ts";
import { memoize } from "../lib/memoize.ts";
import type { Clock } from "../model/clock.ts";
import { Outage } from "../model/outage.ts";
import { Problem } from "../model/problem.ts";
import { refusingRules } from "../model/push-refusal.ts";
import type { Repo } from "../model/repo.ts";
import { isWithin } from "../spec/paths.ts";
import { assetsBranch } from "./branch.ts";
import { commitViaPull, findAssetsPull } from "./pull.ts";
import { commitMessage, refusedAssetsProblem, updateForTree, withResult } from "./request.ts";
import type { AssetsBatch, CommitAssetsRequest } from "./request.ts";
import type { SavedAssets } from "./update.ts";

const MAX_PUSH_ROUNDS = 20;
/** Uncommitted assets are lost when the runner ends, so an outage is retried for much longer than elsewhere. */
const OUTAGE_PAUSES_MS = [15_000, 30_000, 60_000, 60_000, 60_000];

type Committer = (request: CommitAssetsRequest) => Promise<SavedAssets>;

/** By repository and branch. */
const committers = new WeakMap<Repo, Map<string, Committer>>();

/**
 * Commits what changed to the assets branch, or to the branch of a pull request into it when it is protected. Clusters
 * that ask at the same time share a commit, and each is answered only once that is pushed.
 */
export async function commitAssets(request: CommitAssetsRequest): Promise<SavedAssets> {
  const branch = assetsBranch(request.cluster, request.defaultBranch);
  const byBranch = memoize(committers, request.repo, () => new Map<string, Committer>());
  return memoize(byBranch, branch, () => batchCalls((all: CommitAssetsRequest[]) => commitAll(branch, all)))(request);
}

/** What is refused may be one cluster's fault, so then each is tried by itself. */
async function commitAll(branch: string, all: CommitAssetsRequest[]): Promise<PromiseSettledResult<SavedAssets>[]> {
  const [first, ...others] = all;
  const overlaps = all.some((one) => all.some((other) => one !== other && isWithin(one.folder, other.folder)));
  if (first && !overlaps) {
    try {
      return (await commitBatch(branch, [first, ...others])).map((value) => ({ status: "fulfilled", value }));
    } catch (reason) {
      if (others.length === 0 || reason instanceof Outage) return all.map(() => ({ status: "rejected", reason }));
    }
  }
  const settled = [];
  for (const one of all) settled.push(...(await commitAll(branch, [one])));
  return settled;
}

async function commitBatch(branch: string, batch: AssetsBatch): Promise<SavedAssets[]> {
  const [{ cluster, clock }] = batch;
  for (let round = 0; round < MAX_PUSH_ROUNDS; round++) {
    const kept = await retryDuringOutage(clock, () => commitTo(branch, batch));
    if (kept !== "moved") return kept;
    await clock.sleep(clock.random() * Math.min(4000, 200 * 2 ** round));
  }
  throw new Problem({
    what: `The assets of ${cluster.name} were not committed: another push to ${branch} came first, ${MAX_PUSH_ROUNDS} times in a row.`,
    fix: "Set assets.branch to a branch with fewer pushes.",
  });
}

async function retryDuringOutage<T>(clock: Clock, work: () => Promise<T>): Promise<T> {
  for (const pause of OUTAGE_PAUSES_MS) {
    try {
      return await work();
    } catch (error) {
      if (!(error instanceof Outage)) throw error;
      await clock.sleep(pause);
    }
  }
  return work();
}

async function commitTo(branch: string, batch: AssetsBatch): Promise<SavedAssets[] | "moved"> {
  const [{ repo }] = batch;
  const tip = await repo.tip(branch);
  const { edits, saved } = await updateForTree(tip === undefined ? undefined : await repo.tree(tip), batch);
  const isChanged = ({ result }: SavedAssets) => result.files.length > 0;
  // An unmerged assets pull request may contain outdated values, so it is updated too.
  const pull = tip === undefined || saved.every(isChanged) ? undefined : await findAssetsPull(branch, tip, batch);
  if (pull?.waiting.paths.length) return commitViaPull(pull, batch);
  if (edits.size === 0) return saved;
  const pushed = await repo.commit({ branch, parent: tip, files: edits, message: commitMessage(batch, saved) });
  switch (pushed.kind) {
    case "pushed":
      return saved.map((one) => (isChanged(one) ? withResult(one, { branch, commit: pushed.commit }) : one));
    case "unchanged":
      return saved.map((one) => withResult(one, { files: [] }));
    case "moved":
      return "moved";
    case "protected": {
      // What is refused for its content would be refused on any branch.
      const isContent = refusingRules(pushed.reason).some((rule) => rule === "secret" || rule === "files");
      if (tip === undefined || isContent) throw refusedAssetsProblem(branch, pushed.reason);
      return commitViaPull(pull ?? (await findAssetsPull(branch, tip, batch)), batch);
    }
  }
}
