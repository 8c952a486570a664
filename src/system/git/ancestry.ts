// Questions about history, in a store that has only some of it. Git takes a commit whose parents were not fetched for
// a first commit, so each answer is given only once no such cut can change it.
import { gitFailure } from "./run.ts";
import { pruneShallow, readShallow } from "./shallow.ts";
import { findAbsent, readParents, type GitStore } from "./store.ts";

export interface CommitRange {
  since?: string;
  tip: string;
  limit?: number;
}

/** The commits that are asked about must be in the store. */
export interface Ancestry {
  isAncestor(ancestor: string, commit: string): Promise<boolean>;
  /** Afterwards git merges the two as it would with all of history. */
  mergeBases(one: string, other: string): Promise<string[]>;
  /** Afterwards git lists the range's first parents as it would with all of history. */
  completeRange(range: CommitRange): Promise<void>;
}

const FIRST_DEEPENING = 256;
const GROWTH = 4;

export function rangeArguments({ since, tip, limit }: CommitRange): string[] {
  return ["--first-parent", tip, ...(since ? [`^${since}`] : limit === undefined ? [] : [`--max-count=${limit}`])];
}

export function createAncestry(
  store: GitStore,
  fetchOlder: (commits: string[], depth: number) => Promise<void>,
): Ancestry {
  const { git } = store;
  const list = async (...args: string[]) => (await git.text(["rev-list", ...args, "--"])).split("\n").filter(Boolean);

  /** The commits of a walk behind which there is more history. */
  async function findCuts(...walk: string[]): Promise<string[]> {
    if (readShallow(store).length === 0) return [];
    const roots = await list("--max-parents=0", ...walk);
    const parents = await Promise.all(roots.map((commit) => readParents(store, commit)));
    return roots.filter((_, index) => parents[index]?.length !== 0);
  }

  /** Fetches more of what is behind `ends`, until `decide` has an answer. */
  async function deepenUntil<T>(ends: string[], decide: () => Promise<T | undefined>): Promise<T> {
    for (let depth = FIRST_DEEPENING; ; depth *= GROWTH) {
      const answer = await decide();
      if (answer !== undefined) return answer;
      const cuts = await findCuts(...ends);
      const parents = await Promise.all(cuts.map(async (cut) => (await readParents(store, cut)) ?? []));
      const absent = await findAbsent(store, [...new Set(parents.flat())]);
      if (absent.length > 0) await fetchOlder(absent, Math.min(depth, 2 ** 30));
      await pruneShallow(store);
      const stuck = readShallow(store).find((commit) => cuts.includes(commit));
      if (stuck) throw new Error(`The history behind the commit ${stuck} could not be fetched.`);
    }
  }

  /** Its output, or nothing for "no" or "none". */
  async function askMergeBase(...args: string[]): Promise<string | undefined> {
    const { code, stdout, stderr } = await git.attempt(["merge-base", ...args]);
    // It exits with 1 for a commit that it cannot read, too.
    if (code !== 0 && (code !== 1 || stderr.includes("error:"))) throw gitFailure(["merge-base"], stderr);
    return code === 0 ? stdout.toString() : undefined;
  }

  /** A path to `ancestor` would lead through commits that are not behind it. If none of those is cut, git sees it. */
  async function decideAncestor(ancestor: string, commit: string): Promise<boolean | undefined> {
    // The cuts come first, because another fetch may mend one at any time.
    const cuts = await findCuts(commit, `^${ancestor}`);
    if ((await askMergeBase("--is-ancestor", ancestor, commit)) !== undefined) return true;
    return cuts.length === 0 ? false : undefined;
  }

  /** The paths to a best common ancestor lead through commits that only one side has. */
  async function decideMergeBases(one: string, other: string): Promise<string[] | undefined> {
    const findBases = async () => (await askMergeBase("--all", one, other))?.split("\n").filter(Boolean) ?? [];
    if ((await findCuts(`${one}...${other}`)).length > 0) return undefined;
    const bases = await findBases();
    if (bases.length <= 1) return bases;
    // One of several may be behind another, and to merge, git needs their own merge bases too.
    return (await findCuts(one, other)).length === 0 ? findBases() : undefined;
  }

  async function decideRange(range: CommitRange): Promise<true | undefined> {
    if (readShallow(store).length === 0) return true;
    const [oldest, seenParent] = (await list("--parents", ...rangeArguments(range))).at(-1)?.split(" ") ?? [];
    if (oldest === undefined) return true;
    if (seenParent !== (await readParents(store, oldest))?.[0]) return undefined;
    if (!range.since || seenParent === range.since) return true;
    // `since` is on another line, and what was listed may be behind it in a way that git does not see yet.
    if ((await decideAncestor(oldest, range.since)) === false) return true;
    return (await findCuts(range.tip, range.since)).length === 0 || undefined;
  }

  return {
    isAncestor: async (ancestor, commit) =>
      ancestor === commit || deepenUntil([ancestor, commit], () => decideAncestor(ancestor, commit)),
    mergeBases: (one, other) => deepenUntil([one, other], () => decideMergeBases(one, other)),
    async completeRange(range) {
      await deepenUntil([range.tip, ...(range.since ? [range.since] : [])], () => decideRange(range));
    },
  };
}
