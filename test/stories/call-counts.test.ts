import { expect, test } from "vitest";
import { clusterFiles, startStory } from "./harness/story.ts";

const LOOK_FOR_FREEZES = "newest comments";

/** The most calls on GitHub, git and the ledger that each run may make, beside that look. */
const BUDGETS = {
  plan: { github: 8, git: 2, ledger: 5 },
  approve: { github: 7, git: 1, ledger: 4 },
  merge: { github: 8, git: 7, ledger: 9 },
  "idle push": { github: 1, git: 1, ledger: 2 },
  schedule: { github: 3, git: 5, ledger: 10 },
  drift: { github: 6, git: 5, ledger: 12 },
};

test("with no key for day-to-day operation set, a run pays only for one look for /freeze before an apply", async () => {
  const story = startStory();
  const { github } = story;
  await story.ship(clusterFiles({ a: "1" }));
  const opened = github.openPull(clusterFiles({ a: "2" }));
  const runs = {
    plan: await story.run(opened),
    approve: await story.say(opened.number, "bob", "/approve"),
    merge: await story.run(github.merge(opened.number)),
    "idle push": await story.run(github.push({ "README.md": "Edited.\n" })),
    schedule: await story.run(github.schedule()),
    drift: (story.changeByHand("a", "9"), await story.run(github.schedule())),
  };
  for (const [name, { log }] of Object.entries(runs)) {
    // A line with an arrow shows what a write came to, and is no call.
    const calls = [...log.matchAll(/run \d+ +(github|git|ledger): ([^→\n]*)$/gm)];
    const others = calls.filter(([, , what]) => what !== LOOK_FOR_FREEZES);
    expect(calls.length - others.length, name).toBe(name === "merge" ? 1 : 0);
    for (const [kind, most] of Object.entries(BUDGETS[name])) {
      const count = others.filter(([, on]) => on === kind).length;
      expect(count, `${name}: ${kind}`).toBeGreaterThan(0);
      expect(count, `${name}: ${kind}`).toBeLessThanOrEqual(most);
    }
  }
});
