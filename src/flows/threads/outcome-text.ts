import type { ClusterResult } from "../../model/result.ts";
import { outcomeComment } from "../../report/outcome.ts";
import { convergedMarker, outcomeMarker } from "./outcome-marker.ts";

/**
 * One thread's outcome comment, with its markers. `unique` tells it from every other. `converged` is the marker that is
 * the same for whichever run posts these applies.
 */
export function outcomeText(
  thread: number,
  outcomes: { result: ClusterResult; superseded?: number[] }[],
  { unique, ...parts }: { prefix: string; url?: string; plan?: string; unique?: unknown },
): { body: string; converged: string } {
  const results = outcomes.map(({ result, superseded }) =>
    superseded?.includes(thread) ? { ...result, superseded: true } : result,
  );
  const converged = convergedMarker(results);
  const body = `${outcomeComment({ results, ...parts })}\n${converged}${outcomeMarker([unique, results])}`;
  return { body, converged: converged.trim() };
}
