import { JUST_READ_MS, type ClusterRecord } from "../../model/ledger.ts";
import { readClusters } from "../../spec/discover.ts";
import { fetchTip, type ActionContext } from "../action-context.ts";

/** Locking a name makes a record. After a rename that overtook the run, that is an empty one under the old name. */
export async function forgetUnusedRecord(context: ActionContext, name: string): Promise<void> {
  const { ledger, repo } = context;
  if (!isUnused((await ledger.read(JUST_READ_MS)).cluster(name))) return;
  const { clusters } = await readClusters(await repo.tree(await fetchTip(context)));
  const renamed = clusters.find(({ renamedFrom }) => renamedFrom === name);
  if (!renamed) return;
  await ledger.update(`Forget ${name}, which is now ${renamed.name}`, (snapshot) => ({
    write: snapshot.cluster(renamed.name) && isUnused(snapshot.cluster(name)) ? { forget: [name] } : undefined,
    result: undefined,
  }));
}

function isUnused(record: ClusterRecord | undefined): boolean {
  return record?.seq === 0 && !record.lock && !record.converged && !record.unfinished && record.threads.length === 0;
}
