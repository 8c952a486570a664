import type { Blocker } from "../model/approval.ts";
import { failedOnStateLock, type ClusterResult } from "../model/result.ts";
import type { Formatter } from "./formatter.ts";
import { bullet } from "./markdown.ts";
import { approveCommands } from "./next-step.ts";
import { capitalise, joinList, nonEmpty } from "./phrases.ts";
import { clustersBlockedBy } from "./verdict.ts";

/** Blockers that are resolved by approving the new plan. */
export const APPROVABLE: Blocker["kind"][] = [
  "needs-approval",
  "not-covered",
  "rule-unmatched",
  "pins-changed",
  "direct-push",
  "history-rewritten",
  "no-record",
  "partly-applied",
  "upstream-changed",
  "unmerged-changes",
  "inputs-changed",
];

export function outcomeNextStep(results: ClusterResult[], plan: string | undefined, format: Formatter): string {
  const blockers = results.flatMap((result) => result.blockers);
  const badPlans = clustersBlockedBy(blockers, "plan-failed", "objection");
  const approvable = (...kinds: Blocker["kind"][]) =>
    clustersBlockedBy(blockers, ...kinds).filter((cluster) => !badPlans.includes(cluster));
  const approve = approveCommands(
    approvable(...APPROVABLE),
    { withDestroy: approvable("needs-allow-destroy"), withSkew: approvable("needs-allow-skew") },
    format,
    plan,
  );
  // A cluster that needs `/unlock` applies nothing until then, so no other command is suggested for it.
  const needUnlock = clustersBlockedBy(blockers, "needs-unlock");
  const others = results.filter(
    (one) =>
      !needUnlock.includes(one.name) &&
      !one.driftCheck &&
      one.postponed?.why !== "waits" &&
      one.postponed?.why !== "reserved",
  );
  const has = (kind: ClusterResult["result"]): boolean =>
    others.some((one) => one.result === kind && !badPlans.includes(one.name) && !one.preview?.teardown);
  const unlocks = (names: string[]) => joinList(names, (cluster) => format.command("unlock", cluster));
  const stateLocked = others.filter(failedOnStateLock).map((one) => one.name);
  // No approval counts until they are fixed, and a fix of the policy alone makes no cluster due.
  const hasBadFiles = blockers.some(({ kind }) => kind === "bad-files");
  const steps = nonEmpty([
    hasBadFiles &&
      (approve.length > 0
        ? `merge a fix, then comment ${format.command("plan")}.`
        : "merge a fix. The next apply then includes this change."),
    approve.length > 0 &&
      !hasBadFiles &&
      `read the updated plan, then comment ${joinList(approve, String)}. The apply resumes at once.`,
    has("failed") &&
      `${others.some(({ result, reservedBy }) => result === "failed" && reservedBy) ? "push" : "merge"} a fix, or comment ${format.command("retry")} to try again. What was applied stays applied.`,
    others.some(({ result, preview }) => result === "failed" && preview?.teardown) &&
      `mend the cause, then comment ${format.command("retry")} on the preview's cluster issue.`,
    badPlans.length > 0 &&
      `${results.some(({ name, reservedBy }) => reservedBy && badPlans.includes(name)) ? "push" : "merge"} a fix, or fix the cause and comment ${format.command("plan")}.`,
    needUnlock.length > 0 && `repair the state, then comment ${unlocks(needUnlock)}. The apply resumes at once.`,
    stateLocked.length > 0 && `if the state lock is stale, comment ${unlocks(stateLocked)} to force-unlock it.`,
    has("postponed") && !has("failed") && `wait for the next run, or comment ${format.command("apply")}.`,
  ]);
  return steps.length > 1
    ? ["**Next:**", ...steps.map((step) => bullet(capitalise(step)))].join("\n")
    : steps.map((step) => `**Next:** ${step}`).join("");
}
