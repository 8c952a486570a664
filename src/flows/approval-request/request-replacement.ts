import type { BotCommand } from "../../event/commands.ts";
import { resolveName } from "../../gate/commands/command-context.ts";
import type { Refusal } from "../../model/approval.ts";
import type { ClusterRecord } from "../../model/ledger.ts";
import { replacementsFor, resumeCountFor } from "../../model/thread.ts";
import { replacementIssueText } from "../../report/cluster-issue.ts";
import { readClusters } from "../../spec/discover.ts";
import { awaitRequest } from "../../state/cluster.ts";
import { addAuthors, newThreadRecord, requestPlan } from "../../state/thread.ts";
import type { ActionContext } from "../action-context.ts";
import { fetchCommandPrefix } from "../fetch-policy.ts";
import { issueMarker, openClusterIssue } from "./cluster-issue.ts";

export interface ReplacementRequest extends Extract<BotCommand, { kind: "plan" }> {
  by: string;
  /** The comment's time. */
  at: number;
  /** The issue or pull request that it was typed on, and the authors of a pull request. */
  from: { number: number; authors: string[] };
}

/** Puts a `/plan CLUSTER --replace` on the cluster's issue, as if it had been typed there. Routing then plans it. */
export async function requestReplacement(
  context: ActionContext,
  tip: string,
  { clusters: [typed = ""], replace, part, upgrade, by, at, from }: ReplacementRequest,
): Promise<{ cluster: string; issue: number } | Refusal> {
  const { repo, ledger, forge } = context;
  const known = (await readClusters(await repo.tree(tip))).clusters.map(({ name }) => name);
  const cluster = resolveName(known, typed);
  if (!known.includes(cluster)) return { kind: "unknown-cluster", cluster, known };
  const seen = (await ledger.read()).cluster(cluster);
  if (!hasObjects(seen)) return { kind: "nothing-to-replace", cluster };
  // The apply would close the issue as it ends.
  if (seen.lock) return { kind: "still-running", cluster };

  const { title, body } = replacementIssueText({
    cluster,
    by,
    from: from.number,
    prefix: await fetchCommandPrefix(context, tip),
  });
  const text = { title, body: `${body}\n${issueMarker(context, cluster, at)}` };
  const opened = seen.issue === undefined ? await openClusterIssue(context, cluster, text) : undefined;
  const issue = await ledger.update(`Ask to replace objects in ${cluster}`, (snapshot) => {
    const record = snapshot.cluster(cluster);
    const number = record?.issue ?? opened?.number;
    if (!record || record.lock || number === undefined) return { result: undefined };
    const thread = addAuthors(snapshot.thread(number) ?? newThreadRecord(number, "issue", []), [by, ...from.authors]);
    const addresses = { [cluster]: [...new Set([...replacementsFor(thread, cluster), ...replace])] };
    const threads = [requestPlan(thread, { at, clusters: [cluster], upgrade }, addresses, part && { ...part, by, at })];
    const clusters = [awaitRequest(record, number, resumeCountFor(thread, cluster))];
    return { write: { clusters, threads }, result: number };
  });
  if (opened?.created && opened.number !== issue) await forge.closeIssue(opened.number);
  return issue === undefined ? { kind: "still-running", cluster } : { cluster, issue };
}

function hasObjects(record: ClusterRecord | undefined): record is ClusterRecord {
  return record !== undefined && !record.retired && (record.converged ?? record.firstApplyAt) !== undefined;
}
