import stringify from "safe-stable-stringify";

/** With sorted keys, so that equal data gives an equal file. */
export function toJson(data: unknown): string {
  return `${stringify(data, null, 2) ?? "null"}\n`;
}

const STRING_OR_NUMBER = /"[^"\\]*(?:\\.[^"\\]*)*"|-?\d[\d.eE+-]*/g;
const BIG = "\0bigint";

/** A file's JSON object, with long integers kept exact. Anything else reads as an empty one. */
export function objectIn(content: Uint8Array | undefined): Record<string, unknown> {
  const text = new TextDecoder()
    .decode(content)
    .replace(STRING_OR_NUMBER, (token) => (/^-?\d{16,}$/.test(token) ? JSON.stringify({ [BIG]: token }) : token));
  try {
    return asObject(
      JSON.parse(text, (_, value: unknown) => {
        const digits = asObject(value)[BIG];
        return typeof digits === "string" ? BigInt(digits) : value;
      }),
    );
  } catch {
    return {};
  }
}

export function asObject(value: unknown): Record<string, unknown> {
  return typeof value === "object" && value !== null && !Array.isArray(value) ? (value as Record<string, unknown>) : {};
}
