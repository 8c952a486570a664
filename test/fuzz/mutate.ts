import type { Random } from "../simulation/random.ts";

const ODD = ["\0", "\t", "\r", "\r\n", "\n", " ", "\u00a0", "\uFEFF", "\u2028", "😀", "é", "\\", '"', "'"];

/** A sample, or nothing, after a few random cuts, copies and insertions of its format's own words. */
export function mutateText(random: Random, samples: string[], words: string[]): string {
  let text = random.chance(0.2) ? "" : random.pick(samples);
  for (let edits = random.between(1, text ? 4 : 14); edits > 0; edits--) {
    const at = random.between(0, text.length);
    const source = random.chance(0.5) ? text : random.pick(samples);
    const from = random.between(0, source.length);
    const inserted = random.pick([
      "",
      random.pick(words),
      random.pick(words),
      random.pick(words).repeat(random.between(2, 5)),
      random.pick(ODD),
      source.slice(from, from + random.between(1, 30)),
    ]);
    text = text.slice(0, at) + inserted + text.slice(at + (random.chance(0.4) ? random.between(1, 10) : 0));
  }
  // As a file holds it: a cut may have split a surrogate pair.
  return Buffer.from(text).toString();
}

const VALUES = [null, true, 0, -1, 1.5, 2, "", "abc1234", "__proto__", [], {}, [null], [[]], { constructor: 1 }];

/** The same JSON with one value replaced or removed. */
export function mutateJson(random: Random, data: unknown): unknown {
  const keys = typeof data === "object" && data !== null ? Object.keys(data) : [];
  if (keys.length === 0 || random.chance(0.1)) return random.chance(0.2) ? undefined : random.pick(VALUES);
  const key = random.pick(keys);
  return Object.assign(Array.isArray(data) ? [...data] : { ...data }, { [key]: mutateJson(random, data[key]) });
}
