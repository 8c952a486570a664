import { existsSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { marking, policyOf, startReview } from "../support/review.ts";

test("no code of a fork runs before /ok-to-test, and a later commit needs another", async () => {
  const world = await startReview();
  const { github, run, say } = world;
  const [first, second] = ["first", "second"].map((name) => join(world.dir, name));
  const opened = github.openPull(world.clusterFiles({ a: "1" }, { spec: marking(first) }), { by: "olga", fork: true });
  const { number } = opened;

  const readOnly = await run(opened);
  expect([readOnly.code, world.gate(number)]).toEqual([0, undefined]);
  expect(readOnly.summary).toContain("/ok-to-test SHA");
  github.comment(number, "olga", `/ok-to-test ${opened.payload.pull_request.head.sha}`);
  await say(number, "bob", "/ok-to-test");
  expect(github.labels(number)).toEqual(["needs-ok-to-test"]);
  expect(existsSync(first)).toBe(false);

  const [vouch] = /\/ok-to-test [0-9a-f]{40}/.exec(world.planComment(number));
  await say(number, "bob", vouch);
  expect(existsSync(first)).toBe(true);
  await say(number, "bob", "/approve");
  expect(world.gate(number)).toBe("success");

  await run(github.asTarget(github.pushToPull(number, world.clusterFiles({ a: "1" }, { spec: marking(second) }))));
  await say(number, "bob", `${vouch}\n/plan\n/approve`);
  expect([world.gate(number), existsSync(second)]).toEqual(["pending", false]);

  await say(number, "bob", "/ok-to-test");
  expect([world.gate(number), existsSync(second)]).toEqual(["pending", true]);
  github.advance(60);
  // The review's own run cannot write, so the next one takes it in.
  expect((await run(github.review(number, "bob", "approved"))).code).toBe(0);
  expect((await run(github.merge(number))).outputs.result).toBe("applied");
});

test("Dependabot's pull request is planned by /plan, and a rule for its author lets it apply unreviewed", async () => {
  const world = await startReview(policyOf({ authors: ["dependabot[bot]"], approvals: 0 }));
  const { github, run } = world;
  const mark = join(world.dir, "ran");
  const opened = github.openPull(world.clusterFiles({ a: "1" }, { spec: marking(mark) }), { by: "dependabot[bot]" });

  const { code, summary } = await run(opened);
  expect([code, existsSync(mark)]).toEqual([0, false]);
  for (const text of [summary, world.planComment(opened.number)]) expect(text).toContain("/plan");
  await world.say(opened.number, "alice", "/plan");
  expect(github.gate(opened.number)).toMatchObject({ state: "success", description: "No approval needed" });
  await run(github.merge(opened.number));
  expect(world.inputs()).toEqual({ a: "1" });

  expect(world.gate(await world.open(world.clusterFiles({ a: "2" })))).toBe("pending");
});
