import type { Trigger } from "../../event/trigger.ts";
import { allInOrder } from "../../lib/all-in-order.ts";
import type { Status } from "../../model/forge.ts";
import { hasUnshownPlan } from "../../state/revisions.ts";
import type { ActionContext } from "../action-context.ts";
import type { Routing } from "../work.ts";

const PLANNING: Status = { state: "pending", description: "Planning" };

/** Sets the gate of a pull request that is to be planned. Engines wait for it, as it finds out that a token is read-only. */
export async function announcePlans(context: ActionContext, { pull, work }: Routing): Promise<void> {
  if (!pull || work.length === 0) return;
  const { head } = pull.revision;
  context.onPlanning?.(head);
  await allInOrder([
    context.ledger.checkWritable?.(`Start to plan #${pull.threadRef.number}`),
    context.forge.setStatus(head, { ...PLANNING, url: context.url }),
  ]);
}

/**
 * After a run that failed or was killed: a commit that it left with no `slipway/gate`, or at "Planning", gets an error.
 * So does one that waits for the approval of a plan which the run never got to show. Any other status is a verdict from
 * the ledger, and stays. `planned` is the commit that the run set out to plan.
 */
export async function failUnfinishedGate(context: ActionContext, trigger: Trigger, planned?: string): Promise<void> {
  const { forge, url } = context;
  const commit = planned ?? (await findGatedCommit(context, trigger));
  if (commit === undefined) return;
  const status = await forge.status(commit);
  const mayBeUnshown = planned !== undefined && status?.state === "pending";
  const isVerdict = status && status.description !== PLANNING.description;
  if (isVerdict && !(mayBeUnshown && (await lacksPlanComment(context, trigger)))) return;
  const description = "The run failed or was cancelled: see its log, then run it again";
  await forge.setStatus(commit, { state: "error", description, url });
}

async function lacksPlanComment({ ledger }: ActionContext, trigger: Trigger): Promise<boolean> {
  if (!("number" in trigger)) return false;
  ledger.follow([trigger.number]);
  return hasUnshownPlan((await ledger.read()).thread(trigger.number));
}

async function findGatedCommit({ forge, branch }: ActionContext, trigger: Trigger): Promise<string | undefined> {
  if (trigger.kind === "queue") return trigger.commit;
  if (trigger.kind !== "pull" && trigger.kind !== "review" && !(trigger.kind === "comment" && trigger.onPull))
    return undefined;
  const { state, head, baseBranch, trunk } = await forge.pull(trigger.number);
  return state === "open" && [baseBranch, trunk].includes(branch) ? head : undefined;
}
