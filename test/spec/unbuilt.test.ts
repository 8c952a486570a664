import { expect, test } from "vitest";
import { readClusters } from "../../src/spec/discover.ts";
import { readGovernance } from "../../src/spec/governance.ts";
import { UNBUILT } from "../../src/spec/unbuilt.ts";
import { memoryTree } from "../support/memory-tree.ts";

async function refusals(row, value) {
  const data = row.at.split(".").reduceRight((inner, key) => (key === "*" ? [inner] : { [key]: inner }), value);
  const [file, read] = row.in === "spec" ? ["a.slipway.yaml", readClusters] : [".github/slipway.yaml", readGovernance];
  const { findings } = await read(memoryTree({ [file]: JSON.stringify(data) }));
  return findings.filter(({ what }) => what.includes("does not support")).map(({ at }) => at.key);
}

test.each(UNBUILT)("$at is refused in a $in", async (row) => {
  expect(await refusals(row, "anything")).toEqual([row.at.replace(".*", "[0]")]);
  if (row.except) expect(await refusals(row, row.except)).toEqual([]);
});
