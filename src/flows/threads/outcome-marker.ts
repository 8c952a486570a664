import { digestOf } from "../../lib/digest.ts";
import type { Comment } from "../../model/forge.ts";
import { hasSucceeded, type ClusterResult } from "../../model/result.ts";

/* The hidden lines that end an outcome comment. */

/** `unique` tells the comment from every other. */
export function outcomeMarker(unique: unknown): string {
  return `<!-- slipway:outcome ${digestOf(unique)} -->`;
}

export function isOutcomeComment({ body }: Comment): boolean {
  return /^## [^]*\n<!-- slipway:outcome \S+ -->\s*$/.test(body);
}

/** The same for whichever run posts these applies, so that a later run can see that they were posted. */
export function convergedMarker(results: ClusterResult[]): string {
  const applies = results.flatMap((result) => (hasSucceeded(result) ? (result.applyId ?? []) : []));
  return applies.length > 0 ? `<!-- slipway:converged ${digestOf(applies.sort())} -->\n` : "";
}
