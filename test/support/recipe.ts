import { readFileSync } from "node:fs";

/** A code block under a heading of docs/recipes.md: the first, unless `index` says otherwise. */
export function recipe(heading: string, index = 0): string {
  const page = readFileSync(new URL("../../docs/recipes.md", import.meta.url), "utf8");
  const section = page.split(/^## /m).find((one) => one.startsWith(`${heading}\n`));
  const block = [...(section ?? "").matchAll(/^```\w*\n(.*?)^```/gms)].at(index)?.[1];
  if (!block) throw new Error(`docs/recipes.md has no code under "${heading}".`);
  return block;
}
