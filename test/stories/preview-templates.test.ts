import { expect, test } from "vitest";
import { findScheduleWarnings } from "../../src/spec/schedule-warnings.ts";
import { memoryTree } from "../support/memory-tree.ts";
import { editOf, startPreviewStory, TEMPLATE, templateFiles } from "./harness/previews.ts";
import { clusterFiles, policyOf, startStory } from "./harness/story.ts";

test("an edit to a template needs approval, has no plan, and is never applied", async () => {
  const story = startPreviewStory(
    policyOf({ clusters: "try", approvers: ["carol"], checks: ["lint"], apply: "manual" }),
  );
  const number = await story.open(editOf({ a: "2" }));
  expect(story.gate(number)).toBe("pending");
  expect(story.planComment(number)).toMatch(/try \(template\)[^]*`\/preview try`[^]*try\/main\.tf/);
  await story.say(number, "bob", "/approve");
  expect(story.gate(number)).toBe("pending");
  await story.run(story.github.review(number, "carol"));
  expect(story.gate(number)).toBe("success");
  expect(story.planComment(number)).not.toContain("/apply");
  await story.run(story.github.pushToPull(number, editOf({ a: "3" })));
  expect(story.gate(number)).toBe("pending");

  expect((await story.run(story.github.merge(number))).code).toBe(0);
  expect((await story.sweep()).code).toBe(0);
  expect([story.cloud.calls, story.commands, story.github.issues(), story.record("try")]).toEqual([
    [],
    [],
    [],
    undefined,
  ]);
});

test("a pull request that turns a live cluster's spec into a template is blocked, and gets no preview", async () => {
  const story = startStory();
  await story.ship(clusterFiles({ a: "1" }));
  const asTemplate = clusterFiles({ a: "1" }, { spec: { preview: { ttl: "1h" } } });
  const { number } = story.github.openPull(asTemplate);
  await story.say(number, "alice", "/preview");
  await story.say(number, "bob", "/approve");
  expect(story.gate(number)).toBe("failure");
  expect(story.planComment(number)).toContain("leave the cluster prod with nobody to manage it");
  expect([story.record(`prod-pr-${number}`), story.cloud.applies.length]).toEqual([undefined, 1]);
});

test("an edit to a template's rules needs its approvers", async () => {
  const story = startPreviewStory(policyOf({ clusters: "try", approvers: ["carol"] }));
  const number = await story.approved(policyOf({ clusters: "try", approvers: ["alice"] }));
  expect(story.gate(number)).toBe("pending");
});

test.each([
  [{ state: "absent" }, {}, "has no cluster to remove"],
  [{ renamedFrom: "prod" }, {}, "cannot take over a cluster"],
  [{ preview: { ttl: "99999999d" } }, {}, "is not a duration"],
  [{ preview: {} }, {}, '"ttl" is missing'],
  [{ assets: { dir: "out" } }, {}, "would all write to this one folder"],
  [{ env: { TF_WORKSPACE: "prod" } }, {}, "workspace of its own name"],
  [{}, { workspace: "prod" }, "workspace of its own name"],
])("a template with %j and %j is refused", async (spec, terraform, what) => {
  const story = startStory();
  const { findings } = await story.run(story.github.openPull(templateFiles({ a: "1" }, { spec, terraform })));
  expect(findings).toMatchObject([{ at: { file: TEMPLATE }, what: expect.stringContaining(what) }]);
});

test.each([
  [{ after: ["try"] }, "is never applied itself"],
  [{ name: "try-pr-7" }, "is that of a preview"],
])("a cluster with %j is refused", async (spec, what) => {
  const story = startPreviewStory();
  const { findings } = await story.run(story.github.openPull(clusterFiles({ a: "1" }, { spec })));
  expect(findings).toMatchObject([{ what: expect.stringContaining(what) }]);
});

test.each([
  ["17 4 * * *", [TEMPLATE]],
  ["17 * * * *", []],
])("with the schedule %s, validate warns of the ttl in %j", async (cron, files) => {
  const workflow = `on:\n  schedule: [{ cron: "${cron}" }]\njobs: { run: { steps: [{ uses: acme/slipway@v1 }] } }\n`;
  const tree = memoryTree({ ...templateFiles({}), ".github/workflows/slipway.yml": workflow });
  expect((await findScheduleWarnings(tree)).map(({ at }) => at.file)).toEqual(files);
});

test("a preview is checked by its template's checks", async () => {
  const story = startPreviewStory(policyOf({ clusters: "try", checks: ["./lint.sh"] }));
  const number = await story.open(editOf({ a: "2" }));
  expect(story.commands).toEqual([]);
  await story.say(number, "alice", "/preview");
  expect(story.commands).toEqual(["./lint.sh"]);
});
