import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { chartFiles, configMap } from "../support/charts.ts";
import { startKube } from "../support/kube.ts";
import { startWorld, stateAt } from "../support/world.ts";

const templateOf = (stages, more = {}) => ({
  "try/try.slipway.yaml": JSON.stringify({ name: "try", preview: { ttl: "1h" }, stages, ...more }),
});

test("a Terragrunt unit gets the preview's workspace and may import nothing, and a script is told of the teardown", async () => {
  const world = await startWorld({ tools: ["opentofu", "terragrunt"] });
  const { github, dir } = world;
  const mark = `${dir}/$SLIPWAY_CLUSTER`;
  const script = {
    plan: `[ $SLIPWAY_STATE = $([ -e ${mark} ] && echo present || echo absent) ] || { echo differs; exit 2; }`,
    apply: `if [ $SLIPWAY_STATE = present ]; then touch ${mark}; else rm ${mark}; fi`,
  };
  const resource = 'resource "terraform_data" "a" {\n  input = terraform.workspace\n}\n';
  const { number } = github.openPull({
    ...templateOf([
      { name: "infra", terragrunt: { dir: "unit" } },
      { name: "mark", script },
    ]),
    "try/unit/terragrunt.hcl": `remote_state {\n backend = "local"\n config = { workspace_dir = "${dir}/states" }\n}`,
    "try/unit/main.tf": `terraform {\n  backend "local" {}\n}\n${resource}`,
    "try/unit/import.tf": 'import {\n  to = terraform_data.a\n  id = "theirs"\n}\n',
  });
  const planned = await world.say(number, "alice", "/preview");
  expect(world.planComment(number), planned.log).toContain("would take over what exists already");

  await world.run(github.pushToPull(number, { "try/unit/import.tf": null }));
  const applied = await world.say(number, "bob", "/approve");
  expect(applied.outputs.result, applied.log).toBe("applied");
  const state = () => stateAt(join(dir, "states/try-pr-1/terraform.tfstate"));
  expect([state().a.input.value, readdirSync(join(dir, "states"))]).toEqual(["try-pr-1", ["try-pr-1"]]);
  expect(existsSync(join(dir, "try-pr-1"))).toBe(true);

  const cancelled = await world.say(number, "alice", "/preview cancel");
  expect(world.lastComment(number), cancelled.log).toContain("Torn down: try-pr-1");
  expect([state(), existsSync(join(dir, "try-pr-1"))]).toEqual([{}, false]);
});

test("on a shared API server, a preview gets no release or object that exists, and removes only its own", async () => {
  const kube = await startKube();
  onTestFinished(() => kube.stop());
  const world = await startWorld({ tools: ["helm4"], env: { TEST_CLUSTER: kube.kubeconfig } });
  const { github } = world;
  const kubeconfig = { env: "TEST_CLUSTER" };
  const stages = (release, path) => [
    { name: "web", helm: { chart: "../web", release, namespace: "default" } },
    { name: "extra", manifests: { path } },
  ];
  const object = (name) => configMap(name, 'size: "1"', "namespace: default");
  const names = async () =>
    (await kube.get("/api/v1/namespaces/default/configmaps")).items.map(({ metadata }) => metadata.name).sort();
  await world.ship({
    ...chartFiles("web", { templates: { settings: configMap("{{ .Release.Name }}", 'size: "1"') } }),
    "prod/prod.slipway.yaml": JSON.stringify({ name: "prod", kubeconfig, stages: stages("web", "../objects") }),
    "objects/extra.yaml": object("extra"),
  });

  const { number } = github.openPull(templateOf(stages("web", "../objects"), { kubeconfig }));
  const planned = await world.say(number, "alice", "/preview");
  expect(world.planComment(number), planned.log).toMatch(/(stage web exist already|Stage web of try-pr-2 would)/);
  expect(world.planComment(number)).toMatch(/(stage extra exist already|Stage extra of try-pr-2 would)/);

  const own = { ...templateOf(stages("{cluster}", "own"), { kubeconfig }), "try/own/own.yaml": object("own") };
  await world.run(github.pushToPull(number, own));
  const applied = await world.say(number, "bob", "/approve");
  expect(await names(), applied.log).toEqual(["extra", "own", "try-pr-2", "web"]);
  const closed = await world.run(github.close(number));
  expect(await names(), closed.log).toEqual(["extra", "web"]);
  expect(world.lastComment(number)).toContain("Torn down: try-pr-2");
});
