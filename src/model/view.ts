import * as z from "zod";
import { checkReportSchema } from "./check.ts";

/** The lines of a diff, with the sign in the first column. */
const diffLines = z.array(z.string());

const listingSchema = z.object({
  /** Of objects, including those that there was no room for. */
  count: z.number().int().nonnegative(),
  lines: diffLines,
});
export type Listing = z.infer<typeof listingSchema>;

const changeViewSchema = z.object({
  /** As `changeKey` gives it. */
  key: z.string(),
  lines: diffLines,
  /** What forces a replacement. The values are left out when they cannot be told apart in a few words. */
  forcedBy: z
    .array(z.object({ path: z.string(), before: z.string().optional(), after: z.string().optional() }))
    .optional(),
});
export type ChangeView = z.infer<typeof changeViewSchema>;

const stageViewSchema = z.object({
  name: z.string(),
  /** The changes that there was room for, riskiest first. */
  changes: z.array(changeViewSchema),
  outputs: diffLines,
  /** What was changed outside git. */
  drift: listingSchema,
  /** What a deferred stage could render. */
  preview: listingSchema,
});
export type StageView = z.infer<typeof stageViewSchema>;

/**
 * What a comment shows of a plan beyond its fingerprints. The ledger keeps it, so that the comment can be written
 * again without running an engine: it is plain JSON, bounded in size, and holds no secret. Whatever it lacks is
 * shown from the fingerprint, by name alone.
 */
export const clusterViewSchema = z.object({
  stages: z.array(stageViewSchema).optional(),
  checks: z.array(checkReportSchema).optional(),
});
export type ClusterView = z.infer<typeof clusterViewSchema>;
