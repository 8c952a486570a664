import { describe, expect, test } from "vitest";
import { parseManifests } from "../../src/kube/manifests.ts";
import { sameQuantity } from "../../src/kube/quantity.ts";
import { cleanEnv, startChild } from "../support/child.ts";
import { tempDir, writeFiles } from "../support/temp.ts";
import { toolPath } from "../support/tools.ts";

const head = (name) => `apiVersion: example.com/v1\nkind: Thing\nmetadata:\n  name: ${name}\n`;
const json = (name, space?) =>
  JSON.stringify({ apiVersion: "v1", kind: "ConfigMap", metadata: { name }, data: { a: "}/é😀" } }, null, space);
const TWO = `${head("a")}text: |\n  one\n  two\n---\n${head("b")}`;
const SCALARS = `yes No on OFF y n ~ null 0644 0o17 089 0x1F 0b11 1_000 +1 -0x10 1.30 1e3 .5 1. 1:20 2024-01-02
  2024-01-02T03:04:05Z 1.2.3 10Gi 1e = "yes" '0644' tRue`.split(/\s+/);

const FILES = {
  "empty documents": `---\n---\n# nothing\n---\n${head("a")}---\n\n--- # note\n${head("b")}...\n---\n`,
  CRLF: TWO.replaceAll("\n", "\r\n"),
  "a BOM": `\uFEFF${TWO}`,
  "UTF-16": Buffer.from(`\uFEFF${TWO}`, "utf16le"),
  "no last line break": `${head("a")}text: |\n  one`,
  JSON: json("a", "\t"),
  "JSON objects in a row": `${json("a", 2)}\n${json("b")}${json("c")}`,
  "JSON with escapes": json("a").replace("/é😀", String.raw`\/\u00e9\ud83d\ude00`),
  "a List": `apiVersion: v1\nkind: List\nitems:\n- ${json("a")}\n- ${json("b")}\n`,
  "a typed list": `apiVersion: v1\nkind: ConfigMapList\nitems:\n- metadata: {name: a}\n`,
  "an empty List": `apiVersion: v1\nkind: List\nitems: []\n---\n${head("a")}`,
  scalars: `${head("a")}values:\n${SCALARS.map((text) => `  - ${text}\n`).join("")}`,
  tags: `${head("a")}values: [!!str 1, !!int "2", !!binary aGk=, !other 3]\n`,
  "keys that are not strings": `${head("a")}map: {on: a, 80: b, 010: c}\n`,
  "a key twice": `${head("a")}map: {a: 1, a: 2}\n`,
  merges: `${head("a")}x: &x {a: 1, b: 1}\nz: &z {b: 2, c: 2}\nafter: {<<: [*x, *z], a: 3}\nbefore: {a: 3, <<: *x}\n`,
  "a bracket at the key's indent": `${head("a")}spec:\n  args: [\n    "a",\n    "b"\n  ]\n  map: {\n    a: 1\n  }\n`,
  "items at the key's indent": `${head("a")}spec:\n  args: [\n  "a",\n  "b"]\n  next: 1\n`,
  "quoted text that goes on at the margin": `${head("a")}spec:\n  text: "one\ntwo"\n  more: 'three\n  four'\n`,
};

describe("files are read as kubectl reads them", () => {
  test.each(Object.keys(FILES))("%s", async (name) => {
    const cwd = await tempDir();
    await writeFiles(cwd, { "in.yaml": FILES[name] });
    const args = ["patch", "--local", "-f", "in.yaml", "--type=merge", "-p", "{}", "-o", "json"];
    const env = cleanEnv(["kubernetes"]);
    const { stdout, stderr } = await startChild(toolPath("kubernetes", "kubectl"), args, { cwd, env }).exited;
    expect(stderr).toBe("");
    const theirs = JSON.parse(`[${stdout.replace(/^\}\n\{/gm, "},{")}]`);
    expect(parseManifests("in.yaml", Buffer.from(FILES[name])).map(({ object }) => object)).toEqual(theirs);
  });
});

const SECRET = "apiVersion: v1\nkind: Secret\nmetadata: {name: s}\n";
const BOMB = Array.from({ length: 9 }, (_, n) => `a${n + 1}: &a${n + 1} [${`*a${n}, `.repeat(9)}]`).join("\n");

test.each([
  { text: `${head("a")}---\n# why\napiVersion: v1\nmetadata: {name: b}\n`, line: 7, what: /has no kind/ },
  { text: "kind: ConfigMap\nmetadata: {name: b}\n", line: 1, what: /ConfigMap has no apiVersion/ },
  { text: "apiVersion: v1\nkind: Pod\nmetadata: {generateName: b-}\n", line: 1, what: /no name.*generateName/ },
  { text: `kind: List\nitems:\n- ${json("a")}\n- kind: Pod\n  apiVersion: v1\n`, line: 4, what: /Pod has no name/ },
  { text: `${json("a", 2)}\n{"kind": "Pod"}`, line: 11, what: /no apiVersion/ },
  { text: head("123"), line: 1, what: /name of this Thing is not a string/ },
  { text: head("../secrets/x"), line: 1, what: /cannot be the name/ },
  { text: "- a\n- b\n", line: 1, what: /not a Kubernetes object/ },
  { text: `${head("a")}---\n${head("b")}spec:\n\tx: 1\n`, line: 11, what: /not valid YAML/ },
  { text: `${head("a")}args: [a,\nnext: 1\n`, line: 6, what: /not valid YAML/ },
  { text: `${head("a")}x: *nowhere\n`, line: 5, what: /no earlier anchor/ },
  { text: `${head("a")}a0: &a0 x\n${BOMB}\n`, line: 12, what: /over a million/ },
  { text: `${SECRET}data: {password: hunter2!}\n`, line: 1, what: /^data.password is not base64.$/ },
  { text: SECRET.replace("Secret", "secret"), line: 1, what: /Secret's kind or apiVersion is misspelt/ },
  { text: `${SECRET}stringData: {pin: 1234}\n`, line: 1, what: /^stringData.pin is not a string.$/ },
  { text: Buffer.from(`${head("a")}text: caf\xe9\n`, "latin1"), line: 5, what: /not UTF-8/ },
])("refused with its line: $what", ({ text, line, what }) => {
  const findings = [expect.objectContaining({ at: { file: "f", line }, what: expect.stringMatching(what) })];
  expect(() => parseManifests("f", Buffer.from(text))).toThrow(expect.objectContaining({ findings }));
});

test("what the server wrote into an exported object is dropped, and a long integer is kept", () => {
  const text = `${head("a")}  uid: u\n  resourceVersion: "1"\nstatus: {a: 1}\nmax: 9223372036854775807\n`;
  expect(parseManifests("f", text)[0].object).toEqual({
    apiVersion: "example.com/v1",
    kind: "Thing",
    metadata: { name: "a" },
    max: 9223372036854775807n,
  });
});

test.each([
  ["500m", 0.5, true],
  ["1Gi", "1024Mi", true],
  ["1536Mi", "1.5Gi", true],
  ["1", 1, true],
  ["1G", "1Gi", false],
  ["1.10", "1.1", false],
  ["", "0", false],
])("the server's %s stands for %s: %s", (live, declared, same) => {
  expect(sameQuantity(live, declared)).toBe(same);
});
