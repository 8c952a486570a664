import { memoize } from "../lib/memoize.ts";
import { memoizeByBlob } from "../spec/parse-cache.ts";

/** `memoizeByBlob` for a parser whose answer depends on the edition of the rules. */
export function memoizeByRules<T>(parse: (file: string, bytes: Uint8Array, rules: number) => T) {
  const readers = new Map<number, ReturnType<typeof memoizeByBlob<T>>>();
  return (rules: number) => memoize(readers, rules, () => memoizeByBlob((file, bytes) => parse(file, bytes, rules)));
}
