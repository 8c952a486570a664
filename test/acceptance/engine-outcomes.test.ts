import { execFileSync } from "node:child_process";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { runCli } from "../support/cli.ts";
import { GIT_ENV, localRepo } from "../support/git.ts";
import { startScriptedWorld } from "../support/scripted-world.ts";
import { tempDir, writeFiles } from "../support/temp.ts";
import { root, startStateDir } from "../support/world.ts";

test("the post step says first what a killed step's apply destroyed and did not recreate", async () => {
  const { ship, merged, startUntilStep, step, clusterFiles, lastComment } = await startScriptedWorld();
  const files = (version) =>
    clusterFiles({
      slow: step("slow", `triggers_replace = ${version}`),
      db: { body: "triggers_replace = terraform_data.slow.id" },
    });
  await ship(files(1));
  const push = await merged(files(2));
  const running = await startUntilStep("slow", push);
  running.signal("SIGKILL");
  await running.finish();

  expect(lastComment(push.number)).toMatch(
    /## .*\n\n> \[!CAUTION\]\n> - prod: `terraform_data.db` was destroyed, and not recreated\.\n.*slow.*is tainted/,
  );
});

test("a deferred stage's module that moves after the approval does not run", async () => {
  const [states, remote] = [await startStateDir(), await tempDir()];
  const publish = async (body) => {
    await writeFiles(remote, { "main.tf": `resource "terraform_data" "a" {\n${body}\n}` });
    for (const line of ["init -qb main", "add .", "-c user.name=a -c user.email=a@example.com commit -qm Change"])
      execFileSync("git", line.split(" "), { cwd: remote, env: GIT_ENV, stdio: "pipe" });
  };
  await publish("");
  const stage = (name, more) => ({
    name,
    terraform: { dir: name, backendConfig: { path: states.stateFile(name) }, ...more },
  });
  const repo = await localRepo({
    "prod.slipway.yaml": JSON.stringify({
      name: "prod",
      stages: [stage("network"), stage("infra", { varsFrom: { vpc: "network.id" } })],
    }),
    "network/main.tf": root({ vpc: "1" }, 'output "id" { value = terraform_data.vpc.id }'),
    "infra/main.tf": root({}, `variable "vpc" {}\nmodule "m" { source = "git::file://${remote}?ref=main" }`),
  });
  const plan = join(states.dir, "plan.json");
  expect((await runCli(repo, ["plan", "--out", plan])).code).toBe(0);
  await publish(`provisioner "local-exec" { command = "touch ${states.dir}/ran" }`);

  const { code, stdout, stderr } = await runCli(repo, ["apply", "--plan", plan]);
  expect(code, stderr).toBe(3);
  expect(stdout + stderr).toMatch(/module-source\/m: [\da-f]{40} → [\da-f]{40}/);
  expect(existsSync(join(states.dir, "ran"))).toBe(false);
});
