import type { ApplyAuthorization } from "../../gate/authorize-apply.ts";
import type { ClusterRecord, LedgerSnapshot } from "../../model/ledger.ts";
import { planRequestFor, replacementsFor, type ThreadRecord } from "../../model/thread.ts";
import type { PlanRequest } from "../cluster/plan-request.ts";
import type { PendingChanges } from "../default-branch/pending-changes.ts";

/**
 * The threads' `--replace` addresses, less those that were replaced under them since they were last asked for. Several
 * stages may have one address, and a stopped apply may have replaced it in only some.
 */
export function findReplacementsLeft(
  threads: ThreadRecord[],
  cluster: string,
  record: ClusterRecord | undefined,
): Pick<PlanRequest, "replace" | "replaced"> {
  const left = threads.flatMap((thread) =>
    replacementsFor(thread, cluster).flatMap((address) => {
      const doneIn = thread.requests.plan ? [] : stagesThatReplaced(address, thread, record);
      const isLeft = stagesThatShowed(address, thread, cluster).some((stage) => !doneIn.includes(stage));
      return doneIn.length === 0 || isLeft ? [{ address, doneIn }] : [];
    }),
  );
  const replace = [...new Set(left.map(({ address }) => address))];
  const stages = [...new Set(left.flatMap(({ doneIn }) => doneIn))];
  const replacedIn = (stage: string) =>
    replace.filter((address) => left.every((one) => one.address !== address || one.doneIn.includes(stage)));
  return { replace, replaced: Object.fromEntries(stages.map((stage) => [stage, replacedIn(stage)])) };
}

/** The cluster issue, if it asks for a replacement. Until that is approved, an apply of other changes leaves it open. */
export function findReplacementIssue(
  { cluster, issue }: PendingChanges,
  { approvedPlans = [] }: Partial<ApplyAuthorization>,
  snapshot: LedgerSnapshot,
): { number: number; isApproved: boolean } | undefined {
  const thread = issue.threadRef && snapshot.thread(issue.threadRef.number);
  if (!thread || cluster.state !== "present" || replacementsFor(thread, cluster.name).length === 0) return undefined;
  return { number: thread.number, isApproved: approvedPlans.some(({ source }) => source === String(thread.number)) };
}

/** The cluster's issue asks for a replacement that is yet to be planned. */
export function awaitsReplacementPlan(record: ClusterRecord | undefined, snapshot: LedgerSnapshot): boolean {
  const thread = record?.issue === undefined ? undefined : snapshot.thread(record.issue);
  if (!record || !thread) return false;
  return replacementsFor(thread, record.name).length > 0 && Boolean(planRequestFor(thread, record.name));
}

function stagesThatReplaced(address: string, { number }: ThreadRecord, record: ClusterRecord | undefined): string[] {
  return (record?.journal ?? [])
    .filter((entry) => entry.done && entry.address === address && entry.sources.includes(String(number)))
    .map(({ stage }) => stage);
}

function stagesThatShowed(address: string, { plans }: ThreadRecord, cluster: string): string[] {
  return Object.values(plans)
    .flatMap(({ plan }) => (plan.cluster === cluster ? plan.stages : []))
    .filter(
      (stage) =>
        stage.kind === "planned" && stage.changes.some((one) => one.address === address && one.cause === "request"),
    )
    .map(({ name }) => name);
}
