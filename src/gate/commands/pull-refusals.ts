import type { Blocker, Refusal } from "../../model/approval.ts";
import type { OpenPullFacts } from "./command-context.ts";

/** Why nothing of a pull request may be applied while it is open, whatever is approved. */
export function refusalsOfPull({ fork, draft, conflicts }: OpenPullFacts): Refusal[] {
  return [
    ...(fork ? [{ kind: "fork" } as const] : []),
    ...(draft ? [{ kind: "draft" } as const] : []),
    ...(conflicts.length > 0 ? [refusalFor({ kind: "conflict", files: conflicts })] : []),
  ];
}

export function refusalFor(blocker: Blocker): Refusal {
  return { kind: "blocked", blocker };
}
