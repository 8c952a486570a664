import type * as z from "zod";
import type { findingSchema, locationSchema } from "./finding.ts";

export type Location = z.infer<typeof locationSchema>;

/** Something wrong that a user can fix. It cannot be built without its fix. */
export type Finding = z.infer<typeof findingSchema>;

/** An error for a user. Entries print its findings, and never its stack. */
export class Problem extends Error {
  readonly findings: Finding[];

  constructor(findings: Finding | Finding[]) {
    const all = [findings].flat();
    super(all.map(({ what, fix }) => `${what} ${fix}`).join("\n"));
    this.name = "Problem";
    this.findings = all;
  }
}

/** Any error as findings, so that one cluster's failure can be reported beside the others' results. */
export function findingsOf(error: unknown): Finding[] {
  if (error instanceof Problem) return error.findings;
  const what = error instanceof Error ? error.message : String(error);
  return [{ what, fix: "Run it again. If this repeats, report it as a fault in Slipway." }];
}
