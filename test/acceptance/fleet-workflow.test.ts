import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { runWorkflow } from "../support/act.ts";
import { PROJECT } from "../support/example.ts";
import { tempDir, writeFiles } from "../support/temp.ts";
import { startWorld } from "../support/world.ts";

const workflow = readFileSync(join(PROJECT, "examples/workflows/fleet.yml"), "utf8");
const POLICY = { ".github/slipway.yaml": 'rules: [{ environment: "{cluster}", planEnvironment: "{cluster}-plan" }]' };
const LONG = 600_000;

async function acting(github, event, options) {
  const { code, log } = await runWorkflow(github, event, workflow, options);
  expect(code, log).toBe(0);
  return log;
}

test(
  "act runs the fleet workflow on five clusters in two waves, from pull request to assets",
  async () => {
    const world = await startWorld({ files: POLICY });
    const { github } = world;
    const [first, second] = [
      ["dev", "staging"],
      ["prod-a", "prod-b", "prod-c"],
    ];
    const order = join(world.dir, "order");
    const setup = `if [ $SLIPWAY_PHASE = apply ]; then echo $SLIPWAY_CLUSTER >> ${order}; fi`;
    const files = [...first, ...second].map((name) =>
      world.clusterFiles({ a: name }, { name, spec: { setup, ...(second.includes(name) && { after: first }) } }),
    );
    const opened = github.openPull(Object.assign({}, ...files));
    await acting(github, opened);
    expect(github.botComments(opened.number)).toHaveLength(1);
    for (const name of [...first, ...second]) expect(world.planComment(opened.number)).toContain(name);

    github.advance(60);
    expect(await acting(github, github.comment(opened.number, "bob", "/approve"))).not.toContain("Slipway/report");
    expect(github.gate(opened.number).state).toBe("success");
    await acting(github, github.merge(opened.number));

    for (const name of [...first, ...second]) {
      expect(world.inputs(name)).toEqual({ a: name });
      expect(github.paths()).toContainEqual(expect.stringMatching(`^${name}/assets/.*/outputs.json$`));
      expect(world.lastComment(opened.number)).toContain(name);
    }
    const waves = readFileSync(order, "utf8")
      .trim()
      .split("\n")
      .map((name) => Number(second.includes(name)));
    expect(waves).toEqual(waves.toSorted());
    // The plan, and the outcome.
    expect(github.botComments(opened.number)).toHaveLength(2);
  },
  LONG,
);

test(
  "a fourth wave is left to a run that the workflow starts itself, under the pull request's approval",
  async () => {
    const world = await startWorld();
    const { github } = world;
    const names = ["one", "two", "three", "four"];
    const files = names.map((name, at) =>
      world.clusterFiles({ a: "1" }, { name, spec: { after: names.slice(0, at) } }),
    );
    const number = await world.approved(Object.assign({}, ...files));
    const bin = await tempDir();
    await writeFiles(bin, { gh: `#!/bin/sh\nprintf '%s\\n' "$@" > ${bin}/args\n` });

    await acting(github, github.merge(number), { bin });
    expect(names.map((name) => world.inputs(name).a)).toEqual(["1", "1", "1", undefined]);
    const args = readFileSync(join(bin, "args"), "utf8").trim().split("\n");
    expect(args.slice(0, -1)).toEqual([
      "workflow",
      "run",
      "slipway.yml",
      "--repo",
      `${github.serverUrl}/acme/infra`,
      "--raw-field",
    ]);

    await acting(github, github.dispatch({ inputs: { resume: args.at(-1).replace("resume=", "") } }));
    expect(world.inputs("four")).toEqual({ a: "1" });
    expect(world.lastComment(number)).toContain("four");
    expect(github.issues()).toEqual([]);
  },
  LONG,
);
