import { findAcross, type Span } from "../lib/spans.ts";
import { listBase64Forms, listBase64Fragments, listTextForms } from "./secret-encodings.ts";
import { SubstringIndex } from "./substring-index.ts";

const BASE64_CHARACTER = /[\w+/-]/;
const BASE64_LINE_BREAK = /(?:\r?\n|\\n)(?<=[\w+/-]{60}(?:\r?\n|\\n)) */g;
/** YAML folds a long string at its spaces, and a template indents the lines of a block. */
const LINE_BREAK = /(?<![ \t])[ \t]*\r?\n\s*/g;

/** Finds where secrets stand in a text, in any of their encodings. */
export class SecretFinder {
  private readonly index = new SubstringIndex();
  /** The character on either side of one of these holds some bits of the secret too. */
  private readonly base64Fragments = new Set<string>();
  private hasSpaces = false;

  add(secret: string): void {
    for (const form of [...listTextForms(secret), ...listBase64Forms(secret)]) {
      this.index.add(form);
      this.base64Fragments.delete(form);
    }
    for (const fragment of listBase64Fragments(secret)) {
      if (!this.index.has(fragment)) this.base64Fragments.add(fragment);
      this.index.add(fragment);
    }
    this.hasSpaces ||= /\s/.test(secret);
  }

  /** The spans are in no order, and may overlap. */
  find(text: string): Span[] {
    if (this.index.isEmpty) return [];
    const find = (part: string) => this.index.findAll(part).map((span) => this.widen(part, span));
    if (!text.includes("\n") && !text.includes("\\n")) return find(text);
    return [
      ...find(text),
      ...findAcross(text, BASE64_LINE_BREAK, "", find),
      ...(this.hasSpaces ? findAcross(text, LINE_BREAK, " ", find) : []),
    ];
  }

  private widen(text: string, [start, end]: Span): Span {
    if (!this.base64Fragments.has(text.slice(start, end))) return [start, end];
    const reach = (at: number) => (BASE64_CHARACTER.test(text.charAt(at)) ? 1 : 0);
    return [start - reach(start - 1), end + reach(end)];
  }
}
