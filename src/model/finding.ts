// Apart from problem.ts, which the action loads before its first request, and so without the schema library.
import * as z from "zod";

export const locationSchema = z.object({
  /** Relative to the repository's root. */
  file: z.string(),
  line: z.number().optional(),
  key: z.string().optional(),
});

export const findingSchema = z.object({ at: locationSchema.optional(), what: z.string(), fix: z.string() });
