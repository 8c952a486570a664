import { readdirSync, readFileSync } from "node:fs";
import { join, relative } from "node:path";
import { fileURLToPath } from "node:url";

export const PROJECT = fileURLToPath(new URL("../..", import.meta.url));

/** An example's files, as they would lie in the folder `under` of a user's repository. */
export function exampleFiles(name, under = `clusters/${name}`) {
  const dir = join(PROJECT, "examples", name);
  const files = readdirSync(dir, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map((entry) => relative(dir, join(entry.parentPath, entry.name)))
    .filter((path) => !/(?:^|\/)(?:assets\/|\.terraform|terraform\.tfstate)/.test(path));
  return Object.fromEntries(files.map((path) => [join(under, path), readFileSync(join(dir, path), "utf8")]));
}

/** The fenced blocks of one language in a Markdown file of the project. */
export function fencedIn(file, language) {
  const text = readFileSync(join(PROJECT, file), "utf8");
  return [...text.matchAll(new RegExp(`^\`\`\`${language}\\n([^]*?)^\`\`\``, "gm"))].map(([, block]) => block);
}
