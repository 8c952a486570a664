import type { ThreadAuthorization } from "../../gate/authorize-apply.ts";
import { findWaiting } from "../../gate/waits.ts";
import { unlessThrown } from "../../lib/unless-thrown.ts";
import { freezesOf } from "../../model/freeze.ts";
import type { LedgerSnapshot } from "../../model/ledger.ts";
import type { Waiting } from "../../model/wait.ts";
import { namesOf, strictestTiming } from "../../spec/rules.ts";
import { findOtherHolder } from "../../state/reservation.ts";
import type { ActionContext } from "../action-context.ts";
import { fetchGovernance } from "../fetch-policy.ts";
import type { PendingChanges } from "./pending-changes.ts";
import { findSoakClusters } from "./soak.ts";

/**
 * The one place that decides whether an apply waits for a freeze, a window or a soak. A blocker comes first, so that
 * people are asked at once, unless it is only that clusters before this one wait, or `isOnItsWay` says so of them.
 */
export async function decideStart(
  context: ActionContext,
  pending: PendingChanges,
  authorization: ThreadAuthorization,
  snapshot: LedgerSnapshot,
  isOnItsWay: (cluster: string) => boolean = () => false,
): Promise<{ waiting?: Waiting }> {
  if (authorization.emergencies.length > 0) return {};
  const { cluster, tip, target } = pending;
  const { blockers, timing, skipSoak, tipTiming = pending.rules } = authorization;
  const now = context.host.clock.now();
  const freezesOn = (names: string[]) => freezesOf(snapshot.freezes(), names, now);
  const behind = blockers.flatMap((blocker) => (blocker.kind === "waits-for" ? blocker.after : []));
  // A freeze that this very apply has found is in no cluster's record yet.
  const isFrozen = (name: string) =>
    freezesOn([name]).length > 0 && !unlessThrown(() => snapshot.cluster(name))?.parked;
  const isReserved = (name: string) => findOtherHolder(snapshot, [name], target.reservation?.pull) !== undefined;
  const needsNobody = (name: string) =>
    isOnItsWay(name) || isWaitingAlready(name, snapshot) || isFrozen(name) || isReserved(name);
  if (blockers.some(({ kind }) => kind !== "waits-for") || !behind.every(needsNobody)) return {};

  const strictest = strictestTiming([tipTiming, timing]);
  // A policy that cannot be read does not open every window.
  const { windows } = (await fetchGovernance(context, tip)).findings.length > 0 ? strictest : tipTiming;
  const soakMs = skipSoak ? undefined : strictest.soakMs;
  const soaksIn = soakMs === undefined ? [] : await findSoakClusters(context, pending, snapshot);
  const waitingSince = snapshot.cluster(cluster.name)?.waiting?.since;
  const freezes = freezesOn(namesOf(cluster));
  return { waiting: findWaiting({ now, freezes, behind, windows, soakMs, soaksIn, waitingSince }) };
}

export function isWaitingAlready(name: string, snapshot: LedgerSnapshot): boolean {
  return unlessThrown(() => snapshot.cluster(name))?.waiting !== undefined;
}
