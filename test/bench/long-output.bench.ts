import assert from "node:assert/strict";
import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { actionDir } from "../support/bundle.ts";
import { cleanEnv, startChild } from "../support/child.ts";
import { localRepo } from "../support/git.ts";
import { tempDir } from "../support/temp.ts";
import { root } from "../support/terraform-root.ts";
import { toolPath } from "../support/tools.ts";
import { atMost } from "./measure.ts";
import { PRINT_PEAK_MEMORY } from "./peak-memory.ts";

const BYTES = 2 * 2 ** 30;
const script = (prints) => ({ script: { plan: "test -f done || exit 2", apply: `${prints}; touch done` } });
const EVENT = JSON.stringify({ "@message": "x".repeat(1000), type: "provision_progress" });
/** OpenTofu itself takes a quarter of an hour to pass 2 GB on, so this prints a provisioner's events before it starts. */
const wrapper = () => `#!/bin/sh
[ "$1" != apply ] || yes '${EVENT}' | head -n ${Math.ceil(BYTES / EVENT.length)}
exec ${toolPath("opentofu", "tofu")} "$@"
`;
const STAGES = {
  "a script's lines": script(`yes | head -c ${BYTES}`),
  "a script's one line": script(`head -c ${BYTES} /dev/zero`),
  "an engine's events": { terraform: { binary: "tofu" } },
};

export default async function longOutput() {
  const cli = join(await actionDir(), "dist/cli.js");
  const [bin, env] = [await tempDir(), cleanEnv()];
  await writeFile(join(bin, "tofu"), wrapper(), { mode: 0o755 });
  env.PATH = `${bin}:${env.PATH}`;
  const figures = [];
  for (const [what, stage] of Object.entries(STAGES)) {
    const spec = JSON.stringify({ name: "prod", assets: false, stages: [{ name: "a", ...stage }] });
    const cwd = await localRepo({ "prod.slipway.yaml": spec, "main.tf": root({ a: "1" }) });
    const args = [...PRINT_PEAK_MEMORY, cli, "apply", "--yes", "--json"];
    const { stdout, stderr } = await startChild(toolPath("node24", "node"), args, { cwd, env }).exited;
    assert.equal(JSON.parse(stdout).clusters[0].result, "applied", stdout);
    const peakKb = Number(stderr.trimEnd().split("\n").at(-1));
    figures.push(atMost(`Peak memory in MB of an apply that prints 2 GB, as ${what}`, peakKb >> 10, 512));
  }
  return figures;
}
