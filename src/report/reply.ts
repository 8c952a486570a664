import { COMMANDS } from "../event/commands.ts";
import type { Refusal } from "../model/approval.ts";
import { explainBlocker, explainUnreadableTeam } from "./blocker.ts";
import { describePreviewRefusal } from "./preview.ts";
import { WHY_LEFT } from "./reservation.ts";
import { COMMENT_LIMIT, takeLines, takeBlocks } from "./size-limit.ts";
import { joinBlocks, bullet, codeSpan, commandSpan, tableRow } from "./markdown.ts";
import { approveCommands } from "./next-step.ts";
import { describeApprovers, commentFormatter } from "./formatter.ts";
import { joinSentences, joinList, listThreads } from "./phrases.ts";
import { describeSkew } from "./skew.ts";

/** A command's name and arguments, whether or not they come with the prefix. */
function withoutPrefix(typed: string, prefix: string): string {
  return typed.toLowerCase().startsWith(prefix.toLowerCase()) ? typed.slice(prefix.length) : typed.replace(/^\//, "");
}

function describeRefusal(refusal: Refusal, typed: string, prefix: string): string {
  const format = commentFormatter(prefix);
  const { command, name, text } = format;
  switch (refusal.kind) {
    case "no-write-access":
      return "Commands need write access to this repository.";
    case "edited":
      return "An edited comment does not count. Write the command in a new comment.";
    case "mistyped":
      return `There is no such command. Did you mean ${command(withoutPrefix(refusal.meant, prefix))}?`;
    case "bad-usage": {
      const [verb = ""] = typed.toLowerCase().split(/\s/);
      const usage = withoutPrefix(refusal.usage, prefix);
      return `${text(refusal.problem)} Usage: ${usage.startsWith(verb) ? command(usage) : command(verb, usage)}`;
    }
    case "unknown-cluster":
      return joinSentences(
        `There is no cluster ${codeSpan(refusal.cluster)} here.`,
        refusal.known.length > 0 && `Use ${joinList(refusal.known, codeSpan, "or", 10)}.`,
      );
    case "own-change":
      return "You cannot approve your own change. Ask somebody else to review it, or set `selfApproval` in the policy if there is nobody else.";
    case "not-an-approver":
      return `You are not an approver for ${name(refusal.cluster)}. Ask ${describeApprovers(refusal.from, format)}.`;
    case "team-unreadable": {
      const { what, fix } = explainUnreadableTeam(refusal.team, format);
      return joinSentences(what, fix);
    }
    case "not-on-call":
      return refusal.onCall.length > 0
        ? `Only ${describeApprovers(refusal.onCall, format)} can declare an emergency in ${name(refusal.cluster)}.`
        : `The policy names nobody under ${codeSpan("emergency")} for ${name(refusal.cluster)}. Ask an approver.`;
    case "no-plan-shown":
      return `No plan had been posted when you commented. Wait for it, or comment ${command("plan")}, then try again.`;
    case "nothing-to-approve":
      return "Nothing here needs approval.";
    case "comment-tampered":
      return "The plan comment was changed by somebody else, so it may not have shown the real plan. Read it again, then repeat the command.";
    case "plan-failed":
      return `The plan for ${name(refusal.cluster)} failed, and cannot be approved. Fix the error, or comment ${command("plan")} to try again.`;
    case "plan-just-grew":
      return `The plan gained new changes just before your comment. Read it again, then comment ${command("approve", "--plan", refusal.plan)}.`;
    case "other-plan":
      return `You named plan ${codeSpan(refusal.named)}, but the current plan is ${codeSpan(refusal.shown)}. Read it, then comment ${command("approve", "--plan", refusal.shown)}.`;
    case "name-the-cluster": {
      const { clusters: withDestroy, withSkew = [] } = refusal;
      const commands = joinList(approveCommands([], { withDestroy, withSkew }, format), String);
      if (withSkew.length > 0) return `Name the cluster: ${commands}.`;
      return withDestroy.length > 0
        ? `Name the cluster in which objects may be destroyed: ${commands}.`
        : `No change here is protected. Comment ${command("approve")}.`;
    }
    case "needs-allow-skew": {
      const { cluster, skew, addresses } = refusal;
      const flags = { withDestroy: addresses.length > 0 ? [cluster] : [], withSkew: [cluster] };
      return joinSentences(
        `The plan for ${name(cluster)} is outside the version skew policy.`,
        ...skew.map((one) => describeSkew(one, format)),
        addresses.length > 0 && `It also has protected changes: ${joinList(addresses, codeSpan)}.`,
        `If that is intended, comment ${approveCommands([], flags, format).join("")}.`,
      );
    }
    case "skew-not-supported":
      return `The plan for ${name(refusal.cluster)} failed a check that ${codeSpan("--allow-skew")} does not lift: it is only for EKS's rollback of one minor version, Cluster API's chained upgrades and AKS's skip from an unsupported version. The plan's comment has the fix.`;
    case "needs-allow-destroy":
      return `The plan for ${name(refusal.cluster)} has protected changes: ${joinList(refusal.addresses, codeSpan)}. If they are intended, comment ${command("approve", refusal.cluster, "--allow-destroy")}.`;
    case "not-your-hold":
      return `Only ${joinList(refusal.holders, codeSpan, "or") || "the holder"} or an approver can lift this hold.`;
    case "name-the-commit":
      return `Slipway cannot tell which commit you reviewed. If it was the latest, comment ${command("ok-to-test", refusal.head)}.`;
    case "not-merged":
      return "This pull request is not merged. Slipway applies only what is on the default branch, unless the policy says `apply: before-merge` for the cluster.";
    case "not-reserved":
      return `No pull request has reserved ${name(refusal.cluster)}. To clear what a killed run left, comment on the merged pull request or the issue that tells of that run.`;
    case "no-cluster":
      return "This pull request changes no cluster, so there is nothing to apply.";
    case "fork":
      return "This pull request comes from a fork, so nothing of it is applied before the merge.";
    case "draft":
      return "This pull request is a draft. Mark it as ready for review first.";
    case "blocked": {
      const { what, fix } = explainBlocker(refusal.blocker, format);
      return joinSentences(what.replace(/:$/, ". The plan comment lists them."), fix);
    }
    case "left-to-merge":
      return `Only the merge applies ${name(refusal.cluster)}: ${WHY_LEFT}.`;
    case "tip-unapproved":
      return joinSentences(
        refusal.cause
          ? explainBlocker(refusal.cause, format).what
          : `The default branch has changes to ${name(refusal.cluster)} that are unapproved or on hold, and they would go along.`,
        refusal.threads.length > 0
          ? `Settle that on ${joinList(refusal.threads, (number) => `#${number}`)} first.`
          : "Settle that on its cluster issue first.",
        refusal.isReserved &&
          `Nothing is planned there until ${command("unlock", refusal.cluster)} ends this reservation.`,
      );
    case "just-changed":
      return `The plan for ${name(refusal.cluster)}, or the cluster, has changed since you commented. Read the plan, then repeat the command.`;
    case "emergency-needs-plan":
      return `It has ended the reservation of ${name(refusal.cluster)} by #${refusal.pull}, but there was no plan to approve. Slipway plans now. Read the plan, which may undo that pull request's changes, then repeat the command.`;
    case "nothing-waits":
      return joinSentences(
        `Nothing in this pull request waits to be applied${refusal.clusters.length > 0 ? ` to ${joinList(refusal.clusters, name)}` : ""}.`,
        refusal.failed
          ? `To try ${joinList(refusal.failed, name)} again, comment ${command("retry")}.`
          : "To plan again, use an open pull request that changes the cluster, or its cluster issue. To replace an object, name the cluster.",
      );
    case "nothing-to-replace":
      return `Slipway manages nothing in ${name(refusal.cluster)}, so there is nothing to replace.`;
    case "nothing-to-hold":
      return "Nothing in this pull request waits to be applied, so the hold stops nothing. Hold the pull request or cluster issue whose change is to wait.";
    case "not-frozen":
      return `There is no freeze${refusal.clusters.length > 0 ? ` on ${joinList(refusal.clusters, name)}` : ""}.`;
    case "soak-stays":
      return `Only an approver of ${name(refusal.cluster)} can end its soak.`;
    case "no-hold":
      return joinSentences(
        "There is no hold here.",
        refusal.heldOn.length > 0 && `Lift the one on ${joinList(refusal.heldOn, (number) => `#${number}`)} there.`,
      );
    case "preview-needs-open-pull":
    case "unknown-template":
    case "too-many-previews":
    case "being-torn-down":
    case "preview-name-taken":
    case "preview-emergency":
    case "preview-outdated":
      return describePreviewRefusal(refusal, format);
    case "nothing-to-cancel":
      if (refusal.what === "preview") return "There is no preview here that you could cancel.";
      return refusal.what === "approval"
        ? "You have no approval here, and cannot cancel somebody else's. A hold stops the change."
        : "There is no LGTM here that you could cancel.";
    case "not-a-cluster-issue":
      return "This is not a cluster issue. Commands work on pull requests, and on the issues in which Slipway shows a plan.";
    case "not-on-dashboard":
      return `The dashboard shows no plan, so this command has nothing to act on here. Comment on ${listThreads(refusal.threads, "or") || "the pull request or cluster issue"}.`;
    case "no-thread":
      return `Nothing waits to be applied to ${name(refusal.cluster)}.`;
    case "other-base":
      return `Slipway acts only on pull requests into ${codeSpan(refusal.branch)}.`;
    case "closed":
      return "This pull request or issue is closed. Reopen it first.";
    case "locked-since":
      return `${format.code(refusal.by)} locked ${name(refusal.cluster)} from a terminal after you commented. If that apply has died too, comment again.`;
    case "still-running":
      return `A run is still in progress for ${name(refusal.cluster)}. Wait for it to finish, or cancel it, then try again.`;
  }
}

/** The command that such a refusal suggests would be no emergency. */
function remindOfEmergency({ kind }: Refusal, typed: string): string | false {
  const suggestsApprove = ["plan-just-grew", "other-plan", "needs-allow-destroy", "needs-allow-skew"].includes(kind);
  return (
    suggestsApprove &&
    /[-—–]emergency\b/i.test(typed) &&
    `Add ${codeSpan("--emergency REASON")} again, after the cluster's name.`
  );
}

interface RefusedCommand {
  command: string;
  by: string;
  refusals: Refusal[];
  partly?: boolean;
}

/** One reply to all the commands that a run refused, with every reason for each. */
export function refusalReply(refused: RefusedCommand[], prefix: string): string {
  const replies = refused.map(({ command: given, by, refusals, partly }) => {
    const typed = withoutPrefix(given, prefix);
    const wasIdle = refusals.every(({ kind }) => ["no-hold", "nothing-to-cancel", "not-frozen"].includes(kind));
    const foundNothing = refusals.some((one) => one.kind === "nothing-waits" && one.clusters.length === 0);
    const ending = wasIdle ? "changed nothing" : `was ${partly && !foundNothing ? "only partly" : "not"} carried out`;
    const lead = `**${codeSpan(prefix + typed)} from ${codeSpan(by)} ${ending}.**`;
    const reasons = [
      ...new Set(
        refusals.map((refusal) =>
          joinSentences(describeRefusal(refusal, typed, prefix), remindOfEmergency(refusal, typed)),
        ),
      ),
    ];
    if (reasons.length <= 1) return joinSentences(lead, ...reasons);
    return [lead, ...takeLines(reasons.map(bullet), 20_000, (count) => `- … and ${count} more`)].join("\n");
  });
  return `${takeBlocks(replies, COMMENT_LIMIT)}\n`;
}

export function forwardedReply({ cluster, issue }: { cluster: string; issue: number }, prefix: string): string {
  return `The replacement in ${commentFormatter(prefix).name(cluster)} is planned and approved on its cluster issue, #${issue}.\n`;
}

export function helpReply(prefix: string): string {
  const rows = COMMANDS.map(({ name, usage, meaning }) => tableRow([commandSpan(prefix, name, usage), meaning]));
  return `${joinBlocks(
    "## Slipway's commands",
    [tableRow(["Command", "Meaning"]), "|:--|:--|", ...rows].join("\n"),
    "Write a command on a line of its own, outside code and quotes, in a new comment. It needs write access.",
  )}\n`;
}
