import { createHmac, randomBytes } from "node:crypto";
import { canonical, DIGEST_LENGTH } from "../lib/digest.ts";
import type { Secrets } from "../model/secrets.ts";

const REDACTED = "***";
/** Anything shorter occurs by chance all the time. It is still redacted where an engine marks it. */
const MIN_LENGTH = 4;
/** Anything shorter counts only as a whole word, so that "prod" does not redact part of "product". */
const MIN_LENGTH_INSIDE_WORDS = 6;
const MIN_LINE_LENGTH = 8;
const TRIVIAL = /^(?:true|false|null|none|default|enabled|disabled|[\s*]*)$/i;
/** Lines that every key or kubeconfig has. */
const BOILERPLATE =
  /^(?:-----[A-Z\d ]+-----|(?:- )?"?[\w.-]+"?(?::| =)\s*[[{|>-]*|(?:apiVersion|kind): \S+|[\s\p{P}]*)$/u;
const WORD = /[\p{L}\p{N}]/u;

export interface SecretsOptions {
  hashKey?: string;
  /** Called with each new secret, a line at a time, so that the runner can mask it too. */
  onAdd?: (value: string) => void;
}

export function createSecrets({ hashKey, onAdd }: SecretsOptions = {}): Secrets {
  const key = hashKey || randomBytes(32);
  const added = new Set<string>();
  const index = new SubstringIndex();
  return {
    keyed: Boolean(hashKey),
    add(value) {
      for (const part of splitSecret(value)) {
        if (added.has(part)) continue;
        added.add(part);
        for (const encoded of listEncodings(part)) index.add(encoded);
        if (!/[\r\n]/.test(part)) onAdd?.(part);
      }
    },
    foundIn: (text) => index.findSpans(text, 1).length > 0,
    redact(text) {
      let redacted = "";
      let from = 0;
      for (const [start, end] of index.findSpans(text)) {
        redacted += text.slice(from, start) + REDACTED;
        from = end;
      }
      return redacted + text.slice(from);
    },
    hmac: (data) => createHmac("sha256", key).update(canonical(data)).digest("base64url").slice(0, DIGEST_LENGTH),
  };
}

/** The value, and each of its lines that is secret by itself. */
function splitSecret(value: string): string[] {
  const whole = value.trim();
  if (whole.length < MIN_LENGTH || TRIVIAL.test(whole)) return [];
  const lines = whole.split(/[\r\n]+/).map((line) => line.trim());
  return [whole, ...lines.filter((line) => line.length >= MIN_LINE_LENGTH && !BOILERPLATE.test(line))];
}

function listEncodings(part: string): string[] {
  const json = JSON.stringify(part).slice(1, -1);
  const goJson = json.replace(/[<>&\u2028\u2029]/g, (char) => `\\u${char.charCodeAt(0).toString(16).padStart(4, "0")}`);
  const bytes = Buffer.from(part);
  const base64 = [bytes.toString("base64"), ...[0, 1, 2].map((offset) => base64Within(bytes, offset))];
  const urlSafe = base64.map((encoded) => encoded.replaceAll("+", "-").replaceAll("/", "_"));
  return [part, json, goJson, encodeURIComponent(bytes.toString()), ...base64, ...urlSafe];
}

/** The base64 characters that depend only on these bytes, when they start `offset` bytes into a 3-byte group. */
function base64Within(bytes: Buffer, offset: number): string {
  const encoded = Buffer.concat([Buffer.alloc(offset), bytes]).toString("base64");
  return encoded.slice(Math.ceil((offset * 8) / 6), Math.floor(((offset + bytes.length) * 8) / 6));
}

/** Finds many strings in one pass over a text, at a cost that does not grow with their number. */
class SubstringIndex {
  private readonly strings = new Set<string>();
  /** The strings' lengths, longest first, by the hash of their first characters. */
  private readonly lengths = new Map<number, number[]>();

  add(encoded: string): void {
    if (encoded.length < MIN_LENGTH) return;
    this.strings.add(encoded);
    const prefix = hashPrefix(encoded, 0);
    const lengths = this.lengths.get(prefix) ?? [];
    if (lengths.includes(encoded.length)) return;
    this.lengths.set(
      prefix,
      [...lengths, encoded.length].sort((a, b) => b - a),
    );
  }

  /** Overlapping matches become one span, so that no tail of a secret is left showing. */
  findSpans(text: string, limit = Infinity): [number, number][] {
    const spans: [number, number][] = [];
    if (this.strings.size === 0) return spans;
    for (let at = 0; at + MIN_LENGTH <= text.length && spans.length < limit; at++) {
      const length = this.lengths.get(hashPrefix(text, at))?.find((length) => this.matches(text, at, at + length));
      if (length === undefined) continue;
      const last = spans.at(-1);
      if (last && at <= last[1]) last[1] = Math.max(last[1], at + length);
      else spans.push([at, at + length]);
    }
    return spans;
  }

  private matches(text: string, start: number, end: number): boolean {
    if (end > text.length || !this.strings.has(text.slice(start, end))) return false;
    return end - start >= MIN_LENGTH_INSIDE_WORDS || !WORD.test(text.charAt(start - 1) + text.charAt(end));
  }
}

function hashPrefix(text: string, at: number): number {
  let hash = 0;
  for (let index = at; index < at + MIN_LENGTH; index++) hash = ((hash << 7) ^ text.charCodeAt(index)) & 0x3fffffff;
  return hash;
}
