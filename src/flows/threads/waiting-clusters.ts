import type { WaitingClusters } from "../../gate/commands/command-context.ts";
import type { PendingCommand } from "../../gate/commands/pending-commands.ts";
import { readDependencyGraph } from "../../inputs/dependency-graph.ts";
import { basisOf, readInputs } from "../../inputs/read-inputs.ts";
import { unlessThrown } from "../../lib/unless-thrown.ts";
import type { LedgerSnapshot } from "../../model/ledger.ts";
import { latestPlan } from "../../model/thread.ts";
import { readClusters } from "../../spec/discover.ts";
import { isConverged } from "../../state/status.ts";
import type { ActionContext } from "../action-context.ts";
import type { ThreadRef } from "../work.ts";

/** The clusters that a command on a merged pull request can still act on. Nothing when no pending command asks. */
export async function findWaitingClusters(
  { repo, origins }: ActionContext,
  { number, kind, state }: ThreadRef,
  pending: PendingCommand[],
  { tip, snapshot }: { tip: string; snapshot: LedgerSnapshot },
): Promise<WaitingClusters | undefined> {
  const kinds = pending.flatMap((one) => ("typed" in one ? one.typed.map(({ command }) => command.kind) : []));
  const isAsked = kinds.some((one) => ["plan", "apply", "hold", "approve", "lgtm"].includes(one));
  if (kind !== "pull" || state !== "merged" || !isAsked) return undefined;
  const tree = await repo.tree(tip);
  const { broken } = await readClusters(tree);
  // A broken spec hides its cluster, whose changes may well be waiting.
  if (broken.length > 0) return undefined;
  const waiting: WaitingClusters = { unapplied: [], resumable: [] };
  const thread = snapshot.thread(number);
  for (const { name, renamedFrom } of (await readDependencyGraph(tree)).clusters) {
    const record = unlessThrown(() => snapshot.cluster(name));
    // It is due under this pull request for the outputs that it reads, or will be once those are applied.
    const reads = Object.keys((thread && latestPlan(thread, name)?.edits.upstream) ?? {});
    const isMarked = record?.upstream?.some(({ pulls }) => pulls.some((pull) => pull.number === number));
    if (isMarked || reads.some((other) => waiting.unapplied.includes(other))) {
      waiting.unapplied.push(name);
      waiting.resumable.push(name);
      continue;
    }
    const reportsHere = record?.threads.includes(number) ?? false;
    if (!reportsHere && isConverged(record, (await readInputs(tree, name, basisOf({ name }, snapshot))).digest))
      continue;
    // A damaged record, or one that is still under its old name, does not tell what is applied.
    if (!record && [name, renamedFrom].some((one) => one && snapshot.clusterNames().includes(one))) return undefined;
    const { mergedPulls, directCommits, rewritten } = await origins.find(name, tip, snapshot);
    const isUnapplied = mergedPulls.some(({ pull }) => pull.number === number);
    if (isUnapplied) waiting.unapplied.push(name);
    // GitHub may yet name this pull request as the origin of a commit.
    if (!record || isUnapplied || reportsHere || rewritten || directCommits.length > 0) waiting.resumable.push(name);
  }
  return waiting;
}
