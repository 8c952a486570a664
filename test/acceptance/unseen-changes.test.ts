import { expect, test } from "vitest";
import { runCli } from "../support/cli.ts";
import { localRepo } from "../support/git.ts";
import { root, startStateDir, startWorld } from "../support/world.ts";

const POLICY = ".github/slipway.yaml";

test("in an organisation, whose list of collaborators is empty, the author cannot approve", async () => {
  const world = await startWorld();
  const number = await world.open(world.clusterFiles({ a: "1" }));
  await world.say(number, "alice", "/approve");
  expect(world.lastComment(number)).toContain("You cannot approve your own change");
  expect(world.github.gate(number).state).toBe("pending");
});

test("the only writer of a personal repository can", async () => {
  const world = await startWorld({ personal: true, users: { alice: "admin" } });
  const number = await world.open(world.clusterFiles({ a: "1" }));
  await world.say(number, "alice", "/approve");
  expect(world.github.gate(number).state).toBe("success");
});

test("the policy's checks run on a deferred stage's real plan before it is applied", async () => {
  const world = await startWorld({
    files: {
      [POLICY]: "rules: [{ checks: [./check.sh] }]",
      "check.sh": '#!/bin/sh\n! grep -q forbidden "$SLIPWAY_PLAN_JSON"\n',
    },
  });
  const stage = (name, more) => ({
    name,
    terraform: { dir: name, backendConfig: { path: world.stateFile(name) }, ...more },
  });
  const stages = [stage("network"), stage("infra", { varsFrom: { vpc: "network.id" } })];
  const number = await world.approved({
    "prod.slipway.yaml": JSON.stringify({ name: "prod", stages }),
    "network/main.tf": root({ vpc: "1" }, 'output "id" { value = terraform_data.vpc.id }'),
    "infra/main.tf": root({ forbidden: { body: "input = var.vpc" } }, 'variable "vpc" {}'),
    // The pull request's own version of the check has no say.
    "check.sh": "#!/bin/sh\n",
  });
  expect((await world.run(world.github.merge(number))).outputs.result).toBe("blocked");
  expect([world.inputs("network"), world.inputs("infra")]).toEqual([{ vpc: "1" }, {}]);
  expect(world.lastComment(number)).toMatch(/check.sh.* failed on stage infra/);
});

test("two new specs whose roots name one state are both refused before either is applied", async () => {
  const states = await startStateDir();
  const terraform = { backendConfig: { path: states.stateFile("shared") } };
  const repo = await localRepo({
    ...states.clusterFiles({ a: "1" }, { name: "dev", terraform }),
    ...states.clusterFiles({ b: "1" }, { name: "prod", terraform }),
  });
  const { code, stdout } = await runCli(repo, ["apply", "--yes", "--json"]);
  expect([code, ...JSON.parse(stdout).clusters.map(({ result }) => result)]).toEqual([3, "blocked", "blocked"]);
  expect(states.inputs("shared")).toEqual({});
});

test("validate and plan warn of patterns in the policy that match nothing", async () => {
  const states = await startStateDir();
  const repo = await localRepo({
    ...states.clusterFiles({ database: "1" }, { name: "production" }),
    [POLICY]: "rules:\n  - protect: [terraform_data.databse, aws_route53_zone.*]\n  - clusters: prodution\n",
  });
  const validated = await runCli(repo, ["validate"]);
  expect(validated.code).toBe(0);
  expect(validated.stderr).toMatch(/slipway.yaml:3[^]*"prodution" matches no cluster[^]*Did you mean "production"/);
  const { stdout } = await runCli(repo, ["plan", "--markdown"]);
  expect(stdout).toContain("Did you mean `terraform_data.database`?");
  expect(stdout).not.toContain("aws_route53_zone");
});
