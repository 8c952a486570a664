import * as z from "zod";
import { PLAN_KINDS } from "../model/plan-kind.ts";
import type { Policy, Rule } from "../model/policy.ts";
import { checkSchema } from "./check-schema.ts";
import { UNQUOTED, duration, booleanFlag, listOf, mapping, matching, numeric, nonEmptyText } from "./fields.ts";
import { windowSchema } from "./window-schema.ts";

/** A lower-case login with no `@`, or a team as `@org/team`. */
export function normaliseOwner(written: string): string {
  const name = written.trim().toLowerCase().replace(/^@/, "");
  return name.includes("/") ? `@${name}` : name;
}

export const ownerSchema = matching(
  /^@?\w[\w.-]*(?:\[bot\]|\/[\w.-]+)?$/,
  "a login or a team",
  'Write one GitHub login for each item, or a team as "@org/team".',
)
  .meta(UNQUOTED)
  .transform(normaliseOwner);

const author = matching(
  /^@?[\w*-]+(?:\[bot\])?$/,
  "a login",
  "Write one GitHub login or pattern for each item; teams cannot be used here.",
);
const cluster = matching(
  /^[\w.*-]+$/,
  "a pattern of cluster names",
  'Write one name for each item; only "*" is special.',
);

/** An empty list could mean everyone or no one, and a wrong guess would open the gate. */
function nonEmptyList<T extends z.ZodType>(item: T) {
  return listOf(item).refine((items) => items.length > 0, {
    error: "The list is empty.",
    params: { fix: "Name at least one, or remove the key." },
  });
}

/** These are settled before there is a plan to match. */
const NOT_BY_PLAN = ["checks", "environment", "planEnvironment", "driftEvery"] as const;

const rule = mapping({
  clusters: nonEmptyList(cluster.meta(UNQUOTED)).optional(),
  authors: nonEmptyList(author.transform(normaliseOwner)).optional(),
  plan: z.enum(PLAN_KINDS).optional(),
  approvers: nonEmptyList(ownerSchema).optional(),
  approvals: numeric(z.int().min(0).max(100)).optional(),
  selfApproval: booleanFlag.optional(),
  requireLgtm: booleanFlag.optional(),
  emergency: nonEmptyList(ownerSchema).optional(),
  approvalMaxAge: duration({ least: 1 }).optional(),
  apply: z.enum(["auto", "manual", "before-merge"]).optional(),
  maxDeletes: numeric(z.int().min(0)).optional(),
  protect: listOf(nonEmptyText).optional(),
  checks: listOf(checkSchema).optional(),
  environment: nonEmptyText.optional(),
  planEnvironment: nonEmptyText.optional(),
  soak: duration({ least: 0 }).optional(),
  windows: nonEmptyList(windowSchema).optional(),
  driftEvery: duration({ least: 0 }).optional(),
})
  .superRefine((values, context) => {
    for (const key of NOT_BY_PLAN.filter((one) => values.plan && values[one] !== undefined)) {
      context.addIssue({
        code: "custom",
        path: [key],
        message: `A rule with "plan" cannot set "${key}", which is needed before there is a plan.`,
        params: { fix: 'Move it to a rule without "plan".' },
      });
    }
  })
  .transform(({ approvalMaxAge, soak, driftEvery, ...rest }): Rule => ({
    ...rest,
    ...(soak !== undefined && { soakMs: soak }),
    ...(driftEvery !== undefined && { driftEveryMs: driftEvery }),
    ...(approvalMaxAge && { approvalMaxAgeMs: approvalMaxAge }),
  }));

export const policySchema: z.ZodType<Policy> = mapping({
  commandPrefix: matching(
    /^\/[\w-]*[ :-]?$/,
    "a command prefix",
    'Start it with "/", as in "/" or "/slipway " (with the quotes, to keep the space).',
  ).default("/"),
  labels: booleanFlag.default(true),
  dashboard: booleanFlag.optional(),
  maxPreviews: numeric(z.int().min(0)).optional(),
  rules: z.preprocess((value) => value ?? [], z.array(rule)).default([]),
});

export const DEFAULT_POLICY: Policy = { commandPrefix: "/", labels: true, rules: [] };
