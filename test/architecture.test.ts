import { existsSync, readdirSync, readFileSync } from "node:fs";
import { expect, test } from "vitest";

const at = (path) => new URL(`../${path}`, import.meta.url);
const page = readFileSync(at("docs/architecture.md"), "utf8");

test("every source file that the architecture page names exists", () => {
  const files = page.match(/(?<=`)[\w/-]+(?:\.test)?\.ts(?=`)/g);
  expect(files.length).toBeGreaterThan(50);
  expect(files.filter((file) => !existsSync(at(file.startsWith("test/") ? file : `src/${file}`)))).toEqual([]);
});

test("the diagram has the states of stateOf, and each arrow is a transition", () => {
  const source = readdirSync(at("src/state"))
    .map((file) => readFileSync(at(`src/state/${file}`), "utf8"))
    .join("\n");
  const arrows = [...page.matchAll(/^ +(\w+) --> \w+: (\w+)/gm)];
  const states = /type ClusterState =([^;]+)/.exec(source)[1].match(/[a-z-]+/g);
  expect(new Set(arrows.map(([, from]) => from.replace(/[A-Z]/g, (one) => `-${one.toLowerCase()}`)))).toEqual(
    new Set(states),
  );
  expect(arrows.map(([, , name]) => name).filter((name) => !source.includes(`export function ${name}(`))).toEqual([]);
});
