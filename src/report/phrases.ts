export function formatCount(count: number): string {
  return count < 1000 ? String(count) : String(count).replace(/\B(?=(\d{3})+$)/g, ",");
}

export function plural(count: number, one: string, many = `${one}s`): string {
  return `${formatCount(count)} ${count === 1 ? one : many}`;
}

/** "a, b and c". Past `max`, the rest are counted. */
export function joinList<T>(items: readonly T[], show: (item: T) => string, joiner = "and", max = 5): string {
  const shown = items.slice(0, items.length > max + 1 ? max : undefined).map((item) => show(item));
  if (shown.length < items.length) shown.push(`${formatCount(items.length - shown.length)} more`);
  return shown.length < 2 ? shown.join("") : `${shown.slice(0, -1).join(", ")} ${joiner} ${shown.at(-1)}`;
}

export function listThreads(threads: readonly number[], joiner = "and", max = 5): string {
  return joinList(threads, (number) => `#${number}`, joiner, max);
}

/** As in "2027-01-04 09:00 UTC". */
export function formatIsoTime(iso: string): string {
  return `${iso.slice(0, 16).replace("T", " ")} UTC`;
}

export function capitalise(words: string): string {
  return words.charAt(0).toUpperCase() + words.slice(1);
}

export function shortSha(commit: string): string {
  return commit.slice(0, 7);
}

/** Drops empty parts, so that an optional one can be written as `condition && text`. */
export function nonEmpty(parts: (string | false | undefined)[]): string[] {
  return parts.filter((part): part is string => Boolean(part));
}

export function joinSentences(...parts: (string | false | undefined)[]): string {
  return nonEmpty(parts).join(" ");
}
