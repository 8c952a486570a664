import { ANY, HERE, ROOT, WORKSPACE } from "./reference.ts";

/** A quoted string or a heredoc, with each interpolation replaced by its stand-in. */
export interface Literal {
  text: string;
  /** The code since the literal before it, without comments, and cut to its end. */
  before: string;
}

const MAX_NESTING = 100;
const CODE = /#.*|\/\/.*|\/\*[^]*?(?:\*\/|$)|<<-?([\w-]+)[ \t]*\n|["{}]/g;
const QUOTED = /\\[^]|\$\$\{|%%\{|[$%]\{|["\n]/g;
const UNQUOTED = /\$\$\{|%%\{|[$%]\{/g;

/** Finds the strings of HCL. It is no parser, and gives what it can for a file with a syntax error. */
export function literalsOf(source: string, as: "code" | "template" = "code"): Literal[] {
  const lexer = new Lexer(source, [], 0);
  if (as === "code") lexer.code(false);
  else lexer.literals.push({ text: lexer.template(UNQUOTED), before: "" });
  return lexer.literals;
}

class Lexer {
  readonly literals: Literal[];
  readonly #source: string;
  #nesting: number;
  #at = 0;

  constructor(source: string, literals: Literal[], nesting: number) {
    this.#source = source;
    this.literals = literals;
    this.#nesting = nesting;
  }

  #until(pattern: RegExp): { skipped: string; match: RegExpExecArray | null } {
    pattern.lastIndex = this.#at;
    const match = pattern.exec(this.#source);
    const skipped = this.#source.slice(this.#at, match?.index);
    this.#at = match ? pattern.lastIndex : this.#source.length;
    return { skipped, match };
  }

  /** To the end of the source, or of the interpolation. */
  code(interpolated: boolean): void {
    let before = "";
    let braces = 0;
    for (;;) {
      const { skipped, match } = this.#until(CODE);
      if (!match) return;
      const [token, marker] = match;
      before = (before + skipped).slice(-120);
      if (token === "{" || token === "}") {
        braces += token === "{" ? 1 : -1;
        if (interpolated && braces < 0) return;
        before += token;
      } else if (token === '"' || marker) {
        const text = marker ? this.#heredoc(marker) : this.template(QUOTED);
        this.literals.push({ text, before: before.replace(/\s+/g, " ").trim() });
        before = "";
      }
    }
  }

  #heredoc(marker: string): string {
    const { skipped } = this.#until(new RegExp(`^[ \\t]*${marker}[ \\t]*$`, "gm"));
    return new Lexer(skipped, this.literals, this.#nesting).template(UNQUOTED);
  }

  template(special: RegExp): string {
    let text = "";
    for (;;) {
      const { skipped, match } = this.#until(special);
      const token = match?.[0];
      text += skipped;
      if (token === undefined || token === '"' || token === "\n") return text;
      if (token.length === 3 || token.startsWith("\\")) text += token === "\\n" ? "\n" : token.slice(1);
      else if (this.#nesting < MAX_NESTING) text += this.#interpolation();
    }
  }

  #interpolation(): string {
    const start = this.#at;
    this.#nesting++;
    this.code(true);
    this.#nesting--;
    return standIn(this.#source.slice(start, this.#at - 1).replace(/[\s~]/g, ""));
  }
}

export function standIn(expression: string): string {
  const [, call, inner] = /^(abspath|dirname)\((.{1,200})\)$/.exec(expression) ?? [];
  if (inner !== undefined) {
    const path = standIn(inner);
    return call === "dirname" && path !== ANY ? `${path}/..` : path;
  }
  if (expression === "path.module") return HERE;
  if (expression === "path.root" || expression === "path.cwd") return ROOT;
  return /^(?:terraform|tofu)\.workspace$/.test(expression) ? WORKSPACE : ANY;
}
