import { EVENT_ID, SCALAR_STYLE, YAMLException, getScalarValue, parseEvents, type Event } from "js-yaml";
import { decodeText } from "../lib/text.ts";
import { Problem, type Finding } from "../model/problem.ts";
import { YamlDocument, isMapping, type YamlValue, type YamlMapping } from "./document.ts";
import { LIMITS } from "./limits.ts";
import { didYouMean, quote } from "./suggest.ts";

/** There is no document when the file cannot be read at all. An empty file's data is `null`. */
export function readYaml(file: string, bytes: Uint8Array): { document?: YamlDocument; findings: Finding[] } {
  if (bytes.length > LIMITS.yamlBytes) {
    const what = `The file is larger than the limit of ${LIMITS.yamlBytes / 1024 / 1024} MB.`;
    return { findings: [{ at: { file, line: 1 }, what, fix: "Move large values into files of their own." }] };
  }
  const text = decodeText(bytes);
  const artefacts = checkPasteArtefacts(file, text);
  if (artefacts.length > 0) return { findings: artefacts };
  try {
    const builder = new DocumentBuilder(file, text, parseEvents(text, { maxDepth: LIMITS.depth }));
    const document = builder.document();
    return { document, findings: builder.findings };
  } catch (error) {
    if (error instanceof Problem) return { findings: error.findings };
    if (error instanceof YAMLException) return { findings: [toSyntaxFinding(file, text, error)] };
    throw error;
  }
}

const NO_BREAK_SPACE =
  /^ *(?:- )?(?:[\w-]+:|-)[\u00a0\u2007\u202f\u3000]|^ *[\u00a0\u2007\u202f\u3000]\s*(?:[\w-]+:|-\s)/;

/** Finds what gets pasted along from a web page or a chat. It looks right, but YAML reads it as part of a key. */
function checkPasteArtefacts(file: string, text: string): Finding[] {
  const lines = text.split("\n");
  return [
    { form: NO_BREAK_SPACE, what: "The line has a no-break space.", fix: "Replace it with an ordinary space." },
    { form: /^```/, what: "The file holds a Markdown code fence.", fix: "Remove the lines that start with ```." },
  ].flatMap(({ form, what, fix }) => {
    const line = lines.findIndex((content) => form.test(content)) + 1;
    return line ? [{ at: { file, line }, what, fix }] : [];
  });
}

function toSyntaxFinding(file: string, text: string, { reason, mark }: YAMLException): Finding {
  const at = { file, line: (mark?.line ?? 0) + 1 };
  if (/maxDepth/.test(reason)) {
    return { at, what: `The file nests deeper than the limit of ${LIMITS.depth} levels.`, fix: "Flatten it." };
  }
  const lines = text.split("\n");
  const conflict = lines.findIndex((line) => line.startsWith("<<<<<<< ")) + 1;
  if (conflict) return { at: { file, line: conflict }, what: "The file has a merge conflict.", fix: "Resolve it." };
  const line = lines[at.line - 1] ?? "";
  let fix = "Check the indentation, brackets and quotes on this line and the one before it.";
  if (/^ *\t/.test(line)) fix = "Indent with spaces, not tabs.";
  else if (/[\s[,][@*%`]/.test(line)) fix = "Put a value that starts with @, *, % or ` in quotes.";
  return { at, what: `This is not valid YAML: ${reason}.`, fix };
}

/** A value, and its size with every alias expanded. */
interface SizedValue {
  data: YamlValue;
  values: number;
  characters: number;
  depth: number;
}

/** The library's own constructor keeps no lines and stops at the first problem, so data is built from its events. */
class DocumentBuilder {
  readonly findings: Finding[] = [];
  readonly #file: string;
  readonly #text: string;
  readonly #events: Event[];
  readonly #lines = new WeakMap<object, Map<string | number, number>>();
  readonly #anchors = new Map<string, SizedValue>();
  #next = 0;
  #offset = 0;
  #line = 1;

  constructor(file: string, text: string, events: Event[]) {
    this.#file = file;
    this.#text = text;
    this.#events = events;
  }

  document(): YamlDocument {
    let data: YamlValue = null;
    while (this.#events[this.#next++]?.type === EVENT_ID.DOCUMENT) {
      while (!this.#consumeEnd()) {
        const line = this.#peekLine();
        const built = this.#node();
        if (data === null) data = built.data;
        else if (built.data !== null) {
          this.#report(line, "The file holds more than one YAML document.", "Give each a file of its own.");
        }
      }
    }
    return YamlDocument.ofFile(this.#file, data, this.#lines);
  }

  #report(line: number, what: string, fix: string, key?: string): void {
    this.findings.push({ at: { file: this.#file, line, ...(key && { key }) }, what, fix });
  }

  #abort(what: string, fix: string): never {
    throw new Problem({ at: { file: this.#file, line: this.#line }, what, fix });
  }

  #consumeEnd(): boolean {
    const event = this.#events[this.#next];
    if (event && event.type !== EVENT_ID.POP) return false;
    this.#next++;
    return true;
  }

  /** Events come in the order of the text, so lines are counted once. */
  #peekLine(): number {
    const event = this.#events[this.#next];
    let start = -1;
    if (event && "start" in event) start = event.start;
    else if (event && "anchorStart" in event) start = "valueStart" in event ? event.valueStart : event.anchorStart;
    for (; this.#offset < start; this.#offset++) if (this.#text[this.#offset] === "\n") this.#line++;
    return this.#line;
  }

  #node(): SizedValue {
    const line = this.#peekLine();
    const event = this.#events[this.#next++];
    if (!event || !("anchorStart" in event)) throw new Error("The YAML parser gave no value where one was expected.");
    const anchor = event.anchorStart < 0 ? "" : this.#text.slice(event.anchorStart, event.anchorEnd);
    if (event.type === EVENT_ID.ALIAS) return this.#alias(anchor);

    const tag = event.tagStart < 0 ? "" : this.#text.slice(event.tagStart, event.tagEnd);
    if (tag && !/^!!(?:str|int|float|bool|null|map|seq|merge)$/.test(tag)) {
      this.#report(line, `The YAML tag ${quote(tag)} has no meaning here.`, "Remove it, or put the value in quotes.");
    }
    const built: SizedValue = { data: null, values: 1, characters: 0, depth: 0 };
    if (event.type === EVENT_ID.SCALAR) {
      const value = getScalarValue(this.#text, event);
      const isNull = event.style === SCALAR_STYLE.PLAIN && tag !== "!!str" && /^(?:|~|null|Null|NULL)$/.test(value);
      built.data = isNull ? null : value;
      built.characters = value.length;
    } else {
      built.data = event.type === EVENT_ID.SEQUENCE ? this.#sequence(built) : this.#mapping(built);
    }
    if (anchor) this.#anchors.set(anchor, built);
    return built;
  }

  #alias(name: string): SizedValue {
    return (
      this.#anchors.get(name) ??
      this.#abort(
        `The alias ${quote(`*${name}`)} names no earlier anchor.`,
        didYouMean(name, this.#anchors.keys()) ?? "If it is a pattern, put it in quotes.",
      )
    );
  }

  #child(parent: SizedValue): YamlValue {
    const { data, values, characters, depth } = this.#node();
    parent.values += values;
    parent.characters += characters;
    parent.depth = Math.max(parent.depth, depth + 1);
    if (parent.values > LIMITS.values || parent.characters > LIMITS.expandedCharacters) {
      const limit = `${LIMITS.values} values or ${LIMITS.expandedCharacters / 1024 / 1024} MB`;
      this.#abort(`With its aliases expanded, the file is past the limit of ${limit}.`, "Repeat less in it.");
    }
    if (parent.depth > LIMITS.depth) {
      this.#abort(`The file nests deeper than the limit of ${LIMITS.depth} levels.`, "Flatten it.");
    }
    return data;
  }

  #sequence(built: SizedValue): YamlValue[] {
    const items: YamlValue[] = [];
    const lines = new Map<number, number>();
    while (!this.#consumeEnd()) {
      lines.set(items.length, this.#peekLine());
      items.push(this.#child(built));
    }
    this.#lines.set(items, lines);
    return items;
  }

  #mapping(built: SizedValue): YamlMapping {
    const entries = new Map<string, YamlValue>();
    const lines = new Map<string, number>();
    const merged: YamlMapping[] = [];
    while (!this.#consumeEnd()) {
      const line = this.#peekLine();
      const key = this.#child(built);
      const value = this.#child(built);
      if (typeof key !== "string" || key === "__proto__") {
        this.#report(
          line,
          "This cannot be a key.",
          'Write "key: value", and put a value that starts with { in quotes.',
        );
      } else if (key === "<<") {
        const sources = Array.isArray(value) ? value : [value];
        if (sources.every(isMapping)) merged.push(...sources);
        else this.#report(line, '"<<" merges mappings only.', "Give it the alias of a mapping, as in <<: *defaults.");
      } else if (lines.has(key)) {
        this.#report(line, `${quote(key)} is already set on line ${lines.get(key)}.`, "Keep one of the two.", key);
      } else {
        entries.set(key, value);
        lines.set(key, line);
      }
    }
    for (const source of merged) {
      for (const [key, value] of Object.entries(source)) {
        if (entries.has(key)) continue;
        entries.set(key, value);
        lines.set(key, this.#lines.get(source)?.get(key) ?? this.#line);
      }
    }
    const mapping = Object.fromEntries(entries);
    this.#lines.set(mapping, lines);
    return mapping;
  }
}
