import { expect, test } from "vitest";
import { finishRound } from "../../src/flows/finish-round.ts";
import { newRouting } from "../../src/flows/work.ts";
import { clusterResult } from "../../src/model/result.ts";
import { clusterFiles, startStory } from "./harness/story.ts";

const ASSET = { "prod/assets/outputs.json": "{}" };

/** A pull request of `files`, and the end of a run whose apply left its assets there. */
async function withAssetsPull(files) {
  const story = startStory();
  await story.ship(clusterFiles({ a: "1" }, { spec: { assets: { dir: "assets" } } }));
  const { number } = story.github.openPull(files, { by: "github-actions[bot]" });
  const assets = { folder: "prod/assets", files: [], leftOut: [], refused: [], branch: "assets", pull: number };
  const finish = () =>
    story.runFlow(story.github.schedule(), async (context) => {
      const { head } = await context.forge.pull(number);
      const tip = async (branch) => (branch === "assets" ? head : context.repo.tip(branch));
      const result = clusterResult("prod", "applied", { assets });
      return finishRound({ ...context, repo: { ...context.repo, tip } }, newRouting(), [{ result, threadRefs: [] }]);
    });
  return { story, number, finish };
}

test("the run that fills an assets pull request sets its gate, and a hold on it counts", async () => {
  const { story, number, finish } = await withAssetsPull({ "prod/assets/files/new": "x" });
  expect((await finish()).findings).toEqual([]);
  expect(story.gate(number)).toBe("success");
  story.github.comment(number, "bob", "/hold");
  await finish();
  expect(story.gate(number)).toBe("pending");
});

test.each([
  ["an input", { "prod/main.tf": "" }],
  ["any other file", { "README.md": "" }],
  ["a workflow in a folder named like assets", { ".github/prod_2026-01-01_00-00-00/ci.yml": "" }],
  ["owners among the assets", { "prod/assets/OWNERS": "approvers: [mallory]" }],
  ["a spec among the assets", clusterFiles({ a: "1" }, { name: "prod/assets/x", spec: { name: "x" } })],
])("an assets pull request that also holds %s gets no gate from that run", async (_, files) => {
  const { story, number, finish } = await withAssetsPull({ ...ASSET, ...files });
  await finish();
  expect(story.gate(number)).toBeUndefined();
});

test("assets: false commits nothing", async () => {
  const story = startStory();
  const { results, log } = await story.ship(clusterFiles({ a: "1" }, { spec: { assets: false } }));
  expect([story.inputs(), results[0].assets]).toEqual([{ a: "1" }, undefined]);
  expect(log).not.toContain("git: push");
});

test.each([
  ["main/assets", "git cannot have it beside the branch"],
  ["slipway", "would conflict with slipway/ledger"],
  ["slipway/pending-assets", "would conflict with slipway/pending-assets/main"],
])("assets.branch: %s fails the plan before its engine runs", async (branch, words) => {
  const story = startStory();
  const opened = story.github.openPull(clusterFiles({ a: "1" }, { spec: { assets: { branch } } }));
  const { code } = await story.run(opened);
  expect([code, story.planComment(opened.number), story.cloud.calls]).toEqual([1, expect.stringContaining(words), []]);
});
