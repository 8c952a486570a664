/*
 * The lexer for HCL: Terraform source, var files, lock files and templates. It accepts any text, since reporting a
 * syntax error is the engine's job, and it takes time in proportion to the text's length.
 */

interface TokenBase {
  /** As written, with any quotes or heredoc markers. */
  text: string;
  /** Its offset in the source. */
  start: number;
  /** The spaces between it and the token before. Comments are dropped. */
  spaceBefore: string;
}

/** A word is a number, a name, or a dotted path such as `var.region`. A symbol is any other single character. */
export interface HclCodeToken extends TokenBase {
  kind: "word" | "symbol" | "newline";
}

/** A quoted string that is not closed ends with its line, and a heredoc with the source. */
export interface HclStringToken extends TokenBase {
  kind: "quoted" | "heredoc";
  /** As written, between the quotes or the markers' lines. */
  content: string;
  parts: HclTemplatePart[];
}

export type HclToken = HclCodeToken | HclStringToken;

/** An escape is `$${`, `%%{`, or a run of backslashes, each with its character. An interpolation is `${…}` or `%{…}`. */
export type HclTemplatePart =
  { kind: "text" | "escape"; text: string } | { kind: "interpolation"; expression: string; tokens: HclToken[] };

/** Deeper interpolations are read as text, which bounds the stack, and how often nested heredocs are scanned. */
const MAX_NESTING = 100;

const CODE =
  /(?<space>[^\S\n]+)|(?<comment>#.*|\/\/.*|\/\*[^]*?(?:\*\/|$))|<<-?(?<marker>[\w-]+)[ \t]*\r?\n|(?<word>[\p{L}\p{N}_.-]+)|[^]/uy;
const SPECIAL_IN_QUOTES = /(?:\\[^]){1,500}|\$\$\{|%%\{|[$%]\{|["\n]/g;
const SPECIAL_IN_TEMPLATE = /\$\$\{|%%\{|[$%]\{/g;

export function lexHcl(source: string): HclToken[] {
  return new Lexer(source, 0, 0).readCode(false);
}

/** For text that is a template as a whole: a `.tftpl` file, or a string of a `.tf.json` file. */
export function lexHclTemplate(source: string): HclTemplatePart[] {
  return new Lexer(source, 0, 0).readTemplate(SPECIAL_IN_TEMPLATE);
}

class Lexer {
  readonly #source: string;
  /** Where `source` starts in the file, when it is the content of a heredoc. */
  readonly #offset: number;
  #nesting: number;
  #at = 0;

  constructor(source: string, offset: number, nesting: number) {
    this.#source = source;
    this.#offset = offset;
    this.#nesting = nesting;
  }

  /** Reads to the end of the source, or past the brace that closes the interpolation. */
  readCode(inInterpolation: boolean): HclToken[] {
    const tokens: HclToken[] = [];
    let spaceBefore = "";
    let braces = 0;
    for (;;) {
      const from = this.#at;
      const match = this.#advancePast(CODE);
      if (!match) return tokens;
      const [text] = match;
      const { space, comment, marker, word } = match.groups ?? {};
      if (space) spaceBefore += space;
      if (space || comment) continue;
      if (text === "{") braces++;
      if (text === "}" && --braces < 0 && inInterpolation) return tokens;

      const start = this.#offset + from;
      if (marker || text === '"') {
        const string = marker ? this.#readHeredoc(marker) : this.#readQuoted();
        tokens.push({ ...string, text: this.#source.slice(from, this.#at), start, spaceBefore });
      } else tokens.push({ kind: word ? "word" : text === "\n" ? "newline" : "symbol", text, start, spaceBefore });
      spaceBefore = "";
    }
  }

  /** Reads to the end of the source, or up to a quote or a newline that `special` matches. */
  readTemplate(special: RegExp): HclTemplatePart[] {
    const parts: HclTemplatePart[] = [];
    for (;;) {
      const from = this.#at;
      const match = this.#advancePast(special);
      const text = this.#source.slice(from, match?.index);
      if (text) parts.push({ kind: "text", text });
      if (!match) return parts;
      const [found] = match;
      if (found === '"' || found === "\n") {
        this.#at = match.index;
        return parts;
      }
      if (found !== "${" && found !== "%{") parts.push({ kind: "escape", text: found });
      else if (this.#nesting < MAX_NESTING) parts.push(this.#readInterpolation());
    }
  }

  #readQuoted(): Omit<HclStringToken, keyof TokenBase> {
    const from = this.#at;
    const parts = this.readTemplate(SPECIAL_IN_QUOTES);
    const content = this.#source.slice(from, this.#at);
    if (this.#source[this.#at] === '"') this.#at++;
    return { kind: "quoted", content, parts };
  }

  #readHeredoc(marker: string): Omit<HclStringToken, keyof TokenBase> {
    const from = this.#at;
    const end = this.#advancePast(new RegExp(`^[ \\t]*${marker}[ \\t]*$`, "gm"));
    const content = this.#source.slice(from, end?.index);
    const parts = new Lexer(content, this.#offset + from, this.#nesting).readTemplate(SPECIAL_IN_TEMPLATE);
    return { kind: "heredoc", content, parts };
  }

  /** When no brace closes it, the source's last character is taken for one. */
  #readInterpolation(): HclTemplatePart {
    const from = this.#at;
    this.#nesting++;
    const tokens = this.readCode(true);
    this.#nesting--;
    return { kind: "interpolation", expression: this.#source.slice(from, this.#at - 1), tokens };
  }

  /** With no match, it advances to the end. */
  #advancePast(pattern: RegExp): RegExpExecArray | null {
    pattern.lastIndex = this.#at;
    const match = pattern.exec(this.#source);
    this.#at = match ? pattern.lastIndex : this.#source.length;
    return match;
  }
}
