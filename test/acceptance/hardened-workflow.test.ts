import { readFileSync } from "node:fs";
import { join } from "node:path";
import { load } from "js-yaml";
import { expect, test } from "vitest";
import { runWorkflow } from "../support/act.ts";
import { PROJECT } from "../support/example.ts";
import { createApp } from "../support/github/apps.ts";
import { startGitHub } from "../support/github/index.ts";

const shipped = (name) => readFileSync(join(PROJECT, "examples/workflows", name), "utf8");
const workflow = shipped("hardened.yml");

test("it is the fleet workflow, but for its events, its tokens and where the App's key is", () => {
  const [hardened, fleet] = [load(workflow), load(shipped("fleet.yml"))];
  const differing = ["permissions", "environment", "app-id", "app-private-key"];
  const rest = ({ jobs }) => JSON.stringify(jobs, (key, value) => (differing.includes(key) ? undefined : value), 2);
  expect(rest(hardened)).toBe(rest(fleet));
  expect(Object.keys(hardened.on)).toEqual([
    "pull_request_target",
    "issue_comment",
    "push",
    "schedule",
    "workflow_dispatch",
  ]);
  expect(hardened.on.pull_request_target).toEqual(fleet.on.pull_request);
  for (const [name, job] of Object.entries(hardened.jobs)) {
    const hasKey = JSON.stringify(job).includes("SLIPWAY_APP_PRIVATE_KEY");
    expect([name, hasKey, Boolean(job.environment)]).toEqual([name, name !== "plan", true]);
    expect(job.permissions.contents).not.toBe("write");
  }
});

test("act takes a pull request from plan to apply, with a team's approval and no job's token that can write", async () => {
  const policy = 'rules: [{ approvers: ["@acme/sre"], environment: "{cluster}", planEnvironment: "{cluster}-plan" }]';
  const github = await startGitHub({ files: { ".github/slipway.yaml": policy } });
  github.setTeam("@acme/sre", ["bob"]);
  const { inputs } = createApp(github);
  const secrets = { SLIPWAY_APP_ID: inputs["app-id"], SLIPWAY_APP_PRIVATE_KEY: inputs["app-private-key"] };
  const act = async (event) => {
    const options = { secrets, readOnly: true, tools: [] };
    const { code, log } = await runWorkflow(github, event, workflow.replaceAll("vars.", "secrets."), options);
    expect(code, log).toBe(0);
  };
  const made = join(github.dir, "made");
  const script = { plan: `test -e ${made} || exit 2`, apply: `touch ${made}` };
  const spec = JSON.stringify({ name: "prod", stages: [{ name: "it", script }] });
  const opened = github.openPull({ "prod/a.slipway.yaml": spec });

  await act(github.asTarget(opened));
  github.advance(60);
  await act(github.comment(opened.number, "bob", "/approve"));
  expect(github.gate(opened.number)).toMatchObject({ state: "success", description: "Approved by bob" });
  await act(github.merge(opened.number));
  expect(readFileSync(made, "utf8")).toBe("");
}, 600_000);
