import type { CommandReceipt } from "../../gate/commands/pending-commands.ts";
import { helpReply, refusalReply } from "../../report/reply.ts";
import type { ActionContext } from "../action-context.ts";
import { fetchCommandPrefix } from "../fetch-policy.ts";
import type { ThreadRef } from "../work.ts";
import { forwardReplacements } from "./forward-replacements.ts";
import { replyMarker } from "./reply-marker.ts";

export function isOutsider({ refused }: CommandReceipt): boolean {
  return refused.some(({ refusals }) => refusals.some(({ kind }) => kind === "no-write-access"));
}

/** Only the run that recorded a command answers it. */
export async function answerCommands(
  context: ActionContext,
  { number, kind, authors }: ThreadRef,
  receipts: CommandReceipt[],
  tip: string,
): Promise<void> {
  const { forge } = context;
  const prefix = await fetchCommandPrefix(context, tip);
  const from = { number, authors: kind === "pull" ? authors : [] };
  const forwarded: string[] = [];
  const refused: Parameters<typeof refusalReply>[0] = [];
  for (const { comment, by, at, ...receipt } of receipts) {
    const { replies, refused: left } = await forwardReplacements(context, tip, { by, at, from }, receipt.refused);
    forwarded.push(...replies);
    refused.push(...left.map((one) => ({ ...one, by })));
    const accepted = receipt.accepted || replies.length > 0;
    if (comment !== undefined && (accepted || left.length > 0))
      await forge.react(comment, accepted ? "+1" : "confused");
  }
  const parts = [
    ...forwarded,
    ...(refused.length > 0 ? [refusalReply(refused, prefix)] : []),
    ...(receipts.some(({ help }) => help) ? [helpReply(prefix)] : []),
  ];
  const answered = receipts.map(({ comment, review }) => comment ?? review);
  const outsiders = receipts.filter(isOutsider).map(({ by }) => by);
  if (parts.length > 0) await forge.createComment(number, `${parts.join("\n")}\n${replyMarker(answered, outsiders)}`);
}
