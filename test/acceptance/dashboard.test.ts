import { expect, test } from "vitest";
import { runCli } from "../support/cli.ts";
import { readDashboard, tableRows } from "../support/dashboard.ts";
import { git } from "../support/git.ts";
import { tempDir } from "../support/temp.ts";
import { startWorld } from "../support/world.ts";

test("the dashboard, /status, slipway status and slipway log agree on who approved what, and on what waits", async () => {
  const world = await startWorld({ files: { ".github/slipway.yaml": "dashboard: true\n" }, tools: ["opentofu"] });
  const { github, clusterFiles } = world;
  const first = await world.merged(clusterFiles({ a: "1" }));
  const merge = github.tip();
  await world.run(first);
  const { number, rows } = readDashboard(github);
  const applied = {
    state: "Applied",
    version: merge.slice(0, 7),
    last: `#${first.number}, approved by \`bob\``,
  };
  expect(rows).toEqual({ prod: { ...applied, waits: "" } });

  await world.say(number, "bob", "/freeze prod the sale");
  const second = await world.ship(clusterFiles({ a: "2" }));
  const waiting = readDashboard(github).rows;
  expect(waiting.prod).toEqual({ ...applied, state: "Waiting", waits: expect.stringContaining("`/unfreeze prod`") });
  await world.say(second.number, "alice", "/status");
  expect(tableRows(world.lastComment(second.number))).toEqual(waiting);

  const clone = await tempDir();
  git(clone, ["clone", github.dir, "."]);
  const slipway = (...args) => runCli(clone, args, { tools: [] });
  expect(JSON.parse((await slipway("status", "prod", "--json")).stdout).clusters).toMatchObject([
    {
      state: "due",
      why: "postponed",
      waits: [{ kind: "freeze", by: "bob" }],
      next: [{ command: ["unfreeze", "prod"] }],
    },
  ]);

  await world.say(number, "bob", "/unfreeze prod");
  expect(world.inputs()).toEqual({ a: "2" });
  expect(readDashboard(github).rows.prod).toMatchObject({ state: "Applied", waits: "" });
  expect((await slipway("status")).stdout).toContain(`Last change: #${second.number}, approved by bob.`);
  expect((await slipway("log")).stdout).toMatch(
    new RegExp(
      `^\\d{4}-.* UTC  prod  applied  \\w{7}  #${second.number}, approved by bob, in run \\d+\n    update infra/terraform_data.a\n`,
    ),
  );
  expect(JSON.parse((await slipway("log", "prod", "--json")).stdout).applies).toMatchObject([
    { threads: [{ number: second.number, approvedBy: ["bob"] }], changes: [{ action: "update", done: true }] },
    { threads: [{ number: first.number, approvedBy: ["bob"] }], changes: [{ action: "create", done: true }] },
  ]);
  expect(await slipway("log", "prdo")).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('no cluster named "prdo"'),
  });
});
