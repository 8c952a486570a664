export type Random = ReturnType<typeof randomOf>;

/** A small seeded generator (a Weyl sequence through a 32-bit mixer). One seed always gives one sequence. */
export function randomOf(seed: number) {
  let state = Math.imul(seed, 0x2c1b3c6d);
  const next = () => {
    let mixed = (state = (state + 0x9e3779b9) | 0);
    mixed = Math.imul(mixed ^ (mixed >>> 16), 0x21f0aaad);
    mixed = Math.imul(mixed ^ (mixed >>> 15), 0x735a2d97);
    return ((mixed ^ (mixed >>> 15)) >>> 0) / 2 ** 32;
  };
  const between = (least: number, most: number) => least + Math.floor(next() * (most - least + 1));
  return {
    next,
    between,
    chance: (odds: number) => next() < odds,
    pick: <T>(all: readonly T[]): T => all[between(0, all.length - 1)],
  };
}
