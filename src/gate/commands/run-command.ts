import { restricts, type BotCommand } from "../../event/commands.ts";
import type { Refusal } from "../../model/approval.ts";
import type { PullRequest } from "../../model/forge.ts";
import { GOVERNANCE } from "../../model/plan.ts";
import { plansOf, type ThreadRecord } from "../../model/thread.ts";
import { shownDuring, wasTampered } from "../../state/revisions.ts";
import { approvalRequirements, mayApprove } from "../approvers.ts";
import { editsDigest, type ReviewContext } from "../gate.ts";
import { bindApproval, JUST_NOW_MS, resolveNames, type ApproveCommand } from "./approve.ts";

/** What is true of a thread when its commands are taken in. An open cluster issue counts as "merged". */
export interface CommandContext extends ReviewContext {
  state: PullRequest["state"];
  head?: string;
  /** The plan comment was edited by hand, or deleted. */
  tampered: boolean;
  /** Clusters whose work in hand is reported here. */
  clusters: string[];
  /** Clusters that a living run has locked. */
  running: string[];
  prefix: string;
}

export interface CommandResult {
  thread?: ThreadRecord;
  refusals?: Refusal[];
  unlock?: string;
}

type Said = { by: string; at: number };
type Of<K extends BotCommand["kind"]> = Extract<BotCommand, { kind: K }>;

const refuse = (...refusals: Refusal[]): CommandResult => ({ refusals });

/** What one command by a person with write access does. */
export function runCommand(command: BotCommand, said: Said, commandContext: CommandContext): CommandResult {
  const { thread, state } = commandContext;
  if (command.kind === "help") return {};
  if (command.kind === "mistyped" || command.kind === "bad-usage") return refuse(command);
  // A closed pull request can be reopened, so what was taken back there must stay taken back.
  if (state === "closed" && !restricts(command)) return refuse({ kind: "closed" });
  const others = <T extends { by: string }>(all: T[]) => all.filter(({ by }) => by !== said.by);

  switch (command.kind) {
    case "approve":
      return giveApproval({ ...command, ...said }, commandContext);
    case "cancel-approval":
      return { thread: { ...thread, approvals: others(thread.approvals) } };
    case "lgtm":
      return giveLgtm(said, commandContext);
    case "cancel-lgtm":
      return { thread: { ...thread, lgtms: thread.authors.includes(said.by) ? [] : others(thread.lgtms) } };
    case "hold":
      return { thread: { ...thread, holds: [...others(thread.holds), { ...said, reason: command.reason }] } };
    case "unhold":
      return unhold(said, commandContext);
    case "ok-to-test":
      return vouch(command, said, commandContext);
    case "plan":
      return requestPlan(command, said, commandContext);
    case "apply":
      return state === "open" ? refuse({ kind: "not-merged" }) : requestApply(command, said, commandContext);
    case "unlock":
      return state === "open" ? refuse({ kind: "not-merged" }) : unlock(command, commandContext);
  }
}

export function giveApproval(request: ApproveCommand, commandContext: CommandContext): CommandResult {
  if (commandContext.tampered || wasTampered(commandContext.thread, request.at))
    return refuse({ kind: "comment-tampered" });
  const { approvals, refusals } = bindApproval(request, commandContext);
  if (approvals.length === 0) return { refusals };
  // An approval of an older plan is kept only while it can still vouch for the edits.
  const { thread } = commandContext;
  const tokenOf = (plan: string) => thread.plans[plan]?.edits.token;
  const kept = thread.approvals.filter((old) =>
    approvals.every(
      (now) =>
        now.by !== old.by ||
        now.cluster !== old.cluster ||
        (now.plan !== old.plan && commandContext.state !== "open" && tokenOf(now.plan) === tokenOf(old.plan)),
    ),
  );
  return { thread: nudged({ ...thread, approvals: [...kept, ...approvals] }), refusals };
}

function nudged(thread: ThreadRecord): ThreadRecord {
  return { ...thread, resumeCount: thread.resumeCount + 1 };
}

function giveLgtm({ by, at }: Said, { thread, tampered }: CommandContext): CommandResult {
  if (thread.authors.includes(by)) return refuse({ kind: "own-change" });
  if (tampered || wasTampered(thread, at)) return refuse({ kind: "comment-tampered" });
  const revision = shownDuring(thread, at, at).at(-1);
  if (!revision) return refuse({ kind: "no-plan-shown" });
  const lgtms = [...thread.lgtms.filter((one) => one.by !== by), { by, edits: editsDigest(thread, revision) }];
  return { thread: nudged({ ...thread, lgtms }) };
}

function unhold({ by }: Said, { thread, approverContext }: CommandContext): CommandResult {
  const requirements = plansOf(thread).flatMap((record) =>
    approvalRequirements(record, thread.authors, approverContext.governance),
  );
  const own = thread.holds.some((hold) => hold.by === by);
  const approver =
    requirements.length > 0
      ? mayApprove(by, requirements, thread.authors, approverContext)
      : !thread.authors.includes(by);
  // An approver who also holds means their own hold, and lifts the others with a second `/unhold`.
  const holds = own || !approver ? thread.holds.filter((hold) => hold.by !== by) : [];
  if (!own && holds.length > 0) return refuse({ kind: "not-your-hold", holders: holds.map((hold) => hold.by) });
  return { thread: nudged({ ...thread, holds }) };
}

/** With no ID it means the commit that the comment has shown for a while, and only if that is still the head. */
function vouch({ commit }: Of<"ok-to-test">, { at }: Said, { thread, head, state }: CommandContext): CommandResult {
  if (state !== "open" || head === undefined) return {};
  const shown = shownDuring(thread, at - JUST_NOW_MS, at);
  const lookalike = thread.revisions.some((one) => one.head !== head && commit && one.head.startsWith(commit));
  const tied = commit
    ? head.startsWith(commit) && !lookalike
    : shown.length > 0 && shown.every((one) => one?.head === head);
  if (!tied) return refuse({ kind: "name-the-commit", head });
  return { thread: { ...thread, trustedCommits: [...new Set([...thread.trustedCommits, head])] } };
}

/** The named clusters, or all of the thread's. */
function chosen(named: string[], { thread, clusters }: CommandContext): string[] | CommandResult {
  const planned = plansOf(thread).map(({ plan }) => plan.cluster);
  const known = [...new Set([...planned, ...clusters])].filter((cluster) => cluster !== GOVERNANCE);
  const meant = resolveNames(known, named);
  const unknown =
    known.length === 0 && thread.revisions.length === 0 ? [] : meant.filter((one) => !known.includes(one));
  if (unknown.length === 0) return meant.length > 0 ? meant : known;
  return refuse(...unknown.map((cluster): Refusal => ({ kind: "unknown-cluster", cluster, known })));
}

function oneCluster(flag: string, command: string, { prefix }: CommandContext): CommandResult {
  const usage = `${prefix}${command} CLUSTER ${flag} ADDRESS`;
  return refuse({ kind: "bad-usage", problem: `${flag} needs exactly one cluster.`, usage });
}

/** Each `/plan` says anew what to replace, so a plain one takes an earlier `--replace` back. */
function requestPlan(command: Of<"plan">, { at }: Said, commandContext: CommandContext): CommandResult {
  const clusters = chosen(command.clusters, commandContext);
  if (!Array.isArray(clusters)) return clusters;
  if (command.replace.length > 0 && clusters.length !== 1) return oneCluster("--replace", "plan", commandContext);
  const { thread } = commandContext;
  const { plan: pending, replace } = thread.requests;
  const all = command.clusters.length === 0 || pending?.clusters.length === 0;
  const requests = {
    ...thread.requests,
    plan: {
      at,
      clusters: all ? [] : [...new Set([...(pending?.clusters ?? []), ...clusters])],
      upgrade: command.upgrade || (pending?.upgrade ?? false),
    },
    replace: { ...replace, ...Object.fromEntries(clusters.map((cluster) => [cluster, command.replace])) },
  };
  return { thread: { ...thread, requests } };
}

function requestApply(
  { clusters: named, skipAfter, untaint }: Of<"apply">,
  { by }: Said,
  commandContext: CommandContext,
): CommandResult {
  const clusters = chosen(named, commandContext);
  if (!Array.isArray(clusters)) return clusters;
  if (untaint.length > 0 && clusters.length !== 1) return oneCluster("--untaint", "apply", commandContext);
  const { thread } = commandContext;
  const asked = Object.fromEntries(clusters.map((cluster) => [cluster, { by, skipAfter, untaint }]));
  return {
    thread: nudged({ ...thread, requests: { ...thread.requests, apply: { ...thread.requests.apply, ...asked } } }),
  };
}

function unlock({ cluster }: Of<"unlock">, commandContext: CommandContext): CommandResult {
  if (commandContext.running.includes(cluster)) return refuse({ kind: "still-running", cluster });
  if (commandContext.snapshot.cluster(cluster)) return { unlock: cluster };
  return refuse({ kind: "unknown-cluster", cluster, known: commandContext.clusters });
}
