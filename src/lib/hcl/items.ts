import { lexHcl, type HclToken } from "./lexer.ts";

/** An attribute or a block. */
export interface HclItem {
  name: string;
  /** Everything after the name. */
  tokens: HclToken[];
  /** Its offsets in the source. */
  start: number;
  end: number;
}

const ESCAPES: Record<string, string> = { n: "\n", r: "\r", t: "\t" };

/** The attributes and blocks at the top level of a file. */
export function parseHcl(source: string): HclItem[] {
  return groupIntoItems(lexHcl(source));
}

/** The attributes and blocks directly inside a block. */
export function parseBlockBody({ tokens }: HclItem): HclItem[] {
  const open = tokens.findIndex(({ text }) => text === "{");
  return open < 0 ? [] : groupIntoItems(tokens.slice(open + 1, tokens.at(-1)?.text === "}" ? -1 : undefined));
}

/** The first label: `region` in `variable "region" {}`. */
export function blockLabelOf({ tokens: [label] }: HclItem): string {
  return label ? decodeToken(label) : "";
}

/** The strings and numbers of the attribute of that name. Empty when there is none. */
export function readAttribute(items: HclItem[], name: string): string[] {
  return readLiterals(items.find((item) => item.name === name)?.tokens ?? []);
}

/** The strings and numbers of an expression, without the keys of its objects. Interpolations stay as written. */
export function readLiterals(tokens: HclToken[]): string[] {
  const isLiteral = (token: HclToken) => "content" in token || /^-?\d/.test(token.text);
  const isKey = (index: number) => ["=", ":"].includes(tokens[index + 1]?.text ?? "");
  return tokens.filter((token, index) => isLiteral(token) && !isKey(index)).map(decodeToken);
}

/** The names, dotted paths and numbers in some code, those in its strings' interpolations included. */
export function listWords(tokens: HclToken[]): string[] {
  return tokens.flatMap((token) => {
    if (!("parts" in token)) return token.kind === "word" ? token.text : [];
    return token.parts.flatMap((part) => (part.kind === "interpolation" ? listWords(part.tokens) : []));
  });
}

/** An item ends at a newline outside all brackets. */
function groupIntoItems(tokens: HclToken[]): HclItem[] {
  const items: HclItem[] = [];
  let item: HclItem | undefined;
  let depth = 0;
  for (const token of tokens) {
    const { kind, text, start } = token;
    if (kind === "symbol" && "{[(".includes(text)) depth++;
    if (kind === "symbol" && "}])".includes(text)) depth = Math.max(0, depth - 1);
    if (kind === "newline" && depth === 0) item = undefined;
    else if (item) item.tokens.push(token);
    else items.push((item = { name: decodeToken(token), tokens: [], start, end: start }));
    if (item) item.end = start + text.length;
  }
  return items;
}

function decodeToken(token: HclToken): string {
  if (!("content" in token)) return token.text;
  if (token.kind === "heredoc") return token.content.replaceAll("\r\n", "\n").replace(/\n$/, "");
  return decodeEscapes(token.content);
}

export function decodeEscapes(text: string): string {
  return text
    .replace(/([$%])\1\{/g, "$1{")
    .replace(/\\(?:u([\da-fA-F]{4})|(.))/g, (_all, code: string | undefined, char: string) =>
      code ? String.fromCharCode(parseInt(code, 16)) : (ESCAPES[char] ?? char),
    );
}
