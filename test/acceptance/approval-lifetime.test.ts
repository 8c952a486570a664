import { expect, test } from "vitest";
import { startReview } from "../support/review.ts";
import { root } from "../support/world.ts";

test("approved pull requests that edit one file apply with no second approval, and so does a revert", async () => {
  const world = await startReview();
  const { github, run } = world;
  const main = (a, b) => ({ "prod/main.tf": root({ a, between: "1", b }) });
  await world.ship({ ...world.clusterFiles({}), ...main("1", "1") });
  const both = async (...changes) => [await world.approved(changes[0]), await world.approved(changes[1])];
  const succeeds = async (event) => {
    const { code, log } = await run(event);
    expect(code, log).toBe(0);
  };

  // Each merge's run ends before the next merge.
  for (const number of await both(main("2", "1"), main("1", "2"))) await succeeds(github.merge(number));
  expect(world.inputs()).toEqual({ a: "2", between: "1", b: "2" });

  // Both are merged before either run, and the later one's run comes first. One of them is a revert.
  const numbers = await both(main("1", "2"), main("2", "3"));
  const merges = numbers.map((number) => github.merge(number, { method: "squash" }));
  for (const merge of merges.reverse()) await succeeds(merge);
  expect(world.inputs()).toEqual({ a: "1", between: "1", b: "3" });
  for (const number of numbers) expect(world.lastComment(number)).toMatch(/^## Applied/);
});

test("two approved pull requests whose runs overlap both apply", async () => {
  const world = await startReview();
  const { github, run } = world;
  await world.ship(world.clusterFiles({ a: "1" }));
  const numbers = [
    await world.approved({ "prod/main.tf": root({ a: "2" }) }),
    await world.approved({ "prod/more.tf": 'resource "terraform_data" "b" { input = "1" }\n' }),
  ];

  const runs = await Promise.all(numbers.map((number) => github.merge(number)).map((merge) => run(merge)));
  for (const { code, log } of runs) expect(code, log).toBe(0);
  expect(world.inputs()).toEqual({ a: "2", b: "1" });
});

test("the merge queue gets each pull request's gate, and its batch applies in one push", async () => {
  const world = await startReview();
  const { github, run } = world;
  const first = await world.approved(world.clusterFiles({ a: "1" }));
  const second = await world.open(world.clusterFiles({ b: "1" }, { name: "staging" }));

  const group = github.enqueue([first, second], { method: "squash" });
  await run(group);
  expect(world.gate(group.sha)).toBe("pending");
  await world.say(second, "bob", "/approve");
  await run(group);
  expect(world.gate(group.sha)).toBe("success");
  expect(world.state()).toEqual({});

  await run(group.land());
  expect([world.inputs(), world.inputs("staging")]).toEqual([{ a: "1" }, { b: "1" }]);
});
