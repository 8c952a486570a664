import { EVENT_ID, SCALAR_STYLE, YAMLException, getScalarValue, parseEvents, type Event } from "js-yaml";
import { Problem } from "../model/problem.ts";
import { isJson, type Json } from "./object.ts";
import { plainValue } from "./scalar.ts";

const MAX_DEPTH = 200;
const MAX_MENDED = 500;
/** The API server takes no request above 3 MB, so aliases that expand to more values than this are never meant. */
const MAX_ALIASED_VALUES = 1_000_000;

export interface Documents {
  documents: { data: unknown; line: number }[];
  /** The line on which a mapping near the top of a document starts. */
  lineOf(mapping: object): number | undefined;
}

/** The documents of a YAML or JSON stream, as kubectl reads them. Throws a `Problem`. */
export function readDocuments(file: string, content: Uint8Array | string): Documents {
  const text = (typeof content === "string" ? content : decode(file, content))
    .replace(/^\uFEFF+/gm, "")
    .replace(/\r+\n|\r/g, "\n");
  const lines = new WeakMap<object, number>();
  let line = 1;
  const documents = piecesOf(text).flatMap((piece) => {
    const first = line;
    line += breaksIn(piece, 0, piece.length);
    try {
      return new Builder(file, parse(piece), first, lines).documents();
    } catch (error) {
      if (!(error instanceof YAMLException)) throw error;
      const at = { file, line: first + (error.mark?.line ?? 0) };
      throw new Problem({ at, what: `This is not valid YAML: ${error.reason}.`, fix: fixFor(piece) });
    }
  });
  return { documents, lineOf: (mapping) => lines.get(mapping) };
}

function decode(file: string, bytes: Uint8Array): string {
  const encoding = { 0xff: "utf-16le", 0xfe: "utf-16be" }[bytes[0] ?? 0] ?? "utf-8";
  try {
    return new TextDecoder(encoding, { fatal: true }).decode(bytes);
  } catch {
    const text = new TextDecoder(encoding).decode(bytes);
    const line = 1 + breaksIn(text, 0, text.indexOf("\uFFFD"));
    throw new Problem({ at: { file, line }, what: "The file is not UTF-8 text.", fix: "Save it as UTF-8." });
  }
}

function fixFor(text: string): string {
  if (/^<{7} /m.test(text)) return "Resolve the merge conflict.";
  if (/^```/m.test(text)) return "Remove the Markdown code fence.";
  if (/^ *\t/m.test(text)) return "Indent with spaces, not tabs.";
  if (/^ *\u00a0|:\u00a0/m.test(text)) return "Replace the no-break spaces with ordinary ones.";
  if (/^\s*\{\{/m.test(text)) return "A template must be rendered first: use `render`, or a helm stage.";
  return "Check the indentation, brackets and quotes on this line and the one before it.";
}

function breaksIn(text: string, from: number, to: number): number {
  let count = 0;
  for (let at = text.indexOf("\n", from); at >= 0 && at < to; at = text.indexOf("\n", at + 1)) count++;
  return count;
}

/** Like kubectl, it cuts at each `---` before it parses, and takes JSON objects that simply follow one another. */
function piecesOf(text: string): string[] {
  return jsonObjectsIn(text) ?? text.split(/(?<=\n)(?<!^%.*\n)(?=---(?:\s|$))/m);
}

function jsonObjectsIn(text: string): string[] | undefined {
  if (!/^\s*\{\s*"/.test(text) || /^---/m.test(text)) return undefined;
  const pieces: string[] = [];
  let [depth, from] = [0, 0];
  for (const { 0: token, index } of text.matchAll(/"[^"\\]*(?:\\.[^"\\]*)*"|[{}]/g)) {
    if (token === "{") depth++;
    else if (token === "}" && --depth === 0) pieces.push(text.slice(from, (from = index + 1)));
  }
  return [...pieces, text.slice(from)];
}

interface Parsed {
  text: string;
  events: Event[];
}

/**
 * Between brackets or quotes kubectl takes a line at any indentation, which the standard does not. Such lines are
 * indented, which changes no value. If that does not help, the first complaint is the nearest to the fault.
 */
function parse(written: string): Parsed {
  let first: YAMLException | undefined;
  for (let [text, mended] = [written, 0]; ; mended++) {
    try {
      return { text, events: parseEvents(text, { maxDepth: MAX_DEPTH }) };
    } catch (error) {
      if (!(error instanceof YAMLException)) throw error;
      first ??= error;
      const { reason, mark } = error;
      if (reason !== "deficient indentation" || !mark || mark.position >= text.length || mended === MAX_MENDED)
        throw first;
      const start = text.lastIndexOf("\n", mark.position - 1) + 1;
      text = text.slice(0, start) + " ".repeat(MAX_DEPTH) + text.slice(start);
    }
  }
}

class Builder {
  readonly #file: string;
  readonly #text: string;
  readonly #events: Event[];
  readonly #lines: WeakMap<object, number>;
  readonly #anchors = new Map<string, { data: unknown; values: number }>();
  #next = 0;
  #offset = 0;
  #line: number;
  #values = 0;

  constructor(file: string, { text, events }: Parsed, line: number, lines: WeakMap<object, number>) {
    this.#file = file;
    this.#text = text;
    this.#events = events;
    this.#line = line;
    this.#lines = lines;
  }

  documents(): Documents["documents"] {
    const documents = [];
    while (this.#events[this.#next++]?.type === EVENT_ID.DOCUMENT) {
      while (!this.#closes()) documents.push({ line: this.#lineAhead(), data: this.#node(0) });
    }
    return documents.filter(({ data }) => data !== null);
  }

  #closes(): boolean {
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
    this.#line += breaksIn(this.#text, this.#offset, start);
    this.#offset = Math.max(this.#offset, start);
    return this.#line;
  }

  #refuse(what: string, fix: string): never {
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
      data = tag === "!!binary" ? Buffer.from(text, "base64").toString() : plain ? plainValue(text) : text;
    } else if (event.type === EVENT_ID.SEQUENCE) {
      const items = [];
      while (!this.#closes()) items.push(this.#node(depth + 1));
      data = items;
    } else data = this.#mapping(depth);
    if (anchor) this.#anchors.set(anchor, { data, values: this.#values - before });
    return data;
  }

  #alias(name: string): unknown {
    const { data, values } =
      this.#anchors.get(name) ??
      this.#refuse(`The alias *${name} names no earlier anchor in its document.`, "If it is text, put it in quotes.");
    if ((this.#values += values) > MAX_ALIASED_VALUES) {
      this.#refuse("With its aliases written out, the document has over a million values.", "Repeat less in it.");
    }
    return data;
  }

  /** Of two equal keys the later wins, also against `<<`. */
  #mapping(depth: number): Json {
    const line = depth <= 2 ? this.#lineAhead(1) : undefined;
    const entries: [string, unknown][] = [];
    while (!this.#closes()) {
      const key = this.#node(depth + 1);
      if (typeof key === "object") this.#refuse("This cannot be a key.", "Put a value that starts with { in quotes.");
      const value = this.#node(depth + 1);
      if (key !== "<<") entries.push([(key as string | number | boolean).toString(), value]);
      else {
        const sources: unknown[] = [value].flat().reverse();
        if (!sources.every(isJson)) this.#refuse('"<<" merges mappings only.', "Give it the alias of a mapping.");
        entries.push(...sources.flatMap((source) => Object.entries(source)));
      }
    }
    const mapping = Object.fromEntries(entries);
    if (line !== undefined) this.#lines.set(mapping, line);
    return mapping;
  }
}
