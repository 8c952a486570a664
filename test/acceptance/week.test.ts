import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { dashboardStates, readDashboard } from "../support/dashboard.ts";
import { exampleFiles } from "../support/example.ts";
import { atServerTime } from "../support/server-time.ts";
import { startWorld } from "../support/world.ts";

const POLICY = `dashboard: true
rules:
  - driftEvery: 30d
  - clusters: "prod*"
    soak: 24h
    windows: [{ days: [mon, tue, wed, thu], from: "09:00", to: "16:00", timezone: Europe/London }]
    emergency: [alice]
  - authors: ["renovate[bot]"]
    plan: empty
    approvals: 0
    soak: 0s
`;
const DAYS = ["mon", "tue", "wed", "thu"];
const HOUR_MS = 3_600_000;
/** By version of the module, what it installs. */
const AGENTS = { "1.0": "1", "2.0": "2", "2.1": "2", "3.0": "3" };
const ALL_APPLIED = { network: "Applied", dev: "Applied", staging: "Applied", prod: "Applied" };

const useModule = (version) => ({ "cluster/agent.tf": `module "agent" {\n  source = "../modules/${version}"\n}\n` });

/** examples/platform with a module, and with states that outlive a run. */
async function startPlatform() {
  const world = await startWorld({ files: { ".github/slipway.yaml": "dashboard: true\n" } });
  const { github, dir } = world;
  const files = exampleFiles("platform", ".");
  for (const root of ["network", "cluster"]) {
    const backend = `backend "local" {\n    path = "${dir}/${root}.tfstate"\n    workspace_dir = "${dir}/${root}"\n  }`;
    files[`${root}/main.tf`] = files[`${root}/main.tf`].replace('backend "local" {}', backend);
  }
  for (const [version, agent] of Object.entries(AGENTS))
    files[`modules/${version}/main.tf`] = `resource "terraform_data" "agent" {\n  input = "${agent}"\n}\n`;
  const stateOf = (cluster) => JSON.parse(readFileSync(join(dir, "cluster", cluster, "terraform.tfstate"), "utf8"));
  const instancesOf = (cluster, resource) => stateOf(cluster).resources.find(({ name }) => name === resource).instances;
  const monday = new Date(github.now());
  monday.setUTCHours(24 * (8 - monday.getUTCDay()), 0, 0, 0);

  async function run(event) {
    const { code, log, outputs } = await world.run(event, { env: atServerTime(github) });
    expect(code, log).toBe(0);
    return outputs.result;
  }
  /** The next run takes the comment in. */
  function comment(number, by, body) {
    github.advance(60);
    return github.comment(number, by, body);
  }
  async function open(changes, by = "alice") {
    const event = github.openPull(changes, { by });
    await run(event);
    return event.number;
  }
  async function ship(changes) {
    const number = await open(changes);
    comment(number, "bob", "/approve");
    await run(github.merge(number));
    return number;
  }
  await ship({ ...files, ...useModule("1.0") });
  github.push({ ".github/slipway.yaml": POLICY });
  return {
    ...world,
    run,
    comment,
    open,
    ship,
    stateOf,
    /** The hour is in UTC, which London is at most one ahead of. */
    moveTo: (day, hour) =>
      github.advance((monday.getTime() + (DAYS.indexOf(day) * 24 + hour) * HOUR_MS - github.now()) / 1000),
    agents: () => ["dev", "staging", "prod"].map((cluster) => instancesOf(cluster, "agent")[0].attributes.input.value),
    workers: () => instancesOf("prod", "worker").length,
    withWorkers: (count) => ({
      "live/prod.slipway.yaml": files["live/prod.slipway.yaml"].replace("workers: 3", `workers: ${count}`),
    }),
  };
}

test("a week on examples/platform: a promotion, a revert, a freeze, an emergency and a targeted apply", async () => {
  const { github, run, comment, open, ship, moveTo, agents, workers, withWorkers, stateOf, planComment, record } =
    await startPlatform();
  const dashboard = readDashboard(github).number;
  const prodRow = () => readDashboard(github).rows.prod;
  const expectProd = (state) => expect(dashboardStates(github)).toEqual({ ...ALL_APPLIED, prod: state });
  expectProd("Applied");

  // A module bump reaches dev and staging at once, and prod a day later, inside its window.
  moveTo("mon", 6);
  const bump = await ship(useModule("2.0"));
  expect(agents()).toEqual(["2", "2", "1"]);
  expectProd("Waiting");
  expect(prodRow().waits).toContain("soak");
  expect(readDashboard(github).rows.staging.last).toContain(`#${bump}`);
  moveTo("tue", 7);
  expect([await run(github.schedule()), agents()]).toEqual(["postponed", ["2", "2", "1"]]);
  expectProd("Waiting");
  expect(prodRow().waits).toContain("window");
  moveTo("tue", 10);
  expect([await run(github.schedule()), agents()]).toEqual(["applied", ["2", "2", "2"]]);
  expectProd("Applied");
  expect(prodRow().last).toMatch(new RegExp(`#${bump}\\b.*bob`));

  // The next one is reverted during its soak, so prod never gets it.
  const untouched = stateOf("prod");
  await ship(useModule("3.0"));
  expect(agents()).toEqual(["3", "3", "2"]);
  expectProd("Waiting");
  await ship(useModule("2.0"));
  moveTo("wed", 12);
  await run(github.schedule());
  expect([agents(), stateOf("prod")]).toEqual([["2", "2", "2"], untouched]);
  expectProd("Applied");

  // Renovate needs no reviewer and no soak, and the window is open. Only the freeze stops it.
  await run(comment(dashboard, "bob", "/freeze prod the launch"));
  const renovate = await open(useModule("2.1"), "renovate[bot]");
  expect(github.gate(renovate).state).toBe("success");
  await run(github.merge(renovate));
  // Nobody knows when the freeze will end, so the window is named too.
  expect(record().waiting.waits.map(({ kind }) => kind)).toEqual(["freeze", "window"]);
  expect(record("staging").converged.commit).toBe(github.tip());
  expectProd("Waiting");
  expect(prodRow().waits).toMatch(/the launch.*\/unfreeze prod/);

  // At night the author, who is on call, ships a hotfix through it.
  moveTo("wed", 22);
  const hotfix = await open(withWorkers(4));
  comment(hotfix, "alice", "/approve prod --emergency out of capacity");
  expect([await run(github.merge(hotfix)), workers()]).toEqual(["applied", 4]);
  const review = github.issues().find(({ title }) => title === "Review the emergency in prod");
  expect(review.body).toMatch(/`alice` declared.*out of capacity[^]*freeze by `bob`[^]*terraform_data\.worker\[3\]/);
  expect(review.body).toContain(`It took along #${renovate}`);
  expectProd("Applied");
  expect(prodRow().last).toMatch(new RegExp(`#${hotfix}\\b.*alice`));

  // A targeted apply leaves the rest in an issue.
  moveTo("thu", 10);
  await run(comment(dashboard, "bob", "/unfreeze prod"));
  const { number: growth } = github.openPull(withWorkers(6));
  await run(comment(growth, "alice", "/plan prod --target terraform_data.worker[4]"));
  comment(growth, "bob", "/approve");
  await run(github.merge(growth));
  const rest = record().issue;
  expect([workers(), planComment(rest)]).toEqual([5, expect.stringContaining("terraform_data.worker[5]")]);
  expectProd("Partly applied");
  expect(prodRow().waits).toContain(`#${rest}`);
  expect([await run(comment(rest, "bob", "/approve")), workers()]).toEqual(["applied", 6]);
  expectProd("Applied");
  const stillOpen = github.issues().flatMap(({ open: isOpen, number }) => (isOpen ? number : []));
  expect(stillOpen).toEqual([dashboard, review.number]);
}, 600_000);
