import { fileURLToPath } from "node:url";
import { expect, test } from "vitest";
import { runWorkflow } from "./act.ts";
import { runAction, startAction } from "./action.ts";
import { startGitHub } from "./github/index.ts";

const action = fileURLToPath(new URL("fixtures/probe", import.meta.url));

async function withPull(options = {}) {
  const github = await startGitHub();
  return { github, opened: github.openPull({ a: "1" }, options) };
}

test("an action gets its event, token and files, and then its post step", async () => {
  const { github, opened } = await withPull();
  const result = await runAction(github, opened, { action });
  expect(github.botComments(1)).toEqual([
    `pull_request, ${github.tip("refs/pull/1/merge")}, alice, node 24, in_progress`,
  ]);
  expect(result).toMatchObject({ code: 0, summary: "# Probed\n", outputs: { lines: "one\na=two", empty: "" } });
  expect(result.log).toBe("the password is ***\npost found a note\n");
  expect(github.state.runs).toMatchObject([{ ...result.run, status: "completed" }]);
});

test("a fork's pull_request cannot write, and its pull_request_target can", async () => {
  const { github, opened } = await withPull({ by: "mallory", fork: true });
  expect((await runAction(github, opened, { action })).outputs.status).toBe("403");
  expect((await runAction(github, github.asTarget(opened), { action })).outputs.status).toBe("201");
});

test("successive runs get the same empty RUNNER_TEMP, and overlapping ones their own", async () => {
  const { github, opened } = await withPull();
  const first = await runAction(github, opened, { action });
  const second = await startAction(github, opened, { action, rerun: first.run });
  const third = await runAction(github, opened, { action });
  expect((await second.finish()).outputs).toMatchObject({ temp: first.outputs.temp, used: "false" });
  expect(second.run).toEqual({ run: first.run.run, attempt: 2 });
  expect(third.outputs.temp).not.toBe(first.outputs.temp);
});

test.each([true, false])("a killed action's run lasts until it is finished, with post: %s", async (post) => {
  const { github, opened } = await withPull();
  const running = await startAction(github, opened, { action, inputs: { wait: "true" } });
  await expect.poll(running.output).toContain("password");
  running.signal("SIGKILL");
  await running.exited;
  expect(github.state.runs[0].status).toBe("in_progress");
  const result = await running.finish({ post });
  expect([result.signal, result.log.includes("post found a note")]).toEqual(["SIGKILL", post]);
  expect(github.state.runs[0].status).toBe("completed");
});

test("an input that the action lacks is refused", async () => {
  const { github, opened } = await withPull();
  await expect(runAction(github, opened, { action, inputs: { wiat: "true" } })).rejects.toThrow('no input "wiat"');
});

const workflow = `
on: [issue_comment, pull_request]
jobs:
  probe:
    runs-on: ubuntu-latest
    steps:
      - uses: OWNER/probe@v1
`;

test("act runs a workflow on Node 24 against the stand-in", async () => {
  const { github, opened } = await withPull();
  const events = [opened, github.comment(1, "bob", "/plan")];
  for (const event of events) {
    const { code, log } = await runWorkflow(github, event, workflow, { actions: { "OWNER/probe@v1": action } });
    expect(log).toContain("post found a note");
    expect(code).toBe(0);
  }
  expect(github.botComments(1)).toEqual(
    events.map(({ name, sha, actor }) => `${name}, ${sha}, ${actor}, node 24, in_progress`),
  );
});

test("act is never left to download an action", async () => {
  const { github, opened } = await withPull();
  await expect(runWorkflow(github, opened, workflow)).rejects.toThrow('Give a local folder for "OWNER/probe@v1"');
});
