import assert from "node:assert/strict";
import { readInputs } from "../../src/inputs/read-inputs.ts";
import { commandsIn } from "../../src/event/parse.ts";
import { parseYamlDocuments } from "../../src/kube/yaml.ts";
import { classify } from "../../src/retry/classify.ts";
import { readClusters } from "../../src/spec/discover.ts";
import { readGovernance } from "../../src/spec/governance.ts";
import { memoryTree } from "../support/memory-tree.ts";

/* Inputs that are huge, or that make a backtracking matcher run for ever. Each asserts its answer. */

const LONG_NAME = "a-".repeat(100);
const spec = (more = "", stage = "terraform: {}") => `name: prod\n${more}stages: [{ name: a, ${stage} }]\n`;
const inputsOf = async (files, more?, stage?) =>
  (await readInputs(memoryTree({ "p/p.slipway.yaml": spec(more, stage), "p/main.tf": "", ...files }), "prod")).files;
const findsFileAfter = (text) => async () => {
  const files = await inputsOf({ "p/main.tf": `b = file("../read.txt")\n${text()}`, "read.txt": "" });
  assert.ok(files.includes("read.txt"));
};
const watches = (glob, name, other) => async () => {
  const files = await inputsOf({ [`w/${name}`]: "", [`w/${other}`]: "" }, `watch: ["../w/${glob}"]\n`);
  assert.deepEqual(
    files.filter((file) => file.startsWith("w/")),
    [`w/${name}`],
  );
};
const ownersOf = async (filter, path) => {
  const { governance } = await readGovernance(
    memoryTree({ OWNERS: `filters:\n  '${filter}': { approvers: [ann] }\n` }),
  );
  return governance.ownersOf(path).approvers;
};
const refusesManifest = (text) => () =>
  assert.throws(
    () => parseYamlDocuments("m.yaml", text()),
    ({ findings }) => findings[0].at.file === "m.yaml",
  );
const readsManifest = (text) => () => assert.ok(parseYamlDocuments("m.yaml", text()).documents.length > 0);
const refusesFile = (file, text) => async () => {
  const tree = memoryTree({ [file]: text() });
  const { findings } = await (file.endsWith(".slipway.yaml") ? readClusters : readGovernance)(tree);
  assert.ok(findings.length > 0 && findings.length < 300 && findings.every(({ at }) => at.file === file));
};

export const ODD_INPUTS = {
  "an OWNERS filter that nests repetitions": async () => {
    assert.deepEqual(await ownersOf("([a-z]+-?)+\\.yaml$", `${"a".repeat(200)}.json`), []);
    assert.deepEqual(await ownersOf("([a-z]+-?)+\\.yaml$", `${LONG_NAME}.yaml`), ["ann"]);
  },
  "the same behind a lookahead": async () => {
    assert.deepEqual(await ownersOf("^(?!x)([a-z]+-?)+\\.yaml$", "a.yaml"), ["ann"]);
    const refused = ({ findings }) => findings[0].at.file === "OWNERS";
    await assert.rejects(ownersOf("^(?!x)([a-z]+-?)+\\.yaml$", "a".repeat(200)), refused);
  },
  "the same in retry.on": () => {
    const policy = { on: ["(\\w+ ?)+ busy$"], never: [] };
    assert.equal(classify({ summary: `${"a".repeat(200)}!` }, policy), "permanent");
    assert.equal(classify({ summary: `${"a".repeat(200)}! It is busy` }, policy), "transient");
  },
  "a glob that nests repetitions": watches("+(*_|*-)test.tf", "a_test.tf", LONG_NAME),
  "a glob of many wildcards": watches(`${"*a".repeat(15)}*b`, `${LONG_NAME}b`, LONG_NAME),
  "a glob of many alternatives": watches(`${"{a,a}".repeat(40)}b`, `${"a".repeat(40)}b`, "a".repeat(41)),
  "a string of 12 MB in a .tf file": findsFileAfter(() => `a = "${"x".repeat(12e6)}"\n`),
  "the same, of escapes": findsFileAfter(() => `a = "${"\\n".repeat(6e6)}"\n`),
  "the same, of paths": findsFileAfter(() => `a = "${"../x".repeat(3e6)}"\n`),
  "a comment of 12 MB": findsFileAfter(() => `/* ${"x".repeat(12e6)} */\n`),
  "a heredoc of 200,000 lines": findsFileAfter(() => `a = <<E\n${"a line of ${var.x} text\n".repeat(2e5)}E\n`),
  "30,000 heredocs that never end": findsFileAfter(() =>
    Array.from({ length: 3e4 }, (_, n) => `a = <<E${n}\n`).join(""),
  ),
  "200,000 open brackets in a .tf file": findsFileAfter(() => `a = ${"file([".repeat(1e5)}`),
  "a YAML error after 200,000 blank lines": refusesManifest(() => `${"\n".repeat(2e5)}a: [\n`),
  "the same, of spaces": refusesManifest(() => `${"  \n".repeat(2e5)}a: b: c${" ".repeat(2e5)}\n`),
  "200,000 carriage returns in a manifest": readsManifest(() => `a: b${"\r".repeat(2e5)}c: d\n`),
  "a JSON manifest with 12 MB of escapes": readsManifest(() => `{"a": "${"\\n".repeat(6e6)}"}`),
  "a number of a million digits in a manifest": readsManifest(() => `a: ${"1".repeat(1e6)}\nb: ${"1".repeat(1e6)}x\n`),
  "a spec's error after 200,000 blank lines": refusesFile("p.slipway.yaml", () => `${"\n".repeat(2e5)}a: [\n`),
  "a spec of one wrong key, 100,000 times": refusesFile("p.slipway.yaml", () => "a: b\n".repeat(1e5)),
  "a CODEOWNERS of 2.8 MB with every line wrong": refusesFile("CODEOWNERS", () => "!a b c\n".repeat(4e5)),
  "the same on one line": refusesFile("CODEOWNERS", () => `* ${"b ".repeat(14e5)}`),
  "the same in one word": refusesFile("CODEOWNERS", () => `* a@${"b.".repeat(14e5)}`),
  "a command with 60,000 quotes": () => assert.equal(commandsIn(`/plan ${'"a'.repeat(3e4)}`, "/").length, 1),
};
