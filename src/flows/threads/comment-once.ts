import type { Forge } from "../../model/forge.ts";

/** Posts a note, unless the thread has one of that name. */
export async function commentOnce(forge: Forge, thread: number, name: string, text: string): Promise<void> {
  const marker = `<!-- slipway:${name} -->`;
  const isPosted = (await forge.comments(thread)).some(({ bot, body }) => bot && body.trimEnd().endsWith(marker));
  if (!isPosted) await forge.createComment(thread, `${text}\n\n${marker}`);
}
