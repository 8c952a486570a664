import * as z from "zod";
import type { Policy, Rule } from "../model/policy.ts";
import { UNQUOTED, duration, flag, list, mapping, matching, numeric, text } from "./fields.ts";

/** A lower-case login with no `@`, or a team as `@org/team`. */
export function normalOwner(written: string): string {
  const name = written.trim().toLowerCase().replace(/^@/, "");
  return name.includes("/") ? `@${name}` : name;
}

export const owner = matching(
  /^@?\w[\w.-]*(?:\[bot\]|\/[\w.-]+)?$/,
  "a login or a team",
  'Write one GitHub login for each item, or a team as "@org/team".',
)
  .meta(UNQUOTED)
  .transform(normalOwner);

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
function some<T extends z.ZodType>(item: T) {
  return list(item).refine((items) => items.length > 0, {
    error: "The list is empty.",
    params: { fix: "Name at least one, or remove the key." },
  });
}

const rule = mapping({
  clusters: some(cluster.meta(UNQUOTED)).optional(),
  authors: some(author.transform(normalOwner)).optional(),
  approvers: some(owner).optional(),
  approvals: numeric(z.int().min(0).max(100)).optional(),
  selfApproval: flag.optional(),
  requireLgtm: flag.optional(),
  approvalMaxAge: duration({ least: 1 }).optional(),
  apply: z.enum(["auto", "manual"]).optional(),
  maxDeletes: numeric(z.int().min(0)).optional(),
  protect: list(text).optional(),
  checks: list(text).optional(),
  environment: text.optional(),
  planEnvironment: text.optional(),
}).transform(({ approvalMaxAge, ...plain }): Rule => ({
  ...plain,
  ...(approvalMaxAge && { approvalMaxAgeMs: approvalMaxAge }),
}));

export const policySchema: z.ZodType<Policy> = mapping({
  commandPrefix: matching(
    /^\/[\w-]*[ :-]?$/,
    "a command prefix",
    'Start it with "/", as in "/" or "/slipway " (with the quotes, to keep the space).',
  ).default("/"),
  labels: flag.default(true),
  rules: z.preprocess((value) => value ?? [], z.array(rule)).default([]),
});

export const DEFAULT_POLICY: Policy = { commandPrefix: "/", labels: true, rules: [] };
