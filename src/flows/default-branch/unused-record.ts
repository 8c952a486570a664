import type { Cluster } from "../../model/cluster.ts";
import { JUST_READ_MS, type ClusterRecord, type LedgerSnapshot } from "../../model/ledger.ts";
import { readClusters } from "../../spec/discover.ts";
import { fetchTip, type ActionContext } from "../action-context.ts";
import { carryOutRename } from "../cluster/under-lock.ts";

/* A run that a rename has overtaken can make a record under the old name. It looks again after the write. */

/** For clusters whose first record this run may have made. Gives those that have been renamed meanwhile. */
export async function followOvertakingRenames(context: ActionContext, names: string[]): Promise<string[]> {
  if (names.length === 0) return [];
  const { clusters } = await readClusters(await context.repo.tree(await fetchTip(context)));
  const renamed = clusters.filter(({ renamedFrom }) => renamedFrom !== undefined && names.includes(renamedFrom));
  for (const cluster of renamed) {
    await carryOutRename(context.ledger, cluster);
    await forgetLeftover(context, cluster, isUntouched);
  }
  return renamed.flatMap(({ renamedFrom }) => renamedFrom ?? []);
}

/** Locking a name makes a record too. */
export async function forgetUnusedRecord(context: ActionContext, name: string): Promise<void> {
  const record = (await context.ledger.read(JUST_READ_MS)).cluster(name);
  if (record && isUnused(record) && record.threads.length === 0) await followOvertakingRenames(context, [name]);
}

/** For what a run left that died before it could look again. */
export async function forgetOldName(context: ActionContext, cluster: Cluster, snapshot: LedgerSnapshot): Promise<void> {
  const leftover = findLeftover(cluster, snapshot);
  if (leftover && isUnused(leftover)) await forgetLeftover(context, cluster, isUnused);
}

async function forgetLeftover({ ledger, forge }: ActionContext, cluster: Cluster, mayGo: typeof isUnused) {
  const issue = await ledger.update(`Forget ${cluster.renamedFrom}, which is now ${cluster.name}`, (snapshot) => {
    const leftover = findLeftover(cluster, snapshot);
    if (!leftover || !mayGo(leftover)) return { result: undefined };
    const isShared = leftover.issue === snapshot.cluster(cluster.name)?.issue;
    return { write: { forget: [leftover.name] }, result: isShared ? undefined : leftover.issue };
  });
  if (issue !== undefined) await forge.closeIssue(issue);
}

function findLeftover({ name, renamedFrom }: Cluster, snapshot: LedgerSnapshot): ClusterRecord | undefined {
  return renamedFrom !== undefined && snapshot.cluster(name) ? snapshot.cluster(renamedFrom) : undefined;
}

/** Nothing was ever applied under it. */
function isUntouched({ seq, lock, inFlight, firstApplyAt }: ClusterRecord): boolean {
  return seq === 0 && !lock && !inFlight && firstApplyAt === undefined;
}

function isUnused(record: ClusterRecord): boolean {
  return isUntouched(record) && !record.converged;
}
