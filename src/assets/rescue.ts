import { createHash } from "node:crypto";
import { fileName, type Asset } from "./asset.ts";
import { timeStamp } from "./folder.ts";

/**
 * State that its backend did not take. The digest keeps two rescues in one second apart, and gives nothing away:
 * every state holds a random lineage.
 */
export function rescuedState(stage: string, state: Uint8Array, at: number): Asset {
  const digest = createHash("sha256").update(state).digest("hex").slice(0, 8);
  const path = `rescued/${fileName(stage)}_${timeStamp(at)}_${digest}.tfstate`;
  return { path, content: state, sensitive: true, once: true };
}
