import { createHash } from "node:crypto";
import { escapeFileName, type Asset } from "./asset.ts";
import { timeStamp } from "./folder.ts";

/**
 * State that could not be saved to its backend. The digest tells apart two rescues in one second, and leaks nothing:
 * every state holds a random lineage.
 */
export function rescuedState(stage: string, state: Uint8Array, at: number): Asset {
  const digest = createHash("sha256").update(state).digest("hex").slice(0, 8);
  const path = `rescued/${escapeFileName(stage)}_${timeStamp(at)}_${digest}.tfstate`;
  return { path, content: state, sensitive: true, once: true };
}
