import { assetsPullBranch, formerAssetsPullBranch } from "../model/branches.ts";
import { findingsOf, type Finding } from "../model/problem.ts";
import { refusingRules } from "../model/push-refusal.ts";
import type { Tree } from "../model/repo.ts";
import type { AssetsResult } from "../model/result.ts";
import { isWithin } from "../spec/paths.ts";
import { commitMessage, readIfPresent, refusedAssetsProblem, updateForTree, withResult } from "./request.ts";
import type { AssetsBatch, CommitAssetsRequest } from "./request.ts";
import type { SavedAssets } from "./update.ts";
import { findNonAssets, findWaitingEdits, type WaitingEdits } from "./waiting.ts";

/** The pull request in which assets wait, whether or not it is open yet. */
export interface AssetsPull {
  base: string;
  baseTip: string;
  head: string;
  /** Nothing when the branch does not exist. */
  headTip?: string;
  waiting: WaitingEdits;
}

/** All clusters share one, but a cluster keeps to one that the first release opened for it until that is merged. */
export async function findAssetsPull(base: string, baseTip: string, batch: AssetsBatch): Promise<AssetsPull> {
  const [{ repo }] = batch;
  const tips = await repo.branches();
  const read = async (head: string) => {
    const headTip = tips.get(head);
    return { base, baseTip, head, headTip, waiting: await findWaitingEdits(repo, baseTip, headTip) };
  };
  for (const { cluster, folder } of batch) {
    for (const name of [cluster.name, cluster.renamedFrom ?? []].flat()) {
      const former = await read(formerAssetsPullBranch(name));
      if (!former.waiting.paths.some((path) => isWithin(path, folder))) continue;
      if (batch.length > 1) throw new Error(`The assets of ${name} cannot share a commit.`);
      return former;
    }
  }
  return read(assetsPullBranch(base));
}

/** Brings the pull request up to date with these clusters' assets, and keeps those of the others. */
export async function commitViaPull(pull: AssetsPull, batch: AssetsBatch): Promise<SavedAssets[] | "moved"> {
  const [request] = batch;
  const { repo } = request;
  const { base, head, baseTip, headTip, waiting } = pull;
  const [baseTree, headTree] = await Promise.all([repo.tree(baseTip), repo.tree(headTip ?? baseTip)]);
  const elsewhere = waiting.paths.filter((path) => !batch.some(({ folder }) => isWithin(path, folder)));
  const [foreign] = await findNonAssets(elsewhere, headTree, await repo.tree(request.commit));

  // The commit merges the base, so that the two never conflict. Somebody else's work is only ever built upon.
  let attempt = await commitToHead(pull, { baseTree, headTree, mergesBase: !foreign }, batch);
  let notice = foreign === undefined ? undefined : foreignFileFinding(head, foreign);
  if (headTip && !foreign && "refusal" in attempt && refusingRules(attempt.refusal).includes("workflows")) {
    attempt = await commitToHead(pull, { baseTree, headTree, mergesBase: false }, batch);
    notice = behindBaseFinding(pull);
  }
  if ("refusal" in attempt) throw refusedAssetsProblem(head, attempt.refusal);
  if ("moved" in attempt) return "moved";

  const { saved, proposed } = attempt;
  // Each push needs a new gate, also one that leaves only the assets of other clusters.
  const waits = ({ result }: SavedAssets) =>
    proposed.some((path) => result.commit !== undefined || isWithin(path, result.folder));
  if (!saved.some(waits)) return saved;
  const opened = await openPull(base, head, request);
  return saved.map((one) =>
    waits(one) ? withResult(one, { branch: head, ...(notice && { notice }), ...opened }) : one,
  );
}

async function commitToHead(
  { head, baseTip, headTip, waiting }: AssetsPull,
  { baseTree, headTree, mergesBase }: { baseTree: Tree; headTree: Tree; mergesBase: boolean },
  batch: AssetsBatch,
): Promise<{ saved: SavedAssets[]; proposed: string[] } | { refusal: string } | { moved: true }> {
  const { edits, saved } = await updateForTree(
    mergesBase ? overlay(baseTree, headTree, waiting.paths) : headTree,
    batch,
  );
  const files = new Map<string, Uint8Array | null>();
  for (const path of mergesBase ? waiting.paths : []) files.set(path, (await readIfPresent(headTree, path)) ?? null);
  for (const [path, content] of edits) files.set(path, content);
  const proposed = waiting.paths.filter((path) => !edits.has(path));
  for (const [path, content] of edits) {
    const stored = await readIfPresent(baseTree, path);
    if (stored && content ? Buffer.compare(stored, content) !== 0 : (stored ?? content)) proposed.push(path);
  }
  if (edits.size === 0 && !(mergesBase && waiting.conflicts && proposed.length > 0)) return { saved, proposed };

  const merges = mergesBase ? baseTip : undefined;
  const message = commitMessage(batch, saved);
  const pushed = await batch[0].repo.commit({ branch: head, parent: headTip, merges, files, message });
  if (pushed.kind === "moved") return { moved: true };
  if (pushed.kind === "protected") return { refusal: pushed.reason };
  if (pushed.kind !== "pushed") return { saved, proposed };
  const isInCommit = ({ result }: SavedAssets) => edits.size === 0 || result.files.length > 0;
  return {
    saved: saved.map((one) => (isInCommit(one) ? withResult(one, { branch: head, commit: pushed.commit }) : one)),
    proposed,
  };
}

/** `base`, with `paths` as they are in `side`. */
function overlay(base: Tree, side: Tree, paths: string[]): Tree {
  const taken = new Set(paths);
  const files = new Map([
    ...[...base.files].filter(([path]) => !taken.has(path)),
    ...[...side.files].filter(([path]) => taken.has(path)),
  ]);
  return { files, read: (path) => (taken.has(path) ? side : base).read(path) };
}

async function openPull(
  base: string,
  head: string,
  { forge }: CommitAssetsRequest,
): Promise<Pick<AssetsResult, "pull" | "notice">> {
  const title = "Keep the generated assets";
  const body = "The base branch is protected, so Slipway proposes the assets here. Merging this applies nothing.";
  try {
    return { pull: await forge.ensurePull({ head, base, title, body }) };
  } catch (error) {
    const what = `The assets are safe on ${head}, but no pull request into ${base} could be opened: ${findingsOf(error)[0]?.what}`;
    const fix =
      'Open it by hand, or turn on "Allow GitHub Actions to create and approve pull requests" in the Actions settings, or set assets.branch to a branch that is not protected.';
    return { notice: { what, fix } };
  }
}

function foreignFileFinding(head: string, path: string): Finding {
  return {
    what: `${head} also changes ${path}, which is no asset, so this run leaves its gate unset.`,
    fix: "Take that change out of the branch, or have the pull request planned and approved like any other.",
  };
}

function behindBaseFinding({ head, base }: AssetsPull): Finding {
  return {
    what: `${head} stays behind ${base}, which has changed a workflow: the token lacks the \`workflows\` permission to merge that in.`,
    fix: "If the pull request cannot be merged as it is, update its branch yourself.",
  };
}
