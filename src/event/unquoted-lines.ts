import { fromMarkdown } from "mdast-util-from-markdown";
import { memoizeByText } from "../lib/memoize.ts";

type MarkdownBlock = ReturnType<typeof fromMarkdown>["children"][number];

/** Outlook and other mail clients quote the original message below the reply, under a header and with no `>`. */
const QUOTED_EMAIL_HEADERS = [
  /^ *-{2,} ?(?:Original Message|Forwarded message) ?-{2,} *$/im,
  /^ *\**[\p{L} ]{2,20}:.{0,200}[<[][^\s@]{1,100}@\S{1,100}[>\]] *\n(?: *\**[\p{L} ]{2,20}:.*(?:\n|$)){3}/mu,
  /^ *\**From:.*\n *\**(?:Sent|Date):/m,
  /^ *On (?=.*\d).{0,200}(?:\n.{0,200})?\bwrote: *\n(?!\s*>)/m,
];

/** The parser takes minutes over thousands of nested lists, quotes or brackets, and every run reads every comment. */
const DEEP_NESTING = /^([ \t>*+\d.)-]{100})[ \t>*+\d.)-]+/gm;
const MAX_BRACKETS = 500;

/**
 * The lines of a comment that are outside code, quotes, HTML and a quoted email. Empty if no line starts with "/".
 * They come from the source, not from the parsed text, in which `a_b_c` or `["x"]` would lose characters.
 */
export const unquotedLines = memoizeByText(findUnquotedLines);

function findUnquotedLines(markdown: string): readonly string[] {
  const source = stripQuotedEmail(markdown).replace(DEEP_NESTING, "$1");
  if (!/^[^\S\n]*\//m.test(source)) return [];
  const lines = source.split("\n");
  const unquoted: string[] = [];
  let depth = 0;
  const visit = (block: MarkdownBlock): void => {
    if (block.type === "html") depth = Math.max(0, depth + quoteDepthChange(block.value));
    // Markdown reads a line after a list as part of an item, and a line above `---` as a heading.
    if (block.type === "list" || block.type === "listItem") block.children.forEach(visit);
    if ((block.type !== "paragraph" && block.type !== "heading") || !block.position) return;
    const skipped = new Set<number>();
    for (const { type, position } of block.children) {
      if (type === "text" || type === "break" || !position) continue;
      for (let line = position.start.line + 1; line <= position.end.line; line++) skipped.add(line);
    }
    for (let number = block.position.start.line; number <= block.position.end.line; number++) {
      const line = lines[number - 1] ?? "";
      if (depth === 0 && !skipped.has(number)) unquoted.push(line.trim().replace(/\s/g, " "));
      depth = Math.max(0, depth + quoteDepthChange(line.replace(/`[^`]*`/g, "")));
    }
  };
  const links = source.split("[").length > MAX_BRACKETS ? ["labelStartImage", "labelStartLink", "labelEnd"] : [];
  // Emphasis ("attention") is never parsed: it quotes nothing, and is just as slow.
  fromMarkdown(source, { extensions: [{ disable: { null: ["attention", ...links] } }] }).children.forEach(visit);
  return unquoted;
}

function stripQuotedEmail(markdown: string): string {
  const source = markdown.replace(/[\uFEFF\u200B\u200E\u200F]/g, "").replace(/\r\n?/g, "\n");
  const starts = QUOTED_EMAIL_HEADERS.map((header) => source.search(header)).filter((start) => start >= 0);
  return source.slice(0, Math.min(source.length, ...starts));
}

/** Opening minus closing tags that quote or collapse text. An element can outlast its Markdown HTML block. */
function quoteDepthChange(html: string): number {
  const tags = [...html.matchAll(/<(\/?)(?:blockquote|pre|code|details)\b/gi)];
  return tags.reduce((depth, [, closing]) => depth + (closing ? -1 : 1), 0);
}
