import { basisOf, readInputs } from "../inputs/read-inputs.ts";
import { unlessThrown } from "../lib/unless-thrown.ts";
import type { LedgerSnapshot } from "../model/ledger.ts";
import type { Repo } from "../model/repo.ts";
import { clusterResult, hasSucceeded } from "../model/result.ts";
import { stateOf } from "../state/status.ts";
import { fetchTip, type ActionContext } from "./action-context.ts";
import { isStale } from "./approval-request/build-request.ts";
import { numbersOf, type WorkResult } from "./work.ts";

/**
 * A result may be reported long after it was made. This leaves out those that a merge or another run has made untrue:
 * the cluster is routed again if it is still due. A check for drift is not, so it says that it was overtaken.
 */
export async function withoutOvertaken(context: ActionContext, all: WorkResult[]): Promise<WorkResult[]> {
  if (!all.some((one) => one.approvalRequest ?? isStoppedApply(one))) return all;
  const [tip, snapshot] = await Promise.all([fetchTip(context), context.ledger.read()]);
  const isOvertaken = async (one: WorkResult) => {
    const { result, approvalRequest } = one;
    const record = unlessThrown(() => snapshot.cluster(result.name));
    // An apply that stops leaves its cluster parked or unfinished, so another run has been there since.
    if (!approvalRequest) return isStoppedApply(one) && stateOf(record) === "converged";
    if (record && isStale(record, approvalRequest)) return true;
    return !record?.preview && hasNewCommits(context.repo, result.name, { since: approvalRequest.tip, tip }, snapshot);
  };
  const kept: WorkResult[] = [];
  for (const one of all) {
    if (!(await isOvertaken(one))) kept.push(one);
    else if (one.approvalRequest?.drift) kept.push(overtakenDriftCheck(one.result.name));
    else if (stateOf(unlessThrown(() => snapshot.cluster(one.result.name))) !== "converged")
      kept.push(...accountOfOvertaken(one));
  }
  return kept;
}

/** Equal inputs are not enough: after a force-push, or a revert and its revert, other threads answer for them. */
async function hasNewCommits(
  repo: Repo,
  name: string,
  range: { since: string; tip: string },
  snapshot: LedgerSnapshot,
) {
  const { since, tip } = range;
  if (since === tip) return false;
  if (!(await repo.fetchCommit(since)) || !(await repo.isAncestor(since, tip))) return true;
  const inputsAt = async (commit: string) => readInputs(await repo.tree(commit), name, basisOf({ name }, snapshot));
  const [then, now] = [await inputsAt(since), await inputsAt(tip)];
  if (then.digest !== now.digest) return true;
  const files = new Set(now.files);
  return (await repo.history(range)).some(({ paths }) => paths.some((path) => files.has(path)));
}

/** Why an apply stopped no longer holds, but people must still hear of what it changed. Nothing if it began no change. */
export function accountOfOvertaken({ result, threadRefs, alsoNotify = [] }: WorkResult): WorkResult[] {
  const changes = result.stages.flatMap((stage) => stage.changes);
  if (changes.every(({ outcome = "not-started" }) => outcome === "not-started")) return [];
  return [
    {
      result: { ...result, result: "postponed", postponed: { why: "overtaken" }, blockers: [] },
      threadRefs: [],
      alsoNotify: [...numbersOf(threadRefs), ...alsoNotify],
    },
  ];
}

export function overtakenDriftCheck(name: string): WorkResult {
  const result = clusterResult(name, "postponed", { postponed: { why: "overtaken" }, driftCheck: true });
  return { result, threadRefs: [] };
}

function isStoppedApply({ result }: WorkResult): boolean {
  return !hasSucceeded(result) && result.commit !== undefined;
}
