import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { runCli } from "../support/cli.ts";
import { exampleFiles } from "../support/example.ts";
import { localRepo } from "../support/git.ts";
import { recipe } from "../support/recipe.ts";
import { writeFiles } from "../support/temp.ts";
import { root, startWorld, stateAt } from "../support/world.ts";

test("one pull request changes a network and the three clusters that read it, each in its own way", async () => {
  const world = await startWorld({ tools: ["opentofu", "providers", "terragrunt"] });
  const { github, stateFile, dir } = world;
  const network = (cidr, { more = "", tag = "a" } = {}) => ({
    "network/network.slipway.yaml": "name: network\nstages: [{ name: infra, terragrunt: {} }]\n",
    "network/terragrunt.hcl": "",
    "network/main.tf": root(
      { vpc: cidr, tag },
      `output "cidr" {\n  value = terraform_data.vpc.input\n}\n${more}`,
    ).replace('backend "local" {}', `backend "local" {\n    path = "${stateFile("network")}"\n  }`),
  });
  const readers = (names) => {
    const variables = names.map((name) => `variable "${name}" {}\n`).join("");
    const using = (prefix) => Object.fromEntries(names.map((name) => [name, { body: `input = ${prefix}.${name}` }]));
    const varsFrom = Object.fromEntries(names.map((name) => [name, `network/infra.${name}`]));
    const terraform = { dir: ".", backendConfig: { path: join(dir, "{cluster}.tfstate") }, varsFrom };
    const remote = `data "terraform_remote_state" "net" {\n  backend = "local"\n  config = { path = "${stateFile("network")}" }\n}\n`;
    return {
      "dev/base.yaml": JSON.stringify({ stages: [{ name: "infra", terraform }] }),
      "dev/dev.slipway.yaml": "name: dev\nextends: base.yaml\n",
      "dev/main.tf": root(using("var"), variables),
      ...world.clusterFiles(using("data.terraform_remote_state.net.outputs"), { name: "staging", more: remote }),
      "prod/prod.slipway.yaml": "name: prod\nstages: [{ name: infra, terragrunt: {} }]\n",
      "prod/terragrunt.hcl": `dependency "net" {\n  config_path = "../network"\n}\ninputs = {\n${names.map((name) => `  ${name} = dependency.net.outputs.${name}\n`).join("")}}\n`,
      "prod/main.tf": root(using("var"), variables).replace(
        'backend "local" {}',
        `backend "local" {\n    path = "${stateFile("prod")}"\n  }`,
      ),
    };
  };
  await world.ship({ ...network("10.0.0.0/16"), ...readers(["cidr"]) });

  const zone = 'output "zone" {\n  value = "eu-1a"\n}\n';
  const number = await world.open({ ...network("10.9.0.0/16", { more: zone }), ...readers(["cidr", "zone"]) });
  const comment = world.planComment(number);
  expect(comment).toContain("dev, prod and staging read `network/infra.cidr` and `network/infra.zone`, which change.");
  expect(comment.match(/^\+ +input += "10\.9\.0\.0\/16"/gm)).toHaveLength(4);
  expect(comment.match(/input.*"eu-1a"/g)).toHaveLength(3);
  expect(comment).not.toContain("deferred");
  github.advance(60);
  github.comment(number, "bob", "/approve");
  expect((await world.run(github.merge(number))).outputs.result).toBe("applied");
  for (const name of ["dev", "staging", "prod"])
    expect(world.inputs(name)).toEqual({ cidr: "10.9.0.0/16", zone: "eu-1a" });
  expect((await world.run(github.schedule())).outputs.result).toBe("no-changes");
  expect(github.issues()).toEqual([]);

  const added = {
    ...network("10.9.0.0/16", { more: zone, tag: "b" }),
    "dev/qa.slipway.yaml": "name: qa\nextends: base.yaml\n",
  };
  const shipped = await world.ship(added);
  expect(world.planComment(shipped.number)).not.toMatch(/\b(?:dev|staging|prod)\b/);
  expect(world.inputs("qa")).toEqual({ cidr: "10.9.0.0/16", zone: "eu-1a" });
});

test("examples/platform is planned and applied from a terminal, with a reader of its remote state", async () => {
  const files = exampleFiles("platform", ".");
  const edge = `data "terraform_remote_state" "net" {\n  backend = "local"\n  config = { path = "../network/terraform.tfstate" }\n}\n`;
  const zones = {
    body: "for_each = data.terraform_remote_state.net.outputs.zones\n  input = data.terraform_remote_state.net.outputs.key",
  };
  const outputs = (names) =>
    `output "zones" {\n  value = toset(${JSON.stringify(names)})\n}\noutput "key" {\n  value = "hunter2-key"\n  sensitive = true\n}\n`;
  delete files["live/staging.slipway.yaml"];
  delete files["live/prod.slipway.yaml"];
  const cwd = await localRepo({
    ...files,
    "network/outputs.tf": outputs(["a"]),
    "edge/edge.slipway.yaml": "name: edge\nstages: [{ name: infra, terraform: {} }]\n",
    "edge/main.tf": root({ zones }, edge),
  });
  expect(await runCli(cwd, ["apply", "--yes"])).toMatchObject({ code: 0 });

  const spec = "network/network.slipway.yaml";
  await writeFiles(cwd, { [spec]: files[spec].replace("10.0.", "10.9."), "network/outputs.tf": outputs(["a", "b"]) });
  const { code, stdout } = await runCli(cwd, ["plan", "network", "--out", "plan.json"]);
  expect(code).toBe(0);
  expect(stdout).toContain("dev reads network/infra.cidr, which changes. It is planned with the new value.");
  expect(stdout).toContain('terraform_data.zones["b"]');
  expect(stdout + readFileSync(join(cwd, "plan.json"), "utf8")).not.toContain("hunter2");
  expect(readdirSync(join(cwd, "edge")).filter((name) => name.includes("override"))).toEqual([]);

  const first = await runCli(cwd, ["apply", "network", "--plan", "plan.json"]);
  expect(first.stderr).toContain("Next: slipway apply dev edge");
  expect(await runCli(cwd, ["apply", "dev", "edge", "--plan", "plan.json"])).toMatchObject({ code: 0 });
  const { firewall } = stateAt(join(cwd, "cluster/terraform.tfstate.d/dev/terraform.tfstate"));
  expect(firewall.input.value).toEqual({ allow: "10.9.0.0/16" });
});

test("the recipe for a shared root plans its reader with the new value, and applies both", async () => {
  const world = await startWorld();
  const withState = (name, text) => text.replace('"local" {}', `"local" {\n    path = "${world.stateFile(name)}"\n  }`);
  const network = (cidr) => ({
    "network/network.slipway.yaml": recipe("A shared root"),
    "network/main.tf": withState("network", root({ cidr }, 'output "cidr" { value = terraform_data.cidr.input }')),
  });
  await world.ship({
    ...network("10.0.0.0/16"),
    "prod/prod.slipway.yaml": recipe("A shared root", 1),
    "prod/main.tf": withState("prod", root({ firewall: { body: "input = var.cidr" } }, 'variable "cidr" {}')),
  });
  const { number } = await world.ship(network("10.9.0.0/16"));
  expect(world.planComment(number)).toContain("prod reads `network/infra.cidr`, which changes");
  expect(world.inputs("prod")).toEqual({ firewall: "10.9.0.0/16" });
});
