import type { StageResult } from "../model/result.ts";
import type { StageRun } from "../plan/cluster-run.ts";

/* A stage's changes and their endings, kept for the post step: the ledger holds only the attempt that is in flight. */

function savedChangesPath({ clusterRun, stage }: StageRun): string {
  return `${clusterRun.scratch}/changes/${stage.name}.json`;
}

/** A full disk must not keep an apply out of the journal, so a failure costs only this copy. */
export function saveChanges(run: StageRun): Promise<void> {
  return run.host.disk.write(savedChangesPath(run), JSON.stringify(run.result.changes)).catch(() => undefined);
}

export async function restoreChanges(run: StageRun): Promise<void> {
  const stored = await run.host.disk.read(savedChangesPath(run));
  try {
    if (stored) run.result.changes = JSON.parse(new TextDecoder().decode(stored)) as StageResult["changes"];
  } catch {
    // The process died while it was writing. The attempt in flight is still reported.
  }
}
