// The Node that runs the action's steps. A test run starts it some thousand times, so there it is tuned for short runs.
import { existsSync } from "node:fs";
import { rename, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { withLock } from "../../scripts/tools/lock.js";
import { runQuietly } from "../../scripts/tools/programs.js";
import { toolPath } from "./tools.ts";

/** A run is too short for V8's optimisers to pay. With `--no-lazy`, the compile cache holds every function. */
const SHORT_RUN = [
  "--max-opt=0",
  "--liftoff-only",
  "--single-threaded-gc",
  "--min-semi-space-size=16",
  "--no-lazy",
  "--no-flush-bytecode",
];

/** Those that every run loads, and that a snapshot can hold. */
const BUILTINS = "assert child_process crypto fs/promises module net os stream timers/promises zlib".split(" ");

let snapshot: Promise<string> | undefined;

/** The program and its flags. The demo takes its own Node, to start sooner. Benchmarks and `act` set no flag. */
export async function runnerNode(): Promise<string[]> {
  const { SLIPWAY_TEST_RUN, SLIPWAY_OWN_NODE } = process.env;
  if (SLIPWAY_OWN_NODE) return [process.execPath];
  const node = toolPath("node24", "node");
  if (!SLIPWAY_TEST_RUN) return [node];
  snapshot ??= buildSnapshot(node, join(SLIPWAY_TEST_RUN, "node.snapshot"));
  return [node, ...SHORT_RUN, `--snapshot-blob=${await snapshot}`];
}

/** A runner's Node has a start-up snapshot built in. conda-forge's has none, and compiles its own modules each time. */
function buildSnapshot(node: string, file: string): Promise<string> {
  return withLock(`${file}.lock`, async () => {
    if (existsSync(file)) return file;
    await writeFile(`${file}.cjs`, BUILTINS.map((name) => `require("node:${name}");\n`).join(""));
    await runQuietly(node, [...SHORT_RUN, `--snapshot-blob=${file}.partial`, "--build-snapshot", `${file}.cjs`]);
    await rename(`${file}.partial`, file);
    return file;
  });
}
