import type { Digest } from "../lib/digest.ts";
import { isScriptOutput, type Change } from "../model/change.ts";
import { sameValue } from "../model/value.ts";
import type { StageRun } from "../plan/cluster-run.ts";
import type { StageStop } from "./apply-state.ts";

/** A difference that remains after a clean apply would remain after the next one too, so it is named, not applied. */
export function checkConverged(run: StageRun, remaining: Change<Digest>[]): StageStop | undefined {
  run.result.unconverged = remaining
    .filter(({ volatile }) => !volatile)
    .map((change) => ({ address: change.address, action: change.action, volatile: volatileLines(change) }));
  return run.result.unconverged.length > 0 ? { kind: "failed", blockers: [] } : undefined;
}

function volatileLines(change: Change<Digest>): string[] {
  const { address, action, attributes } = change;
  if ((action !== "update" && action !== "replace") || isScriptOutput(change)) return [];
  const differing = attributes.filter(({ before, after }) => !sameValue(before, after));
  const causes = differing.filter(({ after, forces }) => (action === "replace" ? forces : after.kind !== "unknown"));
  return (causes.length > 0 ? causes : differing).map(({ path }) => [address, ...path].join("."));
}
