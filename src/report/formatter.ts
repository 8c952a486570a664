import { GOVERNANCE } from "../model/plan-record.ts";
import { joinList, nonEmpty } from "./phrases.ts";
import { oneLine, truncate, escapeInvisible } from "./plain.ts";
import * as markdown from "./markdown.ts";

/** Formats and escapes the parts of a message, as Markdown for a comment or as plain text for a terminal. */
export interface Formatter {
  /** The reader uses the CLI, so advice names flags, not comment commands. */
  cli: boolean;
  text: (value: string) => string;
  /** A message of Slipway's own, which may quote a user. */
  prose: (value: string) => string;
  code: (value: string, max?: number) => string;
  name: (value: string) => string;
  command: (...words: string[]) => string;
}

const GOVERNANCE_NAME = "the approval rules";

export function commentFormatter(prefix: string): Formatter {
  return {
    cli: false,
    text: (value) => markdown.escapeText(value),
    prose: (value) => markdown.escapeMessage(value),
    code: (value, max) => markdown.codeSpan(value, max),
    name: (value) => (value === GOVERNANCE ? GOVERNANCE_NAME : markdown.escapeName(value)),
    command: (...words) => markdown.commandSpan(prefix, ...words),
  };
}

export function plainFormatter(prefix: string, cli = false): Formatter {
  return {
    cli,
    text: (value) => oneLine(value, 4000),
    prose: (value) => oneLine(value, 4000),
    code: (value) => escapeInvisible(truncate(value, 1000)),
    name: (value) => (value === GOVERNANCE ? GOVERNANCE_NAME : escapeInvisible(truncate(value, 100))),
    command: (...words) => escapeInvisible(prefix + nonEmpty(words).join(" ")),
  };
}

export const CLI_FORMATTER = plainFormatter("slipway ", true);

/** `from` has one list for each set of owners whose approval is still needed. */
export function describeApprovers(from: string[][], { code }: Formatter): string {
  const sets = [...new Set(from.map((set) => joinList(set, code, "or", 4) || "anyone with write access"))];
  return sets.slice(0, 3).join(", and ") + (sets.length > 3 ? ", and other owners" : "") || "anyone with write access";
}
