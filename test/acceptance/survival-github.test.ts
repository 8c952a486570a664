import { expect, test } from "vitest";
import { loseRunner } from "../support/steps.ts";
import { startScriptedWorld } from "../support/scripted-world.ts";

/** An outcome can also carry a `converged` marker, ahead of its own. */
const kindsOf = (bodies) => bodies.map((body) => /<!-- slipway:(?!converged)(\w+)/.exec(body)[1]);

test.each(["lost-reply", 503, "rate-limit"])(
  "with %s on every kind of write, the change is applied once and each comment is made once",
  async (fault) => {
    const { open, run, github, steps, step, clusterFiles, record } = await startScriptedWorld();
    const stumble = (...operations) => operations.forEach((on) => github.fail({ on, with: fault }));
    const git = fault === "rate-limit" ? [] : ["git/push", "git/fetch"];
    stumble("issues/create-comment", "repos/create-commit-status", ...git);
    const number = await open(clusterFiles({ a: step("a") }));
    github.advance(60);
    github.comment(number, "bob", "/approve");

    stumble("issues/create-comment", "issues/update-comment", "issues/list-comments");
    // Each of the next pushes meets the fault at its first try: the approval, the lock, the journal and the assets.
    if (git.length > 0) for (let push = 0; push < 6; push++) github.fail({ on: "git/push", with: fault, skip: push });
    const { code, log } = await run(github.merge(number));
    expect(code, log).toBe(0);
    expect(kindsOf(github.botComments(number))).toEqual(["plan", "outcome"]);
    expect(steps.runs("a")).toHaveLength(1);
    expect(record().journal).toHaveLength(1);
    expect(github.log().filter(({ subject }) => subject.startsWith("Keep the assets"))).toHaveLength(1);
  },
);

test("a merge whose pull request GitHub names only later is not taken for a direct push", async () => {
  const { merged, run, github, clusterFiles, inputs } = await startScriptedWorld();
  const push = await merged(clusterFiles({ a: "1" }));
  github.delayPullOf(2);
  expect((await run(push)).outputs.result).toBe("applied");
  expect(inputs()).toEqual({ a: "1" });
  expect(github.issues()).toEqual([]);
});

test("when the ledger cannot be written at the end of an apply, the result is written with the unlock", async () => {
  const { merged, startUntilStep, run, github, steps, step, clusterFiles, record } = await startScriptedWorld();
  const push = await merged(clusterFiles({ a: step("a") }));
  const running = await startUntilStep("a", push);
  github.fail({ on: "git/push", with: 403 });
  steps.open();
  expect((await running.finish()).code).toBe(1);
  expect(record().journal).toMatchObject([{ done: true }]);

  expect((await run(push)).code).toBe(0);
  expect(record().converged).toBeDefined();
  expect(steps.runs("a")).toHaveLength(1);
});

test("a long apply shows its progress in a comment, which is gone even if the runner is lost", async () => {
  const { merged, startUntilStep, run, github, step, clusterFiles, lastComment } = await startScriptedWorld();
  const push = await merged(clusterFiles({ slow: step("slow") }));
  const running = await startUntilStep("slow", push);
  await expect
    .poll(() => lastComment(push.number), { interval: 250 })
    .toMatch(/Applying…[^]*started `terraform_data\.slow`/);
  expect(running.output()).toContain("[prod/infra] started terraform_data.slow (0 of 1 done)");
  await loseRunner(running, running.engine);

  await run(push);
  expect(kindsOf(github.botComments(push.number))).toEqual(["plan", "outcome"]);
});
