import { commandsIn } from "../../event/parse.ts";
import { unlessThrown } from "../../lib/unless-thrown.ts";
import type { Refusal } from "../../model/approval.ts";
import type { Comment } from "../../model/forge.ts";
import { JUST_READ_MS } from "../../model/ledger.ts";
import { forwardedReply } from "../../report/reply.ts";
import type { ActionContext } from "../action-context.ts";
import { requestReplacement, type ReplacementRequest } from "../approval-request/request-replacement.ts";
import { fetchCommandPrefix } from "../fetch-policy.ts";

/** The refusals which say only that the thread does not affect the cluster. */
const WRONG_THREAD: Refusal["kind"][] = [
  "unknown-cluster",
  "nothing-waits",
  "closed",
  "not-a-cluster-issue",
  "not-on-dashboard",
  "other-base",
];

/**
 * Sends each `/plan CLUSTER --replace` that its own thread has refused to the cluster's issue. Gives the commands that
 * stay refused, and a reply for each of the others.
 */
export async function forwardReplacements<Refused extends { command: string; refusals: Refusal[] }>(
  context: ActionContext,
  tip: string,
  origin: Pick<ReplacementRequest, "by" | "at" | "from">,
  all: Refused[],
): Promise<{ refused: Refused[]; replies: string[] }> {
  const prefix = await fetchCommandPrefix(context, tip);
  const refused: Refused[] = [];
  const replies: string[] = [];
  for (const one of all) {
    const command = commandsIn(one.command, prefix)[0]?.command;
    const isReplacement = command?.kind === "plan" && command.clusters.length === 1 && command.replace.length > 0;
    if (!isReplacement || !one.refusals.every(({ kind }) => WRONG_THREAD.includes(kind))) {
      refused.push(one);
      continue;
    }
    const outcome = await requestReplacement(context, tip, { ...command, ...origin });
    if ("issue" in outcome) replies.push(forwardedReply(outcome, prefix));
    else refused.push({ ...one, refusals: [outcome] });
  }
  return { refused, replies };
}

/** Whether another thread, a cluster issue, has yet to plan what this comment asked for. */
export async function wasForwarded(
  { ledger }: ActionContext,
  { number, comment: { body, createdAt } }: { number: number; comment: Comment },
): Promise<boolean> {
  if (!/replace/i.test(body)) return false;
  const snapshot = await ledger.read(JUST_READ_MS);
  return snapshot.clusterNames().some((name) => {
    const issue = unlessThrown(() => snapshot.cluster(name))?.issue;
    return issue !== undefined && issue !== number && snapshot.thread(issue)?.requests.plan?.at === createdAt;
  });
}
