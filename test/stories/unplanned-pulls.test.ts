// Pull requests for which GitHub starts no run, or one in which no engine may run.
import { describe, expect, test } from "vitest";
import { reconcile } from "../../src/flows/reconcile.ts";
import { clusterFiles, root, startStory } from "./harness/story.ts";

describe("Dependabot", () => {
  const by = "dependabot[bot]";

  test("its run starts no engine, and only a writer's /plan does", async () => {
    const story = startStory();
    const { github } = story;
    const opened = github.openPull(clusterFiles({ a: "1" }, { spec: { setup: "log in" } }), { by });
    const { number } = opened;
    expect((await story.run(opened)).code).toBe(0);
    expect(github.gate(number)).toMatchObject({ state: "pending", description: expect.stringContaining("/plan") });
    expect(story.planComment(number)).toMatch(/Dependabot[^]*`\/plan`/);
    await story.say(number, "bob", "/approve");
    expect(story.lastComment(number)).toContain("No plan had been posted");
    expect((await story.fleet(opened)).jobs).toEqual([]);
    expect([story.commands, story.cloud.calls]).toEqual([[], []]);

    await story.say(number, "alice", "/plan");
    await story.say(number, "bob", "/approve");
    await story.run(opened);
    expect(story.gate(number)).toBe("success");

    const calls = story.cloud.calls.length;
    await story.run(github.pushToPull(number, { "notes.md": "" }, { by }));
    expect(story.gate(number)).toBe("success");
    await story.run(github.pushToPull(number, { "prod/main.tf": root({ a: "2" }) }, { by }));
    expect([story.gate(number), story.cloud.calls.length]).toEqual(["pending", calls]);
  });

  test("its run neither serves nor loses a /plan that it takes in", async () => {
    const story = startStory();
    const opened = story.github.openPull(clusterFiles({ a: "1" }), { by });
    const asked = story.github.comment(opened.number, "bob", "/plan");
    await story.run(opened);
    expect(story.cloud.calls).toEqual([]);
    await story.run(asked);
    expect(story.planComment(opened.number)).toContain("terraform_data.a");
  });

  test("a pull request that affects no cluster passes the gate", async () => {
    const story = startStory();
    expect(story.gate(await story.open({ "package.json": "{}" }, { by }))).toBe("success");
  });

  test("one that is merged with no plan is not applied", async () => {
    const story = startStory();
    const number = await story.open(clusterFiles({ a: "1" }), { by });
    expect((await story.run(story.github.merge(number))).result).toBe("blocked");
    await story.say(number, "bob", "/approve");
    expect(story.inputs()).toEqual({ a: "1" });
  });
});

describe("a stack", () => {
  const layer = { base: "lower", trunk: "main" };

  test("an upper layer is told once why it waits, and is planned when it is retargeted", async () => {
    const story = startStory();
    const { github } = story;
    const number = await story.open(clusterFiles({ a: "1" }), layer);
    await story.run(github.pushToPull(number, { "notes.md": "" }));
    expect(github.botComments(number)).toEqual([expect.stringMatching(/stack[^]*below it/)]);
    expect([story.gate(number), story.cloud.calls]).toEqual(["pending", []]);

    await story.run(github.retarget(number, "main"));
    github.advance(60);
    await story.run(github.review(number, "bob"));
    expect(story.gate(number)).toBe("success");
  });

  test("layers that affect no cluster pass the gate, also in the merge queue", async () => {
    const story = startStory();
    const number = await story.open({ "notes.md": "" }, layer);
    const queued = story.github.enqueue([number]);
    await story.run(queued);
    expect([story.gate(number), story.gate(queued.sha)]).toEqual(["success", "success"]);
    expect(story.github.botComments(number)).toEqual([]);
  });

  test("a layer that edits the policy does not pass", async () => {
    const story = startStory();
    expect(story.gate(await story.open({ ".github/slipway.yaml": "labels: false" }, layer))).toBe("pending");
  });

  test.each([{ base: "release" }, { base: "lower", trunk: "release" }])("%j is left alone", async (pull) => {
    const story = startStory();
    const number = await story.open(clusterFiles({ a: "1" }), pull);
    expect([story.gate(number), story.github.botComments(number)]).toEqual([undefined, []]);
  });
});

// GitHub starts no `pull_request` run while there is a conflict (github/docs, events-that-trigger-workflows.md).
test("a command says that there is a conflict, and plans once the base has ended it", async () => {
  const story = startStory();
  const { github } = story;
  await story.ship(clusterFiles({ a: "1" }));
  const { number } = github.openPull({ "prod/main.tf": root({ a: "2" }) });
  github.push({ "prod/main.tf": root({ a: "3" }) });
  await story.say(number, "bob", "/approve");
  expect(github.gate(number).description).toContain("Conflicts");

  github.push({ "prod/main.tf": root({ a: "1" }) });
  await story.say(number, "bob", "/approve");
  expect(github.gate(number).description).toContain("Waiting for 1 approval");
});

// Such a merge starts no `push` run (github/docs, skip-workflow-runs.md), but the pull request's `closed` does.
describe("a merge", () => {
  test.each([
    [{ message: "Grow\n\n* Fix a typo [CI skip]" }, "skip"],
    [{ message: "Grow\n\n\nskip-checks: true\n" }, "skip"],
    [{ by: "dependabot[bot]" }, "Dependabot"],
  ])("with %j says that it waits for /apply", async (options, why) => {
    const story = startStory();
    const { github } = story;
    const number = await story.approved(clusterFiles({ a: "1" }));
    github.merge(number, options);
    await story.run(github.closed(number, options));
    await story.run(github.closed(number, options));
    expect(github.botComments(number).slice(1)).toEqual([expect.stringMatching(`${why}[^]*\`/apply\``)]);
    expect(story.inputs()).toEqual({});
    await story.say(number, "alice", "/apply");
    expect(story.inputs()).toEqual({ a: "1" });
  });

  test.each([
    ["starts a run", clusterFiles({ a: "1" }), "Grow"],
    ["affects no cluster", { "notes.md": "" }, "Notes [skip ci]"],
  ])("that %s gets no such note", async (_, files, message) => {
    const story = startStory();
    const number = await story.open(files);
    const before = story.github.botComments(number);
    story.github.merge(number, { message });
    await story.run(story.github.closed(number));
    expect(story.github.botComments(number)).toEqual(before);
  });
});

test("a plan that was cancelled, or whose job left no result, leaves an error", async () => {
  const story = startStory();
  const opened = story.github.openPull(clusterFiles({ a: "1" }));
  const fleet = await story.fleet(opened);
  await fleet.report();
  expect(story.gate(opened.number)).toBe("error");

  const second = story.github.openPull(clusterFiles({ b: "1" }));
  await story.runFlow(second, (context, trigger) =>
    reconcile({ ...context, host: { ...context.host, signal: AbortSignal.abort() } }, trigger),
  );
  expect(story.gate(second.number)).toBe("error");
  await story.say(second.number, "alice", "/plan");
  expect(story.gate(second.number)).toBe("pending");
});

// GitHub drops a job's output that holds a masked string (actions/runner, JobExtension.cs), and so starts no job.
test("a fleet in which no job ran names the output that GitHub may have dropped", async () => {
  const story = startStory();
  const number = await story.approved(clusterFiles({ a: "1" }));
  for (const act of [() => story.github.openPull(clusterFiles({ b: "1" })), () => story.github.merge(number)]) {
    const { code, findings } = await (await story.fleet(act())).report();
    expect([code, findings.at(-1)?.what]).toEqual([1, expect.stringMatching(/output matrix.*secret/)]);
  }
});
