import type { ClusterLock } from "../../apply/cluster-lock.ts";
import type { ThreadAuthorization } from "../../gate/authorize-apply.ts";
import { digestOf } from "../../lib/digest.ts";
import type { LedgerSnapshot } from "../../model/ledger.ts";
import type { Emergency } from "../../model/override.ts";
import { visibleCommit } from "../../model/reservation.ts";
import { beginOverride } from "../../state/overrides.ts";
import type { ActionContext } from "../action-context.ts";
import { numbersOf } from "../work.ts";
import { decideStart } from "./decide-start.ts";
import { threadRefsOf, type PendingChanges } from "./pending-changes.ts";

/** Before anything runs under an emergency, the ledger has it, so that it is reviewed even if this run dies. Gives those that are new. */
export async function recordEmergencies(
  context: ActionContext,
  clusterLock: ClusterLock,
  {
    pending,
    authorization,
    snapshot,
  }: { pending: PendingChanges; authorization: ThreadAuthorization; snapshot: LedgerSnapshot },
): Promise<Emergency[]> {
  const { name, overrides = [] } = clusterLock.record;
  const idOf = (emergency: Emergency) => digestOf([name, emergency]);
  const isRecorded = (one: Emergency) =>
    overrides.some(({ id, runsFrom }) => id === idOf(one) && runsFrom !== undefined);
  const added = authorization.blockers.length > 0 ? [] : authorization.emergencies.filter((one) => !isRecorded(one));
  if (added.length === 0) return [];

  const { waiting } = await decideStart(context, pending, { ...authorization, emergencies: [] }, snapshot);
  // An issue that is only about drift has no change that waits.
  const behind = threadRefsOf(pending).filter(({ kind }) => kind === "pull" || pending.issue.cause);
  const threads = [...numbersOf(behind), ...(clusterLock.record.unmerged?.pulls ?? [])];
  const common = {
    kind: "emergency" as const,
    at: context.host.clock.now(),
    commit: visibleCommit(pending.target),
    passed: waiting?.waits,
  };
  for (const emergency of added) {
    const { by, reason, thread } = emergency;
    const start = {
      ...common,
      id: idOf(emergency),
      by,
      reason,
      thread,
      overtook: threads.filter((one) => one !== thread),
    };
    await clusterLock.update(`${by} declared an emergency in ${name}, on #${thread}`, (record) => ({
      record: beginOverride(record, start),
    }));
  }
  return added;
}
