import assert from "node:assert/strict";
import { rmSync } from "node:fs";
import { join } from "node:path";
import { cleanEnv, startChild } from "../support/child.ts";
import { GIT_ENV } from "../support/git.ts";
import { toolPath } from "../support/tools.ts";

/** What a workflow of one's own runs for a plan, as in a fresh checkout. Gives the plan. */
export async function barePlan(cwd, { tools, env = {}, init = [], plan = [] } = {}) {
  const tofu = async (...args) => {
    const exit = await startChild(toolPath("opentofu", "tofu"), args, { cwd, env: { ...cleanEnv(tools), ...env } })
      .exited;
    assert.equal(exit.code, 0, exit.stderr);
    return exit.stdout;
  };
  for (const made of [".terraform", ".terraform.lock.hcl"]) rmSync(join(cwd, made), { recursive: true, force: true });
  await tofu("init", "-input=false", ...init);
  await tofu("plan", "-input=false", "-lock=false", "-out=plan.bin", ...plan);
  return JSON.parse(await tofu("show", "-json", "plan.bin"));
}

/** Runs git with the job's token, without blocking the stand-in. */
export async function gitAt(github, cwd, ...args) {
  const login = `http.extraHeader=Authorization: Basic ${btoa(`x-access-token:${github.token}`)}`;
  const { code, stderr } = await startChild("git", ["-c", login, ...args], { cwd, env: GIT_ENV }).exited;
  assert.equal(code, 0, stderr);
}

/**
 * A contender for `race`: the action's whole run, post step included, on each of `rounds` new pull requests. They are
 * opened beforehand, because that is GitHub's work.
 */
export function pullRuns(world, rounds, files, shows) {
  const events = Array.from({ length: rounds }, () => world.github.openPull(files));
  return async () => {
    const event = events.shift();
    const { code, log } = await world.run(event);
    assert.equal(code, 0, log);
    assert.match(world.planComment(event.number), shows);
  };
}

export const seconds = (...times) => times.map((ms) => `${(ms / 1000).toFixed(1)} s`).join(", ");
