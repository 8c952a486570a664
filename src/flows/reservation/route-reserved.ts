import type { Trigger } from "../../event/trigger.ts";
import type { PullRequest } from "../../model/forge.ts";
import type { LedgerSnapshot } from "../../model/ledger.ts";
import { recordsWhere } from "../../state/reservation.ts";
import { isDue } from "../../state/status.ts";
import { fetchTip, type ActionContext } from "../action-context.ts";
import { routeDue } from "../default-branch/route-due.ts";
import { newRouting, type Routing } from "../work.ts";
import { settleReservations } from "./settle.ts";

/** Whether a comment on an open pull request is followed by a look for due work: a reservation has just begun, moved or ended, or else it holds such work and needs no plan. */
export function hasReservedWork(pull: number, snapshot: LedgerSnapshot, needsPlan: boolean): boolean {
  const records = recordsWhere(snapshot, (record) => {
    const { reservation, pullsToUpdate, parked, converged } = record;
    if (pullsToUpdate) return true;
    return (
      !needsPlan &&
      reservation?.pull === pull &&
      isDue(record, parked?.inputs ?? converged?.inputs ?? "", snapshot, () => false)
    );
  });
  return records.length > 0;
}

/** For the event of a pull request that is closed, merged or has another base. Nothing if it held no cluster. */
export async function routeClosed(
  context: ActionContext,
  pull: PullRequest,
  trigger: Extract<Trigger, { readOnly: boolean }>,
): Promise<Routing | undefined> {
  if (trigger.readOnly || pull.fork) return undefined;
  const snapshot = await context.ledger.read();
  const held = recordsWhere(
    snapshot,
    ({ reservation, pullsToUpdate }) =>
      reservation?.pull === pull.number || pullsToUpdate?.ended?.some((one) => one.pull === pull.number),
  );
  if (held.length === 0) return undefined;
  const { tip } = await settleReservations(context, await fetchTip(context), snapshot);
  const previews = held.flatMap(({ name, preview }) => (preview && trigger.kind === "closed" ? name : []));
  // The push of the merge does the rest.
  if (pull.state === "merged" && (previews.length === 0 || context.canChainRun)) return undefined;
  if (context.canChainRun) return newRouting({ needsDefaultBranch: true });
  const routing = await routeDue(context, tip, {
    only: pull.state === "merged" ? previews : held.map(({ name }) => name),
  });
  return withoutApplies({ ...routing, looksAgain: false, updatesPulls: true }, previews);
}

/** A pull request's own event runs that pull request's workflow file, so it applies nothing but the teardown of its `previews`. */
function withoutApplies(routing: Routing, previews: string[]): Routing {
  return {
    ...routing,
    work: routing.work.filter(({ phase, cluster }) => phase !== "apply" || previews.includes(cluster)),
  };
}
