import { expect, test } from "vitest";
import { clusterFiles, root, startStory } from "./harness/story.ts";

const [DATA, HOOK] = ["shared/data", "shared/hook"];
const resize = (a) => ({ "prod/main.tf": root({ a }) });

async function converged(reads = {}) {
  const story = startStory({ [DATA]: "1", [HOOK]: "1" });
  Object.assign(story.reads, reads);
  return { story, ...(await story.ship(clusterFiles({ a: "1" }))) };
}

async function isInput(story, file) {
  return story.gate(await story.open({ [file]: "edited" })) === "pending";
}

test("what a plan or an apply read is an input, is said once, and makes nothing due", async () => {
  const { story, number } = await converged({ plan: [DATA], apply: [HOOK] });
  expect(story.planComment(number)).toContain(`New input of prod: \`${DATA}\``);
  expect(story.lastComment(number)).toContain(`New input of prod: \`${HOOK}\``);
  expect((await story.run(story.github.push({ "README.md": "New.\n" }))).results).toEqual([]);
  expect([await isInput(story, DATA), await isInput(story, HOOK)]).toEqual([true, true]);

  const next = await story.ship(resize("2"));
  expect(story.github.botComments(next.number).join()).not.toContain("New input");
  expect((await story.run(story.github.push({ [HOOK]: "pushed" }))).result).toBe("blocked");
});

test("a converged apply replaces what plans read, and keeps what applies did", async () => {
  const { story } = await converged({ plan: [DATA], apply: [HOOK] });
  Object.assign(story.reads, { plan: [], apply: [] });
  await story.ship(resize("2"));
  expect([await isInput(story, DATA), await isInput(story, HOOK)]).toEqual([false, true]);
});

test("what an open pull request's plan read counts for it alone", async () => {
  const { story } = await converged();
  story.reads.plan = [DATA];
  const number = await story.approved({ ...resize("2"), [DATA]: "2" });
  expect(await isInput(story, DATA)).toBe(false);

  const { length } = story.cloud.calls;
  await story.run(story.github.pushToPull(number, { "README.md": "New.\n" }));
  expect([story.gate(number), story.cloud.calls.length]).toEqual(["success", length]);
  await story.run(story.github.pushToPull(number, { [DATA]: "3" }));
  expect(story.gate(number)).toBe("pending");
});

test.each([
  ["before", "success"],
  ["after", "pending"],
])("learning a file that was edited %s the approval leaves the gate at %s", async (when, gate) => {
  const { story } = await converged();
  const number = await story.approved({ "prod/note.txt": "x", ...(when === "before" && { [HOOK]: "2" }) });
  if (when === "after") await story.run(story.github.pushToPull(number, { [HOOK]: "2" }));
  expect(story.gate(number)).toBe("success");

  story.reads.apply = [HOOK];
  await story.ship(resize("2"));
  await story.run(story.github.updatePull(number));
  expect(story.gate(number)).toBe(gate);
});

test("a failed apply teaches too: it stays parked, until the file that it read is fixed", async () => {
  const { story } = await converged();
  story.reads.apply = [HOOK];
  story.cloud.failNext("apply");
  await story.run(story.github.merge(await story.approved(resize("2"))));
  await story.run(story.github.push({ "README.md": "New.\n" }));
  expect(story.inputs()).toEqual({ a: "1" });
  await story.ship({ [HOOK]: "fixed" });
  expect(story.inputs()).toEqual({ a: "2" });
});

test("a scheduled plan teaches, and an earlier edit to that file is not asked about", async () => {
  const { story } = await converged();
  await story.run(story.github.push({ [DATA]: "2" }));
  story.reads.plan = [DATA];
  expect((await story.run(story.github.schedule())).summary.join()).toContain(`New input of prod: \`${DATA}\``);
  expect((await story.run(story.github.push({ "README.md": "New.\n" }))).results).toEqual([]);
  expect(await isInput(story, DATA)).toBe(true);
  expect((await story.ship(resize("2"))).result).toBe("applied");
});

test("ignore wins", async () => {
  const { story } = await converged({ apply: [HOOK] });
  const { number } = await story.ship(clusterFiles({ a: "2" }, { spec: { ignore: ["../shared/**"] } }));
  expect(await isInput(story, HOOK)).toBe(false);
  expect(story.github.botComments(number).join()).not.toContain("New input");
});

test("a step that reads nearly everything teaches nothing, forgets nothing, and says so", async () => {
  const { story } = await converged({ plan: [DATA] });
  story.reads.plan = ["README.md", DATA, HOOK, ...Object.keys(clusterFiles({}))];
  const { number } = await story.ship(resize("2"));
  expect(story.planComment(number)).toContain("`the plan of stage infra`, which read nearly every file");
  expect(story.record().observed).toEqual({ plan: [DATA], apply: [] });
});

test("a file system with no access times is named, and nothing is forgotten", async () => {
  const { story } = await converged({ plan: [DATA] });
  story.reads.unavailable = true;
  const { number } = await story.ship(resize("2"));
  expect(story.planComment(number)).toContain("keeps no access times");
  expect(await isInput(story, DATA)).toBe(true);
});

test("in a fleet, what a plan job read comes with its artifact", async () => {
  const { story } = await converged();
  story.reads.plan = [DATA];
  const opened = story.github.openPull(resize("2"));
  await (await story.fleet(opened)).finish();
  expect(story.planComment(opened.number)).toContain(`New input of prod: \`${DATA}\``);
});
