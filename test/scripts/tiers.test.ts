import { fileURLToPath } from "node:url";
import { expect, test } from "vitest";
import { findTiers } from "../../scripts/tiers.js";
import { tempDir, writeFiles } from "../support/temp.ts";

test("a test file is in the unit tier unless it can reach a program or a socket, mocks a module, or is slow", async () => {
  const dir = await tempDir();
  await writeFiles(dir, {
    "src/shell.ts": 'import {\n  spawn,\n} from "node:child_process";\n',
    "src/pure.ts": 'import type { Shell } from "./shell.ts";\nimport "./pure.ts";\n',
    "test/support/tool.ts": 'export * from "../../src/shell.ts";\n',
    "test/pure.test.ts": 'import { decide } from "../src/pure.ts";\n',
    "test/deep/tool.test.ts": 'import { spawn } from "../support/tool.ts";\n',
    "test/server.test.ts": 'import { createServer } from "node:http";\n',
    "test/mock.test.ts": 'vi.mock("../src/pure.ts");\n',
    "test/odd-seeds.test.ts": "",
    "test/node/in-no-tier.test.ts": "",
  });
  expect(findTiers(dir)).toEqual({
    unit: ["test/pure.test.ts"],
    integration: ["test/deep/tool.test.ts", "test/mock.test.ts", "test/odd-seeds.test.ts", "test/server.test.ts"],
  });
});

test("the stories and the tests of the pure folders are all in the unit tier", () => {
  const { integration } = findTiers(fileURLToPath(new URL("../..", import.meta.url)));
  expect(integration.filter((path) => /^test\/(?:stories|gate|state|model|report)\//.test(path))).toEqual([]);
});
