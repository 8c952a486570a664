import { fromMarkdown } from "mdast-util-from-markdown";

type Block = ReturnType<typeof fromMarkdown>["children"][number];

/** Outlook and others put the message that is answered below the reply, with a header and no `>`. */
const ORIGINAL_MESSAGE = [
  /^ *-{2,} ?(?:Original Message|Forwarded message) ?-{2,} *$/im,
  /^ *\**[\p{L} ]{2,20}:.{0,200}[<[][^\s@]{1,100}@\S{1,100}[>\]] *\n(?: *\**[\p{L} ]{2,20}:.*(?:\n|$)){3}/mu,
  /^ *\**From:.*\n *\**(?:Sent|Date):/m,
  /^ *On (?=.*\d).{0,200}(?:\n.{0,200})?\bwrote: *\n(?!\s*>)/m,
];

/** The parser takes minutes over thousands of nested lists, quotes or brackets, and every run reads every comment. */
const DEEP_NESTING = /^([ \t>*+\d.)-]{100})[ \t>*+\d.)-]+/gm;
const MOST_BRACKETS = 500;

/**
 * The lines that a comment's writer says in their own voice, if any could be a command: outside code, quotes, HTML and a mail that they answer.
 * They come from the source, not from the parsed text, in which `a_b_c` or `["x"]` would lose characters.
 */
export function proseLines(markdown: string): string[] {
  const source = ownText(markdown).replace(DEEP_NESTING, "$1");
  if (!/^[^\S\n]*\//m.test(source)) return [];
  const lines = source.split("\n");
  const prose: string[] = [];
  let depth = 0;
  const visit = (block: Block): void => {
    if (block.type === "html") depth = Math.max(0, depth + quoteDepth(block.value));
    // A line that follows a list or stands above a rule is, to Markdown, part of an item or a heading.
    if (block.type === "list" || block.type === "listItem") block.children.forEach(visit);
    if ((block.type !== "paragraph" && block.type !== "heading") || !block.position) return;
    const hidden = new Set<number>();
    for (const { type, position } of block.children) {
      if (type === "text" || type === "break" || !position) continue;
      for (let line = position.start.line + 1; line <= position.end.line; line++) hidden.add(line);
    }
    for (let number = block.position.start.line; number <= block.position.end.line; number++) {
      const line = lines[number - 1] ?? "";
      if (depth === 0 && !hidden.has(number)) prose.push(line.trim().replace(/\s/g, " "));
      depth = Math.max(0, depth + quoteDepth(line.replace(/`[^`]*`/g, "")));
    }
  };
  const links = source.split("[").length > MOST_BRACKETS ? ["labelStartImage", "labelStartLink", "labelEnd"] : [];
  // Emphasis hides no line, and is as slow.
  fromMarkdown(source, { extensions: [{ disable: { null: ["attention", ...links] } }] }).children.forEach(visit);
  return prose;
}

function ownText(markdown: string): string {
  const source = markdown.replace(/[\uFEFF\u200B\u200E\u200F]/g, "").replace(/\r\n?/g, "\n");
  const starts = ORIGINAL_MESSAGE.map((header) => source.search(header)).filter((start) => start >= 0);
  return source.slice(0, Math.min(source.length, ...starts));
}

/** HTML can quote or hide too, and its blocks end at a blank line while the element goes on. */
function quoteDepth(html: string): number {
  const tags = [...html.matchAll(/<(\/?)(?:blockquote|pre|code|details)\b/gi)];
  return tags.reduce((depth, [, closing]) => depth + (closing ? -1 : 1), 0);
}
