import picomatch from "picomatch";
import { expect, test } from "vitest";
import { compileGlob } from "../../src/model/glob.ts";
import { randomOf } from "../simulation/random.ts";

const PARTS = [
  "a",
  "b",
  ".",
  "*",
  "*",
  "?",
  "/",
  "/",
  "/**/",
  "{a,b.}",
  "[ab]",
  "+(a|b)",
  "@(a|.*)",
  "*(ab)",
  "!(a)",
  "\\*",
];
const NAMES = ["a", "b", "ab", ".a", "a.b", "aa", "b.", "*"];

test("a glob matches the paths that picomatch matches, whichever matcher it gets", () => {
  const random = randomOf(1);
  const some = (all, most) => Array.from({ length: random.between(1, most) }, () => random.pick(all));
  let matched = 0;
  for (let round = 0; round < 300; round++) {
    const glob = some(PARTS, 6).join("");
    const [ours, theirs] = [compileGlob(glob), picomatch(glob, { dot: true })];
    for (const path of Array.from({ length: 15 }, () => some(NAMES, 3).join("/"))) {
      expect([glob, path, ours(path)]).toEqual([glob, path, theirs(path)]);
      if (ours(path)) matched++;
    }
  }
  expect(matched).toBeGreaterThan(100);
});

test("a negation that would backtrack for ever is refused by name", () => {
  expect(() => compileGlob(`!(x)${"*a".repeat(20)}b`)("a".repeat(200))).toThrow(/The glob "!\(x\)\*a.* takes too long/);
});
