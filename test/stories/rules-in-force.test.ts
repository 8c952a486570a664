import { describe, expect, test } from "vitest";
import { clusterFiles, policyOf, startStory } from "./harness/story.ts";

const renamed = (resources) => clusterFiles(resources, { spec: { name: "live", renamedFrom: "prod" } });
const blockersIn = ({ results }) => results.flatMap(({ blockers }) => blockers.map(({ kind }) => kind));
const protectedIn = ({ results }) => results[0].stages.flatMap(({ changes }) => changes.map((one) => one.protected));

/** prod runs with `a = 1`, and only then gets these rules. */
async function running(...rules) {
  const story = startStory();
  await story.ship(clusterFiles({ a: "1" }));
  await story.run(story.github.push(policyOf(...rules)));
  return story;
}

async function merge(story, changes, pull?) {
  const number = await story.approved(changes, pull);
  return { number, ...(await story.run(story.github.merge(number))) };
}

describe("a renamed cluster", () => {
  test.each(["prod", "live"])("needs the /lgtm and the /apply of the rule for %s", async (clusters) => {
    const story = await running({ clusters, apply: "manual", requireLgtm: true });
    const { number, ...merged } = await merge(story, renamed({ a: "2" }));
    expect(blockersIn(merged)).toEqual(["needs-lgtm", "needs-apply"]);
    expect(blockersIn(await story.say(number, "bob", "/lgtm"))).toEqual(["needs-apply"]);
    expect(story.inputs()).toEqual({ a: "1" });
    await story.say(number, "bob", "/apply");
    expect(story.inputs()).toEqual({ a: "2" });
  });

  test("says before the merge that it waits for /apply", async () => {
    const story = await running({ clusters: "prod", apply: "manual" });
    expect(story.planComment(await story.approved(renamed({ a: "2" })))).toContain("`/apply");
  });

  test("keeps the environment of its old name", async () => {
    const story = await running();
    const number = await story.approved(renamed({ a: "2" }));
    story.github.push(policyOf({ clusters: "prod", environment: "{cluster}" }));
    const { work } = await story.route(story.github.merge(number));
    expect(work).toMatchObject([{ cluster: "live", phase: "apply", environment: "prod" }]);
  });
});

describe("/apply", () => {
  test("does not count for a pull request that is merged after it", async () => {
    const story = await running({ apply: "manual" });
    const first = await merge(story, clusterFiles({ a: "2" }));
    story.cloud.failNext("apply");
    expect((await story.say(first.number, "bob", "/apply")).result).toBe("failed");

    const second = await merge(story, clusterFiles({ a: "2", b: "1" }));
    expect(blockersIn(second)).toEqual(["needs-apply"]);
    expect(blockersIn(await story.say(first.number, "bob", "/approve"))).toEqual(["needs-apply"]);
    expect(story.inputs()).toEqual({ a: "1" });
    await story.say(first.number, "bob", "/retry");
    expect(story.inputs()).toEqual({ a: "2", b: "1" });
  });

  test("counts from when it was typed, however late its run is", async () => {
    const story = await running({ apply: "manual" });
    const first = await merge(story, clusterFiles({ a: "2" }));
    const late = story.github.comment(first.number, "bob", "/apply");
    await merge(story, clusterFiles({ a: "2", b: "1" }));
    await story.run(late);
    expect(story.inputs()).toEqual({ a: "1" });
  });

  test("does not count for a later push on the same cluster issue", async () => {
    const story = await running({ apply: "manual" });
    await story.run(story.github.push(clusterFiles({ a: "2" })));
    const { issue } = story.record();
    story.cloud.failNext("apply");
    expect((await story.say(issue, "bob", "/approve\n/apply")).result).toBe("failed");

    await story.run(story.github.push(clusterFiles({ a: "3" })));
    expect(blockersIn(await story.say(issue, "bob", "/approve"))).toEqual(["needs-apply"]);
    await story.say(issue, "bob", "/apply");
    expect(story.inputs()).toEqual({ a: "3" });
  });

  test("--skip-after does not count for a later merge either", async () => {
    const story = startStory(policyOf({ clusters: "dev", apply: "manual" }));
    const prod = (resources) => clusterFiles(resources, { spec: { after: ["dev"] } });
    const first = await merge(story, { ...clusterFiles({ a: "1" }, { name: "dev" }), ...prod({ a: "1" }) });
    story.cloud.failNext("apply");
    expect((await story.say(first.number, "bob", "/apply prod --skip-after")).result).toBe("failed");
    expect(blockersIn(await merge(story, prod({ a: "1", b: "1" })))).toEqual(["waits-for"]);
    expect(story.inputs()).not.toHaveProperty("b");
  });
});

test("/unlock takes a name in any letter case", async () => {
  const story = startStory();
  const { number } = await story.ship(clusterFiles({ a: "1" }));
  const { id, results } = await story.say(number, "bob", "/unlock PROD");
  expect(story.github.reactions(id)).toEqual(["+1"]);
  expect(results).toMatchObject([{ name: "prod", result: "no-changes" }]);
});

describe("the environment of a rule with authors", () => {
  async function environmentFor(authors, ...rules) {
    const story = await running();
    const numbers = [];
    for (const by of authors) numbers.push(await story.approved({ [`prod/${by}.tf`]: "# More\n" }, { by }));
    story.github.push(policyOf(...rules));
    const { work } = await story.route(numbers.map((number) => story.github.merge(number)).at(-1));
    expect(work).toMatchObject([{ phase: "apply" }]);
    return work[0].environment;
  }
  const forAlice = { authors: ["alice"], environment: "reviewed" };

  test.each([
    ["holds for the apply", ["alice"], [forAlice], "reviewed"],
    ["is not another author's", ["carol"], [forAlice], undefined],
    ["holds when another's change goes along", ["carol", "alice"], [forAlice], "reviewed"],
    ["gives way to the one that all the authors have", ["carol", "alice"], [{ environment: "all" }, forAlice], "all"],
  ])("%s", async (_, authors, rules, environment) => {
    expect(await environmentFor(authors, ...rules)).toBe(environment);
  });

  test("is refused in mode auto before the merge", async () => {
    const story = await running(forAlice);
    const event = story.github.openPull(clusterFiles({ a: "2" }));
    expect((await story.run(event)).result).toBe("failed");
    expect(story.planComment(event.number)).toContain("cannot enter");
  });
});

test("more than maxDeletes are protected in the apply's result as in the plan's", async () => {
  const story = startStory(policyOf({ maxDeletes: 1 }));
  await story.ship(clusterFiles({ a: "1", b: "1", c: "1" }));
  const event = story.github.openPull(clusterFiles({ a: "2" }));
  const planned = protectedIn(await story.run(event));
  expect(planned).toEqual([false, true, true]);
  await story.say(event.number, "bob", "/approve prod --allow-destroy");
  expect(protectedIn(await story.run(story.github.merge(event.number)))).toEqual(planned);
});
