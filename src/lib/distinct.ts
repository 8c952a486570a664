/** One item for each key, in the order in which the keys first occur. Of items that share a key, the last is kept. */
export function distinctBy<T>(items: readonly T[], keyOf: (item: T) => string): T[] {
  return [...new Map(items.map((item) => [keyOf(item), item])).values()];
}
