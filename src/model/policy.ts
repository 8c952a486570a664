import type { PolicyCheck } from "./check.ts";
import type { PlanKind } from "./plan-kind.ts";
import type { ApplyWindow } from "./wait.ts";

/** The values that a rule of the policy can set, with their defaults filled in. */
export interface Rules {
  /** Lower-case logins, and teams as `@org/team`. When missing: OWNERS, else CODEOWNERS, else any writer. */
  approvers?: string[];
  approvals: number;
  selfApproval: boolean;
  requireLgtm: boolean;
  /** Who may use `--emergency`, written as `approvers` are. When missing: nobody. */
  emergency?: string[];
  approvalMaxAgeMs?: number;
  apply: "auto" | "manual" | "before-merge";
  maxDeletes?: number;
  protect: string[];
  checks: PolicyCheck[];
  environment?: string;
  planEnvironment?: string;
  soakMs?: number;
  windows?: ApplyWindow[];
  driftEveryMs?: number;
}

export type ApprovalRule = Pick<Rules, "approvers" | "approvals" | "selfApproval">;
export type Environments = Pick<Rules, "environment" | "planEnvironment">;
export type Timing = Pick<RulesInForce, "soakMs" | "windows">;
export type Protection = Pick<Rules, "protect" | "maxDeletes">;

/** What the policy comes to for a change, under all the names of its cluster. `rulesInForce` works it out. */
export interface RulesInForce extends Omit<Rules, keyof ApprovalRule | "windows" | "emergency"> {
  /** One list for each name, and a person must be in all. Missing when a name has none. */
  emergency?: string[][];
  /** One list for each name that has any. One window of each list must be open. */
  windows?: ApplyWindow[][];
  /** One for each name. All must be met. */
  approvalRules: ApprovalRule[];
}

export interface Rule extends Partial<Rules> {
  /** Patterns. A rule without them selects every cluster. */
  clusters?: string[];
  authors?: string[];
  plan?: PlanKind;
}

export interface Policy {
  commandPrefix: string;
  labels: boolean;
  dashboard?: boolean;
  /** When missing: `DEFAULT_MAX_PREVIEWS`. */
  maxPreviews?: number;
  /** Never changed in place: what they come to is remembered for each policy. */
  readonly rules: readonly Rule[];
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
