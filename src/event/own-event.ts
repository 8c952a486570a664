import { assetsPullBranch } from "../model/branches.ts";
import { AUTHOR } from "../model/push-refusal.ts";

interface EchoPayload {
  action?: string;
  sender?: { login?: string; type?: string };
  forced?: boolean;
  commits?: { committer?: { name?: string } }[];
  pull_request?: { user?: { login?: string } | null; head?: { ref?: string }; base?: { ref?: string } };
}

/**
 * Whether the event only echoes Slipway's own push of assets, or its pull request for them, whose gate is already set.
 * A GitHub App's writes start workflows, unlike the job token's. An imitation gains no more than `[skip ci]` would.
 */
export function isOwnEvent(name: string, payload: unknown): boolean {
  const { action = "", sender, forced, commits = [], pull_request: pull } = (payload ?? {}) as EchoPayload;
  if (sender?.type !== "Bot") return false;
  if (name === "push")
    return !forced && commits.length > 0 && commits.every(({ committer }) => committer?.name === AUTHOR.name);
  const isProposal = ["opened", "synchronize"].includes(action) && pull?.user?.login === sender.login;
  return isProposal && pull?.head?.ref === assetsPullBranch(pull?.base?.ref ?? "");
}
