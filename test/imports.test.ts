import { readdirSync, readFileSync } from "node:fs";
import { posix } from "node:path";
import ts from "typescript";
import { expect, test } from "vitest";

/** Each step may import those to its left. */
const STEPS = ["event", "spec", "plan", "gate", "apply", "assets", "report"];
const UNDER_ADAPTERS = ["model", "retry", "system"];
const ENTRIES = ["action.ts", "post.ts", "cli.ts"];

const MAY_IMPORT = {
  model: [],
  retry: ["model"],
  system: ["model"],
  ...Object.fromEntries(STEPS.map((step, i) => [step, ["model", "retry", ...STEPS.slice(0, i)]])),
  flows: ["model", "retry", ...STEPS],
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

function breaches(file, text) {
  const [top] = file.split("/");
  if (!isEntry(top) && !(top in MAY_IMPORT)) return [`${file} has no place in the import rule`];
  return ts
    .preProcessFile(text)
    .importedFiles.filter(({ fileName }) => fileName.startsWith("."))
    .map(({ fileName }) => posix.join(posix.dirname(file), fileName))
    .filter((target) => !mayImport(file, target))
    .map((target) => `${file} may not import ${target}`);
}

test("the source keeps the import rule", () => {
  const src = new URL("../src/", import.meta.url);
  const files = readdirSync(src, { recursive: true }).filter((file) => file.endsWith(".ts"));
  expect(files).toContain("model/forge.ts");
  expect(files.flatMap((file) => breaches(file, readFileSync(new URL(file, src), "utf8")))).toEqual([]);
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
