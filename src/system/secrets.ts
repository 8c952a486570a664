import { createHmac, randomBytes } from "node:crypto";
import { canonical, DIGEST_LENGTH } from "../lib/digest.ts";
import type { Secrets } from "../model/secrets.ts";

const MASK = "***";
/** Anything shorter occurs by chance all the time. It is still hidden where an engine marks it. */
const SHORTEST = 4;
/** Anything shorter counts only as a whole word, so that "prod" does not hide "product". */
const SHORTEST_INSIDE_WORDS = 6;
const SHORTEST_LINE = 8;
const TRIVIAL = /^(?:true|false|null|none|default|enabled|disabled|[\s*]*)$/i;
/** Lines that every key or kubeconfig has. */
const BOILERPLATE =
  /^(?:-----[A-Z\d ]+-----|(?:- )?"?[\w.-]+"?(?::| =)\s*[[{|>-]*|(?:apiVersion|kind): \S+|[\s\p{P}]*)$/u;
const WORD = /[\p{L}\p{N}]/u;

export interface SecretsOptions {
  hashKey?: string;
  /** Told of each new secret, a line at a time, so that the runner can mask it too. */
  onAdd?: (value: string) => void;
}

export function createSecrets({ hashKey, onAdd }: SecretsOptions = {}): Secrets {
  const key = hashKey || randomBytes(32);
  const added = new Set<string>();
  const index = new FormIndex();
  return {
    keyed: Boolean(hashKey),
    add(value) {
      for (const part of partsOf(value)) {
        if (added.has(part)) continue;
        added.add(part);
        for (const form of formsOf(part)) index.add(form);
        if (!/[\r\n]/.test(part)) onAdd?.(part);
      }
    },
    foundIn: (text) => index.spansIn(text, 1).length > 0,
    redact(text) {
      let redacted = "";
      let from = 0;
      for (const [start, end] of index.spansIn(text)) {
        redacted += text.slice(from, start) + MASK;
        from = end;
      }
      return redacted + text.slice(from);
    },
    hmac: (data) => createHmac("sha256", key).update(canonical(data)).digest("base64url").slice(0, DIGEST_LENGTH),
  };
}

/** The value, and each line of it that would give something away. */
function partsOf(value: string): string[] {
  const whole = value.trim();
  if (whole.length < SHORTEST || TRIVIAL.test(whole)) return [];
  const lines = whole.split(/[\r\n]+/).map((line) => line.trim());
  return [whole, ...lines.filter((line) => line.length >= SHORTEST_LINE && !BOILERPLATE.test(line))];
}

function formsOf(part: string): string[] {
  const json = JSON.stringify(part).slice(1, -1);
  const goJson = json.replace(/[<>&\u2028\u2029]/g, (char) => `\\u${char.charCodeAt(0).toString(16).padStart(4, "0")}`);
  const bytes = Buffer.from(part);
  const base64 = [bytes.toString("base64"), ...[0, 1, 2].map((offset) => base64Within(bytes, offset))];
  const urlSafe = base64.map((form) => form.replaceAll("+", "-").replaceAll("/", "_"));
  return [part, json, goJson, encodeURIComponent(bytes.toString()), ...base64, ...urlSafe];
}

/** The characters that depend on these bytes alone, when they stand `offset` bytes into a group of three. */
function base64Within(bytes: Buffer, offset: number): string {
  const encoded = Buffer.concat([Buffer.alloc(offset), bytes]).toString("base64");
  return encoded.slice(Math.ceil((offset * 8) / 6), Math.floor(((offset + bytes.length) * 8) / 6));
}

/** Finds many strings in one pass over a text, at a cost that does not grow with their number. */
class FormIndex {
  private readonly forms = new Set<string>();
  /** By the first characters of the forms: their lengths, longest first. */
  private readonly lengths = new Map<number, number[]>();

  add(form: string): void {
    if (form.length < SHORTEST) return;
    this.forms.add(form);
    const prefix = prefixAt(form, 0);
    const lengths = this.lengths.get(prefix) ?? [];
    if (lengths.includes(form.length)) return;
    this.lengths.set(
      prefix,
      [...lengths, form.length].sort((a, b) => b - a),
    );
  }

  /** Overlapping matches become one span, so that no tail of a secret is left showing. */
  spansIn(text: string, limit = Infinity): [number, number][] {
    const spans: [number, number][] = [];
    if (this.forms.size === 0) return spans;
    for (let at = 0; at + SHORTEST <= text.length && spans.length < limit; at++) {
      const length = this.lengths.get(prefixAt(text, at))?.find((length) => this.matches(text, at, at + length));
      if (length === undefined) continue;
      const last = spans.at(-1);
      if (last && at <= last[1]) last[1] = Math.max(last[1], at + length);
      else spans.push([at, at + length]);
    }
    return spans;
  }

  private matches(text: string, start: number, end: number): boolean {
    if (end > text.length || !this.forms.has(text.slice(start, end))) return false;
    return end - start >= SHORTEST_INSIDE_WORDS || !WORD.test(text.charAt(start - 1) + text.charAt(end));
  }
}

function prefixAt(text: string, at: number): number {
  let hash = 0;
  for (let index = at; index < at + SHORTEST; index++) hash = ((hash << 7) ^ text.charCodeAt(index)) & 0x3fffffff;
  return hash;
}
