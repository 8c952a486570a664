import { ESLint } from "eslint";
import { expect, test } from "vitest";
import { PROJECT } from "../support/example.ts";

const eslint = new ESLint({ cwd: PROJECT });
const HEAD = `import type { Stage } from "../model/cluster.ts";
import type { ClusterRecord } from "../model/ledger.ts";
declare const record: ClusterRecord, stage: Stage;`;

/** The type-aware rules need a file of the project, whose text is replaced. */
async function brokenRules(filePath, line) {
  const [{ messages }] = await eslint.lintText(`${HEAD}\n${line}\n`, { filePath });
  return messages.map(({ ruleId }) => ruleId).filter((rule) => !rule || rule.startsWith("slipway/"));
}

test.each([
  ["src/gate/gate.ts", "export const a = { ...record, parked: undefined };", ["slipway/records-in-state"]],
  ["src/state/lock.ts", "export const a = { ...record, parked: undefined };", []],
  ["src/gate/gate.ts", 'export const a = stage.engine.kind === "terraform";', ["slipway/engine-traits"]],
  ["src/gate/gate.ts", "switch (stage.engine.kind) { default: }", ["slipway/engine-traits"]],
  ["src/spec/rules.ts", 'export const a = stage.engine.kind === "terraform";', []],
])("in %s, %s breaks %j", async (file, line, rules) => {
  expect(await brokenRules(file, line)).toEqual(rules);
});
