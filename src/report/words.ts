export function number(count: number): string {
  return String(count).replace(/\B(?=(\d{3})+$)/g, ",");
}

export function plural(count: number, one: string, many = `${one}s`): string {
  return `${number(count)} ${count === 1 ? one : many}`;
}

/** "a, b and c". Past `max`, the rest are counted. */
export function series<T>(items: readonly T[], show: (item: T) => string, joiner = "and", max = 5): string {
  const shown = items.slice(0, items.length > max + 1 ? max : undefined).map((item) => show(item));
  if (shown.length < items.length) shown.push(`${number(items.length - shown.length)} more`);
  return shown.length < 2 ? shown.join("") : `${shown.slice(0, -1).join(", ")} ${joiner} ${shown.at(-1)}`;
}

export function capitalised(words: string): string {
  return words.charAt(0).toUpperCase() + words.slice(1);
}

export function shortSha(commit: string): string {
  return commit.slice(0, 7);
}

/** Drops what is empty, so that an optional part can be written in place. */
export function present(parts: (string | false | undefined)[]): string[] {
  return parts.filter((part): part is string => Boolean(part));
}

export function sentences(...parts: (string | false | undefined)[]): string {
  return present(parts).join(" ");
}

export function groupBy<T>(items: readonly T[], keyOf: (item: T) => string): Map<string, T[]> {
  const groups = new Map<string, T[]>();
  for (const item of items) {
    const key = keyOf(item);
    const group = groups.get(key);
    if (group) group.push(item);
    else groups.set(key, [item]);
  }
  return groups;
}
