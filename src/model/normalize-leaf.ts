import type { Scalar } from "./value.ts";

/** What is digested of a leaf. JSON text is compared as data, unless it has a number so long that parsing would round it. */
export function normalizeLeaf(leaf: Scalar): unknown {
  if (typeof leaf === "bigint") return { integer: String(leaf) };
  if (typeof leaf !== "string" || !/^\s*[[{]/.test(leaf) || /[\d.]{16}/.test(leaf)) return leaf;
  try {
    return { json: JSON.parse(leaf, finite) as unknown };
  } catch {
    return leaf;
  }
}

function finite(_key: string, value: unknown): unknown {
  if (value === Infinity || value === -Infinity) throw new RangeError("The number is too large for a double.");
  return value;
}
