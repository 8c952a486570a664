import { digestOf, type Digest } from "../lib/digest.ts";
import type { Cluster } from "../model/cluster.ts";
import { FIRST_INPUT_RULES, type ExclusionChange, type InputBasis } from "../model/inputs.ts";
import type { Repo, Tree } from "../model/repo.ts";
import { globMatcher } from "./globs.ts";
import { contentOf, readInputs } from "./read-inputs.ts";

/** How a cluster's inputs differ between two commits. */
export interface InputComparison {
  /** The inputs of either side that were edited, and the digest of each before and after. */
  files: string[];
  digest: Digest;
  /** Of the files that became inputs without being touched. */
  adopted: Digest;
  /** The later side's inputs, with those that only its own `ignore` leaves out, and their digest. */
  bound: Set<string>;
  outcome: Digest;
  /** Edited files that only the later side's `ignore` leaves out. */
  hidden: string[];
  exclusions: ExclusionChange[];
}

/** A change cannot hide its own edits: a file is left out only if the `ignore` of both sides matches it. */
export async function compareInputs(
  repo: Pick<Repo, "tree">,
  name: string,
  commits: { base: string; result: string },
  basis: InputBasis,
): Promise<InputComparison> {
  const [before, after] = await Promise.all([repo.tree(commits.base), repo.tree(commits.result)]);
  const [old, now] = await Promise.all([readInputs(before, name, basis), readInputs(after, name, basis)]);
  const renamedFrom = now.cluster?.renamedFrom;
  const oldCluster =
    old.cluster ??
    old.template ??
    (renamedFrom === undefined ? undefined : (await readInputs(before, renamedFrom)).cluster);
  const ignoredBefore = (oldCluster?.ignore ?? []).map(globMatcher);
  const newlyIgnored =
    basis.rules === FIRST_INPUT_RULES
      ? []
      : now.ignored.filter((path) => !ignoredBefore.some((matches) => matches(path)));

  const edited = (path: string) => contentOf(before, path) !== contentOf(after, path);
  const bound = new Set([...now.files, ...newlyIgnored]);
  const files = [...new Set([...old.files, ...bound])].filter(edited).sort();
  const known = new Set(old.files);
  // To learn that a new cluster reads a file is not to change what its edits adopt.
  const named = await readInputs(after, name, { rules: basis.rules });
  const newlyUsed = named.files.filter((path) => !known.has(path) && !edited(path));
  const withContent = (paths: string[]) => paths.map((path) => [path, contentOf(after, path)]);
  const spec = now.cluster ?? now.template;
  return {
    files,
    digest: digestOfEdits(files, before, after),
    adopted: digestOf(withContent(newlyUsed)),
    bound,
    outcome: digestOf([now.digest, withContent(newlyIgnored)]),
    hidden: newlyIgnored.filter(edited),
    exclusions: spec ? compareExclusions(oldCluster, spec) : [],
  };
}

export function digestOfEdits(files: string[], before: Tree, after: Tree): Digest {
  return digestOf(files.map((path) => [path, contentOf(before, path), contentOf(after, path)]));
}

function compareExclusions(old: Cluster | undefined, now: Cluster): ExclusionChange[] {
  const between = (was: string[] = [], is: string[]) => ({
    added: is.filter((pattern) => !was.includes(pattern)),
    removed: was.filter((pattern) => !is.includes(pattern)),
  });
  const changes: ExclusionChange[] = [
    { key: "ignore", ...between(old?.ignore, now.ignore) },
    ...now.stages.map(({ name, volatile }) => ({
      key: "volatile" as const,
      stage: name,
      ...between(old?.stages.find((stage) => stage.name === name)?.volatile, volatile),
    })),
  ];
  return changes.filter(({ added, removed }) => added.length + removed.length > 0);
}
