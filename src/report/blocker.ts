import type { Blocker, LapsedApproval, UncoveredChange } from "../model/approval.ts";
import { GOVERNANCE } from "../model/plan-record.ts";
import { listChangedReads } from "./dependants.ts";
import { findingLine } from "./finding.ts";
import { commentFormatter, describeApprovers, type Formatter } from "./formatter.ts";
import { bullet } from "./markdown.ts";
import { joinList, joinSentences, plural, shortSha } from "./phrases.ts";
import { explainNotApplied } from "./reservation.ts";
import { describeSkew } from "./skew.ts";
import { takeLines } from "./size-limit.ts";
import { explainUnlock } from "./unlock.ts";

/** A blocker in words: what is wrong, a list of details, and how to fix it. */
export interface Explanation {
  what: string;
  items?: string[];
  fix?: string;
}

export function describeLapse(lapse: LapsedApproval, { code }: Formatter): string {
  const by = code(lapse.by);
  switch (lapse.why) {
    case "edits-changed":
      return `The pull request's files have changed since ${by} approved it.`;
    case "plan-grew":
      return lapse.changes
        ? `The plan has ${plural(lapse.changes, "change")} that ${by} did not approve.`
        : `The plan has changed since ${by} approved it.`;
    case "expired":
      return `The approval by ${by} has expired.`;
    case "no-rights":
      return `The approval by ${by} no longer counts: they are no longer an approver.`;
    case "key-changed":
      return `The input ${code("hash-key")} has changed, or was added or left out, since ${by} approved the plan.`;
    case "emergency-spent":
      return `The emergency that ${by} declared was for one apply, which has been made.`;
    case "voided":
      return `The approval by ${by} no longer counts: the cluster has since been applied from the command line.`;
  }
}

export function explainUnreadableTeam(team: string, { code }: Formatter): Explanation {
  return {
    what: `The token cannot read the members of ${code(team)}.`,
    fix: `Set ${code("app-id")} and ${code("app-private-key")} to a GitHub App that may read the organisation's members, or name the people instead.`,
  };
}

function describeUncovered({ address, why, approved, paths = [] }: UncoveredChange, format: Formatter): string {
  switch (why) {
    case "not-approved":
      return "was not in the approved plan";
    case "other-action":
      return `was approved as ${approved ?? "another action"}`;
    case "other-object":
      return "is no longer the object that was approved";
    case "other-value":
      return `differs from the approval${paths.length > 0 ? ` in ${joinList(paths, format.code)}` : ""}`;
    case "already-used":
      return "was already applied once under this approval";
    case "tainted":
      return `is tainted; to keep the object, ${format.cli ? "untaint it" : `comment ${format.command("apply", "--untaint", address)}`}`;
    case "rolls-together":
      return "would roll together with another node group, which the approved plan did not say";
    case "unrecognised":
      return "is an action that Slipway does not know, so no approval can cover it";
  }
}

export function explainBlocker(blocker: Blocker, format: Formatter): Explanation {
  const { cli, code, command, text } = format;
  const id = "cluster" in blocker && blocker.cluster !== GOVERNANCE ? blocker.cluster : "";
  const cluster = "cluster" in blocker ? format.name(blocker.cluster) : "";
  const approve = cli
    ? `Review it with ${command("plan", id, "--out FILE")}, then apply with --plan FILE.`
    : `Review the current plan, then comment ${command("approve", id)}.`;
  switch (blocker.kind) {
    case "bad-files":
      return {
        what: `Nothing can be approved or applied until ${blocker.findings.length === 1 ? "this is" : "these are"} fixed:`,
        items: blocker.findings.map((finding) => findingLine(finding, format)),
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
      if (blocker.dependabot) {
        return {
          what: "Planning would run the versions that Dependabot chose, with the job's credentials, before anybody has looked at them.",
          fix: `If you have write access, review the changes, then comment ${command("plan")}.`,
        };
      }
      if (blocker.partial) {
        return {
          what: "These plans change outputs that other clusters read. The workflow's next run plans those, with the new values.",
          fix: `If no run follows, comment ${command("plan")}.`,
        };
      }
      return { what: "There is no current plan.", fix: `${cli ? "Run" : "Comment"} ${command("plan")}.` };
    case "plan-failed":
      return {
        what: `The plan for ${cluster} failed, and cannot be approved.`,
        fix: `Fix the error, or ${cli ? "run" : "comment"} ${command("plan", id)} to try again.`,
      };
    case "objection": {
      // The lines after the first are the check's own output.
      const [what = "", ...output] = blocker.finding.what.split("\n");
      return {
        what: `The plan for ${cluster} failed a check. ${findingLine({ ...blocker.finding, what }, format)}`,
        items: output.map((line) => code(line)),
      };
    }
    case "needs-approval":
      return {
        what: `Needs ${plural(blocker.missing, "approval")} for ${cluster}, from ${describeApprovers(blocker.from, format)}.`,
        items: blocker.lapsed.map((lapse) => describeLapse(lapse, format)),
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
    case "needs-allow-skew":
      return {
        what: `The plan for ${cluster} is outside Kubernetes' version skew policy, in a way that its platform supports.`,
        items: blocker.skew.map((one) => describeSkew(one, format)),
        fix: `If that is intended, ${cli ? "apply with --allow-skew" : `comment ${command("approve", id, "--allow-skew")}`}.`,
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
      return explainUnreadableTeam(blocker.team, format);
    case "needs-apply":
      return {
        what: `Waiting for ${command("apply")}: ${cluster} is applied manually.`,
        fix: `${cli ? "Run" : "Comment"} ${command("apply", id)}.`,
      };
    case "not-applied":
      return explainNotApplied(blocker, format);
    case "reserved":
      return {
        what: `Cluster ${cluster} is reserved by #${blocker.pull}, so nothing else is planned or applied there.`,
        fix: `Slipway plans it here when that ends. To end it now, comment ${command("unlock", id)}.`,
      };
    case "reservation-ended":
      return { what: `#${blocker.pull} no longer reserves ${cluster}, so its apply has stopped.` };
    case "teardown-stopped":
      return {
        what: `The teardown of ${cluster}, the preview of #${blocker.pull}, has failed, or has found something that the preview did not create.`,
        fix: `Mend the cause, then comment ${command("retry")}. To delete all that the plan shows, approve it.`,
      };
    case "unmerged-changes":
      return {
        what: `Cluster ${cluster} has changes that ${joinList(blocker.pulls, (number) => `#${number}`)} applied before a merge, and that the default branch lacks.`,
        fix: `To roll them back, review the plan, then comment ${command("approve", id)}. To keep them, merge a pull request that has them.`,
      };
    case "not-covered":
      return {
        what: `Stage ${format.name(blocker.stage)} of ${cluster} now plans ${plural(blocker.differences.length, "change")} that nobody approved.`,
        items: blocker.differences.map(
          (one) => `${one.action} ${code(one.address)}: ${describeUncovered(one, format)}`,
        ),
        fix: approve,
      };
    case "rule-unmatched":
      return {
        what: `Stage ${format.name(blocker.stage)} of ${cluster} no longer matches ${code(`plan: ${blocker.plan}`)}, the rule that let ${joinList(blocker.threads, (number) => `#${number}`)} through.`,
        fix: approve,
      };
    case "pins-changed":
      return {
        what: `Stage ${format.name(blocker.stage)} of ${cluster} would use different versions from those that were approved.`,
        items: blocker.pins.map(({ name, approved, now }) => `${code(name)}: ${code(approved)} → ${code(now)}`),
        fix: approve,
      };
    case "key-mismatch": {
      const key = code(cli ? "SLIPWAY_HASH_KEY" : "hash-key");
      const how = {
        added: `without ${key}, and this apply has one`,
        missing: `with ${key}, and this apply has none`,
        other: `with another ${key} than this apply has`,
      };
      return {
        what: `The approved plan for ${cluster} was made ${how[blocker.mismatch]}, so their values cannot be compared.`,
        fix: cli
          ? "Give both commands the same key, or plan again."
          : `Give the jobs that plan and apply the same key, then comment ${command("retry")}. If the key was changed on purpose, approve the new plan.`,
      };
    }
    case "direct-push":
      return {
        what: joinSentences(
          blocker.commits.length > 0 &&
            `Changes to ${cluster} were pushed to the default branch without a pull request: ${joinList(blocker.commits, (commit) => code(shortSha(commit)))}.`,
          blocker.pulls &&
            `No approval on ${joinList(blocker.pulls, (number) => `#${number}`)} counts for ${cluster}: the policy was invalid at the merge, or the merge renamed a cluster that had unapplied changes.`,
        ),
        fix: approve,
      };
    case "history-rewritten":
      return {
        what: `The default branch has been force-pushed since ${cluster} was last applied, so Slipway cannot tell what was approved.`,
        fix: approve,
      };
    case "no-record":
      return { what: `Slipway has no record of applying ${cluster}, and its plan has changes.`, fix: approve };
    case "partly-applied": {
      const pulls = blocker.pulls.length > 0 ? ` of ${joinList(blocker.pulls, (number) => `#${number}`)}` : "";
      return { what: `Cluster ${cluster} is partly applied. The rest${pulls} needs approval.`, fix: approve };
    }
    case "upstream-changed":
      return {
        what: `Cluster ${cluster} reads ${listChangedReads(blocker.upstream, format.code)}, which an apply with no pull request has changed.`,
        fix: approve,
      };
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
        what: `The apply of ${cluster} also includes ${joinList(blocker.threads, (number) => `#${number}`)}, and is blocked there.`,
        fix: "See the last comment there. Once that is resolved, this change is applied too.",
      };
    case "waits-for":
      return {
        what: `Waiting for ${joinList(blocker.after, format.name)} to be applied before ${cluster}.`,
        fix: cli ? "Apply them in that order." : `To go ahead anyway, comment ${command("apply", id, "--skip-after")}.`,
      };
    case "needs-unlock":
      return explainUnlock(blocker, format);
  }
}

/** An explanation as Markdown, with as many items as fit in `maxBytes` bytes. */
export function explanationText({ what, items = [], fix }: Explanation, maxBytes = 6000): string {
  return [joinSentences(what, fix), ...takeLines(items.map(bullet), maxBytes, (count) => `- … and ${count} more`)].join(
    "\n",
  );
}

/** A blocker as Markdown: one paragraph with the command that resolves it, then any details as a list. */
export function describeBlocker(blocker: Blocker, prefix: string): string {
  return explanationText(explainBlocker(blocker, commentFormatter(prefix)));
}
