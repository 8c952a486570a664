import { isOwnEvent } from "./own-event.ts";

interface PullPayload {
  action?: unknown;
  changes?: { base?: unknown } | null;
  pull_request?: { state?: unknown; head?: { sha?: unknown } | null; base?: { ref?: unknown } | null } | null;
}

/** The commit that a run for this event will most likely plan. It needs no schema, so it can be asked at once. */
export function findPlannedHead(name: string, payload: unknown, defaultBranch: string): string | undefined {
  if (!["pull_request", "pull_request_target"].includes(name) || isOwnEvent(name, payload)) return undefined;
  const { action, changes, pull_request: pull } = (payload ?? {}) as PullPayload;
  if (action === "closed" || (action === "edited" && !changes?.base)) return undefined;
  const head = pull?.head?.sha;
  return pull?.state === "open" && pull.base?.ref === defaultBranch && typeof head === "string" ? head : undefined;
}
