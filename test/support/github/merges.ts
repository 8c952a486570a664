import type { PullThread, State } from "./state.ts";

export type MergeMethod = "merge" | "squash" | "rebase";

export interface Landing {
  thread: PullThread;
  /** The commit that the base branch moves to, and the one that it is built on. */
  commit: string;
  onto: string;
}

/** Builds the commits that merging would add, and moves no ref. */
export function prepareMerge(state: State, thread: PullThread, onto: string, method: MergeMethod): Landing {
  const { number, title, author, pull, closedAt } = thread;
  if (closedAt) throw new Error(`#${number} is not open.`);
  const { bare } = state;
  const at = state.tick();
  if (method === "rebase") return { thread, onto, commit: bare.rebase(onto, pull.head, at) };
  const tree = bare.mergedTree(onto, pull.head);
  if (!tree) throw new Error(`#${number} conflicts with ${pull.base}.`);
  if (method === "squash") {
    return {
      thread,
      onto,
      commit: bare.commitTree(tree, [onto], { message: `${title} (#${number})`, by: author, at }),
    };
  }
  const message = `Merge pull request #${number} from ${pull.fork ? author : state.settings.owner}/${pull.branch}\n\n${title}`;
  return { thread, onto, commit: bare.commitTree(tree, [onto, pull.head], { message, by: author, at }) };
}

export function markMerged(state: State, { thread, commit, onto }: Landing, by: string): void {
  thread.closedAt = state.now;
  thread.pull.merged = { commit, by, brought: state.bare.log(`${onto}..${commit}`).map(({ id }) => id) };
  state.bare.setRef(`refs/pull/${thread.number}/merge`, undefined);
}
