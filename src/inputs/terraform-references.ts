import { decodeText } from "../lib/text.ts";
import { INPUT_RULES } from "../model/inputs.ts";
import { findCommandReferences } from "./command-references.ts";
import {
  WILDCARD,
  OWN_DIR,
  MAX_PATH,
  WORKING_DIR,
  dedupeReferences,
  isExplicitPath,
  widenGlob,
  type PathReference,
} from "./reference.ts";
import { findStringsInCode, findStringsInTemplate, type StringLiteral } from "./string-literals.ts";

export interface TerraformReferences {
  /** Local modules, relative to the file's folder. */
  modules: string[];
  references: PathReference[];
}

const MAX_TEMPLATE_BYTES = 1024 * 1024;
const READS = /\b(?:file|templatefile|fileexists|fileset|filebase64\w*|filemd5|filesha\d+) ?\((?: ?\w+ ?\()*$/;
const READ_ATTRIBUTE = /\b(?:source|source_dir|source_file|chart) ?=$/;
const PROSE = /\b(?:description|error_message) ?=$/;
const COMMAND = /\b(?:command|program|inline|args|interpreter) ?=/;

/** What a file of Terraform source, a var file or a template refers to. */
export function findTerraformReferences(file: string, bytes: Uint8Array, rules = INPUT_RULES): TerraformReferences {
  const modules: string[] = [];
  const references: PathReference[][] = [];
  for (const literal of joinFilesets(findStrings(file, decodeText(bytes)))) {
    if (/\bsource ?=$/.test(literal.before) && /^\.\.?(?:[/\\]|$)/.test(literal.text)) {
      modules.push(widenGlob(literal.text.replaceAll("\\", "/")));
    }
    references.push(findReferencesInString(literal, rules));
  }
  return { modules, references: dedupeReferences(references.flat()) };
}

/** `templatefile` takes a file of any name, so one that calls a function that reads files is taken for a template. */
export function findReferencesIfTemplate(bytes: Uint8Array): PathReference[] {
  if (bytes.length > MAX_TEMPLATE_BYTES || bytes.includes(0)) return [];
  const text = decodeText(bytes);
  if (!/[$%]\{/.test(text) || !/\b(?:template)?file\w* ?\(/.test(text)) return [];
  const literals = joinFilesets(findStringsInTemplate(text).nested);
  return dedupeReferences(literals.flatMap((literal) => findReferencesInString(literal, INPUT_RULES)));
}

function findStrings(file: string, source: string): StringLiteral[] {
  if (file.endsWith(".json")) return findStringsInJson(source);
  const isCode = /\.(?:tf|tofu|tfvars|hcl|tfbackend)$/.test(file);
  return isCode ? findStringsInCode(inlineJoins(source)) : findStringsInTemplate(source).nested;
}

/**
 * Rewrites `join("/", [path.module, "..", "x"])` as the string that it makes, for the lexer to read. Matching more or
 * fewer calls here would change some clusters' inputs, and so needs a new edition of the rules.
 */
function inlineJoins(source: string): string {
  return source.replace(/\bjoin\(\s*"\/"\s*,\s*\[([^[\]()]{1,500})\]\s*(?:,\s*)?\)/g, (whole, items: string) => {
    const parts = items.split(",").map((item) => item.trim());
    if (!parts.every((part) => /^(?:"[^"]*"|[\w.-]*)$/.test(part))) return whole;
    const steps = parts.filter(Boolean).map((part) => (part.startsWith('"') ? part.slice(1, -1) : `\${${part}}`));
    return `"${steps.join("/")}"`;
  });
}

/** In Terraform's JSON syntax every string is a template, and the key `//` marks a comment. */
function findStringsInJson(source: string): StringLiteral[] {
  return [...source.matchAll(/(?:"([\w/]+)"\s*:\s*)?"((?:[^"\\\n]|\\.)*)"/g)].flatMap(([, key, escaped = ""]) => {
    const { text, nested } = findStringsInTemplate(escaped.replace(/\\(["/\\])/g, "$1"));
    return key === "//" ? [] : [...nested, { text, before: `${key} =` }];
  });
}

/** `fileset(FOLDER, PATTERN)` reads what matches, not the whole folder. */
function joinFilesets(literals: StringLiteral[]): StringLiteral[] {
  const joined: StringLiteral[] = [];
  for (const literal of literals) {
    const last = joined.at(-1);
    const base = /\bfileset ?\( ?path\.(module|root|cwd) ?,$/.exec(literal.before)?.[1];
    if (base) joined.push({ text: `${base === "module" ? OWN_DIR : WORKING_DIR}/${literal.text}`, before: "file(" });
    else if (last && /\bfileset ?\($/.test(last.before) && literal.before === ",") {
      joined[joined.length - 1] = { text: `${last.text}/${literal.text}`, before: "file(" };
    } else joined.push(literal);
  }
  return joined;
}

/** Any string may reach `file()` through a local or a variable, so each that looks like a path is tried. */
function findReferencesInString({ text, before }: StringLiteral, rules: number): PathReference[] {
  if (PROSE.test(before)) return [];
  const isRead = READS.test(before) || READ_ATTRIBUTE.test(before);
  const formatted = /\bformat ?\($/.test(before)
    ? text.replace(/^%[sv](?=\/)/, OWN_DIR).replace(/%[svd]/g, WILDCARD)
    : text;
  // `${local.dir}/../x` is most likely beside this module.
  const path = formatted.replace(/^\*(?=\/\.\.\/)/, OWN_DIR);
  const found: PathReference[] = [];
  if (path.length < MAX_PATH && !/^\/|\n|:\/\//.test(path)) {
    const explicit = isExplicitPath(path);
    if (explicit || READS.test(before)) found.push({ path: widenGlob(path), isRead, mayBeFolder: true });
    else if (!path.includes(WILDCARD) && (isRead || /[^.]\.|\w\/./.test(path)))
      found.push({ path, isRead, mayBeFolder: isRead });
  }
  if (/\s/.test(text) || COMMAND.test(before)) {
    const words = findCommandReferences(text, rules).filter(
      (word) => isExplicitPath(word.path) || /^[^*]*\w[./][^*]+$/.test(word.path),
    );
    found.push(...words.map((word) => ({ path: word.path, isRead: false, mayBeFolder: isExplicitPath(word.path) })));
  }
  return found;
}
