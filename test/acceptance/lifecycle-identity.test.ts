import { readFileSync, rmSync, writeFileSync } from "node:fs";
import { expect, test, vi } from "vitest";
import { runCli } from "../support/cli.ts";
import { localRepo } from "../support/git.ts";
import { startModel } from "../support/model-cluster.ts";

// Each scenario is many runs of the action.
vi.setConfig({ testTimeout: 900_000 });

const SMALL = { cp: "1.30", ng_a: "1.30" };
const SPEC = "prod/cluster.slipway.yaml";
const under = (dir, files) =>
  Object.fromEntries(Object.entries(files).map(([path, text]) => [path.replace(/^[^/]+/, dir), text]));

test("a second cluster with the same name or state is refused, and a network change needs --allow-destroy", async () => {
  const world = await startModel();
  const { github } = world;
  await world.ship(world.model(SMALL));
  const snapshot = () => [readFileSync(world.stateFile(), "utf8"), world.record(), github.tip()];
  const before = snapshot();

  const cidr = "10.9.0.0/16";
  const backendConfig = { path: `${world.dir}/./prod.tfstate` };
  const twins = [
    under("twin", world.model(SMALL, { cidr })),
    world.model(SMALL, { cidr, name: "twin", terraform: { backendConfig } }),
  ];
  for (const files of twins) {
    const { number, code, comment } = await world.propose(files);
    expect(code).toBe(1);
    expect(comment).toContain(SPEC);
    expect(comment).toContain("twin/cluster.slipway.yaml");
    await world.say(number, "bob", "/approve twin --allow-destroy");
    expect(github.gate(number).state).toBe("failure");
  }
  expect(snapshot()).toEqual(before);

  const { number, comment } = await world.propose(world.model(SMALL, { cidr }));
  expect(comment).toMatch(/terraform_data\.network.*recreated.*triggers_replace.*10\.0\.0\.0\/16.*10\.9\.0\.0\/16/);
  await world.say(number, "bob", "/approve");
  expect(github.gate(number).state).not.toBe("success");
  expect((await world.run(github.merge(number))).outputs.result).toBe("blocked");
  expect(snapshot()[0]).toBe(before[0]);
  expect((await world.say(number, "bob", "/approve prod --allow-destroy")).outputs.result).toBe("applied");
  expect(world.state().network.triggers_replace.value).toBe(cidr);
});

test("state that would die with the runner is refused, and so are a cycle and an unknown name in `after`", async () => {
  const world = await startModel();
  const doomed = await world.propose(world.model(SMALL, { terraform: { backendConfig: { path: "here.tfstate" } } }));
  expect(doomed.code).toBe(1);
  expect(doomed.comment).toMatch(/prod\/here\.tfstate.*lost with the runner/);

  const after = (name, other) => world.model(SMALL, { name, spec: { after: [other] } });
  const tangled = await world.propose({ ...after("a", "b"), ...after("b", "a"), ...after("c", "nowhere") });
  expect(tangled.comment).toContain("a after b after a");
  expect(tangled.comment).toMatch(/No cluster is named.*nowhere/);
  expect(world.github.gate(tangled.number).state).toBe("failure");
});

test("state that is suddenly empty or another's stops the plan and the apply", async () => {
  const world = await startModel();
  const { github } = world;
  await world.ship(world.model(SMALL));
  const state = readFileSync(world.stateFile(), "utf8");
  const number = await world.approved(world.model({ ...SMALL, ng_b: "1.30" }));

  rmSync(world.stateFile());
  const empty = await world.propose(world.model({ ...SMALL, ng_c: "1.30" }));
  expect(empty.comment).toContain("suddenly empty");
  expect(github.gate(empty.number).state).toBe("failure");

  writeFileSync(world.stateFile(), JSON.stringify({ ...JSON.parse(state), lineage: "of-another-cluster" }));
  expect((await world.run(github.merge(number))).outputs.result).toBe("blocked");
  expect(world.lastComment(number)).toContain("lineage");
  expect(world.running()).toBe("cp 1.30, ng_a 1.30");

  writeFileSync(world.stateFile(), state);
  await world.say(number, "bob", "/apply");
  expect(world.running()).toContain("ng_b");
});

test("a cluster that exists is adopted, and keeps its identity and assets when it is moved and renamed", async () => {
  const world = await startModel();
  const { github } = world;
  const terraform = { backendConfig: { path: world.stateFile() } };
  const made = await runCli(await localRepo(world.model(SMALL)), ["apply", "--yes"]);
  expect(made.code, made.stderr).toBe(0);
  const { id } = world.state().cp;

  const adopted = await world.ship(world.model(SMALL));
  expect(world.planComment(adopted.number)).not.toContain("NEW CLUSTER");
  const { identity } = world.record();
  expect(identity.infra).toBe(JSON.parse(readFileSync(world.stateFile(), "utf8")).lineage);
  await world.ship(world.model({ ...SMALL, ng_b: "1.30" }));
  const folders = world.assetFolders();
  expect(folders).toHaveLength(1);

  const gone = (dir) => ({ [`${dir}/cluster.slipway.yaml`]: null, [`${dir}/main.tf`]: null });
  await world.ship({ ...gone("prod"), ...under("moved", world.model({ ...SMALL, ng_c: "1.30" })) });
  expect(world.record().identity).toEqual(identity);

  const renamed = (spec) => ({ ...gone("moved"), ...world.model(SMALL, { name: "live", terraform, spec }) });
  const unannounced = await world.propose(renamed({}));
  expect(unannounced.comment).toContain("renamedFrom");
  expect(github.gate(unannounced.number).state).toBe("failure");

  await world.ship(renamed({ renamedFrom: "prod" }));
  expect(world.record("live").identity).toEqual(identity);
  expect(github.paths("slipway/ledger")).not.toContain("clusters/prod.json");
  expect(world.assetFolders()).toEqual(folders);
  expect(world.running()).toBe("cp 1.30, ng_a 1.30");
  expect(world.state().cp.id).toBe(id);
});
