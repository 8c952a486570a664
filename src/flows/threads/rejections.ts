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
