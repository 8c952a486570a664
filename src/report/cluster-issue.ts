import type { Blocker } from "../model/approval.ts";
import { explainBlocker, explanationText } from "./blocker.ts";
import { commentFormatter, plainFormatter, type Formatter } from "./formatter.ts";
import { joinBlocks } from "./markdown.ts";
import { joinSentences } from "./phrases.ts";

/** Why a scheduled plan has changes: objects were changed outside git, something else was, or the engine does not say. */
export type DifferenceCause = "drift" | "input" | "unknown";

const TITLES: Partial<Record<Blocker["kind"], string>> = {
  "direct-push": "was changed without a pull request",
  "history-rewritten": "needs approval after a force-push",
  "no-record": "needs approval for its first apply",
  "partly-applied": "is partly applied",
  "unmerged-changes": "has changes that were not merged",
  "teardown-stopped": "could not be torn down",
  "upstream-changed": "reads an output that has changed",
};

function titleFor(blocker: Blocker): string {
  if (blocker.kind === "direct-push" && blocker.commits.length === 0) return "needs approval after a merge";
  return TITLES[blocker.kind] ?? "needs attention";
}

/** Whether the blocker is a reason to open a cluster issue, as against one that came up on it. */
export function isIssueCause(blocker: Blocker | undefined): boolean {
  return blocker !== undefined && blocker.kind in TITLES;
}

function explainDifference(cluster: string, cause: DifferenceCause, format: Formatter): { what: string; text: string } {
  const [name, approve] = [format.name(cluster), format.command("approve", cluster)];
  switch (cause) {
    case "drift":
      return {
        what: "has drifted",
        text: joinSentences(
          `Cluster ${name} no longer matches the default branch.`,
          `To revert the drift, review the plan, then comment ${approve}.`,
          "To keep the difference, make the same change in a pull request.",
        ),
      };
    case "input":
      return {
        what: "has a changed input",
        text: joinSentences(
          `Cluster ${name} has changes to apply, although its files are the same and the engine found no object that was changed outside git.`,
          `Something else that the plan reads has changed, such as a ${format.code("TF_VAR_")} variable, a data source or the state.`,
          `To apply the new values, review the plan, then comment ${approve}. To keep the old ones, change that input back.`,
        ),
      };
    case "unknown":
      return {
        what: "differs from the default branch",
        text: joinSentences(
          `Cluster ${name} no longer has an empty plan, although its files are the same. The plan does not say whether the cluster or an input from outside git has changed.`,
          `To apply it, review the plan, then comment ${approve}.`,
        ),
      };
  }
}

/** A cluster issue. With no blocker, it is about what a scheduled plan found. */
export function clusterIssueText(input: {
  cluster: string;
  blocker?: Blocker;
  cause?: DifferenceCause;
  prefix: string;
}): {
  title: string;
  body: string;
} {
  const { cluster, blocker, cause = "drift", prefix } = input;
  const format = commentFormatter(prefix);
  const { what, text } = blocker
    ? { what: titleFor(blocker), text: explanationText(explainBlocker(blocker, format)) }
    : explainDifference(cluster, cause, format);
  return issueText(cluster, { what, text }, prefix, blocker?.kind === "teardown-stopped" ? "is gone" : undefined);
}

/** A cluster issue for a `/plan --replace` that was typed on the thread `from`. */
export function replacementIssueText(input: { cluster: string; by: string; from: number; prefix: string }) {
  const { cluster, by, from, prefix } = input;
  const { code, name, command } = commentFormatter(prefix);
  const text = joinSentences(
    `On #${from}, ${code(by)} asked to replace objects in ${name(cluster)}.`,
    `Review the plan, then comment ${command("approve", cluster)}. To take the request back, comment ${command("plan")}.`,
  );
  return issueText(cluster, { what: "has a replacement to approve", text }, prefix);
}

function issueText(
  cluster: string,
  { what, text }: { what: string; text: string },
  prefix: string,
  goal = "matches the default branch",
) {
  const format = commentFormatter(prefix);
  const body = joinBlocks(
    text,
    `The plan is in a comment below, and the same commands work here as on a pull request (${format.command("help")}). Slipway closes this issue once the cluster ${goal}.`,
  );
  const name = plainFormatter(prefix).name(cluster);
  return { title: `Cluster ${name.replace(/[@#<`]/g, "_")} ${what}`, body: `${body}\n` };
}
