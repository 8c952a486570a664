import type { Blocker, UncoveredChange, LapsedApproval } from "../model/approval.ts";
import { GOVERNANCE } from "../model/plan.ts";
import { take } from "./budget.ts";
import { bullet } from "./markdown.ts";
import { unlockWords } from "./result.ts";
import { approversOf, commentVoice, findingLine, type Voice } from "./voice.ts";
import { plural, sentences, series, shortSha } from "./words.ts";

/** What is in the way, its particulars, and what to do about it. */
export interface Explanation {
  what: string;
  items?: string[];
  fix?: string;
}

export function lapseLine(lapse: LapsedApproval, { code }: Voice): string {
  const by = code(lapse.by);
  switch (lapse.why) {
    case "edits-changed":
      return `The pull request's files have changed since ${by} approved it.`;
    case "plan-grew": {
      const { changes } = lapse as { changes?: number };
      return changes
        ? `The plan has ${plural(changes, "change")} that ${by} did not approve.`
        : `The plan has changed since ${by} approved it.`;
    }
    case "expired":
      return `The approval by ${by} has expired.`;
    case "no-rights":
      return `The approval by ${by} no longer counts: they are no longer an approver.`;
    case "voided":
      return `The approval by ${by} no longer counts: the cluster has since been applied from the command line.`;
  }
}

export function unreadableTeam(team: string, { code }: Voice): Explanation {
  return {
    what: `The token cannot read the members of ${code(team)}.`,
    fix: `Set ${code("github-token")} to a token that may read the organisation's members, or name the people instead.`,
  };
}

function differenceReason({ address, why, approved, paths = [] }: UncoveredChange, voice: Voice): string {
  switch (why) {
    case "not-approved":
      return "was not in the approved plan";
    case "other-action":
      return `was approved as ${approved ?? "another action"}`;
    case "other-object":
      return "is no longer the object that was approved";
    case "other-value":
      return `differs from the approval${paths.length > 0 ? ` in ${series(paths, voice.code)}` : ""}`;
    case "already-used":
      return "was already applied once under this approval";
    case "tainted":
      return `is tainted; to keep the object, ${voice.cli ? "untaint it" : `comment ${voice.command("apply", "--untaint", address)}`}`;
    case "unrecognised":
      return "is an action that Slipway does not know, so no approval can cover it";
  }
}

export function explain(blocker: Blocker, voice: Voice): Explanation {
  const { cli, code, command, text } = voice;
  const id = "cluster" in blocker && blocker.cluster !== GOVERNANCE ? blocker.cluster : "";
  const cluster = "cluster" in blocker ? voice.name(blocker.cluster) : "";
  const approve = cli
    ? `Review it with ${command("plan", id, "--out FILE")}, then apply with --plan FILE.`
    : `Review the current plan, then comment ${command("approve", id)}.`;
  switch (blocker.kind) {
    case "bad-files":
      return {
        what: `Nothing can be approved or applied until ${blocker.findings.length === 1 ? "this is" : "these are"} fixed:`,
        items: blocker.findings.map((finding) => findingLine(finding, voice)),
      };
    case "conflict":
      return {
        what: "The branch conflicts with its base, so nothing was planned.",
        items: blocker.files.map((file) => code(file)),
        fix: "Merge or rebase, then push.",
      };
    case "needs-ok-to-test":
      return {
        what: "Planning runs this pull request's code, so its latest commit must be reviewed first.",
        fix: `If you have write access, review the changes, then comment ${command("ok-to-test", blocker.head)}.`,
      };
    case "not-planned":
      return { what: "There is no current plan.", fix: `${cli ? "Run" : "Comment"} ${command("plan")}.` };
    case "plan-failed":
      return {
        what: `The plan for ${cluster} failed, and cannot be approved.`,
        fix: `Fix the error, or ${cli ? "run" : "comment"} ${command("plan", id)} to try again.`,
      };
    case "objection": {
      // A check's own output follows its first line.
      const [what = "", ...said] = blocker.finding.what.split("\n");
      return {
        what: `The plan for ${cluster} failed a check. ${findingLine({ ...blocker.finding, what }, voice)}`,
        items: said.map((line) => code(line)),
      };
    }
    case "needs-approval":
      return {
        what: `Needs ${plural(blocker.missing, "approval")} for ${cluster}, from ${approversOf(blocker.from, voice)}.`,
        items: blocker.lapsed.map((lapse) => lapseLine(lapse, voice)),
        fix: cli ? "Get it approved in a pull request." : `Comment ${command("approve", id)}.`,
      };
    case "needs-allow-destroy":
      return {
        what:
          blocker.maxDeletes === undefined
            ? `The plan for ${cluster} destroys ${plural(blocker.addresses.length, "protected object")}.`
            : `The plan for ${cluster} destroys more objects than ${code("maxDeletes")} allows (${blocker.maxDeletes}).`,
        items: blocker.addresses.map((address) => code(address)),
        fix: `If that is intended, ${cli ? "apply with --allow-destroy" : `comment ${command("approve", id, "--allow-destroy")}`}.`,
      };
    case "needs-lgtm":
      return {
        what: "Needs a reviewer's LGTM.",
        fix: cli ? "Get it in a pull request." : `Comment ${command("lgtm")}.`,
      };
    case "held":
      return {
        what: `On hold by ${code(blocker.by)}${blocker.reason.trim() ? `: “${text(blocker.reason)}”` : ""}.`,
        fix: `They or an approver can lift it${cli ? "" : ` with ${command("unhold")}`}.`,
      };
    case "team-unreadable":
      return unreadableTeam(blocker.team, voice);
    case "needs-apply":
      return {
        what: `Waiting for ${command("apply")}: ${cluster} is applied manually.`,
        fix: `${cli ? "Run" : "Comment"} ${command("apply", id)}.`,
      };
    case "not-covered":
      return {
        what: `Stage ${voice.name(blocker.stage)} of ${cluster} now plans ${plural(blocker.differences.length, "change")} that nobody approved.`,
        items: blocker.differences.map((one) => `${one.action} ${code(one.address)}: ${differenceReason(one, voice)}`),
        fix: approve,
      };
    case "pins-changed":
      return {
        what: `Stage ${voice.name(blocker.stage)} of ${cluster} would use different versions from those that were approved.`,
        items: blocker.pins.map(({ name, approved, now }) => `${code(name)}: ${code(approved)} → ${code(now)}`),
        fix: approve,
      };
    case "direct-push":
      return {
        what: `Changes to ${cluster} were pushed to the default branch without a pull request: ${series(blocker.commits, (commit) => code(shortSha(commit)))}.`,
        fix: approve,
      };
    case "history-rewritten":
      return {
        what: `The default branch has been force-pushed since ${cluster} was last applied, so Slipway cannot tell what was approved.`,
        fix: approve,
      };
    case "no-record":
      return { what: `Slipway has no record of applying ${cluster}, and its plan has changes.`, fix: approve };
    case "inputs-changed":
      return { what: `The files of ${cluster} changed after the plan was made.`, fix: approve };
    case "not-confirmed":
      return {
        what: `The plan for ${cluster} was not confirmed.`,
        fix: cli
          ? "Answer yes when asked, or apply with --yes, or with a --plan FILE that includes this cluster."
          : approve,
      };
    case "elsewhere":
      return {
        what: `The apply of ${cluster} also includes ${series(blocker.threads, (number) => `#${number}`)}, and is blocked there.`,
        fix: "See the last comment there. Once that is resolved, this change is applied too.",
      };
    case "waits-for":
      return {
        what: `Waiting for ${series(blocker.after, voice.name)} to be applied before ${cluster}.`,
        fix: cli ? "Apply them in that order." : `To go ahead anyway, comment ${command("apply", id, "--skip-after")}.`,
      };
    case "needs-unlock":
      return unlockWords(blocker, voice);
  }
}

/** An explanation as Markdown, with as many particulars as fit in `room` bytes. */
export function explanationText({ what, items = [], fix }: Explanation, room = 6000): string {
  return [sentences(what, fix), ...take(items.map(bullet), room, (count) => `- … and ${count} more`)].join("\n");
}

/** Markdown: one paragraph that says what to type, and then perhaps a list. */
export function describe(blocker: Blocker, prefix: string): string {
  return explanationText(explain(blocker, commentVoice(prefix)));
}
