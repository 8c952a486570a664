import type { Diagnostic } from "../model/diagnostic.ts";
import { GOVERNANCE } from "../model/plan.ts";
import type { Finding, Location } from "../model/problem.ts";
import * as markdown from "./markdown.ts";
import { cut, linesOf, oneLine, visible } from "./plain.ts";
import { present, sentences, series } from "./words.ts";

/** How the same words are set in a comment and in a terminal. */
export interface Voice {
  /** The reader has flags to type, not comments. */
  cli: boolean;
  text: (value: string) => string;
  /** A message of Slipway's own, which may quote a user. */
  prose: (value: string) => string;
  code: (value: string, max?: number) => string;
  name: (value: string) => string;
  command: (...words: string[]) => string;
}

const POLICY = "the approval rules";

export function commentVoice(prefix: string): Voice {
  return {
    cli: false,
    text: (value) => markdown.text(value),
    prose: (value) => markdown.prose(value),
    code: (value, max) => markdown.code(value, max),
    name: (value) => (value === GOVERNANCE ? POLICY : markdown.name(value)),
    command: (...words) => markdown.command(prefix, ...words),
  };
}

export function plainVoice(prefix: string, cli = false): Voice {
  return {
    cli,
    text: (value) => oneLine(value, 4000),
    prose: (value) => oneLine(value, 4000),
    code: (value) => visible(cut(value, 1000)),
    name: (value) => (value === GOVERNANCE ? POLICY : visible(cut(value, 100))),
    command: (...words) => visible(prefix + present(words).join(" ")),
  };
}

export const TERMINAL = plainVoice("slipway ", true);

export function placeOf({ file, line }: Location): string {
  return line === undefined ? file : `${file}:${line}`;
}

export function findingLine({ at, what, fix }: Finding, voice: Voice): string {
  const place = at && `${voice.code(placeOf(at))}${at.key ? ` (${voice.code(at.key)})` : ""}:`;
  return sentences(place, voice.prose(what), voice.prose(fix));
}

/** One list for each set of owners that is owed an approval. */
export function approversOf(from: string[][], { code }: Voice): string {
  const sets = [...new Set(from.map((set) => series(set, code, "or", 4) || "anyone with write access"))];
  return sets.slice(0, 3).join(", and ") + (sets.length > 3 ? ", and other owners" : "") || "anyone with write access";
}

/** A tool's error as it would print it. */
export function diagnosticLines({ summary, detail, address, at, fix }: Diagnostic): string[] {
  const place = present([address && `with ${address}`, at && `at ${placeOf(at)}`]).join(", ");
  const [first, ...rest] = present([summary || "Unknown error", place, detail?.trim(), fix && `Fix: ${fix}`]).flatMap(
    linesOf,
  );
  return [`Error: ${first}`, ...rest.map((line) => `  ${line}`.trimEnd())];
}
