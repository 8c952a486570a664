export type JsonMap = Record<string, unknown>;

export function isJsonMap(value: unknown): value is JsonMap {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

/** The value at a dotted path, if there is one. */
export function fieldAt(value: unknown, path: string): unknown {
  return path.split(".").reduce((inner, key) => (isJsonMap(inner) ? inner[key] : undefined), value);
}

export function textAt(value: unknown, path: string): string | undefined {
  const found = fieldAt(value, path);
  return typeof found === "string" ? found : undefined;
}

export function numberAt(value: unknown, path: string): number | undefined {
  const found = fieldAt(value, path);
  return typeof found === "number" ? found : undefined;
}

export function itemsAt(value: unknown, path: string): JsonMap[] {
  const found = fieldAt(value, path);
  return Array.isArray(found) ? found.filter(isJsonMap) : [];
}

export function omitKeys(object: JsonMap, keys: string[]): JsonMap {
  return Object.fromEntries(Object.entries(object).filter(([key]) => !keys.includes(key)));
}
