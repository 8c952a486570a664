import type { ClusterResult } from "../../model/result.ts";
import { outcomeComment } from "../../report/outcome.ts";
import { convergedMarker, outcomeMarker } from "./outcome-marker.ts";

/** One thread's outcome comment, with its markers. `unique` tells it from every other. */
export function outcomeText(
  thread: number,
  outcomes: { result: ClusterResult; superseded?: number[] }[],
  { unique, ...parts }: { prefix: string; url?: string; plan?: string; unique?: unknown },
): string {
  const results = outcomes.map(({ result, superseded }) =>
    superseded?.includes(thread) ? { ...result, superseded: true } : result,
  );
  return `${outcomeComment({ results, ...parts })}\n${convergedMarker(results)}${outcomeMarker([unique, results])}`;
}
