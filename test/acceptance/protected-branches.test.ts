import { existsSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { runCli } from "../support/cli.ts";
import { tempDir, writeFiles } from "../support/temp.ts";
import { startWorld } from "../support/world.ts";

/** Clusters that copy their file `wanted` into the cloud and into an asset. They need no approval. */
async function startCopyingWorld() {
  const world = await startWorld({ tools: [], files: { ".github/slipway.yaml": "rules: [{ approvals: 0 }]" } });
  const cluster = (name, more = {}) => {
    const [live, planned] = [join(world.dir, name), join(world.dir, "planned")];
    const script = {
      plan: `touch ${planned}; cmp -s wanted ${live} || { echo differs; exit 2; }`,
      apply: `cp wanted ${live}; cp wanted made`,
    };
    const spec = { name, stages: [{ name: "copy", script }], assets: { dir: "assets", files: ["made"] }, ...more };
    return { [`${name}/cluster.slipway.yaml`]: JSON.stringify(spec), [`${name}/wanted`]: "1" };
  };
  return { ...world, cluster, engineRan: () => existsSync(join(world.dir, "planned")) };
}

test("the assets of all clusters wait in one pull request, whose gate the same run sets", async () => {
  const { github, open, run, cluster } = await startCopyingWorld();
  github.protect("main", "ruleset");
  github.allowActionsToOpenPulls();
  const land = async (files) => {
    const { code, log } = await run(github.merge(await open(files)));
    expect(code, log).toBe(0);
  };
  await land({ ...cluster("prod"), ...cluster("staging"), ...cluster("dev", { assets: false }) });
  const [pull, ...others] = github.pulls().filter((one) => one.open);
  expect([github.gate(pull.number)?.state, others]).toEqual(["success", []]);

  const queued = github.enqueue([pull.number], { method: "squash" });
  await run(queued);
  expect(github.gate(queued.sha).state).toBe("success");
  queued.land();
  expect(github.paths().filter((path) => /made$|^dev\/assets/.test(path))).toEqual([
    "prod/assets/files/prod/made",
    "staging/assets/files/staging/made",
  ]);
});

test("a branch or a rule that keeps the ledger from being written is named before any engine runs", async () => {
  const { github, run, cluster, engineRan } = await startCopyingWorld();
  const opened = github.openPull(cluster("prod"));
  const refusal = async () => {
    const { code, log } = await run(opened);
    expect([code, engineRan(), github.gate(opened.number)?.state === "pending"], log).toEqual([1, false, false]);
    return log;
  };
  github.push({}, { branch: "slipway" });
  expect(await refusal()).toContain('Rename or delete the branch "slipway"');
  github.deleteBranch("slipway");
  github.protect("slipway/ledger", "update");
  expect(await refusal()).toContain("A rule restricts updates");
});

test("a git that is too old is named at the start, by the action and by the CLI", async () => {
  const { github, run, cluster } = await startCopyingWorld();
  const bin = await tempDir();
  await writeFiles(bin, { git: '#!/bin/sh\n[ "$1" = --version ] && echo "git version 2.25.1" || exit 129\n' });
  const env = { PATH: `${bin}:${process.env.PATH}` };
  const words = (needed) => `is version 2.25.1, and Slipway needs ${needed} or newer`;
  expect(await run(github.openPull(cluster("prod")), { env })).toMatchObject({
    code: 1,
    log: expect.stringContaining(words("2.39")),
  });
  expect((await runCli(bin, ["validate"], { env, tools: [] })).stderr).toContain(words("2.31"));
});
