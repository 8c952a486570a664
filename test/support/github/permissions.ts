// What a token needs for each operation (github/docs, "Permissions required for GitHub Apps").
import type { Permissions } from "./apps.ts";

/** All that a job's token has under the README's workflow. No workflow permission covers an organisation's members. */
export const JOB_PERMISSIONS: Permissions = {
  contents: "write",
  issues: "write",
  pull_requests: "write",
  statuses: "write",
  actions: "read",
};

/** Any one of the permissions suffices. What is not listed needs only `metadata`, which every token has. */
const NEEDS: [operation: RegExp, permissions: string[]][] = [
  [/^git\//, ["contents"]],
  [/^repos\/list-activities$/, ["contents"]],
  [/^repos\/.*commit-status/, ["statuses"]],
  [/^(?:pulls\/|repos\/list-pull-requests)/, ["pull_requests"]],
  [/^issues\/(?:create|list-for-repo)$/, ["issues"]],
  [/^(?:issues|reactions)\//, ["issues", "pull_requests"]],
  [/^actions\//, ["actions"]],
  [/^teams\//, ["members"]],
];

/** What would have been accepted, as in `X-Accepted-GitHub-Permissions`. A token with no `permissions` has them all. */
export function missingPermission(has: Permissions | undefined, operation: string, writes: boolean) {
  const level = writes ? "write" : "read";
  const [, names] = NEEDS.find(([pattern]) => pattern.test(operation)) ?? [];
  if (!has || !names || names.some((name) => [level, "write"].includes(has[name]))) return undefined;
  return names.map((name) => `${name}=${level}`).join("; ");
}
