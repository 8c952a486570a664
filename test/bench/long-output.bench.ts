import assert from "node:assert/strict";
import { join } from "node:path";
import { actionDir } from "../support/bundle.ts";
import { cleanEnv, startChild } from "../support/child.ts";
import { localRepo } from "../support/git.ts";
import { toolPath } from "../support/tools.ts";
import { atMost } from "./measure.ts";
import { PRINT_PEAK_MEMORY } from "./peak-memory.ts";

const BYTES = 2 * 2 ** 30;
const LINES = `yes ${"x".repeat(4000)} | head -c ${BYTES}`;
const script = (prints) => ({ script: { plan: "test -f done || exit 2", apply: `${prints}; touch done` } });
const PROVISIONER = `resource "terraform_data" "a" {\n  provisioner "local-exec" {\n    command = "sh print.sh"\n  }\n}\n`;
const STAGES = {
  "a script's lines": script(`yes | head -c ${BYTES}`),
  "a script's one line": script(`head -c ${BYTES} /dev/zero`),
  "a provisioner's lines": { terraform: { binary: "tofu" } },
};

export default async function longOutput() {
  const cli = join(await actionDir(), "dist/cli.js");
  const figures = [];
  for (const [what, stage] of Object.entries(STAGES)) {
    const spec = JSON.stringify({ name: "prod", assets: false, stages: [{ name: "a", ...stage }] });
    const cwd = await localRepo({ "prod.slipway.yaml": spec, "main.tf": PROVISIONER, "print.sh": LINES });
    const args = [...PRINT_PEAK_MEMORY, cli, "apply", "--yes", "--json"];
    const { stdout, stderr } = await startChild(toolPath("node24", "node"), args, { cwd, env: cleanEnv() }).exited;
    assert.equal(JSON.parse(stdout).clusters[0].result, "applied", stdout);
    const peakKb = Number(stderr.trimEnd().split("\n").at(-1));
    figures.push(atMost(`Peak memory in MB of an apply that prints 2 GB, as ${what}`, peakKb >> 10, 512));
  }
  return figures;
}
