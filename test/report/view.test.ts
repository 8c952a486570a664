import { expect, test } from "vitest";
import { attributesBetween } from "../../src/model/change.ts";
import { UNKNOWN, valueOf } from "../../src/model/value.ts";
import { diffLines } from "../../src/report/diff.ts";
import { VIEW_BYTES, buildView } from "../../src/report/view.ts";
import { attribute, change, record, stage } from "./plans.ts";

const diff = (before, after) => diffLines(change("update", "a.b", { x: before }, { x: after }).attributes);
const changed = (lines) => lines.filter((line) => /^[-+]/.test(line)).map((line) => line.replace(/ +/, " "));
const numbered = (count, word) => Array.from({ length: count }, (_, index) => `${word} ${index}`);

test.each([
  { rule: "a string is told from a number", before: "1", after: 1, lines: ['- x = "1"', "+ x = 1"] },
  {
    rule: "JSON shows only what differs",
    before: '{"b":1,"a":2}',
    after: '{ "a": 3, "b": 1 }',
    lines: ["- a = 2", "+ a = 3"],
  },
  { rule: "YAML is compared by line", before: "a: 1\nb: 2\n", after: "a: 1\nb: 3\n", lines: ["- b: 2", "+ b: 3"] },
  {
    rule: "a long list shows its new item",
    before: numbered(30, "n"),
    after: [...numbered(30, "n"), "z"],
    lines: ['+ "z"'],
  },
  { rule: "broken JSON is text", before: "{a", after: "{b", lines: ['- x = "{a"', '+ x = "{b"'] },
  {
    rule: "a large integer in JSON is not rounded",
    before: "[9007199254740992]",
    after: "[9007199254740993]",
    lines: ['- x = "[9007199254740992]"', '+ x = "[9007199254740993]"'],
  },
])("$rule", ({ before, after, lines }) => {
  expect(changed(diff(before, after))).toEqual(lines);
});

test("JSON that is only reformatted says so", () => {
  expect(diff('{"a":1}', '{ "a": 1 }')).toEqual([expect.stringContaining("differs only in formatting")]);
});

test("a long value is cut around its difference", () => {
  const lines = diff(`${"a".repeat(5000)}OLD${"z".repeat(5000)}`, `${"a".repeat(5000)}NEW${"z".repeat(5000)}`);
  expect(lines).toEqual([expect.stringMatching(/^- {3}x = .*OLD.*…$/), expect.stringMatching(/^\+ {3}x = .*NEW.*…$/)]);
  expect(lines.join("").length).toBeLessThan(400);
});

test("a long text that is rewritten shows both sides, and counts the rest", () => {
  const lines = changed(diff(numbered(5000, "old").join("\n"), numbered(5000, "new").join("\n")));
  expect(lines).toEqual(expect.arrayContaining(["- old 0", "+ new 0", "+ … 4,940 more lines"]));
});

test("JSON that is nested very deeply is shown, not a crash", () => {
  const deep = (depth, leaf) => `${"[".repeat(depth)}${leaf}${"]".repeat(depth)}`;
  for (const depth of [100, 50_000]) expect(diff(deep(depth, 1), deep(depth, 2)).length).toBeGreaterThan(0);
});

test("secrets and unknowns are named, and an HMAC is not shown", () => {
  const secret = (hmac) => ({ kind: "secret", hmac });
  expect(
    diffLines([attribute("password", secret("b"), secret("a")), attribute("ip", UNKNOWN, valueOf("10.0.0.1"))]),
  ).toEqual(["~   password = (sensitive)", '-   ip = "10.0.0.1"', "+   ip = (known after apply)"]);
});

test("the view is bounded, and spends its bytes on a later stage's replacement first", () => {
  const creates = numbered(5000, "a.b").map((address) => change("create", address, {}, { text: "x".repeat(500) }));
  const replace = change("replace", "last.one", { zone: "a" }, { zone: "b" }, { forcing: [["zone"]] });
  const outputs = numbered(5000, "out").map((name) => attribute(name, UNKNOWN));
  const { view } = record("prod", [stage(creates, { drift: creates, outputs }), stage([replace], { name: "late" })]);
  expect(JSON.stringify(view).length).toBeLessThan(Object.values(VIEW_BYTES).reduce((a, b) => a + b));
  expect(view.stages[0].drift.count).toBe(5000);
  expect(view.stages[1].changes[0].forcedBy).toEqual([{ path: "zone", before: '"a"', after: '"b"' }]);
});

test("a replacement does not list what the provider only stored as empty", () => {
  const attributes = attributesBetween(valueOf({ zone: "a", arn: "", tags: {}, size: 2 }), valueOf({ zone: "b" }));
  const infra = {
    kind: "planned",
    name: "infra",
    outputs: [],
    drift: [],
    changes: [{ address: "a.b", action: "replace", attributes }],
  };
  const { lines } = buildView({ stages: [infra] }).stages[0].changes[0];
  expect(lines.join("\n")).toMatch(/size = 2[^]*zone/);
  expect(lines.join("\n")).not.toMatch(/arn|tags/);
});
