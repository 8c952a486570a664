import { cut, inert, oneLine, visible } from "./plain.ts";
import { present } from "./words.ts";

/*
 * The only ways in which a user's or an engine's text enters Markdown. A backslash does not stop GitHub from linking a
 * mention or an issue, but a code span does, so whatever could mean something goes into one.
 */

const ORDINARY = /^[\p{L}\p{N}"'(][\p{L}\p{M}\p{N}"'(),.;?!=+%/-]*$/u;
/** Ordinary letters that still make a link or a list: an address, an issue, a commit, an item's number. */
const MEANINGFUL = /www\.|gh-\d|[\da-f]{7}|^\d+[.)]$/i;

function isOrdinary(word: string): boolean {
  return ORDINARY.test(word) && !MEANINGFUL.test(word);
}

function longestTicks(text: string): number {
  return (text.match(/`+/g) ?? []).reduce((longest, run) => Math.max(longest, run.length), 0);
}

export function code(value: string, max = 300): string {
  const content = inert(visible(cut(value, max))).trim() || " ";
  const ticks = "`".repeat(longestTicks(content) + 1);
  const pad = ticks.length > 1 ? " " : "";
  return `${ticks}${pad}${content}${pad}${ticks}`;
}

/** Prose, on one line. */
export function text(value: string, max = 500): string {
  const words = oneLine(value, max).split(/\s+/).filter(Boolean);
  return words
    .map((word, index) => {
      const [, body = word, stop = ""] = /^(.+?)([.,;:]?)$/.exec(word) ?? [];
      const startsList = index === 0 && stop === "." && /^\d+$/.test(body);
      return (isOrdinary(body) && !startsList ? body : code(body, max)) + stop;
    })
    .join(" ");
}

/** Slipway's own messages set a key or a flag in backticks. Such a pair becomes a code span, and all else stays text. */
export function prose(value: string, max = 1000): string {
  const pieces = oneLine(value, max).split(/(?<!\S)`([^`\s][^`]*)`([.,;:?]?)(?!\S)/);
  const set = (piece: string, index: number): string =>
    index % 3 === 0 ? text(piece, max) : index % 3 === 1 ? code(piece) + pieces[index + 1] : "";
  return present(pieces.map(set)).join(" ");
}

/** The name of a cluster or a stage. */
export function name(value: string): string {
  return isOrdinary(value) && value.length <= 100 ? value : code(value, 100);
}

/** A name inside an HTML element, where Markdown is not read. */
export function htmlName(value: string): string {
  if (name(value) === value) return value;
  const escaped = visible(cut(value, 100)).replace(/[^\p{L}\p{N} ._-]/gu, (char) => `&#${char.codePointAt(0)};`);
  return `<code>${escaped}</code>`;
}

export function command(prefix: string, ...words: string[]): string {
  return code(prefix + present(words).join(" "), 2000);
}

/** Nothing, unless `url` is a web address. */
export function link(label: string, url: string | undefined): string {
  if (!url || url.length > 500 || !/^https?:\/\/[!-~]+$/.test(url)) return "";
  return `[${label}](${url.replace(/[()<>[\]\\`|"]/g, (char) => `%${char.charCodeAt(0).toString(16)}`)})`;
}

/**
 * A line for `fence`. No run of backticks in it is long enough to close the block, and it does not start with a slash,
 * because some bots read commands inside code blocks too.
 */
export function fenced(line: string): string {
  return inert(visible(line))
    .replace(/^ {0,3}(?=```)/, "    ")
    .replace(/^\//, " /");
}

/** The lines must have been through `fenced`, which is apart so that they can be measured first. */
export function fence(lines: string[], language = "text"): string {
  return lines.length > 0 ? ["```" + language, ...lines, "```"].join("\n") : "";
}

export function fold(summary: string, body: string): string {
  return `<details><summary>${summary}</summary>\n\n${body}\n\n</details>`;
}

export function alert(kind: "CAUTION" | "WARNING" | "IMPORTANT" | "NOTE", body: string): string {
  return body && [`[!${kind}]`, ...body.split("\n")].map((line) => `> ${line}`.trimEnd()).join("\n");
}

export function bullet(item: string): string {
  return `- ${item.replace(/\n(?=.)/g, "\n  ")}`;
}

/** Parsers disagree on a backslash before an escaped pipe, so the two are kept apart. */
export function row(cells: string[]): string {
  return `| ${cells.map((cell) => cell.replaceAll("\\|", "\\ |").replaceAll("|", "\\|")).join(" | ")} |`;
}

export function blocks(...parts: (string | false | undefined)[]): string {
  return present(parts).join("\n\n");
}

export function footer(...parts: (string | false | undefined)[]): string {
  const line = present(parts).join(" · ");
  return line && `<sub>${line}</sub>`;
}
