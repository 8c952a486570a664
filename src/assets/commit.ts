import type { Clock } from "../model/clock.ts";
import type { Forge } from "../model/forge.ts";
import { Outage } from "../model/outage.ts";
import { findingsOf, Problem } from "../model/problem.ts";
import { pathsBetween, type Repo, type Tree } from "../model/repo.ts";
import { computeAssetsUpdate, type SavedAssets, type SaveAssetsRequest, type AssetsUpdate } from "./update.ts";

export interface CommitAssetsRequest extends SaveAssetsRequest {
  repo: Repo;
  forge: Pick<Forge, "ensurePull">;
  clock: Clock;
  defaultBranch: string;
  /** The commit that was applied. */
  commit: string;
}

const MAX_PUSH_ROUNDS = 20;
/** Uncommitted assets are lost when the runner ends, so an outage is retried for much longer than elsewhere. */
const OUTAGE_PAUSES_MS = [15_000, 30_000, 60_000, 60_000, 60_000];

/** Commits what changed to the assets branch, or to the branch of a pull request into it when it is protected. */
export async function commitAssets(request: CommitAssetsRequest): Promise<SavedAssets> {
  const { cluster, clock } = request;
  const branch = cluster.assets.branch ?? request.defaultBranch;
  if (branch === "slipway" || branch.startsWith("slipway/ledger")) {
    throw new Problem({
      at: { file: cluster.file, key: "assets.branch" },
      what: `The branch ${branch} would conflict with Slipway's ledger branch.`,
      fix: "Choose another name, such as cluster-assets.",
    });
  }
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
  const update = await computeUpdateForTree(tip === undefined ? undefined : await repo.tree(tip), request);
  const { result, encryptedAssets } = update;
  if (update.edits.size === 0) {
    // An unmerged assets pull request may contain outdated values, so it is updated too.
    const pullTip = tip && (await repo.tip(pullBranch(request)));
    return pullTip ? commitViaPull({ branch, tip, pullTip }, request) : { result, encryptedAssets };
  }
  const pushed = await repo.commit({
    branch,
    parent: tip,
    files: editsFromRoot(update, request),
    message: commitMessage(request),
  });
  switch (pushed.kind) {
    case "pushed":
      return { result: { ...result, branch, commit: pushed.commit }, encryptedAssets };
    case "unchanged":
      return { result: { ...result, files: [] }, encryptedAssets };
    case "moved":
      return "moved";
    case "protected":
      if (tip === undefined) throw protectedBranchProblem(branch, pushed.reason);
      return commitViaPull({ branch, tip, pullTip: await repo.tip(pullBranch(request)) }, request);
  }
}

/** `pullTip` is the tip of the pull request's branch. Each commit there merges `tip`, so the two never conflict. */
async function commitViaPull(
  { branch, tip, pullTip }: { branch: string; tip: string; pullTip?: string },
  request: CommitAssetsRequest,
): Promise<SavedAssets | "moved"> {
  const { repo, folder } = request;
  const head = pullBranch(request);
  const base = await repo.tree(tip);
  const { tree: proposed, conflicted } = await previewMerge(repo, tip, pullTip);
  const update = await computeUpdateForTree(proposed, request);
  const files = new Map<string, Uint8Array | null>();
  for (const path of pathsBetween(base, proposed).filter((path) => path.startsWith(`${folder}/`))) {
    files.set(path, (await readIfPresent(proposed, path)) ?? null);
  }
  for (const [path, content] of editsFromRoot(update, request)) files.set(path, content);

  const result = { ...update.result };
  const hasChanges = await changesAny(base, files);
  if (update.edits.size > 0 || (conflicted && hasChanges)) {
    const pushed = await repo.commit({
      branch: head,
      parent: pullTip,
      merges: tip,
      files,
      message: commitMessage(request),
    });
    if (pushed.kind === "moved") return "moved";
    if (pushed.kind === "protected") throw protectedBranchProblem(head, pushed.reason);
    if (pushed.kind === "pushed") Object.assign(result, { branch: head, commit: pushed.commit });
  }
  if (!hasChanges) return { result, encryptedAssets: update.encryptedAssets };
  result.branch = head;
  try {
    result.pull = await request.forge.ensurePull({
      head,
      base: branch,
      title: `Keep the assets of ${request.cluster.name}`,
      body: "The base branch is protected, so Slipway proposes the generated assets here. Merging this applies nothing.",
    });
  } catch (error) {
    result.refused = [...result.refused, pullFailureFinding(head, branch, error)];
  }
  return { result, encryptedAssets: update.encryptedAssets };
}

/** The files that merging the pull request would give. After a conflict the base wins, and only new files are kept. */
async function previewMerge(repo: Repo, tip: string, pullTip?: string): Promise<{ tree: Tree; conflicted: boolean }> {
  if (pullTip === undefined) return { tree: await repo.tree(tip), conflicted: false };
  const merged = await repo.merge(tip, pullTip);
  if ("commit" in merged) return { tree: await repo.tree(merged.commit), conflicted: false };
  const [base, side] = await Promise.all([repo.tree(tip), repo.tree(pullTip)]);
  const files = new Map([...side.files, ...base.files]);
  return { tree: { files, read: (path) => (base.files.has(path) ? base : side).read(path) }, conflicted: true };
}

async function changesAny(tree: Tree, files: Map<string, Uint8Array | null>): Promise<boolean> {
  for (const [path, content] of files) {
    const stored = await readIfPresent(tree, path);
    if (stored && content ? Buffer.compare(stored, content) !== 0 : Boolean(stored ?? content)) return true;
  }
  return false;
}

function computeUpdateForTree(tree: Tree | undefined, request: CommitAssetsRequest): Promise<AssetsUpdate> {
  return computeAssetsUpdate(request, (path) => readIfPresent(tree, `${request.folder}/${path}`));
}

async function readIfPresent(tree: Tree | undefined, path: string): Promise<Uint8Array | undefined> {
  return tree?.files.has(path) ? tree.read(path) : undefined;
}

function editsFromRoot({ edits }: AssetsUpdate, { folder }: CommitAssetsRequest): AssetsUpdate["edits"] {
  return new Map([...edits].map(([path, content]) => [`${folder}/${path}`, content]));
}

function pullBranch({ cluster }: CommitAssetsRequest): string {
  return `slipway/assets-${cluster.name.replace(/[^\p{L}\p{N}_-]/gu, (char) => `%${char.charCodeAt(0).toString(16)}`)}`;
}

function commitMessage({ cluster, commit }: CommitAssetsRequest): string {
  return `Keep the assets of ${cluster.name}\n\nGenerated by applying ${commit}.`;
}

function protectedBranchProblem(branch: string, reason: string): Problem {
  return new Problem({
    what: `A repository rule blocks pushing the assets to ${branch}: ${reason}`,
    fix: `Exempt ${branch} from that rule, or set assets.branch to a branch that it does not cover.`,
  });
}

function pullFailureFinding(head: string, base: string, error: unknown) {
  return {
    what: `The assets are on ${head}, but no pull request into ${base} could be opened: ${findingsOf(error)[0]?.what}`,
    fix: "Open it by hand, or allow GitHub Actions to create pull requests in the repository's settings.",
  };
}
