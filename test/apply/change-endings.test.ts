import { expect, test } from "vitest";
import { noteEndings, settleEndings } from "../../src/apply/change-endings.ts";
import { restoreChanges, saveChanges } from "../../src/apply/saved-changes.ts";
import { clusterResult } from "../../src/model/result.ts";
import { outcomeComment } from "../../src/report/outcome.ts";
import { resultText } from "../../src/report/terminal.ts";
import { createSecrets } from "../../src/system/secrets.ts";

const A = { address: "thing.a" };
const DEPOSED = { ...A, remnant: "deposed", object: "x" };
const LOST = { outcome: "failed", oldObject: "destroyed" };

function stageRun(action = "replace", files = new Map()) {
  const changes = [{ ...A, action, protected: false }];
  const disk = {
    write: async (path, text) => void files.set(path, Buffer.from(text)),
    read: async (path) => files.get(path),
  };
  const result = { name: "infra", changes, attempts: [], diagnostics: [], unconverged: [] };
  return { result, stage: result, host: { disk }, clusterRun: { secrets: createSecrets(), scratch: "/scratch" } };
}

const failure = (more) => ({ outcome: { ok: false, diagnostics: [] }, started: [], completed: [], ...more });
const ending = (seen, key = A.address) => failure({ started: [key], unfinished: { [key]: seen } });
const resultOf = (run) => clusterResult("prod", "failed", { stages: [run.result] });

test.each([
  [[ending(LOST)], "destroyed, and not recreated."],
  [[ending(LOST), ending({ outcome: "failed" })], "destroyed, and not recreated."],
  [[ending(LOST), failure()], "destroyed, and not recreated."],
  [[ending(LOST), undefined], "destroyed, and it is unknown whether it was recreated."],
  [[ending(LOST), ending({ outcome: "tainted" })], "destroyed, and not recreated cleanly: the new object is tainted."],
  [[ending({ outcome: "failed", oldObject: "deposed" })], "created anew, with the old object left deposed."],
  [[ending({ outcome: "tainted" }), ending({ outcome: "failed" })], "created but tainted."],
])("a half-done object is the first thing that is said: %#", (reports, words) => {
  const run = stageRun();
  for (const report of reports) noteEndings(run, [A], report);
  const results = [resultOf(run)];
  const comment = outcomeComment({ results, prefix: "/" });
  expect(comment.split("\n").slice(2, 4)).toEqual(["> [!CAUTION]", `> - prod: \`thing.a\` was ${words}`]);
  expect(comment).not.toContain("not applied");
  expect(resultText(results, { colour: false }).split("\n")[0]).toBe(`prod: thing.a was ${words}`);
});

test("a change that was begun, with no word on how it ended, is unknown", () => {
  const run = stageRun("update");
  noteEndings(run, [A], failure({ started: [A.address] }));
  expect(resultText([resultOf(run)], { colour: false })).toBe("prod: failed (1 with an unknown result)");
});

test("a retry that replaces its own tainted creation has destroyed nothing that was in use", () => {
  const run = stageRun("create");
  noteEndings(run, [A], ending({ outcome: "tainted" }));
  noteEndings(run, [A], ending(LOST));
  expect(run.result.changes).toEqual([{ ...A, action: "create", protected: false, done: false, outcome: "failed" }]);
});

test("a replacement is done only when its deposed object is gone too", () => {
  const run = stageRun();
  noteEndings(run, [A], ending({ outcome: "tainted", oldObject: "deposed" }));
  noteEndings(run, [A, DEPOSED], failure({ completed: [A.address] }));
  expect(run.result.changes[0]).toMatchObject({ done: false, oldObject: "deposed" });
  noteEndings(run, [DEPOSED], failure({ completed: ["thing.a (deposed x)"] }));
  expect(run.result.changes).toEqual([{ ...A, action: "replace", protected: false, done: true, outcome: "done" }]);
});

test("a change that failed, and that the next plan no longer has, is done", () => {
  const run = stageRun("update");
  noteEndings(run, [A], ending({ outcome: "failed" }));
  settleEndings(run, [A]);
  expect(run.result.changes[0].done).toBe(false);
  settleEndings(run, []);
  expect(run.result.changes[0]).toMatchObject({ done: true, outcome: "done" });
});

test("the post step knows what earlier attempts did", async () => {
  const files = new Map();
  const [main, post] = [stageRun("replace", files), stageRun("create", files)];
  noteEndings(main, [A], ending(LOST));
  await saveChanges(main);
  await restoreChanges(post);
  expect(post.result.changes).toMatchObject([{ action: "replace", ...LOST }]);
});

test("a tainted object that was gone by the retry is not called tainted", () => {
  const run = stageRun("create");
  noteEndings(run, [A], ending({ outcome: "tainted" }));
  noteEndings(run, [{ ...A, action: "create" }], ending({ outcome: "failed" }));
  expect(run.result.changes).toMatchObject([{ outcome: "failed" }]);
});
