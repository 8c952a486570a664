/** The little of an event that is read before anything else is loaded. */
export interface Glimpse {
  action?: string;
  comment?: { body?: string | null; user?: { type?: string } | null };
}

/** A comment that no prefix could make a command of. This file imports nothing, so that such a run ends at once. */
export function isChatter(eventName: string | undefined, { action, comment }: Glimpse): boolean {
  if (eventName !== "issue_comment") return false;
  // An edit to the plan comment is looked at, so that its text is put back.
  if (comment?.user?.type === "Bot") return action === "created";
  return !/^[\s\uFEFF]*\/[\w-]+(?:[\s:.!]|$)/m.test(comment?.body ?? "");
}
