import type { FreezeResult } from "../gate/commands/freeze-commands.ts";
import { commentFormatter } from "./formatter.ts";
import { joinList, joinSentences } from "./phrases.ts";
import { formatTime } from "./wait.ts";

/** It names the clusters, because a mistyped name reads as the start of the reason. */
export function freezeReply(done: NonNullable<FreezeResult["done"]>, prefix: string): string {
  const { name, text, command } = commentFormatter(prefix);
  const { kind, clusters, isAll, until, reason = "" } = done;
  const names = isAll ? "every cluster" : joinList(clusters, name, "and", 20);
  if (kind === "unfreeze") return `**Unfrozen: ${names}.** What waited only for the freeze is applied now.\n`;
  const unfreeze = command("unfreeze", ...(isAll || clusters.length > 5 ? [] : clusters));
  return `${joinSentences(
    `**Frozen: ${names}** (“${text(reason)}”).`,
    `No apply starts there until ${until === undefined ? "" : `${formatTime(until)}, or until `}an approver comments ${unfreeze}.`,
    "One that is running finishes, and pull requests can still be approved and merged.",
  )}\n`;
}
