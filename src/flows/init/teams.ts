import { abbreviateList } from "../../lib/abbreviate-list.ts";
import type { Tree } from "../../model/repo.ts";
import { readGovernance } from "../../spec/governance.ts";

const APP_INPUTS = [
  "app-id: ${{ vars.SLIPWAY_APP_ID }}",
  "app-private-key: ${{ secrets.SLIPWAY_APP_PRIVATE_KEY }} # zizmor: ignore[secrets-outside-env]",
];

/** The teams that the policy or CODEOWNERS names. A job's own token cannot read their members. */
export async function findTeams(tree: Tree): Promise<string[]> {
  const { governance, codeowners } = await readGovernance(tree);
  const approvers = governance.policy.rules.flatMap((rule) => rule.approvers ?? []);
  return [...new Set([...approvers, ...codeowners])].filter((name) => name.startsWith("@")).sort();
}

/** Gives the App to each of Slipway's steps in a shipped workflow, except a fleet's plan, which runs unapproved code. */
export function withAppInputs(workflow: string): string {
  const inputs = APP_INPUTS.map((line) => `          ${line}\n`).join("");
  const addToJob = (job: string) =>
    job.includes("mode: ")
      ? job.replace(/^ +mode: \w+\n/m, (line) => line + inputs)
      : job.replace(/^ +- uses: \S+\/slipway@\S+\n/m, (line) => `${line}        with:\n${inputs}`);
  return workflow
    .split(/^(?= {2}[\w-]+:$)/m)
    .map((job) => (job.startsWith("  plan:") ? job : addToJob(job)))
    .join("");
}

export function teamsNote(teams: string[]): string {
  const named = abbreviateList(teams, 3);
  return (
    `CODEOWNERS or the policy names teams (${named}), whose members cannot approve with the job's own token. ` +
    "Install a GitHub App that may read the organisation's members, and keep its ID in the variable SLIPWAY_APP_ID and its key " +
    "in the secret SLIPWAY_APP_PRIVATE_KEY, for the workflow's inputs app-id and app-private-key. See docs/credentials.md in Slipway's repository."
  );
}
