import type { Clock } from "../model/clock.ts";
import { Outage } from "../model/outage.ts";
import { Problem } from "../model/problem.ts";
import { refusingRules } from "../model/push-refusal.ts";
import { assetsBranch } from "./branch.ts";
import { commitViaPull, findAssetsPull } from "./pull.ts";
import { commitMessage, refusedAssetsProblem, updateForTree, type CommitAssetsRequest } from "./request.ts";
import type { SavedAssets } from "./update.ts";

const MAX_PUSH_ROUNDS = 20;
/** Uncommitted assets are lost when the runner ends, so an outage is retried for much longer than elsewhere. */
const OUTAGE_PAUSES_MS = [15_000, 30_000, 60_000, 60_000, 60_000];

/** Commits what changed to the assets branch, or to the branch of a pull request into it when it is protected. */
export async function commitAssets(request: CommitAssetsRequest): Promise<SavedAssets> {
  const { cluster, clock } = request;
  const branch = assetsBranch(cluster, request.defaultBranch);
  for (let round = 0; round < MAX_PUSH_ROUNDS; round++) {
    const kept = await retryDuringOutage(clock, () => commitTo(branch, request));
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

async function commitTo(branch: string, request: CommitAssetsRequest): Promise<SavedAssets | "moved"> {
  const { repo } = request;
  const tip = await repo.tip(branch);
  const { edits, ...saved } = await updateForTree(tip === undefined ? undefined : await repo.tree(tip), request);
  if (edits.size === 0) {
    // An unmerged assets pull request may contain outdated values, so it is updated too.
    const pull = tip === undefined ? undefined : await findAssetsPull(branch, tip, request);
    return pull?.waiting.paths.length ? commitViaPull(pull, request) : saved;
  }
  const pushed = await repo.commit({ branch, parent: tip, files: edits, message: commitMessage(request) });
  switch (pushed.kind) {
    case "pushed":
      return { ...saved, result: { ...saved.result, branch, commit: pushed.commit } };
    case "unchanged":
      return { ...saved, result: { ...saved.result, files: [] } };
    case "moved":
      return "moved";
    case "protected": {
      // What is refused for its content would be refused on any branch.
      const isContent = refusingRules(pushed.reason).some((rule) => rule === "secret" || rule === "files");
      if (tip === undefined || isContent) throw refusedAssetsProblem(branch, pushed.reason);
      return commitViaPull(await findAssetsPull(branch, tip, request), request);
    }
  }
}
