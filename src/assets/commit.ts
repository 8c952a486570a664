import type { Clock } from "../model/clock.ts";
import type { Forge } from "../model/forge.ts";
import { Outage } from "../model/outage.ts";
import { findingsOf, Problem } from "../model/problem.ts";
import { pathsBetween, type Repo, type Tree } from "../model/repo.ts";
import { updateOf, type Kept, type KeepRequest, type Update } from "./update.ts";

export interface CommitAssetsRequest extends KeepRequest {
  repo: Repo;
  forge: Pick<Forge, "ensurePull">;
  clock: Clock;
  defaultBranch: string;
  /** The commit that was applied. */
  commit: string;
}

const ROUNDS = 20;
/** What the apply generated dies with the runner, so an outage is waited out for much longer than elsewhere. */
const OUTAGE_PAUSES_MS = [15_000, 30_000, 60_000, 60_000, 60_000];

/** Commits what changed to the assets branch, or to the branch of a pull request into it when it is protected. */
export async function commitAssets(request: CommitAssetsRequest): Promise<Kept> {
  const { cluster, clock } = request;
  const branch = cluster.assets.branch ?? request.defaultBranch;
  if (branch === "slipway" || branch.startsWith("slipway/ledger")) {
    throw new Problem({
      at: { file: cluster.file, key: "assets.branch" },
      what: `The branch ${branch} would get in the way of Slipway's ledger.`,
      fix: "Choose another name, such as cluster-assets.",
    });
  }
  for (let round = 0; round < ROUNDS; round++) {
    const kept = await throughOutage(clock, () => commitTo(branch, request));
    if (kept !== "moved") return kept;
    await clock.sleep(clock.random() * Math.min(4000, 200 * 2 ** round));
  }
  throw new Problem({
    what: `The assets of ${cluster.name} were not committed: ${branch} moved first, ${ROUNDS} times in a row.`,
    fix: "Set assets.branch to a quieter branch.",
  });
}

async function throughOutage<T>(clock: Clock, work: () => Promise<T>): Promise<T> {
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

async function commitTo(branch: string, request: CommitAssetsRequest): Promise<Kept | "moved"> {
  const { repo } = request;
  const tip = await repo.tip(branch);
  const update = await updateOver(tip === undefined ? undefined : await repo.tree(tip), request);
  const { result, encryptedAssets } = update;
  if (update.edits.size === 0) {
    // A pull request that still waits may hold values that are no longer true.
    const waiting = tip && (await repo.tip(proposalBranch(request)));
    return waiting ? propose({ branch, tip, waiting }, request) : { result, encryptedAssets };
  }
  const pushed = await repo.commit({ branch, parent: tip, files: rooted(update, request), message: message(request) });
  switch (pushed.kind) {
    case "pushed":
      return { result: { ...result, branch, commit: pushed.commit }, encryptedAssets };
    case "unchanged":
      return { result: { ...result, files: [] }, encryptedAssets };
    case "moved":
      return "moved";
    case "protected":
      if (tip === undefined) throw refusedPush(branch, pushed.reason);
      return propose({ branch, tip, waiting: await repo.tip(proposalBranch(request)) }, request);
  }
}

/** `waiting` is the tip of the pull request's branch. Each commit there merges `tip`, so the two never conflict. */
async function propose(
  { branch, tip, waiting }: { branch: string; tip: string; waiting?: string },
  request: CommitAssetsRequest,
): Promise<Kept | "moved"> {
  const { repo, folder } = request;
  const head = proposalBranch(request);
  const base = await repo.tree(tip);
  const { tree: proposed, conflicted } = await afterMerge(repo, tip, waiting);
  const update = await updateOver(proposed, request);
  const files = new Map<string, Uint8Array | null>();
  for (const path of pathsBetween(base, proposed).filter((path) => path.startsWith(`${folder}/`))) {
    files.set(path, (await readIn(proposed, path)) ?? null);
  }
  for (const [path, content] of rooted(update, request)) files.set(path, content);

  const result = { ...update.result };
  const proposes = await changesAny(base, files);
  if (update.edits.size > 0 || (conflicted && proposes)) {
    const pushed = await repo.commit({ branch: head, parent: waiting, merges: tip, files, message: message(request) });
    if (pushed.kind === "moved") return "moved";
    if (pushed.kind === "protected") throw refusedPush(head, pushed.reason);
    if (pushed.kind === "pushed") Object.assign(result, { branch: head, commit: pushed.commit });
  }
  if (!proposes) return { result, encryptedAssets: update.encryptedAssets };
  result.branch = head;
  try {
    result.pull = await request.forge.ensurePull({
      head,
      base: branch,
      title: `Keep the assets of ${request.cluster.name}`,
      body: "The base branch is protected, so what Slipway's applies generated waits here. Merging it applies nothing.",
    });
  } catch (error) {
    result.refused = [...result.refused, noPull(head, branch, error)];
  }
  return { result, encryptedAssets: update.encryptedAssets };
}

/** The files that merging the pull request would give. After a conflict the base wins, and only new files are kept. */
async function afterMerge(repo: Repo, tip: string, waiting?: string): Promise<{ tree: Tree; conflicted: boolean }> {
  if (waiting === undefined) return { tree: await repo.tree(tip), conflicted: false };
  const merged = await repo.merge(tip, waiting);
  if ("commit" in merged) return { tree: await repo.tree(merged.commit), conflicted: false };
  const [base, side] = await Promise.all([repo.tree(tip), repo.tree(waiting)]);
  const files = new Map([...side.files, ...base.files]);
  return { tree: { files, read: (path) => (base.files.has(path) ? base : side).read(path) }, conflicted: true };
}

async function changesAny(tree: Tree, files: Map<string, Uint8Array | null>): Promise<boolean> {
  for (const [path, content] of files) {
    const stored = await readIn(tree, path);
    if (stored && content ? Buffer.compare(stored, content) !== 0 : Boolean(stored ?? content)) return true;
  }
  return false;
}

function updateOver(tree: Tree | undefined, request: CommitAssetsRequest): Promise<Update> {
  return updateOf(request, (path) => readIn(tree, `${request.folder}/${path}`));
}

async function readIn(tree: Tree | undefined, path: string): Promise<Uint8Array | undefined> {
  return tree?.files.has(path) ? tree.read(path) : undefined;
}

function rooted({ edits }: Update, { folder }: CommitAssetsRequest): Update["edits"] {
  return new Map([...edits].map(([path, content]) => [`${folder}/${path}`, content]));
}

function proposalBranch({ cluster }: CommitAssetsRequest): string {
  return `slipway/assets-${cluster.name.replace(/[^\p{L}\p{N}_-]/gu, (char) => `%${char.charCodeAt(0).toString(16)}`)}`;
}

function message({ cluster, commit }: CommitAssetsRequest): string {
  return `Keep the assets of ${cluster.name}\n\nGenerated by applying ${commit}.`;
}

function refusedPush(branch: string, reason: string): Problem {
  return new Problem({
    what: `A rule of the repository refuses the assets on ${branch}: ${reason}`,
    fix: `Exempt ${branch} from that rule, or set assets.branch to a branch that it does not cover.`,
  });
}

function noPull(head: string, base: string, error: unknown) {
  return {
    what: `The assets are on ${head}, but no pull request into ${base} could be opened: ${findingsOf(error)[0]?.what}`,
    fix: "Open it by hand, or allow GitHub Actions to create pull requests in the repository's settings.",
  };
}
