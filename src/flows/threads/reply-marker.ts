import type { Comment } from "../../model/forge.ts";

/** Only at the very end of a comment, because the text above it may quote what anybody typed. */
const MARKER = /\n<!-- slipway:no-access ([^>\n]*) -->\n<!-- slipway:reply [\d ]* -->\s*$/;

/** Ends a reply. It names the comments and reviews that are answered, and those who are told that they lack write access. */
export function replyMarker(answered: (number | undefined)[], outsiders: string[]): string {
  const told = outsiders.length > 0 ? `<!-- slipway:no-access ${[...new Set(outsiders)].join(" ")} -->\n` : "";
  return `${told}<!-- slipway:reply ${answered.join(" ")} -->`;
}

/** Those whom a reply on this thread has told that they lack write access. */
export function findToldOutsiders(comments: Comment[]): Set<string> {
  const markers = comments.filter(({ bot }) => bot).map(({ body }) => MARKER.exec(body.replaceAll("\r", "")));
  return new Set(markers.flatMap((marker) => marker?.[1]?.split(" ") ?? []));
}
