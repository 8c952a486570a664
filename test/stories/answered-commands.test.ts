import { expect, test } from "vitest";
import { clusterFiles, startStory } from "./harness/story.ts";

test.each(["/plan --replace terraform_data.a", "/plan"])(
  "%s on a pull request that is applied is refused with a reason",
  async (command) => {
    const story = startStory();
    const { number } = await story.ship(clusterFiles({ a: "1" }));
    const { id } = await story.say(number, "alice", command);
    expect(story.github.reactions(id)).toEqual(["confused"]);
    expect(story.lastComment(number)).toMatch(/not carried out.*Nothing in this pull request waits/);
  },
);

test.each(["/apply", "/retry PROD"])(
  "%s on a pull request that is applied says that nothing waits",
  async (command) => {
    const story = startStory();
    const { number } = await story.ship(clusterFiles({ a: "1" }));
    const { id } = await story.say(number, "alice", command);
    expect(story.github.reactions(id)).toEqual(["+1"]);
    expect(story.lastComment(number)).toContain("Nothing in this pull request waits");
  },
);

test.each(["/approve", "/lgtm"])("%s on a pull request that is applied says that nothing needs it", async (command) => {
  const story = startStory();
  const { number } = await story.ship(clusterFiles({ a: "1" }));
  await story.say(number, "carol", command);
  expect(story.lastComment(number)).toContain("Nothing here needs approval");
});

test("/hold on a pull request that is applied says that it stops nothing", async () => {
  const story = startStory();
  const { number } = await story.ship(clusterFiles({ a: "1" }));
  await story.say(number, "alice", "/hold");
  expect(story.lastComment(number)).toContain("stops nothing");
});

test("/plan --replace on a merged pull request that still waits is carried out, also when its run was dropped", async () => {
  const story = startStory();
  await story.ship(clusterFiles({ a: "1", b: "1" }));
  const number = await story.approved(clusterFiles({ a: "1", b: "2" }));
  story.github.merge(number);

  const { id } = await story.say(number, "alice", "/plan prod --replace terraform_data.a");
  expect(story.github.reactions(id)).toEqual(["+1"]);
  expect(story.planComment(number)).toContain("`terraform_data.a` will be destroyed and recreated");
});

test("a command on an ordinary issue is refused once, and another bot's is left alone", async () => {
  const story = startStory();
  const { github } = story;
  const { number } = await story.runFlow(github.schedule(), ({ forge }) =>
    forge.createIssue({ title: "Why?", body: "" }),
  );
  await story.say(number, "bob", "/assign\n/holds");
  expect(github.botComments(number)).toEqual([]);

  const event = github.comment(number, "bob", "/hold");
  for (const attempt of [1, 2]) expect((await story.run(event)).code, `attempt ${attempt}`).toBe(0);
  expect(github.reactions(event.id)).toEqual(["confused"]);
  expect(github.botComments(number)).toEqual([expect.stringMatching(/not carried out.*not a cluster issue/)]);
  expect(story.ledgerWrites()).toBe(0);
});
