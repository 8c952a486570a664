import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { backendUsesVariables } from "../../src/lib/hcl/backend.ts";
import {
  blockLabelOf,
  listWords,
  parseBlockBody,
  parseHcl,
  readAttribute,
  readLiterals,
} from "../../src/lib/hcl/items.ts";
import { lexHcl, lexHclTemplate } from "../../src/lib/hcl/lexer.ts";

const textsOf = (source) => lexHcl(source).map(({ text }) => text);

describe("the lexer", () => {
  test.each([
    { rule: "a dotted path is one word", source: "a=var.é[-1]", tokens: ["a", "=", "var.é", "[", "-1", "]"] },
    { rule: "comments are dropped", source: 'a # "x\nb // {\n/* \n" */ c', tokens: ["a", "\n", "b", "\n", "c"] },
    { rule: "a string holds no comment", source: '"a#b//c/*" d', tokens: ['"a#b//c/*"', "d"] },
    { rule: "an escaped quote closes nothing", source: '"a\\"b\\\\" c', tokens: ['"a\\"b\\\\"', "c"] },
    { rule: "strings nest", source: '"${f({ a = "${"}"}" })}" b', tokens: ['"${f({ a = "${"}"}" })}"', "b"] },
    { rule: "a directive may hold a string", source: '"%{ if a == "}" }" b', tokens: ['"%{ if a == "}" }"', "b"] },
    { rule: "$${ opens nothing", source: '"$${" a "%%{"', tokens: ['"$${"', "a", '"%%{"'] },
    { rule: "a heredoc ends at its marker", source: '<<-A\n"\nAB\n  A\nb', tokens: ['<<-A\n"\nAB\n  A', "\n", "b"] },
    { rule: "lines may end in CRLF", source: "<<A\r\nx\r\nA\r\nb", tokens: ["<<A\r\nx\r\nA", "\n", "b"] },
    { rule: "an unclosed string ends with its line", source: '"a\nb', tokens: ['"a', "\n", "b"] },
    { rule: "an unclosed heredoc takes the rest", source: "<<A\nb", tokens: ["<<A\nb"] },
    { rule: "an unclosed comment takes the rest", source: "a /* b\nc", tokens: ["a"] },
  ])("$rule", ({ source, tokens }) => {
    expect(textsOf(source)).toEqual(tokens);
  });

  test("a template has text, escapes and interpolations, and its quotes and backslashes are text", () => {
    expect(lexHclTemplate('"\\n$${a}${ b }')).toMatchObject([
      { kind: "text", text: '"\\n' },
      { kind: "escape", text: "$${" },
      { kind: "text", text: "a}" },
      { kind: "interpolation", expression: " b ", tokens: [{ kind: "word", text: "b", spaceBefore: " " }] },
    ]);
  });

  test("any text is accepted, and each token is at its offset, however deep", () => {
    const fragment = fc.constantFrom(...'" ${ %{ $${ { } \\ # /* */ <<A\n \nA\n \n a = 😀'.split(" "), " ");
    const check = (source, tokens) => {
      for (const { text, start, parts = [] } of tokens) {
        expect(source.slice(start, start + text.length)).toBe(text);
        for (const part of parts) check(source, part.tokens ?? []);
      }
    };
    const sources = fc.array(fragment, { size: "medium" }).map((fragments) => fragments.join(""));
    fc.assert(fc.property(sources, (source) => check(source, lexHcl(source))));
  });

  // With quadratic time, these would take minutes.
  test.each(['"${', '"\\', "/*", "<<A\n", "<<A\n${", "<<a", "{", " ", "cloud {"])(
    "%j, repeated, is read quickly",
    (unit) => {
      const started = performance.now();
      expect(backendUsesVariables(unit.repeat(100_000))).toBe(false);
      expect(performance.now() - started).toBeLessThan(20_000);
    },
  );
});

describe("items", () => {
  const source = 'a = [\n  1,\n]\nvariable "b" {\n  default = "x" # why\n  validation { c = 2 }\n}\n';

  test("an item runs to the end of its brackets, and knows its place", () => {
    const [list, block] = parseHcl(source);
    expect([list.name, block.name, blockLabelOf(block)]).toEqual(["a", "variable", "b"]);
    const body = parseBlockBody(block);
    expect(body.map(({ start, end }) => source.slice(start, end))).toEqual(['default = "x"', "validation { c = 2 }"]);
    expect([readAttribute(body, "default"), readAttribute(body, "c")]).toEqual([["x"], []]);
  });

  test("a block that is not closed keeps its last value", () => {
    expect(readAttribute(parseBlockBody(parseHcl('a {\n b = "c"')[0]), "b")).toEqual(["c"]);
  });

  test.each([
    { source: '{ "key" = "a", "other" : -1.5, b = [true, var.c] }', values: ["a", "-1.5"] },
    { source: '"a\\n\\"\\u00e9$${b}${c}"', values: ['a\n"é${b}${c}'] },
    { source: "<<A\r\na\\n\r\nb\r\nA", values: ["a\\n\nb"] },
  ])("the literals of $source", ({ source, values }) => {
    expect(readLiterals(lexHcl(source))).toEqual(values);
  });

  test("words come from code and interpolations, not from text or comments", () => {
    expect(listWords(lexHcl('a "b ${c("${d.e}")}" # f'))).toEqual(["a", "c", "d.e"]);
  });
});

test.each([
  { block: 'backend "s3" { key = var.key }', uses: true },
  { block: 'backend "s3" {\n key = "${local.name}/state"\n}', uses: true },
  { block: 'backend "s3" {\n a = "}"\n key = <<A\n${lower("${var.a}")}\nA\n}', uses: true },
  { block: "cloud {\n workspaces {\n tags = { a = { b = var.b } }\n }\n}", uses: true },
  { block: 'backend "s3" {}', uses: false },
  { block: 'backend "s3" {\n endpoint = "minio.local.example" # var.endpoint\n}', uses: false },
  { block: 'backend "s3" { key = "$${var.key}" }', uses: false },
  { block: '# backend "s3" { key = var.key }', uses: false },
  { block: 'backend "s3" {}\n encryption { key = var.key }', uses: false },
])("whether $block uses variables: $uses", ({ block, uses }) => {
  expect(backendUsesVariables(`terraform {\n${block}\n}\nlocals { a = var.a }\n`)).toBe(uses);
});
