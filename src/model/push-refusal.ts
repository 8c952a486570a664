import type { Finding } from "./problem.ts";

/** The name on Slipway's commits. */
export const AUTHOR = { name: "Slipway", email: "slipway@noreply.invalid" };

/** How GitHub words each rule. GH013 does not tell them apart, and one refusal may list several. */
const RULES = {
  secret: /cannot contain secrets|secret.scanning|GH009/i,
  files: /file (?:path|extension|size)s? [^.]*(?:restricted|exceed)|GH001/i,
  workflows: /refusing to allow .* workflow/i,
  queued: /queued for merging/i,
  signatures: /verified signature/i,
  email: /(?:author|committer)[ _]email/i,
  message: /commit message/i,
  creation: /creations being restricted/i,
  update: /cannot update this protected ref/i,
};

export type RefusingRule = keyof typeof RULES;

export function refusingRules(reason: string): RefusingRule[] {
  return (Object.keys(RULES) as RefusingRule[]).filter((rule) => RULES[rule].test(reason));
}

/** One finding for each rule that refused a push. `reason` is what the server said. */
export function explainRefusedPush(branch: string, reason: string): Finding[] {
  const exempt = `Exempt ${branch} from that ruleset`;
  const bypass = `${exempt}, or run Slipway as a GitHub App that is on its bypass list.`;
  const explanations: Record<RefusingRule, [cause: string, fix: string]> = {
    secret: [
      "Push protection found a secret",
      "Mark the value as sensitive, or keep its file out of assets.files. If it is no secret, allow it at the link that GitHub gives.",
    ],
    files: [
      "A push rule restricts the path, type or size of a file",
      "Keep that file out of assets.files, or allow it in the push ruleset.",
    ],
    workflows: [
      "The token lacks the `workflows` permission, and the push carries a changed workflow",
      `Bring ${branch} up to date with its base yourself, or run Slipway as a GitHub App that may write workflows. A job's own token cannot be given that permission.`,
    ],
    queued: ["Its pull request is in the merge queue", "Run it again once that has merged."],
    signatures: ["A rule requires signed commits, and Slipway's are not signed", bypass],
    email: [
      `A rule restricts the addresses on commits, and Slipway's is ${AUTHOR.email}`,
      `${exempt}, or let its pattern allow ${AUTHOR.email}.`,
    ],
    message: ["A rule restricts commit messages", bypass],
    creation: ["A rule restricts the creation of branches", bypass],
    update: ["A rule restricts updates", bypass],
  };
  const found = refusingRules(reason).map((rule) => explanations[rule]);
  const general = `Exempt ${branch} from every rule but those against force-pushes and deletion.`;
  if (found.length === 0) found.push(["A rule of the repository covers it", general]);
  return found.map(([cause, fix], index) => ({
    what: `The push to ${branch} was refused. ${cause}.${index === 0 ? ` GitHub says: ${reason}` : ""}`,
    fix,
  }));
}
