import { readdirSync, readFileSync } from "node:fs";
import { posix } from "node:path";
import ts from "typescript";
import { expect, test } from "vitest";

/** Each step may import those to its left. */
const STEPS = ["event", "spec", "inputs", "plan", "gate", "safety", "apply", "assets", "report"];
const BASE = ["lib", "model", "retry"];
const UNDER_ADAPTERS = [...BASE, "system"];
const ENTRIES = ["action.ts", "post.ts", "cli.ts"];

const MAY_IMPORT = {
  lib: [],
  model: ["lib"],
  retry: ["lib", "model"],
  state: ["lib", "model"],
  system: ["lib", "model"],
  ...Object.fromEntries(STEPS.map((step, i) => [step, [...BASE, "state", ...STEPS.slice(0, i)]])),
  flows: [...BASE, "state", ...STEPS],
  engines: [...UNDER_ADAPTERS, "kube"],
  kube: UNDER_ADAPTERS,
  ledger: UNDER_ADAPTERS,
  github: UNDER_ADAPTERS,
};

/** An entry is its file, and the folder of the same name, which it loads only when there is work. */
const isEntry = (top) => ENTRIES.includes(top) || ENTRIES.includes(`${top}.ts`);

/** Paths are relative to src/. */
function mayImport(from, to) {
  const [source, target] = [from.split("/"), to.split("/")];
  if (target[0] === "..") return isEntry(source[0]) && to === "../package.json";
  if (isEntry(source[0])) return !ENTRIES.includes(to);
  if (source[0] !== target[0]) return MAY_IMPORT[source[0]].includes(target[0]);
  const [sourceEngine, targetEngine] = [source, target].map(
    (parts) => parts[0] === "engines" && parts.length > 2 && parts[1],
  );
  return !sourceEngine || !targetEngine || sourceEngine === targetEngine;
}

function importsIn(file, text) {
  return ts
    .preProcessFile(text)
    .importedFiles.filter(({ fileName }) => fileName.startsWith("."))
    .map(({ fileName }) => posix.join(posix.dirname(file), fileName));
}

function breaches(file, text) {
  const [top] = file.split("/");
  if (!isEntry(top) && !(top in MAY_IMPORT)) return [`${file} has no place in the import rule`];
  return importsIn(file, text)
    .filter((target) => !mayImport(file, target))
    .map((target) => `${file} may not import ${target}`);
}

function findCycles(sources) {
  const cycles = [];
  const finished = new Set();
  const visit = (file, path) => {
    if (path.includes(file)) return void cycles.push([...path.slice(path.indexOf(file)), file].join(" → "));
    if (finished.has(file) || !(file in sources)) return;
    for (const target of importsIn(file, sources[file])) visit(target, [...path, file]);
    finished.add(file);
  };
  for (const file of Object.keys(sources)) visit(file, []);
  return cycles;
}

/** The names that several files give to a type, or export. */
function findSharedNames(sources) {
  const files = new Map();
  for (const [file, text] of Object.entries(sources)) {
    const declarations = /^(?:(?:export )?(?:interface|type|class)|export (?:async )?(?:function\*?|const)) (\w+)/gm;
    for (const [, name] of text.matchAll(declarations)) files.set(name, new Set([...(files.get(name) ?? []), file]));
  }
  return [...files].filter(([, own]) => own.size > 1).map(([name, own]) => `${name}: ${[...own].join(", ")}`);
}

const src = new URL("../src/", import.meta.url);
const sources = Object.fromEntries(
  readdirSync(src, { recursive: true })
    .filter((file) => file.endsWith(".ts"))
    .map((file) => [file, readFileSync(new URL(file, src), "utf8")]),
);

test("the source keeps the import rule", () => {
  expect(Object.keys(sources)).toContain("model/forge.ts");
  expect(Object.entries(sources).flatMap(([file, text]) => breaches(file, text))).toEqual([]);
});

test("the source has no import cycle", () => {
  expect(findCycles(sources)).toEqual([]);
});

test("a cycle of types is a cycle", () => {
  const cyclic = { "a.ts": 'import type { B } from "./b.ts";', "b.ts": 'import type { A } from "./a.ts";' };
  expect(findCycles(cyclic)).toEqual(["a.ts → b.ts → a.ts"]);
});

test("each type and each export has a name of its own", () => {
  expect(findSharedNames(sources)).toEqual([]);
  expect(findSharedNames({ "a.ts": "interface A {}", "b.ts": "export type A = 1;" })).toEqual(["A: a.ts, b.ts"]);
});

test.each([
  ["model/a.ts", 'import { b } from "../retry/b.ts";'],
  ["spec/a.ts", 'import type { B } from "../plan/b.ts";'],
  ["gate/a.ts", 'export * from "../system/b.ts";'],
  ["flows/a.ts", 'const b = await import("../github/b.ts");'],
  ["ledger/a.ts", 'type B = import("../gate/b.ts").B;'],
  ["engines/helm/a.ts", 'import "../terraform/b.ts";'],
  ["report/a.ts", 'import "../cli/b.ts";'],
  ["post.ts", 'import "./action.ts";'],
  ["cli.ts", 'import "../test/support/git.ts";'],
  ["utils/a.ts", ""],
])("the rule refuses %s: %s", (file, text) => {
  expect(breaches(file, text)).toHaveLength(1);
});
