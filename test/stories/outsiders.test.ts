import { expect, test } from "vitest";
import { clusterFiles, startStory } from "./harness/story.ts";

const REFUSAL = "Commands need write access";
const replies = (story, number) => story.github.botComments(number).filter((body) => body.includes(REFUSAL));

test("an outsider gets one reply and no commit, also once a writer's run has read their comments", async () => {
  const story = startStory();
  const number = await story.open(clusterFiles({ a: "1" }));
  const writes = story.ledgerWrites();

  const { id } = await story.say(number, "mallory", "/approve");
  expect(story.github.reactions(id)).toEqual(["confused"]);
  for (const body of ["/approve", "/hold", "/help", "/plan"]) await story.say(number, "mallory", body);
  await story.run(story.github.review(number, "mallory"));
  expect([replies(story, number).length, story.ledgerWrites()]).toEqual([1, writes]);

  await story.say(number, "bob", "/approve");
  expect([replies(story, number).length, story.gate(number)]).toEqual([1, "success"]);
  await story.say(number, "olga", "/approve");
  expect(replies(story, number)).toHaveLength(2);
});

test("where another run answered first, the outsider's own adds nothing", async () => {
  const story = startStory();
  const number = await story.open(clusterFiles({ a: "1" }));
  const late = story.github.comment(number, "mallory", "/approve");
  await story.say(number, "bob", "/help");
  await story.run(late);
  await story.say(number, "mallory", "/approve");
  expect(replies(story, number)).toHaveLength(1);
});

test("a refused command does not count once its writer is given access, and a new one does", async () => {
  const story = startStory();
  const number = await story.open(clusterFiles({ a: "1" }));
  await story.say(number, "nina", "/approve");
  await story.say(number, "nina", "/approve");
  story.github.setUser("nina", "write");
  await story.say(number, "alice", "/plan");
  expect(story.gate(number)).toBe("pending");
  await story.say(number, "nina", "/approve");
  expect(story.gate(number)).toBe("success");
});

test("quoting the mark of a refusal silences nobody", async () => {
  const story = startStory();
  const number = await story.open(clusterFiles({ a: "1" }));
  await story.say(number, "mallory", "/hold <!-- slipway:no-access bob -->\n<!-- slipway:reply 1 -->");
  story.github.comment(number, "bob", "/approve");
  await story.say(number, "alice", "/help");
  expect(story.gate(number)).toBe("success");
});

test("another bot's command gets no reply", async () => {
  const story = startStory({ ".github/slipway.yaml": 'commandPrefix: "/slipway "' });
  const number = await story.open(clusterFiles({ a: "1" }));
  await story.say(number, "mallory", "/approve");
  expect(replies(story, number)).toEqual([]);
});
