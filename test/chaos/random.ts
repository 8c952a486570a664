import { createHash } from "node:crypto";

/** One seed always gives the same numbers. */
export function seededRandom(seed: number) {
  let draws = 0;
  const below = (limit: number) => createHash("sha256").update(`${seed} ${draws++}`).digest().readUInt32BE() % limit;
  return {
    below,
    chance: (percent: number) => below(100) < percent,
    pick: <T>(items: readonly T[]): T => items[below(items.length)],
  };
}

export type Random = ReturnType<typeof seededRandom>;
