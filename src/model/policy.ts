/** What the policy's rules come to for one cluster and one author. */
export interface Rules {
  /** Lower-case logins, and teams as `@org/team`. When missing: OWNERS, else CODEOWNERS, else any writer. */
  approvers?: string[];
  approvals: number;
  selfApproval: boolean;
  requireLgtm: boolean;
  approvalMaxAgeMs?: number;
  apply: "auto" | "manual";
  maxDeletes?: number;
  protect: string[];
  checks: string[];
  environment?: string;
  planEnvironment?: string;
}

export interface Rule extends Partial<Rules> {
  /** Patterns. A rule without them selects every cluster. */
  clusters?: string[];
  authors?: string[];
}

export interface Policy {
  commandPrefix: string;
  labels: boolean;
  rules: Rule[];
}

/** Who answers for one file. Empty lists mean that nobody is named. */
export interface Ownership {
  approvers: string[];
  reviewers: string[];
  labels: string[];
}

/** The policy, OWNERS and CODEOWNERS as they stand at one commit. */
export interface Governance {
  policy: Policy;
  ownersOf: (path: string) => Ownership;
}
