const STRING_OR_NUMBER = /"[^"\\]*(?:\\.[^"\\]*)*"|-?\d[\d.eE+-]*/g;
const BIG = "\u0000integer";

/** `JSON.parse`, except that an integer which a double cannot hold is passed to `big` as digits. */
export function parseJsonExact(text: string, big: (digits: string) => unknown = BigInt): unknown {
  if (!/[:,[]\s*-?\d{16}/.test(text)) return JSON.parse(text);
  const marked = text.replace(STRING_OR_NUMBER, (token) =>
    /^-?\d{16,}$/.test(token) && !Number.isSafeInteger(Number(token)) ? JSON.stringify({ [BIG]: token }) : token,
  );
  return JSON.parse(marked, (_key, value: unknown) =>
    isRecord(value) && typeof value[BIG] === "string" ? big(value[BIG]) : value,
  );
}

/** The reverse of `parseJsonExact`. */
export function stringifyJsonExact(data: unknown): string {
  const text = JSON.stringify(data, (_key, value: unknown) =>
    typeof value === "bigint" ? { [BIG]: String(value) } : value,
  );
  return text.replace(/\{"\\u0000integer":"(-?\d+)"\}/g, "$1");
}

export function isRecord(data: unknown): data is Record<string, unknown> {
  return typeof data === "object" && data !== null && !Array.isArray(data);
}

/** An own member of an object or an array. */
export function memberOf(data: unknown, key: string | number): unknown {
  if (typeof data !== "object" || data === null || !Object.hasOwn(data, key)) return undefined;
  return (data as Record<string | number, unknown>)[key];
}
