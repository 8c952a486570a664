import { Problem } from "../../model/problem.ts";

/** The limit for a plan as JSON. Reading one takes several times its size in memory. */
export const MAX_PLAN_BYTES = 256 * 1024 * 1024;

export function planTooLarge(name: string): Problem {
  return new Problem({
    what: `${name} is past the limit of ${MAX_PLAN_BYTES / 2 ** 20} MiB for a plan.`,
    fix: "Split the root into several stages or clusters.",
  });
}
