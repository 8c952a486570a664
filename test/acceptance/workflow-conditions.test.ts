// Which events start a job of the shipped workflows, and which of those log in. Slipway's own step does nothing here.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { load } from "js-yaml";
import { expect, test } from "vitest";
import { PLAN_MARKER } from "../../src/event/prefilter.ts";
import { runWorkflow } from "../support/act.ts";
import { fencedIn, PROJECT } from "../support/example.ts";
import { startGitHub } from "../support/github/index.ts";
import { tempDir, writeFiles } from "../support/temp.ts";

const shipped = (name) => readFileSync(join(PROJECT, "examples/workflows", name), "utf8");
const [plain, fleet] = ["slipway.yml", "fleet.yml"].map(shipped);

/** An action that runs this shell script in place of Slipway. */
async function standIn(run: string, outputs: string[] = []) {
  const dir = await tempDir();
  const declared = outputs.map((name) => [name, { value: `\${{ steps.it.outputs.${name} }}` }]);
  const steps = [{ id: "it", shell: "bash", run }];
  const action = { name: "Stand-in", outputs: Object.fromEntries(declared), runs: { using: "composite", steps } };
  await writeFiles(dir, { "action.yml": JSON.stringify(action) });
  return { actions: { "OWNER/slipway@v1": dir }, tools: [] };
}

test("the README shows the shipped workflow, and the fleet's starts for the same events", () => {
  expect(load(fencedIn("README.md", "yaml")[0])).toEqual(load(plain));
  expect(load(fleet).jobs.route.if).toBe(load(plain).jobs.slipway.if);
  for (const text of [plain, fleet])
    expect(load(text).on.pull_request.types).toEqual(["opened", "synchronize", "reopened", "edited", "closed"]);
});

test("chatter starts no job, and the documented login runs only where an engine can", async () => {
  const github = await startGitHub();
  const options = await standIn("echo SLIPWAY$((1 + 1))");
  const [login] = load(fencedIn("docs/credentials.md", "yaml")[0]).jobs.slipway.steps;
  const step = JSON.stringify({ if: login.if, run: "echo LOGIN$((1 + 1))" });
  const workflow = plain.replace(/# Log in to your cloud here.*/, () => `- ${step}`);

  github.push({ a: "0" }, { branch: "lower" });
  const opened = github.openPull({ b: "1" }, { base: "lower" });
  const say = (body, by = "bob") => github.comment(opened.number, by, body);
  const plan = say(`## Plan\n/approve\n${PLAN_MARKER}`, "github-actions[bot]");
  const cases = {
    "a pull request": [opened, "login"],
    "a new base": [github.retarget(opened.number, "main"), "login"],
    "a new title": [github.retitle(opened.number, "Other"), "no job"],
    "a command": [say("/approve"), "login"],
    "a command below text": [say("Looks right.\r\n\r\n /slipway approve"), "login"],
    chatter: [say("I will /approve once https://example.com/a is read.\n> /hold"), "no job"],
    "a bot's command": [say("/approve", "helper[bot]"), "no job"],
    "Slipway's own comment": [plan, "no job"],
    "an edit of the plan comment": [github.editComment(plan.id, "Fine.", { by: "bob" }), "login"],
    "a review": [github.review(opened.number, "bob"), "no login"],
    "a merge queue": [github.enqueue([opened.number]), "no login"],
    "a fork": [github.openPull({ c: "1" }, { by: "olga", fork: true }), "no login"],
    Dependabot: [github.openPull({ d: "1" }, { by: "dependabot[bot]" }), "no login"],
    "a close": [github.close(opened.number), "login"],
    "a push": [github.push({ e: "1" }), "login"],
    "a schedule": [github.schedule(), "login"],
  };
  for (const [name, [event, expected]] of Object.entries(cases)) {
    const { code, log } = await runWorkflow(github, event, workflow, options);
    const seen = log.includes("LOGIN2") ? "login" : log.includes("SLIPWAY2") ? "no login" : "no job";
    expect.soft([name, code, seen], log).toEqual([name, 0, expected]);
  }
}, 300_000);

// The runner drops a job's output that holds a masked string (actions/runner, JobExtension.cs), and `act` does not.
test("a fleet whose matrix was dropped fails, and says why", async () => {
  const github = await startGitHub();
  const kept = { phase: "apply", "matrix-2": "[]", "matrix-3": "[]", "route-digest": "abc" };
  const lines = Object.entries(kept).map(([name, value]) => `echo '${name}=${value}' >> "$GITHUB_OUTPUT"`);
  const options = await standIn(lines.join("\n"), Object.keys(kept));
  const workflow = load(fleet);
  const { route, report } = workflow.jobs;
  const text = JSON.stringify({ ...workflow, jobs: { route, report: { ...report, needs: "route" } } }, null, 2);

  const { code, log } = await runWorkflow(github, github.schedule(), text.replaceAll('"uses"', "uses"), options);
  // `act` may lose what a step printed just before it failed, so the words are read from the step.
  const step = report.steps.find(({ run }) => /::error::GitHub dropped an output.*secret/.test(run ?? ""));
  expect([code, log]).toEqual([1, expect.stringContaining(`Failure - Main ${step.name}`)]);
});

// Without --ref, gh first asks for the default branch, which takes `contents` (cli/cli, pkg/cmd/workflow/run/run.go;
// microsoft/BCApps#9031). On Enterprise Server it ignores GH_TOKEN (`gh help environment`).
test.each(["fleet.yml", "hardened.yml", "schedule.yml"])("%s gives `gh workflow run` what it needs", (name) => {
  const starts = ({ run }) => run?.includes("gh workflow run");
  const { permissions, steps } = Object.values(load(shipped(name)).jobs).find((job) => job.steps.some(starts));
  expect(permissions).toMatchObject({ actions: "write", contents: expect.stringMatching(/read|write/) });
  const token = "${{ github.token }}";
  expect(steps.find(starts).env).toMatchObject({ GH_TOKEN: token, GH_ENTERPRISE_TOKEN: token });
});

test("the schedule's own workflow starts Slipway's", async () => {
  const github = await startGitHub();
  const bin = await tempDir();
  await writeFiles(bin, { gh: `#!/bin/sh\necho "$@" > ${bin}/args\n` });
  const { code, log } = await runWorkflow(github, github.schedule(), shipped("schedule.yml"), { bin, tools: [] });
  expect(code, log).toBe(0);
  expect(readFileSync(join(bin, "args"), "utf8")).toBe(
    `workflow run slipway.yml --repo ${github.serverUrl}/acme/infra\n`,
  );
});
