/** An attribute or a block. */
export interface Item {
  name: string;
  /** Everything after the name, less comments. */
  tokens: string[];
}

const TOKEN = new RegExp(
  [
    /#.*|\/\/.*|\/\*[^]*?\*\//,
    /<<-?([\w-]+)\r?\n[^]*?^[ \t]*\1(?=\r?$)/,
    /"(?:\\.|\$\$\{|\$\{(?:"(?:\\.|[^"\\\n])*"|[^"}])*\}|\$(?!\$?\{)|[^"\\$\n])*"/,
    /[\p{L}\p{N}_.-]+|\n|\S/u,
  ]
    .map(({ source }) => source)
    .join("|"),
  "gmu",
);
const ESCAPES: Record<string, string> = { n: "\n", r: "\r", t: "\t" };

/** Just enough HCL to find names and literal values. It accepts anything: judging the syntax is the engine's job. */
export function itemsIn(text: string): Item[] {
  return itemsOf(tokensOf(text));
}

export function tokensOf(text: string): string[] {
  return (text.match(TOKEN) ?? []).filter((token) => !/^(?:#|\/\/|\/\*)/.test(token));
}

export function bodyOf(block: Item): Item[] {
  return itemsOf(block.tokens.slice(block.tokens.indexOf("{") + 1, -1));
}

export function labelOf(block: Item): string {
  return textOf(block.tokens[0] ?? "");
}

/** The strings and numbers of an expression, without the keys of its objects. */
export function literalsOf(tokens: string[]): string[] {
  return tokens
    .filter((token, index) => /^(?:".|<<.|-?\d)/s.test(token) && tokens[index + 1] !== "=" && tokens[index + 1] !== ":")
    .map(textOf);
}

function itemsOf(tokens: string[]): Item[] {
  const items: Item[] = [];
  let item: Item | undefined;
  let depth = 0;
  for (const token of tokens) {
    if ("{[(".includes(token)) depth++;
    if ("}])".includes(token)) depth = Math.max(0, depth - 1);
    if (token === "\n" && depth === 0) item = undefined;
    else if (item) item.tokens.push(token);
    else items.push((item = { name: textOf(token), tokens: [] }));
  }
  return items;
}

function textOf(token: string): string {
  if (token.startsWith("<<")) return token.split(/\r?\n/).slice(1, -1).join("\n");
  if (!token.startsWith('"')) return token;
  return token
    .slice(1, -1)
    .replace(/([$%])\1\{/g, "$1{")
    .replace(/\\(?:u([\da-fA-F]{4})|(.))/g, (_all, code: string | undefined, char: string) =>
      code ? String.fromCharCode(parseInt(code, 16)) : (ESCAPES[char] ?? char),
    );
}
