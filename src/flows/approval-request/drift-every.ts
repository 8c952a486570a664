import type { ClusterRecord } from "../../model/ledger.ts";
import { hasFailed } from "../../model/plan.ts";
import type { RulesInForce } from "../../model/policy.ts";
import { noteDriftCheck } from "../../state/reporting.ts";
import type { ActionContext } from "../action-context.ts";
import { updateClusters } from "../update-clusters.ts";
import type { WorkResult } from "../work.ts";

/** GitHub starts scheduled runs late by varying amounts, which must not turn a daily check into one every other day. */
const MAX_EARLY_MS = 3_600_000;

/** An apply ends with an empty plan, so it counts as a check. */
export function isDriftCheckDue(record: ClusterRecord | undefined, { driftEveryMs }: RulesInForce, now: number) {
  if (driftEveryMs === undefined) return true;
  const last = Math.max(record?.driftCheckedAt ?? 0, record?.converged?.at ?? 0);
  return now - last >= driftEveryMs - Math.min(driftEveryMs / 10, MAX_EARLY_MS);
}

/** A check that failed or was overtaken does not count, so the next scheduled run makes it again. */
export async function recordDriftChecks({ ledger }: ActionContext, finished: WorkResult[], recorded: WorkResult[]) {
  const stands = (name: string) => recorded.some(({ result }) => result.name === name && !result.postponed);
  const times = new Map(
    finished.flatMap(({ result: { name }, approvalRequest: request, planData }) =>
      request?.isTimed && planData && !hasFailed(planData.plan) && stands(name) ? [[name, request.startedAt]] : [],
    ),
  );
  if (times.size === 0) return;
  await updateClusters(ledger, "Note the checks for drift", [...times.keys()], (record) =>
    noteDriftCheck(record, times.get(record.name) ?? 0),
  );
}
