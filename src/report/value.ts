import { REDACTED } from "../model/secrets.ts";
import { valueOf, type Value } from "../model/value.ts";
import { truncate } from "./plain.ts";

const INLINE_WIDTH = 80;
const MAX_DEPTH = 24;

/** `tags.Name`, `ingress[0].port`, `labels["app.kubernetes.io/name"]` */
export function pathText(path: readonly string[]): string {
  const step = (key: string, index: number): string => {
    if (index > 0 && /^\d+$/.test(key)) return `[${key}]`;
    if (/^[\w-]+$/.test(key)) return index > 0 ? `.${key}` : key;
    return index > 0 ? `[${JSON.stringify(key)}]` : JSON.stringify(key);
  };
  return truncate(path.map(step).join("") || "value", 160);
}

function sortedEntries(entries: Record<string, Value>): [string, Value][] {
  return Object.entries(entries).sort(([a], [b]) => (a < b ? -1 : 1));
}

/** A string as it is shown, with `***` for each secret in it. A value that is nothing but a secret has none. */
export function shownText(value: Value): string | undefined {
  if (value.kind === "secret") return value.around?.some(Boolean) ? value.around.join(REDACTED) : undefined;
  return value.kind === "known" && typeof value.leaf === "string" ? value.leaf : undefined;
}

export function inlineValue(value: Value, depth = 0): string {
  if (depth > MAX_DEPTH) return "…";
  const text = shownText(value);
  if (text !== undefined) return JSON.stringify(text);
  switch (value.kind) {
    case "known":
      return String(value.leaf);
    case "unknown":
      return "(known after apply)";
    case "secret":
      return "(sensitive)";
    case "absent":
      return "null";
    case "map": {
      const entries = sortedEntries(value.entries).map(
        ([key, item]) => `${pathText([key])} = ${inlineValue(item, depth + 1)}`,
      );
      return entries.length > 0 ? `{ ${entries.join(", ")} }` : "{}";
    }
    default:
      return `[${value.items.map((item) => inlineValue(item, depth + 1)).join(", ")}]`;
  }
}

/** Parses a string that holds JSON. If parsing would round a number, it stays text, so that no difference is lost. */
function parseEmbeddedJson(text: string): Value | undefined {
  if (!/^\s*[[{]/.test(text) || /[:,[]\s*-?[\d.]{16}/.test(text)) return undefined;
  try {
    return valueOf(JSON.parse(text));
  } catch {
    return undefined;
  }
}

function textLines(head: string, text: string, depth: number): string[] | undefined {
  const json = parseEmbeddedJson(text);
  if (json) return multilineValue(`${head}json `, json, depth + 1);
  if (!text.trimEnd().includes("\n")) return undefined;
  const lines = text.replace(/\r?\n$/, "").split(/\r?\n/);
  return [`${head}|`, ...lines.map((line) => `  ${line}`)];
}

function multilineValue(head: string, value: Value, depth: number): string[] {
  const block = (open: string, lines: string[], close: string): string[] =>
    lines.length > 0 ? [head + open, ...lines.map((line) => `  ${line}`), close] : [head + open + close];
  if (value.kind === "map") {
    const lines = sortedEntries(value.entries).flatMap(([key, item]) =>
      valueLines(`${pathText([key])} = `, item, depth),
    );
    return block("{", lines, "}");
  }
  if (!("items" in value)) return [head + inlineValue(value)];
  const lines = value.items.flatMap((item) => valueLines("", item, depth));
  return block("[", lines, "]");
}

/** A value as lines that diff well: one entry a line, keys sorted, JSON laid out, and YAML or a script unchanged. */
export function valueLines(head: string, value: Value, depth = 0): string[] {
  if (depth > MAX_DEPTH) return [`${head}…`];
  const text = shownText(value);
  const asText = text !== undefined && textLines(head, text, depth);
  if (asText) return asText;
  const short = inlineValue(value);
  const flat = value.kind !== "map" && short.length <= INLINE_WIDTH && !/\{|\\n/.test(short);
  return flat ? [head + short] : multilineValue(head, value, depth + 1);
}
