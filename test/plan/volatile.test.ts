import { expect, test } from "vitest";
import { valueOf } from "../../src/model/value.ts";
import { withoutVolatile } from "../../src/plan/volatile.ts";
import { changeFrom, LATER } from "../support/changes.ts";

const masked = (sketches, patterns = ["*.tags.At"]) =>
  withoutVolatile(
    sketches.map((sketch) => changeFrom(sketch)),
    patterns,
  );
const stamp = { before: { tags: { At: 1 } }, after: { tags: { At: 2 } } };
const slower = { before: { timeouts: { create: "20m" } }, after: { timeouts: { create: "40m" } } };
const forced = { action: "replace", before: { tags: { At: 1 }, id: "1" }, after: { tags: { At: 2 }, id: LATER } };
const echo = { address: "thing.b", before: { input: "a" }, after: { input: LATER } };

// prettier-ignore
test.each([
  ["a volatile path alone", ["own"], [stamp]],
  ["one that appears, with its map", ["own"], [{ before: {}, after: stamp.after }]],
  ["one that appears in an empty map", ["own"], [{ before: { tags: {} }, after: stamp.after }]],
  ["one with an unknown that follows from it", ["own"], [{ before: { ...stamp.before, etag: "a" }, after: { ...stamp.after, etag: LATER } }]],
  ["one beside a real change", [undefined], [{ before: { tags: { At: 1, Team: "a" } }, after: { tags: { At: 2, Team: "b" } } }]],
  ["one beside a removal", [undefined], [{ before: { ...stamp.before, size: 1 }, after: stamp.after }]],
  ["one beside a false that goes", [undefined], [{ before: { ...stamp.before, public: false }, after: stamp.after }]],
  ["one on an object that moves", [undefined], [{ ...stamp, movedFrom: "thing.z" }]],
  ["one on a new object", [undefined], [{ action: "create", after: stamp.after }]],
  ["timeouts alone", ["own"], [slower]],
  ["a replacement that it forces", ["caused"], [{ ...forced, forcing: ["tags.At"] }]],
  ["a replacement that was asked for", [undefined], [{ ...forced, cause: "request" }]],
  ["a replacement of a tainted object", [undefined], [{ ...forced, forcing: ["tags.At"], remnant: "tainted" }]],
  ["an unknown elsewhere", ["own", "caused"], [stamp, echo]],
  ["an unknown elsewhere, with nothing volatile", [undefined], [echo]],
  ["an unknown elsewhere, with timeouts alone", ["own", undefined], [slower, echo]],
  ["a known value elsewhere", ["own", undefined], [stamp, { ...echo, after: { input: "b" } }]],
  ["a deletion elsewhere", ["own", undefined], [stamp, { address: "thing.b", action: "delete" }]],
])("%s is marked %j", (_, marks, sketches) => {
  expect(masked(sketches).map(({ volatile }) => volatile)).toEqual(marks);
});

test("a pattern names the address too", () => {
  expect(masked([stamp], ["thing.b.tags.At"])[0].volatile).toBeUndefined();
});

test("a volatile path is taken out of a value that stays whole", () => {
  const rules = [1, 2].map((port) => ({ port, at: "now" }));
  const [{ attributes }] = masked([{ action: "create", after: { rules } }], ["*.rules.*.at"]);
  expect(attributes.map(({ after }) => after)).toEqual([valueOf([{ port: 1 }, { port: 2 }])]);
});
