import assert from "node:assert/strict";
import { join } from "node:path";
import { actionDir } from "../support/bundle.ts";
import { tempDir } from "../support/temp.ts";
import { startWorld } from "../support/world.ts";
import { barePlan, gitAt, pullRuns } from "./bare.ts";
import { atMost, race } from "./measure.ts";

const ROUNDS = Number(process.env.SLIPWAY_BENCH_ROUNDS ?? 31);
const LATENCY_MS = 50;

/** The least that any plan action does: check out the pull request, plan, and put the plan in a comment. */
async function leastPlan(world, number) {
  const { github } = world;
  const dir = await tempDir();
  const git = (...args) => gitAt(github, dir, ...args);
  const api = async (method, path, body) => {
    const headers = { authorization: `Bearer ${github.token}`, "x-github-api-version": "2022-11-28" };
    const response = await fetch(`${github.apiUrl}/repos/acme/infra/${path}`, { method, headers, body });
    assert.ok(response.ok, path);
    return response.json();
  };
  await git("init", "--quiet");
  await git("fetch", "--quiet", "--depth=1", github.cloneUrl, `refs/pull/${number}/head`);
  await git("checkout", "--quiet", "FETCH_HEAD");
  const { head } = await api("GET", `pulls/${number}`);
  const plan = await barePlan(join(dir, "prod"), { init: [`-backend-config=path=${world.stateFile()}`] });
  await api("GET", `issues/${number}/comments`);
  await api("POST", `issues/${number}/comments`, JSON.stringify({ body: plan.resource_changes[0].address }));
  await api("POST", `statuses/${head.sha}`, JSON.stringify({ state: "success", context: "plan" }));
}

export default async function smallPlan() {
  const [world] = await Promise.all([startWorld(), actionDir()]);
  const { github } = world;
  try {
    const files = world.clusterFiles({ a: "1" });
    // The first run starts the ledger.
    const number = await world.open(files);
    const action = pullRuns(world, ROUNDS, files, /terraform_data\.a/);
    github.setLatency(LATENCY_MS);
    const [least, whole] = await race(ROUNDS, [() => leastPlan(world, number), action]);
    const what = `A pull request's plan of one small root with ${LATENCY_MS} ms on each request, against the least of any plan action`;
    return [atMost(what, whole / least, 1.75, `${Math.round(whole)} ms, ${Math.round(least)} ms`)];
  } finally {
    await github.stop();
  }
}
