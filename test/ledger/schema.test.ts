import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { decode, encode } from "../../src/ledger/encoding.ts";
import { CLUSTERS, THREADS } from "../../src/ledger/schema.ts";

// These files stand for ledgers in use. They are never edited, and must always open.
const fixture = (path) => readFileSync(new URL(`fixtures/v1/${path}`, import.meta.url), "utf8");
const prod = JSON.parse(fixture("clusters/prod.json"));
const pull = JSON.parse(fixture("threads/0/7.json"));

test.each([
  { format: CLUSTERS, key: "prod" },
  { format: THREADS, key: 7 },
])("version 1 of $key opens, and is written back the same", ({ format, key }) => {
  const stored = fixture(format.pathOf(key));
  const written = encode(format, decode(format, key, stored, "here"));
  expect(JSON.parse(written)).toEqual(JSON.parse(stored));
  expect(written).toMatch(/^\{\n {2}"version": 1,\n/);
});

test("unknown fields survive, at any depth", () => {
  const stored = { ...prod, later: [1], lock: { ...prod.lock, later: true } };
  const record = decode(CLUSTERS, "prod", JSON.stringify(stored), "here");
  expect(JSON.parse(encode(CLUSTERS, { ...record, seq: 2 }))).toEqual({ ...stored, seq: 2 });
});

test.each([
  ["", "not JSON"],
  ["null", "no version"],
  [{ ...prod, version: "1" }, "no version"],
  [{ version: 2 }, "Upgrade Slipway"],
  [{ ...prod, name: "staging" }, "record of another"],
  [{ ...prod, journal: undefined }, "journal is missing or wrong"],
  [{ ...prod, lock: { token: "t" } }, "lock.holder"],
])("a bad cluster record is refused: %#", (stored, error) => {
  const text = typeof stored === "string" ? stored : JSON.stringify(stored);
  expect(() => decode(CLUSTERS, "prod", text, "here")).toThrow(error);
});

test("an approval must be valid, both to read and to write", () => {
  const bad = { ...pull, approvals: [{ ...pull.approvals[0], allowDestroy: "false" }] };
  expect(() => decode(THREADS, 7, JSON.stringify(bad), "here")).toThrow("approvals.0.allowDestroy");
  expect(() => encode(THREADS, bad)).toThrow("approvals.0.allowDestroy");
});
