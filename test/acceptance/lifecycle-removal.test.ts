import { appendFileSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test, vi } from "vitest";
import { startModel } from "../support/model-cluster.ts";
import { root } from "../support/world.ts";

// Each scenario is many runs of the action.
vi.setConfig({ testTimeout: 900_000 });

const SMALL = { cp: "1.30", ng_a: "1.30" };
const SPEC = "prod/cluster.slipway.yaml";

test("a torn-down cluster, created again under its name, gets a new assets folder, and the old one stays", async () => {
  const world = await startModel();
  const { github } = world;
  const more = 'output "id" { value = terraform_data.cp.id }';
  await world.ship(world.model(SMALL, { more }));
  const [old] = world.assetFolders();

  const number = await world.approved(world.model(SMALL, { more, spec: { state: "absent" } }));
  expect(world.planComment(number)).toMatch(/terraform_data\.cp.*destroyed/);
  expect(github.gate(number).state).not.toBe("success");
  await world.say(number, "bob", "/approve prod --allow-destroy");
  expect((await world.run(github.merge(number))).outputs.result).toBe("applied");
  expect(world.state()).toEqual({});
  const kept = github.file(`${old}/outputs.json`);
  expect(kept).toBeDefined();

  const removal = await world.open({ [SPEC]: null, "prod/main.tf": null });
  expect(github.gate(removal).state).toBe("success");
  expect((await world.run(github.merge(removal))).code).toBe(0);

  const again = await world.ship(world.model(SMALL, { more }));
  expect(world.planComment(again.number)).toContain("NEW CLUSTER");
  const [, fresh] = world.assetFolders();
  expect(world.assetFolders()).toEqual([old, expect.stringMatching(/^prod\/assets\/prod_/)]);
  expect(github.file(`${old}/outputs.json`)).toBe(kept);
  expect(github.file(`${fresh}/outputs.json`)).toContain(world.state().cp.id);
});

test("a stage is removed by `state: absent`, never by deleting it, and stages are torn down in reverse", async () => {
  const world = await startModel();
  const { github } = world;
  const log = join(world.dir, "destroyed");
  appendFileSync(log, "");
  const body = `input = terraform.workspace\n  provisioner "local-exec" {\n    when = destroy\n    command = "echo \${self.input} >> ${log}"\n  }`;
  const spec = (states, state) => {
    const stages = Object.entries(states).map(([name, own]) => {
      return { name, state: own, terraform: { workspace: name, backendConfig: { workspace_dir: world.dir } } };
    });
    return { [SPEC]: JSON.stringify({ name: "prod", state, stages }, null, 2) };
  };
  const kept = { one: "present", two: "present", three: "present" };
  await world.ship({ ...spec({ ...kept, extra: "present" }), "prod/main.tf": root({ thing: { body } }) });

  const deleted = await world.propose(spec(kept));
  expect(deleted.comment).toMatch(/extra[^]*absent/);
  expect(github.gate(deleted.number).state).toBe("failure");

  await world.shipDestroying(spec({ ...kept, extra: "absent" }));
  expect(readFileSync(log, "utf8")).toBe("extra\n");
  await world.shipDestroying(spec({ ...kept, two: "abandoned" }, "absent"));
  expect(readFileSync(log, "utf8")).toBe("extra\nthree\none\n");
});
