import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { COMMANDS } from "../../src/event/commands.ts";
import { readGovernance } from "../../src/spec/governance.ts";
import { rulesFor } from "../../src/spec/rules.ts";
import { fencedIn, PROJECT } from "../support/example.ts";
import { memoryTree } from "../support/memory-tree.ts";

test("the manual's policy is valid", async () => {
  const [text] = fencedIn("docs/policy.md", "yaml");
  const { governance, findings } = await readGovernance(memoryTree({ ".github/slipway.yaml": text }));
  expect(findings).toEqual([]);
  expect(rulesFor(governance.policy, "prod-eu", ["renovate[bot]"]).approvals).toBe(2);
  expect(rulesFor(governance.policy, "dev", ["renovate[bot]"]).approvals).toBe(0);
});

test.each(COMMANDS)("the manual has /$name", ({ name, usage }) => {
  const manual = readFileSync(join(PROJECT, "docs/commands.md"), "utf8");
  expect(manual).toContain(`\`/${name}`);
  for (const flag of usage.match(/--[\w-]+/g) ?? []) expect(manual).toContain(flag);
});
