/** The fields of an event that are read before the rest of the action is loaded. */
export interface PrefilterEvent {
  action?: string;
  comment?: { body?: string | null; user?: { type?: string } | null };
  sender?: { type?: string };
  changes?: { body?: { from?: string } };
}

export const PLAN_MARKER = "<!-- slipway:plan -->";

/**
 * Whether the event is a comment that cannot be a command under any `commandPrefix`.
 * This file imports nothing, so that such a run exits at once.
 */
export function isIgnorableComment(
  eventName: string | undefined,
  { action, comment, changes, sender }: PrefilterEvent,
): boolean {
  if (eventName !== "issue_comment") return false;
  const body = comment?.body ?? "";
  if (comment?.user?.type !== "Bot")
    return !/^(?:[^\S\r\n]|[\u200B\u200E\u200F])*\/[\w-]+(?:[\s:.,!\u200B]|$)/m.test(body);
  // A person's change to the plan comment needs a run, which restores its text. Under an App, Slipway's own arrive too.
  if (action === "created" || sender?.type === "Bot") return true;
  return ![body, changes?.body?.from].some((text) => text?.includes(PLAN_MARKER));
}
