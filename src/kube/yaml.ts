import { EVENT_ID, SCALAR_STYLE, YAMLException, getScalarValue, type Event } from "js-yaml";
import { parseLenientYaml, type YamlEvents } from "../lib/yaml-events.ts";
import { Problem } from "../model/problem.ts";
import { isJsonMap, type JsonMap } from "./json.ts";
import { parsePlainScalar } from "./yaml-scalar.ts";

/** The API server rejects requests above 3 MB, so aliases that expand to more values than this are a mistake. */
const MAX_ALIASED_VALUES = 1_000_000;

export interface YamlDocuments {
  documents: { data: unknown; line: number }[];
  /** The line on which a mapping near the top of a document starts. */
  lineOf(mapping: object): number | undefined;
}

/** The documents of a YAML or JSON stream, as kubectl reads them. Throws a `Problem`. */
export function parseYamlDocuments(file: string, content: Uint8Array | string): YamlDocuments {
  const text = (typeof content === "string" ? content : decode(file, content))
    .replace(/^\uFEFF+/gm, "")
    .replace(/\r+\n?/g, (run) => (run.endsWith("\n") ? "\n" : "\n".repeat(run.length)));
  const lines = new WeakMap<object, number>();
  let line = 1;
  const documents = splitDocuments(text).flatMap((chunk) => {
    const first = line;
    line += countLineBreaks(chunk, 0, chunk.length);
    try {
      return new YamlDocumentBuilder(file, parseLenientYaml(chunk), first, lines).documents();
    } catch (error) {
      if (!(error instanceof YAMLException)) throw error;
      const at = { file, line: first + (error.mark?.line ?? 0) };
      throw new Problem({ at, what: `This is not valid YAML: ${error.reason}.`, fix: suggestFix(chunk) });
    }
  });
  return { documents, lineOf: (mapping) => lines.get(mapping) };
}

/** By the first byte of the byte order mark. */
export function detectEncoding(bytes: Uint8Array): string {
  return { 0xff: "utf-16le", 0xfe: "utf-16be" }[bytes[0] ?? 0] ?? "utf-8";
}

function decode(file: string, bytes: Uint8Array): string {
  const encoding = detectEncoding(bytes);
  try {
    return new TextDecoder(encoding, { fatal: true }).decode(bytes);
  } catch {
    const text = new TextDecoder(encoding).decode(bytes);
    const line = 1 + countLineBreaks(text, 0, text.indexOf("\uFFFD"));
    throw new Problem({ at: { file, line }, what: "The file is not UTF-8 text.", fix: "Save it as UTF-8." });
  }
}

function suggestFix(text: string): string {
  if (/^<{7} /m.test(text)) return "Resolve the merge conflict.";
  if (/^```/m.test(text)) return "Remove the Markdown code fence.";
  if (/^ *\t/m.test(text)) return "Indent with spaces, not tabs.";
  if (/^ *\u00a0|:\u00a0/m.test(text)) return "Replace the non-breaking spaces with ordinary ones.";
  if (/^[^\S\n]*\{\{/m.test(text)) return "A template must be rendered first: use `render`, or a helm stage.";
  return "Check the indentation, brackets and quotes on this line and the one before it.";
}

function countLineBreaks(text: string, from: number, to: number): number {
  let count = 0;
  for (let at = text.indexOf("\n", from); at >= 0 && at < to; at = text.indexOf("\n", at + 1)) count++;
  return count;
}

/** Like kubectl, splits at each `---` before parsing, and accepts concatenated JSON objects. */
function splitDocuments(text: string): string[] {
  return splitJsonObjects(text) ?? text.split(/(?<=\n)(?<!^%.*\n)(?=---(?:\s|$))/m);
}

function splitJsonObjects(text: string): string[] | undefined {
  if (!/^\s*\{\s*"/.test(text) || /^---/m.test(text)) return undefined;
  const chunks: string[] = [];
  let [depth, from, isQuoted] = [0, 0, false];
  for (let at = 0; at < text.length; at++) {
    const char = text[at];
    if (char === '"') isQuoted = !isQuoted;
    else if (isQuoted) at += char === "\\" ? 1 : 0;
    else if (char === "{") depth++;
    else if (char === "}" && --depth === 0) chunks.push(text.slice(from, (from = at + 1)));
  }
  return [...chunks, text.slice(from)];
}

class YamlDocumentBuilder {
  readonly #file: string;
  readonly #text: string;
  readonly #events: Event[];
  readonly #lines: WeakMap<object, number>;
  readonly #anchors = new Map<string, { data: unknown; values: number }>();
  #next = 0;
  #offset = 0;
  #line: number;
  #values = 0;

  constructor(file: string, { text, events }: YamlEvents, line: number, lines: WeakMap<object, number>) {
    this.#file = file;
    this.#text = text;
    this.#events = events;
    this.#line = line;
    this.#lines = lines;
  }

  documents(): YamlDocuments["documents"] {
    const documents = [];
    while (this.#events[this.#next++]?.type === EVENT_ID.DOCUMENT) {
      while (!this.#consumeEnd()) documents.push({ line: this.#lineAhead(), data: this.#node(0) });
    }
    return documents.filter(({ data }) => data !== null);
  }

  #consumeEnd(): boolean {
    const event = this.#events[this.#next];
    if (event && event.type !== EVENT_ID.POP) return false;
    this.#next++;
    return true;
  }

  #lineAhead(back = 0): number {
    const event = this.#events[this.#next - back];
    let start = 0;
    if (event && "start" in event) start = event.start;
    else if (event && "anchorStart" in event) start = "valueStart" in event ? event.valueStart : event.anchorStart;
    this.#line += countLineBreaks(this.#text, this.#offset, start);
    this.#offset = Math.max(this.#offset, start);
    return this.#line;
  }

  #fail(what: string, fix: string): never {
    throw new Problem({ at: { file: this.#file, line: this.#lineAhead(1) }, what, fix });
  }

  #node(depth: number): unknown {
    const event = this.#events[this.#next++];
    if (!event || !("anchorStart" in event)) throw new Error("The YAML parser gave no value where one was due.");
    const anchor = event.anchorStart < 0 ? "" : this.#text.slice(event.anchorStart, event.anchorEnd);
    if (event.type === EVENT_ID.ALIAS) return this.#alias(anchor);

    const before = this.#values++;
    let data: unknown;
    if (event.type === EVENT_ID.SCALAR) {
      const text = getScalarValue(this.#text, event);
      const tag = event.tagStart < 0 ? "" : this.#text.slice(event.tagStart, event.tagEnd);
      const plain = tag ? /^!!(?:int|float|bool|null)$/.test(tag) : event.style === SCALAR_STYLE.PLAIN;
      data = tag === "!!binary" ? Buffer.from(text, "base64").toString() : plain ? parsePlainScalar(text) : text;
    } else if (event.type === EVENT_ID.SEQUENCE) {
      const items = [];
      while (!this.#consumeEnd()) items.push(this.#node(depth + 1));
      data = items;
    } else data = this.#mapping(depth);
    if (anchor) this.#anchors.set(anchor, { data, values: this.#values - before });
    return data;
  }

  #alias(name: string): unknown {
    const { data, values } =
      this.#anchors.get(name) ??
      this.#fail(`The alias *${name} names no earlier anchor in its document.`, "If it is text, put it in quotes.");
    if ((this.#values += values) > MAX_ALIASED_VALUES) {
      this.#fail("With its aliases expanded, the document has over a million values.", "Use fewer nested aliases.");
    }
    return data;
  }

  /** Of two equal keys the later one wins, even if it comes from a `<<` merge. */
  #mapping(depth: number): JsonMap {
    const line = depth <= 2 ? this.#lineAhead(1) : undefined;
    const entries: [string, unknown][] = [];
    while (!this.#consumeEnd()) {
      const key = this.#node(depth + 1);
      if (typeof key === "object") this.#fail("This cannot be a key.", "Put a value that starts with { in quotes.");
      const value = this.#node(depth + 1);
      if (key !== "<<") entries.push([(key as string | number | boolean).toString(), value]);
      else {
        const sources: unknown[] = [value].flat().reverse();
        if (!sources.every(isJsonMap)) this.#fail('"<<" merges mappings only.', "Give it the alias of a mapping.");
        entries.push(...sources.flatMap((source) => Object.entries(source)));
      }
    }
    const mapping = Object.fromEntries(entries);
    if (line !== undefined) this.#lines.set(mapping, line);
    return mapping;
  }
}
