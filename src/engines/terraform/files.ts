import { readFileSync, writeFileSync } from "node:fs";

/** Nothing when there is no such file. */
export function readBytesIfExists(path: string): Buffer | undefined {
  try {
    return readFileSync(path);
  } catch (error) {
    if (["ENOENT", "EISDIR", "ENOTDIR"].includes((error as NodeJS.ErrnoException).code ?? "")) return undefined;
    throw error;
  }
}

export function readTextIfExists(path: string): string | undefined {
  const bytes = readBytesIfExists(path);
  if (!bytes) return undefined;
  const encoding = bytes[0] === 0xff && bytes[1] === 0xfe ? "utf16le" : "utf8";
  return bytes.toString(encoding).replace(/^\uFEFF/, "");
}

/** Nothing when the file is missing or broken. Where that matters, the engine itself says so. */
export function readJsonIfValid(path: string): unknown {
  try {
    return JSON.parse(readTextIfExists(path) ?? "");
  } catch {
    return undefined;
  }
}

/** Returns the path. */
export function writePrivateJson(path: string, data: unknown): string {
  const text = JSON.stringify(data, (_key, value: unknown) => (typeof value === "bigint" ? String(value) : value));
  writeFileSync(path, text, { mode: 0o600 });
  return path;
}
