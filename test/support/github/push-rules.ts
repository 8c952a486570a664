// Why GitHub refuses a push, in its words. Each rule names where the words were seen.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import type { BareRepository } from "./bare.ts";

/** What push protection takes for a secret here. */
export const SCANNED_SECRET = "stand-in-scanned-secret";

const ruleset = (...lines: string[]) => ({
  message: ["error: GH013: Repository rule violations found for $ref.", "", ...lines],
  reason: "push declined due to repository rule violations",
});
const protection = (...lines: string[]) => ({
  message: ["error: GH006: Protected branch update failed for $ref.", "", ...lines],
  reason: "protected branch hook declined",
});
const CREATES = '[ "$old" = $NONE ]';

/** `when` is a shell condition on `$old`, `$new` and `$ref`. It may set `$path`. */
const RULES: Record<string, { when?: string; message: string[]; reason: string }> = {
  protection: protection("- Changes must be made through a pull request."),
  // yshavit/mdq#255
  ruleset: ruleset("- Changes must be made through a pull request."),
  // vercel/sandbox#169. No test signs a commit.
  signatures: ruleset("- Commits must have verified signatures.", "  Found 1 violation:", "", "  $new"),
  // The rule is `commit_author_email_pattern` in GitHub's API description. No source gave its exact words.
  "author-email": {
    when: "! git log -1 --format=%ae $new | grep -q '@example.com$'",
    ...ruleset("- Commit author email address must end with a matching pattern: @example.com"),
  },
  // kernelkit/infix#1610
  creation: { when: CREATES, ...ruleset("- Cannot create ref due to creations being restricted.") },
  // The rule is `update` in GitHub's API description.
  update: { when: `! ${CREATES}`, ...ruleset("- Cannot update this protected ref.") },
  // renovatebot/renovate#44819: push protection is GH013 too.
  "push-protection": {
    when: `path=$(git grep -l ${SCANNED_SECRET} $new | cut -d: -f2); [ -n "$path" ]`,
    ...ruleset("- GITHUB PUSH PROTECTION", "    - Push cannot contain secrets", "       path: $path:1"),
  },
  // repo-sync/github-sync#23. GitHub's "Scopes for OAuth apps" excepts a file that another branch has; this does not.
  workflows: {
    when: `! ${CREATES} && path=$(git diff --name-only $old $new -- .github/workflows) && [ -n "$path" ]`,
    message: [],
    reason:
      "refusing to allow a GitHub App to create or update workflow \\`$path\\` without \\`workflows\\` permission",
  },
  // As public scripts that dequeue a pull request quote it.
  queued: protection(
    "- A pull request for this branch has been added to a merge queue.",
    "  Branches that are queued for merging cannot be updated.",
  ),
};

export type PushRule =
  | "protection"
  | "ruleset"
  | "signatures"
  | "author-email"
  | "creation"
  | "update"
  | "push-protection"
  | "workflows"
  | "queued";

/** Only this hook can choose the reason that the pusher sees, and so use GitHub's. It speaks in packet lines. */
const PROC_RECEIVE = `#!/bin/sh
NONE=${"0".repeat(40)}
packet() { size=$(dd bs=1 count=4 2>/dev/null); [ "$size" != 0000 ] && dd bs=1 count=$((0x$size - 4)) 2>/dev/null; }
say() { printf '%04x%s' $((\${#1} + 4)) "$1"; }
judge() {
  old=$1 new=$2 ref=$3
  for rule in $(git config --get-all "rules.$ref.rule"; git config --get-all 'rules.refs/heads/*.rule'); do
    case $rule in
${Object.entries(RULES)
  .map(([name, { when = "true", message, reason }]) => {
    const print = message.map((line) => `echo "${line}" >&2; `).join("");
    return `      ${name}) if ${when}; then ${print}say "ng $ref ${reason}"; return; fi ;;`;
  })
  .join("\n")}
    esac
  done
  say "ok $ref"; say "option fall-through"
}
while packet >/dev/null; do :; done
say version=1; printf 0000
while command=$(packet); do commands="$commands $command"; done
set -- $commands
while [ $# -gt 0 ]; do judge "$1" "$2" "$3"; shift 3; done
printf 0000
`;

/** `branch` may be `*`, for all of them. */
export function addPushRule(bare: BareRepository, branch: string, rule: PushRule): void {
  writeFileSync(join(bare.dir, "hooks", "proc-receive"), PROC_RECEIVE, { mode: 0o755 });
  bare.git(["config", "receive.procReceiveRefs", "refs/heads"]);
  bare.git(["config", "--add", `rules.refs/heads/${branch}.rule`, rule]);
}

export function removePushRules(bare: BareRepository, branch: string): void {
  bare.git(["config", "--unset-all", `rules.refs/heads/${branch}.rule`]);
}
