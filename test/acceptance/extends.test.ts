import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { runCli } from "../support/cli.ts";
import { localRepo } from "../support/git.ts";

test("each command runs in the folder of the file that holds it", async () => {
  const dir = await localRepo({
    "shared/base.yaml": `assets: false
setup: echo FROM=$(basename "$PWD") >> "$SLIPWAY_ENV"
stages:
  - name: tool
    script: { plan: "test -f {cluster}.done || { echo new; exit 2; }", apply: "false" }
    ready: { command: "test -f {cluster}.done" }
`,
    "live/prod.slipway.yaml": `name: prod
extends: ../shared/base.yaml
stages: [{ name: tool, script: { apply: 'echo "$FROM $(basename "$PWD")" > ../shared/prod.done' } }]
`,
    ".gitignore": "*.done\n",
  });
  expect(await runCli(dir, ["apply", "--yes"], { tools: [] })).toMatchObject({ code: 0 });
  expect(readFileSync(join(dir, "shared/prod.done"), "utf8")).toBe("shared live\n");
});
