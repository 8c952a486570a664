import type { Forge, Issue } from "../../model/forge.ts";
import { findingsOf, type Finding } from "../../model/problem.ts";

/** GitHub answered with one of these statuses, and would do so again. */
export function isRejection(error: unknown, statuses: number[]): boolean {
  return error instanceof Error && "status" in error && statuses.includes(Number(error.status));
}

/** A thread that is locked or gone would otherwise fail every later run. Any other error is thrown again. */
export function findingsIfRefused(error: unknown): Finding[] {
  if (isRejection(error, [403, 404, 410])) return findingsOf(error);
  throw error;
}

/** Somebody may have deleted it. */
export function readIssueUnlessGone({ forge }: { forge: Forge }, number: number): Promise<Issue | undefined> {
  return forge.issue(number).catch((error: unknown) => {
    if (isRejection(error, [404, 410])) return undefined;
    throw error;
  });
}
