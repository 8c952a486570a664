import { describe, expect, onTestFinished, test } from "vitest";
import { startHcpTerraform } from "../../support/hcp-terraform.ts";
import { actionsOf, BINARIES, checkout, must, openStage } from "./stage.ts";

const NAMED = 'workspaces { name = "prod" }';
const TAGGED = 'workspaces { tags = ["k8s"] }';

async function setUp(block, selection, workspaces) {
  const hcp = await startHcpTerraform(workspaces);
  onTestFinished(hcp.stop);
  const root = await checkout({
    "infra/main.tf": `terraform {
        ${block} {
          hostname = "${hcp.hostname}"
          organization = "acme"
          ${selection}
        }
      }
      variable "size" { default = 0 }
      resource "terraform_data" "a" { input = var.size }
      output "size" { value = var.size }`,
  });
  const open = (binary, { env = {}, ...options } = {}) =>
    openStage(binary, root, { vars: { size: 3 }, disposable: true, env: { ...hcp.env, ...env }, ...options });
  return { hcp, open };
}

describe.each(BINARIES)("%s", (binary) => {
  test.each(["cloud", 'backend "remote"'])("%s with local execution plans, applies and unlocks", async (block) => {
    const { hcp, open } = await setUp(block, NAMED, { prod: { mode: "local" } });
    const stage = await open(binary);
    expect(actionsOf(await stage.plan())).toEqual(["create terraform_data.a"]);
    expect(hcp.writes).toEqual([]);
    must((await stage.apply()).outcome);
    expect((await stage.outputs()).size.value).toBe(3);
    expect(await stage.plan()).toMatchObject({ changes: [], identity: JSON.parse(hcp.workspaces.prod.state).lineage });

    hcp.workspaces.prod.locked = true;
    must(await stage.engine.unlock(stage.attempt));
    expect(hcp.workspaces.prod.locked).toBe(false);
  });

  test.each([
    { block: "cloud", mode: "remote", env: {} },
    { block: "cloud", mode: "agent", env: { TF_CLI_ARGS_plan: "-parallelism=10" } },
    { block: 'backend "remote"', mode: "remote", env: {} },
  ])("$block with $mode execution is refused before anything is uploaded", async ({ block, mode, env }) => {
    const { hcp, open } = await setUp(block, NAMED, { prod: { mode } });
    expect((await (await open(binary, { env })).tryPlan()).diagnostics).toMatchObject([
      {
        summary: expect.stringMatching(/workspace "prod".*remote/),
        class: "permanent",
        fix: expect.stringContaining("Local"),
      },
    ]);
    expect(hcp.writes).toEqual([]);
  });
});

test.each([
  { block: "cloud", selection: NAMED, workspace: "prod" },
  { block: "cloud", selection: TAGGED, workspace: "prod" },
  { block: "cloud", selection: "", workspace: "prod" },
  { block: 'backend "remote"', selection: 'workspaces { prefix = "pr" }', workspace: "od" },
])("the spec's `workspace` selects with $block { $selection }", async ({ block, selection, workspace }) => {
  const { hcp, open } = await setUp(block, selection, { preview: { mode: "local" }, prod: { mode: "local" } });
  await (await open("terraform", { workspace })).converge();
  expect([hcp.workspaces.preview.state, hcp.workspaces.prod.state]).toEqual([undefined, expect.any(String)]);
});

test.each([
  { selection: TAGGED, others: [], says: /names no workspace.*`workspace`/s },
  { selection: TAGGED, others: ["dev"], says: /names no workspace.*`workspace`/s },
  { selection: TAGGED, others: ["dev"], workspace: "qa", says: /no workspace .*qa.*Create it/s },
  { selection: NAMED, others: [], workspace: "qa", says: /qa.*prod.*Remove `workspace`/s },
])("no workspace is guessed: $says", async ({ selection, others, workspace, says }) => {
  const { hcp, open } = await setUp(
    "cloud",
    selection,
    Object.fromEntries(["prod", ...others].map((name) => [name, { mode: "local" }])),
  );
  const { diagnostics } = await (await open("terraform", { workspace, phase: "plan" })).tryPlan();
  expect(`${diagnostics[0].summary} ${diagnostics[0].fix}`).toMatch(says);
  expect(hcp.writes).toEqual([]);
});
