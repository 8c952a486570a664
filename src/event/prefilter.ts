/** The little of an event that is read before anything else is loaded. */
export interface PrefilterEvent {
  action?: string;
  comment?: { body?: string | null; user?: { type?: string } | null };
  changes?: { body?: { from?: string } };
}

export const PLAN_MARKER = "<!-- slipway:plan -->";

/** A comment that no prefix could make a command of. This file imports nothing, so that such a run ends at once. */
export function isIgnorableComment(
  eventName: string | undefined,
  { action, comment, changes }: PrefilterEvent,
): boolean {
  if (eventName !== "issue_comment") return false;
  const body = comment?.body ?? "";
  if (comment?.user?.type !== "Bot")
    return !/^(?:[^\S\r\n]|[\u200B\u200E\u200F])*\/[\w-]+(?:[\s:.,!\u200B]|$)/m.test(body);
  // An edit to the plan comment is looked at, so that its text is put back.
  return action === "created" || ![body, changes?.body?.from].some((text) => text?.includes(PLAN_MARKER));
}
