import { spawn } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { expect, test } from "vitest";
import { toolPath } from "../support/tools.ts";
import { SCHEDULES } from "./search.ts";

const SIMULATE = join(import.meta.dirname, "../../scripts/simulate.js");

// Through `npm run simulate`, because bundled code runs a schedule faster than vitest's modules do, and
// on the action's own Node, which is faster than Node 20.
test("Slipway keeps its promises in every schedule", { timeout: 1_800_000 }, async () => {
  const search = spawn(toolPath("node24", "node"), [SIMULATE, String(SCHEDULES)]);
  const [[code], stdout, stderr] = await Promise.all([once(search, "exit"), text(search.stdout), text(search.stderr)]);
  const count = SCHEDULES.toLocaleString("en-US");
  expect(code, stdout + stderr).toBe(0);
  expect(stdout).toMatch(new RegExp(`^${count} of ${count} schedules in \\d+ s, 0 failed$`, "m"));
});
