import { expect, test } from "vitest";
import { changingAssets, trafficOfRun } from "../support/merge-traffic.ts";
import { addFinishedThreads, threadsAtTip } from "../support/old-ledger.ts";
import { startWorld } from "../support/world.ts";

test("a merge takes four pushes, with which an old ledger shrinks, and a late command still finds its record", async () => {
  const world = await startWorld();
  const { github } = world;
  const old = await world.open({ "README.md": "# Clusters\n" });
  await world.say(old, "bob", "/help");
  github.merge(old);
  addFinishedThreads(
    github,
    Array.from({ length: 300 }, (_, index) => 1001 + index),
  );

  const push = github.merge(await world.approved(changingAssets(world, 1)));
  const { rest, git, pushes, operations } = await trafficOfRun(world, push);
  expect(operations.filter((one) => one === "issues/list-comments-for-repo")).toHaveLength(1);
  expect(rest).toBeLessThanOrEqual(10);
  expect(git).toBeLessThanOrEqual(24);
  expect([pushes, threadsAtTip(github)]).toEqual([4, [`threads/0/${push.number}.json`]]);

  const replies = github.botComments(old).length;
  const { code, log } = await world.say(old, "carol", "/unhold");
  expect(code, log).toBe(0);
  // The old `/help` is not answered again.
  expect(github.botComments(old).slice(replies)).toEqual([expect.not.stringContaining("/ok-to-test")]);
});
