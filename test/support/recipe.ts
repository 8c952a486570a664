import { readFileSync } from "node:fs";

/** The first code block under a heading of docs/recipes.md. */
export function recipe(heading: string): string {
  const page = readFileSync(new URL("../../docs/recipes.md", import.meta.url), "utf8");
  const section = page.split(/^## /m).find((one) => one.startsWith(`${heading}\n`));
  const block = /^```\w*\n(.*?)^```/ms.exec(section ?? "")?.[1];
  if (!block) throw new Error(`docs/recipes.md has no code under "${heading}".`);
  return block;
}
