import type { ClusterLock } from "../../apply/cluster-lock.ts";
import { contentOf, readInputs } from "../../inputs/read-inputs.ts";
import { digestOf } from "../../lib/digest.ts";
import { listObserved } from "../../model/inputs.ts";
import type { Tree } from "../../model/repo.ts";
import { voidApprovals } from "../../state/cluster.ts";
import { beginOverride } from "../../state/overrides.ts";
import type { CliContext } from "./cli-context.ts";

const KEPT_FILES = 50;

export interface BreakGlass {
  by: string;
  reason?: string;
  /** The tree of `HEAD`, if there is one. */
  committed?: Tree;
}

/** Voids open approvals, and records who is about to apply what. The action's next run asks for a review. */
export async function recordBreakGlass(
  { host, tree }: CliContext,
  clusterLock: ClusterLock,
  { by, reason, committed, head }: BreakGlass & { head: string },
): Promise<void> {
  const { name, lock, threads, issue } = clusterLock.record;
  const inputsIn = async (one: Tree) =>
    (await readInputs(one, name, { observed: listObserved(clusterLock.record) })).files;
  const inputs = new Set([...(await inputsIn(tree)), ...(committed ? await inputsIn(committed) : [])]);
  const uncommitted = [...inputs].filter((path) => !committed || contentOf(tree, path) !== contentOf(committed, path));
  const start = {
    id: digestOf([name, lock]),
    kind: "break-glass" as const,
    by,
    reason,
    at: host.clock.now(),
    commit: head,
    uncommitted: uncommitted.sort().slice(0, KEPT_FILES),
    overtook: threads.concat(issue ?? []),
  };
  await clusterLock.update(`${by} broke the glass on ${name}`, (record) => ({
    record: beginOverride(voidApprovals(record), start),
  }));
}
