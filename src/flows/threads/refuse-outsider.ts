import { commandsIn } from "../../event/parse.ts";
import type { Trigger } from "../../event/trigger.ts";
import { refusalReply } from "../../report/reply.ts";
import { fetchTip, type ActionContext } from "../action-context.ts";
import { fetchCommandPrefix } from "../fetch-policy.ts";
import { findToldOutsiders, replyMarker } from "./reply-marker.ts";

/** More comments than this take several requests to list. */
const ONE_PAGE = 100;

/**
 * Answers somebody without write access once on a thread, and writes nothing to the ledger. Anybody can comment, and
 * the token's requests are the whole repository's, so each further comment costs one request here.
 */
export async function refuseOutsider(
  context: ActionContext,
  { number, comment, commentCount = 0 }: Extract<Trigger, { kind: "comment" }>,
): Promise<void> {
  const { forge } = context;
  const { id, author: by, body } = comment;
  if (commentCount > ONE_PAGE) return;
  const comments = await forge.comments(number);
  if (findToldOutsiders(comments).has(by) || !comments.some((one) => one.id === id)) return;

  const prefix = await fetchCommandPrefix(context, await fetchTip(context));
  const refused = commandsIn(body, prefix)
    .filter(({ command }) => command.kind !== "mistyped")
    .map(({ line }) => ({ command: line, by, refusals: [{ kind: "no-write-access" as const }] }));
  if (refused.length === 0) return;
  await forge.createComment(number, `${refusalReply(refused, prefix)}\n${replyMarker([id], [by])}`);
  await forge.react(id, "confused");
}
