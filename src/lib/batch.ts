import pLimit from "p-limit";

/**
 * Wraps `runAll`, which takes many items at once. One batch runs at a time, and has every item that was added before it
 * began. So a caller never gets a result that was begun before it asked.
 */
export function batchCalls<Item, Result>(
  runAll: (items: Item[]) => Promise<PromiseSettledResult<Result>[]>,
): (item: Item) => Promise<Result> {
  const serially = pLimit(1);
  let next: { items: Item[]; results: Promise<PromiseSettledResult<Result>[]> } | undefined;
  const openBatch = () => {
    const items: Item[] = [];
    const results = serially(() => {
      next = undefined;
      return runAll(items);
    });
    return { items, results };
  };
  return async (item) => {
    const { items, results } = (next ??= openBatch());
    const index = items.push(item) - 1;
    const settled = (await results)[index];
    if (settled?.status === "fulfilled") return settled.value;
    throw settled?.reason;
  };
}

/** Callers that wait at the same time share one `load`, which begins after each of them asked. */
export function shareCalls<Result>(load: () => Promise<Result>): () => Promise<Result> {
  return batchCalls<void, Result>(async (callers) => {
    const value = await load();
    return callers.map(() => ({ status: "fulfilled", value }));
  });
}
