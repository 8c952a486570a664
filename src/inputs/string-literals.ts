import { lexHcl, lexHclTemplate, type HclTemplatePart, type HclToken } from "../lib/hcl/lexer.ts";
import { WILDCARD, OWN_DIR, WORKING_DIR, WORKSPACE_NAME } from "./reference.ts";

/** A quoted string or a heredoc, with each interpolation replaced by a placeholder. */
export interface StringLiteral {
  text: string;
  /** The end of the code between the previous literal and this one, without comments. It shows how this one is used. */
  before: string;
}

const MAX_BEFORE = 120;

/** The strings of HCL code. Those inside a string's interpolations come before that string. */
export function findStringsInCode(source: string): StringLiteral[] {
  const literals: StringLiteral[] = [];
  collectStrings(lexHcl(source), literals);
  return literals;
}

/** A template's own text, and the strings inside its interpolations. */
export function findStringsInTemplate(source: string): { text: string; nested: StringLiteral[] } {
  const nested: StringLiteral[] = [];
  return { text: renderTemplate(lexHclTemplate(source), nested), nested };
}

function collectStrings(tokens: HclToken[], literals: StringLiteral[]): void {
  let code = "";
  for (const token of tokens) {
    code += token.spaceBefore;
    if ("parts" in token) {
      const text = renderTemplate(token.parts, literals);
      literals.push({ text, before: code.slice(-MAX_BEFORE).replace(/\s+/g, " ").trim() });
      code = "";
    } else code += token.text;
  }
}

/** Adds the strings inside interpolations to `literals`. */
function renderTemplate(parts: HclTemplatePart[], literals: StringLiteral[]): string {
  let text = "";
  for (const part of parts) {
    if (part.kind === "interpolation") {
      collectStrings(part.tokens, literals);
      text += choosePlaceholder(part.expression.replace(/[\s~]/g, ""));
    } else if (part.kind === "escape") text += unescape(part.text);
    else text += part.text;
  }
  return text;
}

function choosePlaceholder(expression: string): string {
  const [, call, inner] = /^(abspath|dirname)\((.{1,200})\)$/.exec(expression) ?? [];
  if (inner !== undefined) {
    const path = choosePlaceholder(inner);
    return call === "dirname" && path !== WILDCARD ? `${path}/..` : path;
  }
  if (expression === "path.module") return OWN_DIR;
  if (expression === "path.root" || expression === "path.cwd") return WORKING_DIR;
  return /^(?:terraform|tofu)\.workspace$/.test(expression) ? WORKSPACE_NAME : WILDCARD;
}

function unescape(escapes: string): string {
  if (!escapes.startsWith("\\")) return escapes.slice(1);
  return escapes.replace(/\\([^])/g, (_, char: string) => (char === "n" ? "\n" : char));
}
