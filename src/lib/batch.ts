import pLimit from "p-limit";

/** Decides when a task begins. */
type Queue = <T>(task: () => Promise<T>) => Promise<T>;

/**
 * Wraps `runAll`, which takes many items at once. A batch has every item that was added before it began, so a caller
 * never gets a result that was begun before it asked. By default one batch runs at a time.
 */
export function gatherCalls<Item, Result>(
  runAll: (items: Item[]) => Promise<Result>,
  queue: Queue = pLimit(1),
): (item: Item) => { index: number; result: Promise<Result> } {
  let next: { items: Item[]; result: Promise<Result> } | undefined;
  const openBatch = () => {
    const items: Item[] = [];
    const result = queue(() => {
      next = undefined;
      return runAll(items);
    });
    return { items, result };
  };
  return (item) => {
    const { items, result } = (next ??= openBatch());
    return { index: items.push(item) - 1, result };
  };
}

/** `gatherCalls`, where each item has a result of its own. */
export function batchCalls<Item, Result>(
  runAll: (items: Item[]) => Promise<PromiseSettledResult<Result>[]>,
): (item: Item) => Promise<Result> {
  const add = gatherCalls(runAll);
  return async (item) => {
    const { index, result } = add(item);
    const settled = (await result)[index];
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
