import { describe, expect, test, vi } from "vitest";
import { memoize, memoizeAsync, memoizeAsyncFunction, memoizeByText } from "../../src/lib/memoize.ts";

describe("memoize", () => {
  test.each([{ value: {} }, { value: 0 }, { value: "" }, { value: false }, { value: null }])(
    "computes $value once",
    ({ value }) => {
      const [store, compute] = [new Map(), vi.fn(() => value)];
      expect(memoize(store, "a", compute)).toBe(value);
      expect(memoize(store, "a", compute)).toBe(value);
      expect(compute).toHaveBeenCalledTimes(1);
    },
  );

  test("keeps keys apart, in a WeakMap too", () => {
    const [store, a, b] = [new WeakMap(), {}, {}];
    expect([a, b, a].map((key, index) => memoize(store, key, () => index))).toEqual([0, 1, 0]);
  });

  test("computes undefined again", () => {
    const store = new Map();
    memoize(store, "a", () => undefined);
    expect(memoize(store, "a", () => 1)).toBe(1);
  });

  test("stores nothing when the computation throws", () => {
    const store = new Map();
    expect(() => memoize(store, "a", () => JSON.parse("{"))).toThrow(SyntaxError);
    expect(store.size).toBe(0);
  });
});

function withStore(load) {
  const store = new Map();
  return (key) => memoizeAsync(store, key, () => load(key));
}

describe.each([
  { name: "memoizeAsync", wrap: withStore },
  { name: "memoizeAsyncFunction", wrap: memoizeAsyncFunction },
])("$name", ({ wrap }) => {
  test("concurrent and later callers share one call for each key", async () => {
    const load = vi.fn((key) => Promise.resolve(`value of ${key}`));
    const get = wrap(load);
    expect(await Promise.all(["a", "b", "a"].map((key) => get(key)))).toEqual([
      "value of a",
      "value of b",
      "value of a",
    ]);
    expect(await get("b")).toBe("value of b");
    expect(load.mock.calls).toEqual([["a"], ["b"]]);
  });

  test("a result of undefined is cached", async () => {
    const load = vi.fn().mockResolvedValue(undefined);
    const get = wrap(load);
    await get("a");
    await get("a");
    expect(load).toHaveBeenCalledTimes(1);
  });

  test("a rejection reaches every waiting caller, and the next caller tries again", async () => {
    const reason = new Error("unavailable");
    const get = wrap(vi.fn().mockRejectedValueOnce(reason).mockResolvedValue("ok"));
    const rejected = { status: "rejected", reason };
    expect(await Promise.allSettled([get("a"), get("a")])).toEqual([rejected, rejected]);
    expect(await get("a")).toBe("ok");
  });
});

test("each wrapped function has its own store, and needs no key", async () => {
  let calls = 0;
  const count = () => Promise.resolve(++calls);
  const [first, second] = [memoizeAsyncFunction(count), memoizeAsyncFunction(count)];
  expect([await first(), await second(), await first()]).toEqual([1, 2, 1]);
});

test("memoizeByText computes a text once, and does not keep every text", () => {
  const compute = vi.fn((text: string) => text.length);
  const lengthOf = memoizeByText(compute);
  expect(["a", "bb", "a"].map(lengthOf)).toEqual([1, 2, 1]);
  expect(compute).toHaveBeenCalledTimes(2);
  for (let count = 0; count < 1000; count++) lengthOf(String(count));
  compute.mockClear();
  expect(lengthOf("a")).toBe(1);
  expect(compute).toHaveBeenCalledTimes(1);
});
