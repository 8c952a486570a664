import { expect, test } from "vitest";
import { readExports } from "../../src/plan/setup.ts";

test.each([
  { text: "A=1\r\n\r\n# note\nexport B=x=y\n", env: { A: "1", B: "x=y" } },
  { text: "KEY<<END\none\n\ntwo=2\nEND\nNEXT=\n", env: { KEY: "one\n\ntwo=2", NEXT: "" } },
  { text: "KEY=first\nsecond line of a key\n", env: { KEY: "first" }, badLine: 2 },
  { text: "KEY<<END\nnever ended\n", env: {}, badLine: 1 },
])("$text", ({ text, env, badLine }) => {
  expect(readExports(text)).toMatchObject({ env, badLine });
});

test("a line that cannot be read is masked all the same", () => {
  expect(readExports("KEY=first\nsecond line of a key\n").values).toEqual(["first", "second line of a key"]);
});
