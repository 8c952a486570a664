import { diffArrays } from "diff";
import type { ClusterRecord, LedgerSnapshot } from "../../model/ledger.ts";
import { pathsBetween, type Repo, type Tree } from "../../model/repo.ts";
import type { ActionContext } from "../action-context.ts";
import type { MergedPull } from "./commit-origins.ts";
import type { PendingChanges } from "./pending-changes.ts";

const MAX_EDITS = 1000;

/** The pull requests that waited for a cluster, and whose change to it was taken back before it converged. */
export async function findSuperseded(
  { repo, origins }: ActionContext,
  { cluster, target, pulls, issue }: PendingChanges,
  record: ClusterRecord,
  snapshot: LedgerSnapshot,
): Promise<number[]> {
  if (cluster.previewOf) return [];
  const isPending = (number: number) => pulls.some(({ threadRef }) => threadRef.number === number);
  // Their commits no longer count at all. But `/unlock` adds its thread, whichever that is.
  const mayHaveDropped =
    (record.parked ?? record.waiting ?? record.unfinished) && !issue.cause && !record.clearEngineLocks;
  const superseded = record.threads.filter(
    (number) => mayHaveDropped && !isPending(number) && snapshot.thread(number)?.kind === "pull",
  );
  if (pulls.length + Number(issue.cause !== undefined) < 2) return superseded;
  for (const merged of (await origins.find(cluster.name, target.base, snapshot)).mergedPulls) {
    const files = pulls.find(({ threadRef }) => threadRef.number === merged.pull.number)?.edits.files ?? [];
    if (await isReverted(repo, merged, files, target.commit)) superseded.push(merged.pull.number);
  }
  return superseded;
}

/** Each line that it added to or took from `files` is at `tip` as it was before, whatever else has changed there. */
async function isReverted(repo: Repo, { base, result }: MergedPull, files: string[], tip: string): Promise<boolean> {
  if (result === tip) return false;
  const trees = await Promise.all([repo.tree(base), repo.tree(result), repo.tree(tip)]);
  const edited = pathsBetween(trees[0], trees[1]).filter((path) => files.includes(path));
  for (const path of edited) {
    const [before, after, now] = trees.map((tree) => tree.files.get(path));
    if (before?.id === now?.id && before?.kind === now?.kind) continue;
    if ([before, after, now].some((entry) => entry?.kind !== "file")) return false;
    const read = async (tree: Tree) => new TextDecoder().decode(await tree.read(path)).split("\n");
    if (!isUndone(await read(trees[0]), await read(trees[1]), await read(trees[2]))) return false;
  }
  return edited.length > 0;
}

function isUndone(before: string[], after: string[], now: string[]): boolean {
  const [added, removed] = [linesGone(after, before), linesGone(before, after)];
  const [goneOfAfter, goneOfBefore] = [linesGone(after, now), linesGone(before, now)];
  if (!added || !removed || !goneOfAfter || !goneOfBefore || added.size + removed.size === 0) return false;
  return [...added].every((line) => goneOfAfter.has(line)) && ![...removed].some((line) => goneOfBefore.has(line));
}

/** The numbers of the lines of `from` that `to` lacks. Nothing when the two differ too much to tell. */
function linesGone(from: string[], to: string[]): Set<number> | undefined {
  const parts = diffArrays(from, to, { maxEditLength: MAX_EDITS });
  const isGone = parts?.flatMap(({ added, removed, value }) => (added ? [] : value.map(() => removed)));
  return isGone && new Set(isGone.flatMap((gone, line) => (gone ? [line] : [])));
}
