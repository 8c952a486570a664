import { parseBlockBody } from "../lib/hcl/items.ts";
import { lexHcl, type HclToken } from "../lib/hcl/lexer.ts";
import { memoize } from "../lib/memoize.ts";
import type { StateRead } from "../model/dependency.ts";
import { findBlocks, type SourceFile } from "./module-text.ts";

const REMOTE_STATE = String.raw`data\.terraform_remote_state\.([\w-]+)(?:\[[^\]]*\]|\.\d+|\.\*)?`;
const USE = new RegExp(String.raw`${REMOTE_STATE}(?:\.outputs(?:\.([\w-]+)|\["([\w-]+)"\])?)?`, "g");
/** A local that only gives the block, or all of its outputs, a shorter name. */
const ALIAS = new RegExp(String.raw`^${REMOTE_STATE}(?:\.outputs)?$`);

const byModule = new WeakMap<SourceFile[], Map<string, StateRead["outputs"]>>();

/** The outputs that a module reads from its `terraform_remote_state` block of that name. */
export function findOutputsRead(files: SourceFile[], block: string): StateRead["outputs"] {
  return memoize(byModule, files, () => listUses(files)).get(block) ?? [];
}

function listUses(files: SourceFile[]): Map<string, StateRead["outputs"]> {
  const toCode = (tokens: HclToken[]) => tokens.map(({ spaceBefore, text }) => spaceBefore + text).join("");
  let code = files.map(({ path, text }) => (path.endsWith(".json") ? text : toCode(lexHcl(text)))).join("\n");
  for (const { name, tokens } of findBlocks(files, "locals", /\blocals\b/).flatMap((one) =>
    parseBlockBody(one.block),
  )) {
    const meaning = toCode(tokens.slice(1)).trim();
    if (!ALIAS.test(meaning) || !/^[\w-]+$/.test(name)) continue;
    code = code
      .replace(new RegExp(String.raw`(?<![\w.-])${name}\s*=.*`, "g"), (line) =>
        line.slice(line.indexOf("=") + 1).trim() === meaning ? "" : line,
      )
      .replace(new RegExp(String.raw`\blocal\.${name}(?![\w-])`, "g"), () => meaning);
  }
  const uses = new Map<string, StateRead["outputs"]>();
  for (const [, block = "", dotted, quoted] of code.matchAll(USE)) {
    const [known, output] = [uses.get(block) ?? [], dotted ?? quoted];
    uses.set(block, known === "all" || output === undefined ? "all" : [...new Set([...known, output])].sort());
  }
  return uses;
}
