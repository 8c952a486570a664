import { commentFormatter } from "./formatter.ts";

/* Why an event led to no plan or no apply. */

export function stackNote(branch: string, prefix: string): string {
  const { code, command } = commentFormatter(prefix);
  return (
    `This pull request is in a stack that affects a cluster or the policy. An approval binds to a plan against ${code(branch)}, so such a stack merges one layer at a time.\n\n` +
    `**Next:** merge the pull requests below it. Slipway plans this one when its base becomes ${code(branch)}, or at a ${command("plan")} after that.`
  );
}

export function unappliedMergeNote(why: "skipped" | "dependabot", prefix: string): string {
  const cause = {
    skipped: "Its commit message tells GitHub to skip workflows.",
    dependabot: "Dependabot made it, and a run that Dependabot starts has none of your secrets.",
  };
  return (
    `**This merge has started no apply.** ${cause[why]}\n\n` +
    `**Next:** comment ${commentFormatter(prefix).command("apply")}, or it is left to the next push or scheduled run.`
  );
}
