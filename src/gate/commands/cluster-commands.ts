import type { BotCommand } from "../../event/commands.ts";
import { GOVERNANCE, type PlanRecord } from "../../model/plan-record.ts";
import { latestPlan, plansOf } from "../../model/thread.ts";
import { endSoaks, requestApply, requestPlan } from "../../state/thread.ts";
import { approvalRequirements, mayApprove } from "../approvers.ts";
import {
  refuseCommand,
  refuseUnknownClusters,
  resolveName,
  type CommandContext,
  type CommandOrigin,
  type CommandResult,
} from "./command-context.ts";

/* `/plan`, `/apply` and `/unlock`. They record what is asked for, and the routing that follows acts on it. */

/** GitHub gives a comment's time in whole seconds. */
const TIME_RESOLUTION_MS = 1000;

type CommandOfKind<Kind extends BotCommand["kind"]> = Extract<BotCommand, { kind: Kind }>;

/** Each `/plan` says anew what to replace and which part to plan, so a plain one takes both back. */
export function runPlanCommand(
  command: CommandOfKind<"plan">,
  { by, at }: CommandOrigin,
  context: CommandContext,
): CommandResult {
  const clusters = resolveClusters(command.clusters, context);
  if (!Array.isArray(clusters)) return clusters;
  if (command.replace.length > 0 && clusters.length !== 1) return refuseSeveralClusters("plan", "--replace", context);
  const { part } = command;
  if (part && clusters.length !== 1)
    return part.targets.length > 0
      ? refuseSeveralClusters("plan", "--target", context)
      : refuseSeveralClusters("plan", "--stage", context, "NAME");
  const isWhole = (record?: PlanRecord) => record?.previewOf ?? record?.isTemplate;
  if (part && clusters.some((cluster) => isWhole(latestPlan(context.thread, cluster)))) {
    const problem = "A preview is only ever applied whole.";
    return refuseCommand({ kind: "bad-usage", problem, usage: `${context.prefix}plan [CLUSTER…]` });
  }
  const request = { at, clusters: command.clusters.length > 0 ? clusters : [], upgrade: command.upgrade };
  const replace = Object.fromEntries(clusters.map((cluster) => [cluster, command.replace]));
  return { thread: requestPlan(context.thread, request, replace, part && { ...part, by, at }) };
}

export function runApplyCommand(
  command: CommandOfKind<"apply">,
  origin: CommandOrigin,
  context: CommandContext,
): CommandResult {
  const { skipAfter, untaint } = command;
  const clusters = resolveClusters(command.clusters, context);
  if (!Array.isArray(clusters)) return clusters;
  if (untaint.length > 0 && clusters.length !== 1) return refuseSeveralClusters("apply", "--untaint", context);
  const named = command.clusters.length > 0;
  const request = { ...origin, skipAfter, untaint };
  const endsSoak = skipAfter ? clusters.filter((cluster) => isApproverOf(cluster, origin.by, context)) : [];
  const thread = endSoaks(requestApply(context.thread, clusters, request, { named }), endsSoak);
  const isSoaking = (cluster: string) =>
    context.snapshot.cluster(cluster)?.waiting?.waits.some(({ kind }) => kind === "soak");
  const soaking = skipAfter ? clusters.filter((cluster) => !endsSoak.includes(cluster) && isSoaking(cluster)) : [];
  return { thread, refusals: soaking.map((cluster) => ({ kind: "soak-stays", cluster })) };
}

function isApproverOf(cluster: string, login: string, { thread, approverContext }: CommandContext): boolean {
  const record = latestPlan(thread, cluster);
  const requirements = record ? approvalRequirements(record, thread.authors, approverContext.governance) : [];
  return mayApprove(login, requirements, thread.authors, approverContext);
}

export function runUnlock(
  typed: string,
  { at }: CommandOrigin,
  { snapshot, running, clusters }: Pick<CommandContext, "snapshot" | "running" | "clusters">,
): CommandResult {
  const cluster = resolveName(snapshot.clusterNames(), typed);
  if (running.includes(cluster)) return refuseCommand({ kind: "still-running", cluster });
  const lock = snapshot.cluster(cluster)?.lock;
  // Nobody can ask whether a person's apply has ended, and the command was not about one that began later.
  if (lock?.holder.kind === "person" && lock.since >= at + TIME_RESOLUTION_MS)
    return refuseCommand({ kind: "locked-since", cluster, by: lock.holder.name });
  if (snapshot.cluster(cluster)) return { unlock: cluster };
  return refuseCommand({ kind: "unknown-cluster", cluster, known: clusters });
}

/** The named clusters, or all of the thread's. Before its first plan, any name is taken. */
function resolveClusters(typed: string[], { thread, clusters }: CommandContext): string[] | CommandResult {
  const planned = plansOf(thread).map(({ plan }) => plan.cluster);
  const known = [...new Set([...planned, ...clusters])].filter((cluster) => cluster !== GOVERNANCE);
  const named = typed.map((name) => resolveName(known, name));
  if (known.length === 0 && thread.revisions.length === 0) return named;
  return refuseUnknownClusters(named, known) ?? (named.length > 0 ? named : known);
}

function refuseSeveralClusters(
  command: string,
  flag: string,
  { prefix }: CommandContext,
  value = "ADDRESS",
): CommandResult {
  const usage = `${prefix}${command} CLUSTER ${flag} ${value}`;
  return refuseCommand({ kind: "bad-usage", problem: `${flag} needs exactly one cluster.`, usage });
}
