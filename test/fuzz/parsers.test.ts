import { expect, test } from "vitest";
import { fuzz } from "./fuzz.ts";
import { PARSERS } from "./parsers.ts";

const COUNT = process.env.SLIPWAY_QUICK ? 300 : 3000;

test.each(Object.keys(PARSERS))("%s answers or refuses each mutated input", (name) => {
  const { accepted, failures } = fuzz(PARSERS[name], COUNT);
  expect(failures).toEqual([]);
  expect(accepted).toBeGreaterThan(COUNT / 20);
});
