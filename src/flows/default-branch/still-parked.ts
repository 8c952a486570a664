import type { Trigger } from "../../event/trigger.ts";
import { readInputDigest, storedBasis } from "../../inputs/read-inputs.ts";
import { unlessThrown } from "../../lib/unless-thrown.ts";
import type { ClusterRecord } from "../../model/ledger.ts";
import type { Finding } from "../../model/problem.ts";
import type { ClusterResult } from "../../model/result.ts";
import { joinList } from "../../report/phrases.ts";
import { isDue } from "../../state/status.ts";
import { fetchTip, isSelected, type ActionContext } from "../action-context.ts";
import { fetchCommandPrefix } from "../fetch-policy.ts";
import { readTarget } from "../reservation/target.ts";
import { addToTotals, type RunTotals } from "../run-totals.ts";
import { authorizePending } from "./authorize.ts";
import { findPendingChanges } from "./pending-changes.ts";

/* Running a job again resumes no parked cluster. The job must not turn green for having found nothing to do. */

/** Whether a parked cluster is this job's concern. */
type IsOwn = (record: ClusterRecord) => boolean | Promise<boolean>;

/** In a job that is run again: a finding for each of its clusters that is parked, unless `results` say so already. */
export async function findStillParked(
  context: ActionContext,
  isOwn: IsOwn,
  results: ClusterResult[],
): Promise<Finding[]> {
  if (context.run.attempt === 1) return [];
  const [tip, snapshot] = await Promise.all([fetchTip(context), context.ledger.read()]);
  const findings: Finding[] = [];
  for (const name of snapshot.clusterNames().filter((one) => isSelected(context, one))) {
    const record = unlessThrown(() => snapshot.cluster(name));
    if (!record?.parked || record.lock || (record.drifted && record.parked.why === "blocked")) continue;
    if (results.some((one) => one.name === name && ["failed", "blocked"].includes(one.result))) continue;
    const { cluster, inputs } = await readTarget(context.repo, name, tip, record, storedBasis(record));
    if (!cluster || isDue(record, inputs, snapshot, () => false) || !(await isOwn(record))) continue;

    const threads = joinList(record.threads, (number) => `#${number}`, "or");
    if (record.parked.why === "failed") {
      findings.push({
        what: `The last apply of ${name} failed, and running the job again does not retry it.`,
        fix: `Comment \`${await fetchCommandPrefix(context, tip)}retry\` on ${threads}.`,
      });
      continue;
    }
    const pending = await findPendingChanges(context, cluster, tip, snapshot);
    const { blockers } = await authorizePending(context, pending, snapshot);
    // Waiting for `/apply` did not fail the first attempt either.
    if (blockers.length > 0 && blockers.every(({ kind }) => kind === "needs-apply")) continue;
    findings.push({
      what: `The apply of ${name} is blocked, and running the job again does not resume it.`,
      fix: `See the last comment on ${threads}.`,
    });
  }
  return findings;
}

export async function addStillParked(context: ActionContext, isOwn: IsOwn, totals: RunTotals): Promise<void> {
  const findings = await findStillParked(context, isOwn, [...totals.results.values()]);
  addToTotals(totals, { results: [], findings, summary: [] });
}

/** The clusters that a push changed, or that report to a comment's thread. A sweep accounts for all by itself. */
export function concerns({ repo }: ActionContext, trigger: Trigger): IsOwn {
  return async (record) => {
    const { name, threads } = record;
    if (trigger.kind === "comment") return threads.includes(trigger.number);
    if (trigger.kind !== "push") return false;
    const inputsAt = async (commit?: string) =>
      commit && (await repo.fetchCommit(commit))
        ? await readInputDigest(repo, commit, name, storedBasis(record))
        : undefined;
    const [before, after] = [await inputsAt(trigger.push.before), await inputsAt(trigger.push.after)];
    return after === undefined || before !== after;
  };
}
