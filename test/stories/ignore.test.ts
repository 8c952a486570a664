import { expect, test } from "vitest";
import { clusterFiles, startStory } from "./harness/story.ts";

const HOOK = "prod/hooks/post.sh";
const ignoring = clusterFiles({ a: "1" }, { spec: { ignore: ["hooks/**"] } });

async function withHook() {
  const story = startStory();
  await story.ship({ ...clusterFiles({ a: "1" }), [HOOK]: "echo one\n" });
  return story;
}

test.each([HOOK, "prod/hooks/new.sh"])(
  "a pull request's own ignore does not hide its later edit to %s",
  async (file) => {
    const story = await withHook();
    const number = await story.approved(ignoring);
    await story.run(story.github.pushToPull(number, { [file]: "echo two\n" }));
    expect(story.gate(number)).toBe("pending");
    expect(story.planComment(number)).toContain(`It also edits \`${file}\``);
  },
);

test("nor one that is merged before any run has seen it", async () => {
  const story = await withHook();
  const number = await story.approved(ignoring);
  story.github.pushToPull(number, { [HOOK]: "echo two\n" });
  expect((await story.run(story.github.merge(number))).result).toBe("blocked");
});

test("nor one that a rebase merge lands in a commit of its own", async () => {
  const story = await withHook();
  const number = await story.approved(ignoring);
  story.github.pushToPull(number, { [HOOK]: "echo two\n" });
  const event = story.github.merge(number, { method: "rebase" });
  expect((await story.run(event)).result).toBe("blocked");
});

test("once it is merged, the ignore holds", async () => {
  const story = await withHook();
  await story.ship(ignoring);
  const number = await story.approved(clusterFiles({ a: "2" }, { spec: { ignore: ["hooks/**"] } }));
  await story.run(story.github.pushToPull(number, { [HOOK]: "echo two\n" }));
  expect(story.gate(number)).toBe("success");
  expect(story.planComment(number)).not.toContain("`ignore`");
});

test("an ignore that was pushed hides no push before its issue is approved", async () => {
  const story = await withHook();
  await story.run(story.github.push(clusterFiles({ a: "2" }, { spec: { ignore: ["hooks/**"] } })));
  const { issue } = story.record();
  await story.run(story.github.push({ [HOOK]: "echo two\n" }));
  await story.say(issue, "bob", "/approve");
  expect(story.inputs()).toEqual({ a: "1" });
  expect(story.planComment(issue)).toContain(`It also edits \`${HOOK}\``);
  await story.say(issue, "bob", "/approve");
  expect(story.inputs()).toEqual({ a: "2" });
});

test("an approved ignore does not take along a file that was pushed before it", async () => {
  const story = await withHook();
  story.github.push({ "prod/hooks/new.sh": "echo two\n" });
  const { results } = await story.run(story.github.merge(await story.approved(ignoring)));
  expect(results[0].blockers).toContainEqual(expect.objectContaining({ kind: "direct-push" }));
});

test("the comment names changes to ignore and volatile", async () => {
  const story = await withHook();
  const number = await story.open(
    clusterFiles({ a: "1" }, { spec: { ignore: ["hooks/**"] }, stage: { volatile: ["*.input"] } }),
  );
  expect(story.planComment(number)).toContain("**This changes `ignore` for prod.** It adds `prod/hooks/**`");
  expect(story.planComment(number)).toContain("**This changes `volatile` for stage infra of prod.** It adds `*.input`");
});

test("an edit that rides along with the ignore is bound by the approval", async () => {
  const story = await withHook();
  const number = await story.approved({ ...ignoring, [HOOK]: "echo seen\n" });
  await story.run(story.github.pushToPull(number, { "README.md": "New.\n" }));
  expect(story.gate(number)).toBe("success");
  await story.run(story.github.pushToPull(number, { [HOOK]: "echo unseen\n" }));
  expect(story.gate(number)).toBe("pending");
  expect((await story.run(story.github.merge(number))).result).toBe("blocked");
});
