import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { runFleet } from "../support/fleet.ts";
import { createApp } from "../support/github/apps.ts";
import { pushEvent } from "../support/github/events.ts";
import { startScriptedWorld } from "../support/scripted-world.ts";

test("an App takes over the job token's pull request, and outlasts its tokens in the apply and the post step", async () => {
  const world = await startScriptedWorld();
  const { github, steps, step } = world;
  const app = createApp(github);
  const asApp = { inputs: app.inputs, env: { COPY_OF_KEY: app.privateKey.replaceAll("\n", "\\n") } };
  const push = await world.merged(
    world.clusterFiles({ a: step("a"), b: step("b", "depends_on = [terraform_data.a]") }),
  );
  steps.next("a", `env > ${world.dir}/seen`);

  const running = await world.startUntilStep("b", push, asApp);
  const keyLine = app.privateKey.split("\n")[5];
  const grep = `grep -rlF ${[...app.tokens, keyLine].map((text) => `-e '${text}'`).join(" ")} "$@" || true`;
  expect(execFileSync("sh", ["-c", grep, "sh", running.temp, world.dir], { encoding: "utf8" })).toBe("");
  expect(readFileSync(`${world.dir}/seen`, "utf8")).toContain("SLIPWAY_CLUSTER=prod");
  running.signal("SIGKILL");
  await running.exited;
  github.advance(2 * 3600);
  const killed = await running.finish();
  steps.open();
  expect(world.record().lock, killed.log).toBeUndefined();
  expect(world.lastComment(push.number)).toContain("Cancelled.");

  const again = await world.startUntilStep("b", push, asApp);
  github.advance(2 * 3600);
  steps.open();
  const applied = await again.finish();
  expect(applied.outputs.result, applied.log).toBe("applied");
  const assetsPush = github.state.activity.findLast(({ ref }) => ref === "refs/heads/main");
  expect(assetsPush.by).toBe(app.login);
  const comments = github.comments(push.number);
  expect(comments.at(-1).author).toBe(app.login);
  const plans = comments.filter(({ body }) => body.includes("<!-- slipway:plan -->"));
  expect(plans).toMatchObject([{ author: "github-actions[bot]" }]);

  const shown = JSON.stringify([killed, applied, comments, github.git("log", "--all", "--patch")]);
  for (const secret of [...app.tokens, keyLine]) expect(shown).not.toContain(secret);

  // Unlike the job's token, an App's starts workflows (github/docs, actions-do-not-trigger-workflows.md).
  github.requests.length = 0;
  for (const own of [
    pushEvent(github.state, assetsPush),
    github.editComment(plans[0].id, plans[0].body, { by: app.login }),
  ])
    expect([(await world.run(own, asApp)).code, github.requests]).toEqual([0, []]);
});

test("a fleet's jobs each log in as the App, and one that is not installed stops the run before any engine", async () => {
  const { github, clusterFiles, run, planComment } = await startScriptedWorld();
  const app = createApp(github, { installed: false, tokenSeconds: 3 });
  const world = { github, run: (event, own) => run(event, { ...own, inputs: { ...own.inputs, ...app.inputs } }) };
  const opened = github.openPull(clusterFiles({ a: "1" }));
  const [refused] = await runFleet(world, opened);
  expect([refused.code, refused.waves.flat()]).toEqual([1, []]);
  expect(refused.log).toContain("The GitHub App 123456 is not installed on acme/infra.");

  app.installed = true;
  github.state.tokens.clear();
  const [report] = await runFleet(world, opened);
  expect(report.code, report.log).toBe(0);
  expect(planComment(opened.number)).toContain("terraform_data.a");
  expect(github.gate(opened.number).by).toBe(app.login);
});

test("a github-token that ends during the apply is named as the cause", async () => {
  const { github, merged, clusterFiles, step, steps, startUntilStep } = await startScriptedWorld();
  const push = await merged(clusterFiles({ a: step("a") }));
  const token = github.state.issueToken({ login: "other[bot]", readOnly: false, expiresAt: github.state.now + 3600 });
  const running = await startUntilStep("a", push, { inputs: { "github-token": token } });
  github.advance(3600);
  steps.open();
  const { code, log } = await running.finish();
  expect(code).toBe(1);
  expect(log).toMatch(/::error ?::.*github-token.*has expired.*app-id and app-private-key/);
});
