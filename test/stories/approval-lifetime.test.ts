import { expect, test } from "vitest";
import { clusterFiles, root, startStory } from "./harness/story.ts";

test("an approval survives a README push and a rebase, and dies when the plan or the edits grow", async () => {
  const story = startStory();
  const { github, run, say } = story;
  story.cloud.outside.set("/outside", "old");
  const resources = { a: { body: 'input = file("/outside")' } };
  const number = await story.approved(clusterFiles(resources, { spec: { setup: "true" } }));
  expect(story.commands).toEqual(["true"]);

  await run(github.pushToPull(number, { "README.md": "New.\n", "prod/README.md": "New.\n" }));
  expect(story.gate(number)).toBe("success");
  github.push({ "NOTES.md": "Meanwhile.\n" });
  await run(github.updatePull(number, { method: "rebase" }));
  expect(story.gate(number)).toBe("success");
  expect(story.commands).toEqual(["true"]);

  story.cloud.outside.set("/outside", "new");
  await say(number, "alice", "/plan");
  expect(story.gate(number)).toBe("pending");
  expect(story.planComment(number)).toContain("The plan has 1 change that `bob` did not approve.");
  await say(number, "bob", "/approve");
  expect(story.gate(number)).toBe("success");

  await run(github.pushToPull(number, { "prod/main.tf": root(resources, "# Only a comment.\n") }));
  expect(story.gate(number)).toBe("pending");
  expect(github.labels(number)).not.toContain("approved");
});

test("an approval dies when the base makes an input of another file that the pull request edits", async () => {
  const story = startStory();
  const { github, run } = story;
  github.push(clusterFiles({ a: "1" }));
  const number = await story.approved({ "prod/main.tf": root({ a: "2" }), "scripts/hook.sh": "echo unread\n" });

  github.push(clusterFiles({ a: "1" }, { spec: { watch: ["../scripts/**"] } }));
  await run(github.updatePull(number));
  expect(story.planComment(number)).toContain("files have changed since `bob` approved it");
});

test("a merged change that nobody approved is not applied, until /approve resumes it", async () => {
  const story = startStory();
  await story.ship(clusterFiles({ a: "1" }));
  const number = await story.open({ "prod/main.tf": root({ a: "2" }) });

  const { code, result } = await story.run(story.github.merge(number));
  expect({ code, result }).toEqual({ code: 1, result: "blocked" });
  expect(story.lastComment(number)).toContain("/approve");
  await story.say(number, "alice", "/apply");
  expect(story.inputs()).toEqual({ a: "1" });

  expect((await story.say(number, "bob", "/approve")).result).toBe("applied");
  expect(story.inputs()).toEqual({ a: "2" });
});
