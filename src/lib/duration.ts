const UNITS = { d: 86_400_000, h: 3_600_000, m: 60_000, s: 1000, ms: 1 };

/** So that a time which is this far off is still a valid `Date`. */
const MAX_MS = 8e15;

/** One or more amounts with their units, as in `1h30m`. */
export const DURATION = /^(?:\d+(?:\.\d+)?(?:ms|[dhms]) ?)+$/;

/** Milliseconds, or `undefined` when the text is not a duration. A bare number is invalid: its unit is unknown. */
export function parseDuration(text: string): number | undefined {
  if (!DURATION.test(text)) return undefined;
  let total = 0;
  for (const [, amount, unit] of text.matchAll(/([\d.]+)(ms|[dhms])/g)) {
    total += Number(amount) * UNITS[unit as keyof typeof UNITS];
  }
  return total <= MAX_MS ? Math.round(total) : undefined;
}

/** Largest unit first, omitting those that are zero: `1h30m`, `1m30s`, `500ms`. */
export function formatDuration(ms: number): string {
  let left = Math.max(0, Math.round(ms));
  let text = "";
  for (const [unit, size] of Object.entries(UNITS)) {
    if (left >= size) text += `${Math.floor(left / size)}${unit}`;
    left %= size;
  }
  return text || "0s";
}
