const POWERS_OF_TEN: Record<string, number> = { n: -9, u: -6, m: -3, "": 0, k: 3, M: 6, G: 9, T: 12, P: 15, E: 18 };
const POWERS_OF_1024 = ["Ki", "Mi", "Gi", "Ti", "Pi", "Ei"];

/**
 * Whether `live` is the server's canonical form of the `declared` quantity, which is a string with no decimal point.
 */
export function sameQuantity(live: unknown, declared: unknown): boolean {
  if (typeof live !== "string" || live.includes(".")) return false;
  const amount = parseNanos(live);
  return amount !== undefined && amount === parseNanos(declared);
}

function parseNanos(value: unknown): bigint | undefined {
  if (typeof value !== "string" && typeof value !== "number") return undefined;
  const match = /^(?=\.?\d)(\d*)(?:\.(\d*))?([numkMGTPE]|[KMGTPE]i)?$/.exec(String(value));
  if (!match) return undefined;
  const [, whole = "", fraction = "", suffix = ""] = match;
  const binary = 1024n ** BigInt(POWERS_OF_1024.indexOf(suffix) + 1);
  const scaled = BigInt(whole + fraction) * binary * 10n ** BigInt(9 + (POWERS_OF_TEN[suffix] ?? 0));
  return scaled / 10n ** BigInt(fraction.length);
}
