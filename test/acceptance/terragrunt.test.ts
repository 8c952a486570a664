import { readFileSync, writeFileSync } from "node:fs";
import { expect, test } from "vitest";
import { startAction } from "../support/action.ts";
import { runCli } from "../support/cli.ts";
import { exampleFiles } from "../support/example.ts";
import { localRepo } from "../support/git.ts";
import { startModel } from "../support/model-cluster.ts";
import { FLAKE, isRunning, scriptedSteps, WAIT } from "../support/steps.ts";
import { tempDir } from "../support/temp.ts";
import { stateAt } from "../support/world.ts";

const tools = ["opentofu", "terragrunt"];
const UNIT = `include "root" { path = find_in_parent_folders("root.hcl") }
terraform { source = "../modules//cluster" }
inputs = { note = run_cmd("--terragrunt-quiet", "sh", "-c", "cat ../$(echo no)tes.txt") }`;

test("a unit is applied with a retry, upgraded in phases across a killed run, and held to its state", async () => {
  const world = await startModel({ tools, files: { "notes.txt": "hello", "modules/other/main.tf": "" } });
  const { github } = world;
  const steps = scriptedSteps(world.dir);
  const more = (version) => `variable "note" {}
    output "note" { value = var.note }
    resource "terraform_data" "addon" {
      triggers_replace = "${version}"
      ${steps.provisioner("addon")}
    }`;
  /** The model cluster, with its root as a unit's source. */
  const files = (version, name = "prod") => {
    const versions = { cp: version, ng_a: version };
    const model = world.model(versions, { name, more: more(version), stage: { retry: {} } });
    const spec = JSON.parse(model[`${name}/cluster.slipway.yaml`]);
    const { terraform, ...stage } = spec.stages[0];
    spec.stages = [{ ...stage, terragrunt: { roles: terraform.roles } }];
    return {
      [`${name}/cluster.slipway.yaml`]: JSON.stringify(spec),
      [`${name}/terragrunt.hcl`]: UNIT,
      "modules/cluster/main.tf": model[`${name}/main.tf`],
      "root.hcl": `remote_state {\n backend = "local"\n config = { path = "${world.stateFile()}" }\n}`,
    };
  };

  steps.next("addon", FLAKE);
  const first = await world.ship(files("1.30"));
  expect(world.planComment(first.number)).toContain("NEW CLUSTER: prod");
  expect(first.outputs.result).toBe("applied");
  expect(steps.runs("addon")).toEqual([1200, 2400]);
  const outputs = github.paths().find((path) => path.endsWith("/outputs.json"));
  expect(JSON.parse(github.file(outputs))).toEqual({ infra: { note: "hello" } });
  const state = () => JSON.parse(readFileSync(world.stateFile(), "utf8"));
  expect(world.record().identity.infra).toBe(state().lineage);
  // Only a run shows that the first is read, and the second is only copied.
  expect(JSON.stringify(world.record())).toContain("notes.txt");
  expect(JSON.stringify(world.record())).not.toContain("modules/other");

  world.takeSeen();
  const push = await world.merged(files("1.31"));
  steps.next("addon", WAIT);
  const running = await startAction(github, push, { tools });
  const engine = await steps.reached(running);
  running.signal("SIGKILL");
  const { log } = await running.finish();
  expect(isRunning(engine)).toBe(false);
  expect(world.lastComment(push.number), log).toContain("Cancelled.");
  expect(world.record().lock).toBeUndefined();
  expect((await world.run(push)).outputs.result).toBe("applied");
  expect(world.takeSeen()).toEqual(["cp 1.31, ng_a 1.30", "cp 1.31, ng_a 1.31"]);

  writeFileSync(world.stateFile(), JSON.stringify({ ...state(), lineage: "of-another-cluster" }));
  const { number, comment } = await world.propose({ ...files("1.31", "twin"), "notes.txt": "changed" });
  expect(comment).toMatch(/has the same state as stage infra/);
  expect(comment).toContain("lineage");
  expect(github.gate(number).state).toBe("failure");
});

test("the example's units, as stages of one spec, are applied in order with the network's real subnet", async () => {
  const units = Object.entries(exampleFiles("terragrunt", ".")).filter(([path]) => !path.endsWith(".slipway.yaml"));
  const stages = [
    { name: "network", terragrunt: { dir: "live/network" } },
    { name: "cluster", terragrunt: { dir: "live/dev/cluster" } },
  ];
  const repo = await localRepo({
    ...Object.fromEntries(units),
    "dev.slipway.yaml": JSON.stringify({ name: "dev", stages }),
  });
  const STATE_DIR = await tempDir();
  const { code, stdout, stderr } = await runCli(repo, ["apply", "--yes"], { tools, env: { STATE_DIR } });
  expect(code, stdout + stderr).toBe(0);
  expect(stdout + stderr).toContain("network.subnets");
  expect(stateAt(`${STATE_DIR}/live/dev/cluster/terraform.tfstate`).control_plane.input.value.subnet).toBe(
    "10.0.1.0/24",
  );
});
