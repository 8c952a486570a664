import { digestOf, type Digest } from "../lib/digest.ts";
import { FIRST_INPUT_RULES, INPUT_RULES } from "../model/inputs.ts";
import { GOVERNANCE, type Edits } from "../model/plan-record.ts";
import { pathsBetween, type Repo, type Tree } from "../model/repo.ts";
import type { ThreadRecord } from "../model/thread.ts";
import { isGovernanceFile } from "../spec/governance.ts";
import { shownDuring } from "../state/revisions.ts";
import { compareInputs, digestOfEdits, type InputComparison } from "./compare-inputs.ts";
import { contentOf, readInputs } from "./read-inputs.ts";
import { bindUpstream } from "./upstream-edits.ts";

export function editsGovernance(before: Tree, after: Tree): boolean {
  return pathsBetween(before, after).some(isGovernanceFile);
}

/** A pull request as it would land, or did: `result` is `base` with `head` merged in. */
export interface MergeCommits {
  base: string;
  head: string;
  result: string;
}

/** What the ledger knows that bears on a pull request's edits. */
export interface EditsHistory {
  thread: ThreadRecord;
  /** Files that the cluster, or this pull request's plans, were seen to read. */
  observed: string[];
}

/**
 * What a pull request itself does to a cluster's inputs. The token of its `previous` edits is kept when they are the
 * same edits: the same files before and after, or the same outcome when git merges the old head into this base. They
 * are compared by what was known of the inputs then. A file that is known only now must be as it was when approved.
 */
export async function findEdits(
  repo: Repo,
  name: string,
  commits: MergeCommits,
  previous?: Edits,
  history?: EditsHistory,
): Promise<Edits> {
  const observed = history?.observed ?? [];
  const now = await compareInputs(repo, name, commits, { observed });
  const { digest, adopted, files, hidden } = now;
  const same = previous && (await areSameEdits(repo, name, commits, { previous, now, thread: history?.thread }));
  const edits = {
    token: same ? (previous.own ?? previous.token) : digestOf([digest, adopted]),
    digest,
    adopted,
    head: commits.head,
    files,
  };
  if (name === GOVERNANCE) return edits;
  const unlessEmpty = <T>(list: T[]) => (list.length > 0 ? list : undefined);
  const own = {
    ...edits,
    rules: INPUT_RULES,
    observed: unlessEmpty(observed.filter((path) => files.includes(path))),
    hidden: unlessEmpty(hidden),
    exclusions: unlessEmpty(now.exclusions),
  };
  return bindUpstream(own, previous?.upstream);
}

/**
 * A pull request was merged while its cluster's spec was broken, so nothing can be compared there. Its `previous` edits
 * stand if the very head that was planned made them, and it edited no other of the files that are `inputs` now.
 */
export async function landedUnderBrokenSpec(
  repo: Repo,
  name: string,
  { base, head, result }: MergeCommits,
  { previous, inputs }: { previous: Edits; inputs: string[] },
): Promise<boolean> {
  const [before, after] = await Promise.all([repo.tree(base), repo.tree(result)]);
  if ((await readInputs(before, name)).cluster ?? (await readInputs(after, name)).cluster) return false;
  const edited = pathsBetween(before, after).filter((path) => inputs.includes(path));
  return (
    previous.head === head &&
    previous.digest === digestOfEdits(previous.files, before, after) &&
    edited.every((path) => previous.files.includes(path))
  );
}

async function areSameEdits(
  repo: Repo,
  name: string,
  commits: MergeCommits,
  { previous, now, thread }: { previous: Edits; now: InputComparison; thread?: ThreadRecord },
): Promise<boolean> {
  const basis = { rules: previous.rules ?? FIRST_INPUT_RULES, observed: previous.observed };
  const compare = (result: string) => compareInputs(repo, name, { base: commits.base, result }, basis);
  const then = await compare(commits.result);
  // The base may have made an input of another file that the same head edits.
  if (previous.adopted !== then.adopted || then.files.length > previous.files.length) return false;
  if (previous.digest !== then.digest) {
    // Without a valid spec there are no inputs, and any two outcomes look the same.
    if (then.bound.size === 0) return false;
    const merged = await mergeInto(repo, commits.base, previous.head);
    if (merged === undefined || (await compare(merged)).outcome !== then.outcome) return false;
  }

  const editedThen = new Set(then.files);
  const unbound = now.files.filter((path) => !editedThen.has(path) || (now.bound.has(path) && !then.bound.has(path)));
  if (unbound.length === 0) return true;
  const after = await repo.tree(commits.result);
  for (const head of new Set([previous.head, ...(thread ? findApprovedHeads(thread, previous.token) : [])])) {
    const merged = head === commits.head ? commits.result : head && (await mergeInto(repo, commits.base, head));
    if (!merged) return false;
    const seen = await repo.tree(merged);
    if (unbound.some((path) => contentOf(seen, path) !== contentOf(after, path))) return false;
  }
  return true;
}

/** The head that was on show at each person's last approval of these edits. `undefined` where that is no longer known. */
function findApprovedHeads(thread: ThreadRecord, token: Digest): (string | undefined)[] {
  const approvals = thread.approvals.filter(({ plan }) => thread.plans[plan]?.edits.token === token);
  const times = new Map(approvals.map(({ by, at }) => [by, at]));
  return [...times.values()].map((at) => shownDuring(thread, at, at).at(-1)?.head);
}

async function mergeInto(repo: Repo, base: string, head: string): Promise<string | undefined> {
  if (!(await repo.fetchCommit(head))) return undefined;
  const merged = await repo.merge(base, head);
  return "commit" in merged ? merged.commit : undefined;
}
