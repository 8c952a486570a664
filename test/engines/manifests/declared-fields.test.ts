import { expect, test } from "vitest";
import { packDeclaredFields, unpackDeclaredFields } from "../../../src/engines/manifests/declared-fields.ts";
import { digestOf } from "../../../src/lib/digest.ts";

const fields = (count) => Object.fromEntries(Array.from({ length: count }, (_, n) => [`f:${digestOf(n)}`, {}]));
const ALL = Object.entries({ a: fields(2), large: fields(500), b: fields(2), c: fields(3) });

test("every object's fields are read back, and the largest give way when there is no room", () => {
  expect(unpackDeclaredFields(packDeclaredFields(ALL, 100_000))).toEqual(new Map(ALL));
  expect(unpackDeclaredFields(packDeclaredFields(ALL, 1000))).toEqual(new Map([...ALL, ["large", {}]]));
  expect(packDeclaredFields(ALL, 1)).toBeUndefined();
});

test("none is not damage", () => {
  expect([undefined, "AAAA"].map(unpackDeclaredFields)).toEqual([new Map(), undefined]);
});
