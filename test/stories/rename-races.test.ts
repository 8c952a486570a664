import { describe, expect, test } from "vitest";
import { reconcile } from "../../src/flows/reconcile.ts";
import { clusterFiles, startStory } from "./harness/story.ts";

const renamed = (resources) => clusterFiles(resources, { spec: { name: "live", renamedFrom: "prod" } });

describe("a run that fetched the tip just before a rename", () => {
  /** Runs `event`, and has the rename pushed and carried out just before the ledger write whose message matches. */
  async function runOvertaken(story, event, message: RegExp, rename: () => Promise<unknown>) {
    let renaming: Promise<unknown> | undefined;
    await story.runFlow(event, (context, trigger) => {
      const update = async (text, decide) => {
        if (message.test(text)) await (renaming ??= rename());
        return context.ledger.update(text, decide);
      };
      return reconcile({ ...context, ledger: { ...context.ledger, update } }, trigger);
    });
    expect(renaming).toBeDefined();
  }

  test("records no plan under the old name", async () => {
    const story = startStory();
    const number = await story.open(clusterFiles({ a: "1" }));
    await story.run(story.github.merge(number));
    const rename = () => story.run(story.github.push(renamed({ a: "2" })));
    await runOvertaken(story, story.github.push(clusterFiles({ a: "2" })), /^Ask about prod/, rename);

    expect(story.record("live")).toBeDefined();
    expect(story.record("prod")).toBeUndefined();
  });

  test.each([
    ["carried out", true],
    ["only pushed", false],
  ])("gives a cluster with no record none under its old name, when the rename is %s", async (_, isRun) => {
    const story = startStory();
    const { github } = story;
    const rename = async () => {
      const push = github.push(renamed({ a: "2" }));
      if (isRun) await story.run(push);
    };
    await runOvertaken(story, github.push(clusterFiles({ a: "2" })), /^Ask about prod/, rename);

    expect(story.record("prod")).toBeUndefined();
    const open = github.issues().filter((issue) => issue.open);
    expect(open).toMatchObject([{ number: story.record("live").issue }]);
    expect(github.botComments(open[0].number).join()).not.toContain("/approve prod");
  });

  test("leaves no record under the old name when it meant to apply", async () => {
    const story = startStory();
    await story.ship(clusterFiles({ a: "1" }));
    const merge = story.github.merge(await story.approved(clusterFiles({ a: "2" })));
    await runOvertaken(story, merge, /^Lock prod/, () => story.run(story.github.push(renamed({ a: "2" }))));

    expect(story.record("live")).toBeDefined();
    expect(story.record("prod")).toBeUndefined();
  });
});

test("an unapproved revert of an unfinished apply does not go along with an approved rename", async () => {
  const story = startStory(clusterFiles({ a: "1" }));
  const first = await story.approved({ ...clusterFiles({ a: "1" }), "prod/guard.tf": "# Shows in no plan.\n" });
  story.cloud.failNext("apply");
  expect((await story.run(story.github.merge(first))).result).toBe("failed");
  story.github.push({ "prod/guard.tf": undefined });

  const { results } = await story.run(story.github.merge(await story.approved(renamed({ a: "1" }))));
  expect(results[0].blockers).toContainEqual(expect.objectContaining({ kind: "direct-push" }));
  expect(story.inputs()).toEqual({});
});
