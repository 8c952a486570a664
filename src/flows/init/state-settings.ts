import { findBackendBlocks } from "../../lib/hcl/backend.ts";
import { listWords, parseBlockBody } from "../../lib/hcl/items.ts";
import { lexHcl } from "../../lib/hcl/lexer.ts";

/** What Terraform source says about its state. */
export interface StateSettings {
  /** An empty block gets its settings from `init -backend-config`. */
  backend: "none" | "empty" | "configured";
  usesWorkspaces: boolean;
}

const JSON_BACKEND = /^[ \t]*"(?:backend|cloud)"\s*:\s*[[{]/m;
const WORKSPACE_USE = /\b(?:(?:terraform|tofu)\.workspace|workspace_key_prefix)\b/;

export function readStateSettings(file: string, text: string): StateSettings {
  if (file.endsWith(".json")) {
    return { backend: JSON_BACKEND.test(text) ? "configured" : "none", usesWorkspaces: WORKSPACE_USE.test(text) };
  }
  const [block] = findBackendBlocks(text);
  return {
    backend: !block ? "none" : parseBlockBody(block).length === 0 ? "empty" : "configured",
    usesWorkspaces: listWords(lexHcl(text)).some((word) => WORKSPACE_USE.test(word)),
  };
}
