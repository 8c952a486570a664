import stringify from "safe-stable-stringify";

/** With sorted keys, so that equal data gives an equal file. */
export function toSortedJson(data: unknown): string {
  return `${stringify(data, null, 2) ?? "null"}\n`;
}

const STRING_OR_NUMBER = /"[^"\\]*(?:\\.[^"\\]*)*"|-?\d[\d.eE+-]*/g;
const BIGINT_KEY = "\0bigint";

/** Keeps long integers exact, as bigints. Returns `{}` for anything that is not a JSON object. */
export function parseJsonObject(content: Uint8Array | undefined): Record<string, unknown> {
  const text = new TextDecoder()
    .decode(content)
    .replace(STRING_OR_NUMBER, (token) =>
      /^-?\d{16,}$/.test(token) ? JSON.stringify({ [BIGINT_KEY]: token }) : token,
    );
  try {
    return asObject(
      JSON.parse(text, (_, value: unknown) => {
        const digits = asObject(value)[BIGINT_KEY];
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
