import { expect, test } from "vitest";
import { reconcile } from "../../src/flows/reconcile.ts";
import { toUserError } from "../../src/github/errors.ts";
import { clusterFiles, root, startStory } from "./harness/story.ts";

const THEIRS = ["approved", "do-not-merge/hold", "lgtm", "size/M"];

test.each([
  ["no cluster", { "README.md": "# Docs\n" }, []],
  ["a cluster", clusterFiles({ a: "1" }), ["size/XS"]],
])("other people's labels stay on a pull request that affects %s", async (_, files, own) => {
  const story = startStory();
  const { number } = story.github.openPull(files);
  for (const label of THEIRS) await story.run(story.github.addLabel(number, label));
  expect(story.github.labels(number).sort()).toEqual([...THEIRS, ...own]);
});

test("a label that was there first outlasts Slipway's own reason for it", async () => {
  const story = startStory();
  const number = await story.open(clusterFiles({ a: "1" }));
  story.github.addLabel(number, "Do-Not-Merge/Hold");
  await story.say(number, "bob", "/hold");
  await story.say(number, "bob", "/unhold");
  expect(story.github.labels(number).sort()).toEqual(["Do-Not-Merge/Hold", "size/XS"]);
});

test("a label that Slipway added and removed is somebody else's when it comes back", async () => {
  const story = startStory();
  const number = await story.open(clusterFiles({ a: "1" }));
  await story.say(number, "bob", "/hold");
  await story.say(number, "bob", "/unhold");
  expect(story.github.labels(number)).toEqual(["size/XS"]);
  await story.run(story.github.addLabel(number, "do-not-merge/hold"));
  expect(story.github.labels(number)).toContain("do-not-merge/hold");
});

test("Slipway's label is added once and removed, in whatever case the repository spells it", async () => {
  const story = startStory();
  const { github } = story;
  github.addLabel(github.openPull({ "a.md": "" }).number, "Approved");
  const number = await story.approved(clusterFiles({ a: "1" }));
  expect(github.labels(number).sort()).toEqual(["Approved", "size/XS"]);
  expect((await story.say(number, "bob", "/help")).log).not.toContain("github: label");

  await story.run(github.pushToPull(number, { "prod/main.tf": root({ a: "2" }) }));
  expect(github.labels(number)).toEqual(["size/XS"]);
});

test("in a record from before labels were recorded, those that the record explains are Slipway's", async () => {
  const story = startStory();
  const { github } = story;
  const number = await story.approved(clusterFiles({ a: "1" }));
  await story.say(number, "bob", "/hold");
  await story.runFlow(github.schedule(), ({ ledger }) =>
    ledger.update("Forget the labels", (snapshot) => ({
      write: { threads: [{ ...snapshot.thread(number), labels: undefined }] },
    })),
  );
  for (const label of ["lgtm", "size/L"]) github.addLabel(number, label);

  await story.say(number, "bob", "/unhold\n/approve cancel");
  expect(github.labels(number).sort()).toEqual(["lgtm", "size/L", "size/XS"]);
});

/** A run in which GitHub answers `status` to any request that adds the label `bad`. */
const rejecting = (bad, status) => (context, trigger) => {
  const label = async (number, change) => {
    if (!change.add.includes(bad)) return context.forge.label(number, change);
    throw toUserError(`label #${number}`, { status, message: "Validation Failed", headers: {} });
  };
  return reconcile({ ...context, forge: { ...context.forge, label } }, trigger);
};

test("a label from OWNERS that GitHub rejects is a warning, and the other labels are still set", async () => {
  const long = "x".repeat(51);
  const story = startStory({ OWNERS: `approvers: [bob]\nlabels: [${long}, area/prod]\n` });
  const { github } = story;
  const opened = github.openPull(clusterFiles({ a: "1" }));
  const warning = /\*\*Warning:\*\* GitHub rejected the label .*x{51}.*OWNERS/;

  const planned = await story.runFlow(opened, rejecting(long, 422));
  expect(planned.findings).toEqual([]);
  expect(planned.summary.join("\n")).toMatch(warning);
  expect(github.labels(opened.number).sort()).toEqual(["area/prod", "size/XS"]);

  github.advance(60);
  const approved = await story.runFlow(github.comment(opened.number, "bob", "/approve"), rejecting(long, 422));
  expect(approved.summary.join("\n")).toMatch(warning);
  expect(github.labels(opened.number)).toContain("approved");

  const merged = await story.runFlow(github.merge(opened.number), rejecting(long, 422));
  expect(merged).toMatchObject({ findings: [], results: [{ result: "applied" }] });
});

test("any other error in setting a label still fails the run", async () => {
  const story = startStory();
  const opened = story.github.openPull(clusterFiles({ a: "1" }));
  await expect(story.runFlow(opened, rejecting("size/XS", 401))).rejects.toThrow("Could not label");
});
