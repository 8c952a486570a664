import { nonEmpty } from "./phrases.ts";
import { escapeInvisible, escapeWorkflowCommands, oneLine, truncate } from "./plain.ts";

/*
 * All text from a user or an engine enters Markdown through this file. A backslash does not stop GitHub from linking a
 * mention or an issue, but a code span does, so any word that Markdown could interpret goes into one.
 */

const PLAIN_WORD = /^[\p{L}\p{N}"'(][\p{L}\p{M}\p{N}"'(),.;?!=+%/-]*$/u;
/** Plain words that GitHub still turns into a link or a list: a URL, an issue, a commit, a list number. */
const AUTOLINK_OR_LIST = /www\.|gh-\d|[\da-f]{7}|^\d+[.)]$/i;

function isPlainWord(word: string): boolean {
  return PLAIN_WORD.test(word) && !AUTOLINK_OR_LIST.test(word);
}

function longestBacktickRun(text: string): number {
  return (text.match(/`+/g) ?? []).reduce((longest, run) => Math.max(longest, run.length), 0);
}

export function codeSpan(value: string, max = 300): string {
  const content = escapeWorkflowCommands(escapeInvisible(truncate(value, max))).trim() || " ";
  const ticks = "`".repeat(longestBacktickRun(content) + 1);
  const pad = ticks.length > 1 ? " " : "";
  return `${ticks}${pad}${content}${pad}${ticks}`;
}

/** Untrusted text, on one line. */
export function escapeText(value: string, max = 500): string {
  const words = oneLine(value, max).split(/\s+/).filter(Boolean);
  return words
    .map((word, index) => {
      const [, body = word, stop = ""] = /^(.+?)([.,;:]?)$/.exec(word) ?? [];
      const startsList = index === 0 && stop === "." && /^\d+$/.test(body);
      return (isPlainWord(body) && !startsList ? body : codeSpan(body, max)) + stop;
    })
    .join(" ");
}

/** Slipway's own messages put keys and flags in backticks. Those become code spans, and the rest is escaped. */
export function escapeMessage(value: string, max = 1000): string {
  const pieces = oneLine(value, max).split(/(?<!\S)`([^`\s][^`]*)`([.,;:?]?)(?!\S)/);
  const set = (piece: string, index: number): string =>
    index % 3 === 0 ? escapeText(piece, max) : index % 3 === 1 ? codeSpan(piece) + pieces[index + 1] : "";
  return nonEmpty(pieces.map(set)).join(" ");
}

/** The name of a cluster or a stage. */
export function escapeName(value: string): string {
  return isPlainWord(value) && value.length <= 100 ? value : codeSpan(value, 100);
}

/** A name inside an HTML element, where Markdown is not read. */
export function htmlName(value: string): string {
  if (escapeName(value) === value) return value;
  const escaped = escapeInvisible(truncate(value, 100)).replace(
    /[^\p{L}\p{N} ._-]/gu,
    (char) => `&#${char.codePointAt(0)};`,
  );
  return `<code>${escaped}</code>`;
}

export function commandSpan(prefix: string, ...words: string[]): string {
  return codeSpan(prefix + nonEmpty(words).join(" "), 2000);
}

/** Empty unless `url` is an HTTP or HTTPS URL. */
export function markdownLink(label: string, url: string | undefined): string {
  if (!url || url.length > 500 || !/^https?:\/\/[!-~]+$/.test(url)) return "";
  return `[${label}](${url.replace(/[()<>[\]\\`|"]/g, (char) => `%${char.charCodeAt(0).toString(16)}`)})`;
}

/**
 * A line for `codeBlock`. No run of backticks in it is long enough to close the block, and it does not start with a slash,
 * because some bots read commands inside code blocks too.
 */
export function escapeBlockLine(line: string): string {
  return escapeWorkflowCommands(escapeInvisible(line))
    .replace(/^ {0,3}(?=```)/, "    ")
    .replace(/^\//, " /");
}

/** The lines must have been through `escapeBlockLine`, which is a separate step so that callers can measure them first. */
export function codeBlock(lines: string[], language = "text"): string {
  return lines.length > 0 ? ["```" + language, ...lines, "```"].join("\n") : "";
}

export function detailsBlock(summary: string, body: string): string {
  return `<details><summary>${summary}</summary>\n\n${body}\n\n</details>`;
}

export function alertBlock(kind: "CAUTION" | "WARNING" | "IMPORTANT" | "NOTE", body: string): string {
  return body && [`[!${kind}]`, ...body.split("\n")].map((line) => `> ${line}`.trimEnd()).join("\n");
}

export function bullet(item: string): string {
  return `- ${item.replace(/\n(?=.)/g, "\n  ")}`;
}

/** Parsers disagree on a backslash before an escaped pipe, so the two are kept apart. */
export function tableRow(cells: string[]): string {
  const escape = (cell: string) => cell.replaceAll("\\|", "\\ |").replaceAll("|", "\\|");
  return `| ${cells.map((cell) => (cell.includes("|") ? escape(cell) : cell)).join(" | ")} |`;
}

export function joinBlocks(...parts: (string | false | undefined)[]): string {
  return nonEmpty(parts).join("\n\n");
}

export function footer(...parts: (string | false | undefined)[]): string {
  const line = nonEmpty(parts).join(" · ");
  return line && `<sub>${line}</sub>`;
}
