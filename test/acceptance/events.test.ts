// What rests on GitHub's payloads, on counted requests or on the post step. The cases are in the stories.
import { expect, test } from "vitest";
import { runAction, startAction } from "../support/action.ts";
import { startGitHub } from "../support/github/index.ts";

const spec = (plan = "exit 2") => ({
  "prod/a.slipway.yaml": JSON.stringify({ name: "prod", stages: [{ name: "it", script: { plan, apply: "true" } }] }),
});
const run = (github, event, options = {}) => runAction(github, event, { tools: [], ...options });

test("a layer of a stack is planned once retargeted; an outsider costs little; a skipped merge is named", async () => {
  const github = await startGitHub();
  github.push({ "notes.md": "" }, { branch: "lower" });
  const opened = github.openPull(spec(), { base: "lower", trunk: "main", title: "Add [skip ci]", message: "Add" });
  const { number } = opened;
  await run(github, opened);
  expect(github.gate(number).description).toContain("below it in the stack");
  await run(github, github.retarget(number, "main"));
  expect(github.gate(number).description).toContain("Waiting for 1 approval");

  const [ledger, replies] = [github.tip("slipway/ledger"), github.botComments(number).length];
  await run(github, github.comment(number, "mallory", "/approve"));
  const requests = github.requests.length;
  await run(github, github.comment(number, "mallory", "/approve"));
  expect(github.requests.length - requests).toBe(2);
  expect([github.tip("slipway/ledger"), github.botComments(number).length]).toEqual([ledger, replies + 1]);

  github.merge(number, { method: "squash" });
  await run(github, github.pullEvent(number, "closed"));
  expect(github.botComments(number).at(-1)).toContain("This merge has started no apply");
});

test("a run that fails or is killed leaves an error, and never takes a verdict away", async () => {
  const github = await startGitHub();
  const opened = github.openPull(spec());
  github.fail({ on: "issues/create-comment", with: 422, times: 1 });
  expect([(await run(github, opened)).code, github.gate(opened.number).state]).toEqual([1, "error"]);

  await run(github, opened);
  github.fail({ on: "issues/list-comments", with: 422, times: 1 });
  expect((await run(github, github.comment(opened.number, "bob", "/help"))).code).toBe(1);
  expect(github.gate(opened.number).description).toContain("Waiting for 1 approval");

  const slow = github.openPull(spec("sleep 60"));
  const running = await startAction(github, slow, { tools: [] });
  await expect.poll(() => github.gate(slow.number)?.description, { timeout: 60_000 }).toBe("Planning");
  running.signal("SIGKILL");
  await running.finish();
  expect(github.gate(slow.number).state).toBe("error");
});

test("a fleet whose report cannot read its route leaves an error", async () => {
  const github = await startGitHub();
  const opened = github.openPull(spec());
  const { outputs } = await run(github, opened, { inputs: { mode: "route" } });
  expect(github.gate(opened.number).description).toBe("Planning");
  await run(github, opened, { inputs: { mode: "report", "route-digest": outputs["route-digest"] } });
  expect(github.gate(opened.number).state).toBe("error");
});

test("the post step starts only when the main step, or an earlier one of the job, left it something to do", async () => {
  const github = await startGitHub();
  const opened = github.openPull(spec());
  expect((await run(github, opened)).post).toBeUndefined();
  expect((await run(github, opened, { env: { SLIPWAY_POST_STEP: "needed" } })).post.code).toBe(0);

  // An earlier step of the job had nothing for it.
  const failing = github.openPull(spec());
  github.fail({ on: "issues/create-comment", with: 422, times: 1 });
  await run(github, failing, { env: { SLIPWAY_POST_STEP: "skip" } });
  expect(github.gate(failing.number).state).toBe("error");
});
