import { createHash } from "node:crypto";

/** One seed always gives the same throws. */
export function diceOf(seed: number) {
  let throws = 0;
  const below = (limit: number) => createHash("sha256").update(`${seed} ${throws++}`).digest().readUInt32BE() % limit;
  return {
    below,
    chance: (percent: number) => below(100) < percent,
    pick: <T>(items: readonly T[]): T => items[below(items.length)],
  };
}

export type Dice = ReturnType<typeof diceOf>;
