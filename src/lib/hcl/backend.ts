import { listWords, parseBlockBody, parseHcl, type HclItem } from "./items.ts";

/** The `backend` and `cloud` blocks of a file of Terraform source. */
export function findBackendBlocks(text: string): HclItem[] {
  return parseHcl(text)
    .flatMap((item) => (item.name === "terraform" ? parseBlockBody(item) : item))
    .filter(({ name, tokens }) => (name === "backend" || name === "cloud") && tokens[0]?.text !== "=");
}

/** OpenTofu allows variables and locals in a backend's settings, so the source alone may not locate the state. */
export function backendUsesVariables(text: string): boolean {
  return findBackendBlocks(text).some(({ tokens }) => listWords(tokens).some((word) => /^(?:var|local)\./.test(word)));
}
