import { canonical } from "../lib/digest.ts";
import { distinctBy } from "../lib/distinct.ts";
import type { Blocker } from "../model/approval.ts";
import type { ClusterStatus, NextCommand } from "../model/cluster-status.ts";
import type { ClusterRecord } from "../model/ledger.ts";
import { changesOf, hasFailed } from "../model/plan.ts";
import type { Governance } from "../model/policy.ts";
import { editsDigest, latestPlan, type ThreadRecord } from "../model/thread.ts";
import { commandThatEnds } from "../model/wait.ts";
import { rulesForPlan } from "./approvers.ts";
import { findProtected } from "./protected.ts";

interface Sources {
  record?: ClusterRecord;
  /** The records of the cluster's threads. */
  served: ThreadRecord[];
  governance: Governance;
}

/** An approval of a plan lifts none of these. */
const NOT_ABOUT_A_PLAN: Blocker["kind"][] = ["held", "needs-lgtm", "needs-apply", "waits-for", "needs-unlock"];

const anywhere = (...command: string[]): NextCommand => ({ command, on: [] });

/** The commands that free a cluster, as far as the ledger knows. Its threads' own comments have the detail. */
export function findNextCommands(status: ClusterStatus, sources: Sources): NextCommand[] {
  const { name, holds = [], waits = [] } = status;
  return distinctBy(
    [
      ...holds.map(({ thread }) => ({ command: ["unhold"], on: [thread] })),
      ...commandsForState(status, sources),
      ...waits.flatMap((wait) => [commandThatEnds(wait, name) ?? []]).map((words) => anywhere(...words)),
    ].filter(({ command }) => command.length > 0),
    canonical,
  );
}

function commandsForState({ name, state, why, lock }: ClusterStatus, sources: Sources): NextCommand[] {
  const { record, served, governance } = sources;
  if (lock) return lock.holder.kind === "person" ? [anywhere("unlock", name)] : [];
  if (why === "killed" || why === "unsaved-state" || why === "tool") return [anywhere("unlock", name)];
  if (why === "reserved")
    return record?.reservation?.state === "held" ? [{ command: ["apply", name], on: [record.reservation.pull] }] : [];
  if (!record?.parked || state === "due" || why === "no-spec" || served.length === 0) return [];
  if (why === "failed" && !served.some((thread) => hasBadPlan(thread, name)))
    return [
      {
        command: ["retry", name],
        on: record.reservation && !record.preview?.teardown ? [record.reservation.pull] : [],
      },
      ...(record.parked.onStateLock ? [anywhere("unlock", name)] : []),
    ];

  const { blockers: kinds } = record.parked;
  const lacksLgtm = (thread: ThreadRecord) => {
    const plan = latestPlan(thread, name);
    const isNeeded = plan && rulesForPlan(plan, thread.authors, governance).requireLgtm;
    return isNeeded && !thread.lgtms.some(({ edits }) => edits === editsDigest(thread));
  };
  // Drift records no blockers, and neither did the first release.
  const needsPlan = kinds?.some((kind) => !NOT_ABOUT_A_PLAN.includes(kind)) ?? why !== "waits";
  return [
    ...(needsPlan || why === "failed" ? commandsForPlans(name, sources) : []),
    ...served.filter(lacksLgtm).map(({ number }) => ({ command: ["lgtm"], on: [number] })),
    ...(kinds?.includes("needs-apply") ? [anywhere("apply", name)] : []),
    // `--break-glass` has taken charge since, and the engine's own lock may still be there.
    ...(kinds?.includes("needs-unlock") && !record.reservation ? [anywhere("unlock", name)] : []),
    ...(why === "waits" ? [anywhere("apply", name, "--skip-after")] : []),
  ];
}

function hasBadPlan(thread: ThreadRecord, name: string): boolean {
  const plan = latestPlan(thread, name)?.plan;
  return plan !== undefined && (hasFailed(plan) || plan.objections.length > 0);
}

/** On each thread whose plan nobody has approved. Where each has an approval, more are needed. */
function commandsForPlans(name: string, { record, served, governance }: Sources): NextCommand[] {
  // Beside one that shows a plan, a thread with none is one that the cluster issue answers for.
  const planned = served.filter((one) => latestPlan(one, name));
  const asked = planned.length > 0 ? planned : served;
  const unapproved = asked.filter((one) => !one.approvals.some(({ plan }) => plan === latestPlan(one, name)?.id));
  // A failed plan does not explain a lack of approval: one of the others has lapsed.
  const lacksApproval = record?.parked?.blockers?.includes("needs-approval");
  const isExplained = unapproved.some((one) => !lacksApproval || !hasBadPlan(one, name));
  return (isExplained ? unapproved : asked).map((thread) => {
    const shown = latestPlan(thread, name);
    if (!shown || hasBadPlan(thread, name)) return { command: ["plan", name], on: [thread.number] };
    const { addresses } = findProtected(changesOf(shown.plan), rulesForPlan(shown, thread.authors, governance));
    const flags = [addresses.length > 0 ? "--allow-destroy" : [], shown.plan.skew?.length ? "--allow-skew" : []];
    return { command: ["approve", name, ...flags.flat()], on: [thread.number] };
  });
}
