import { readFileSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { runCli } from "../support/cli.ts";
import { localRepo } from "../support/git.ts";
import { startKube } from "../support/kube.ts";
import { writeFiles } from "../support/temp.ts";
import { root, startStateDir, startWorld } from "../support/world.ts";

const json = ({ stdout }) => JSON.parse(stdout).clusters[0];
const said = ({ stages }) => stages.flatMap(({ diagnostics }) => diagnostics.map(({ summary }) => summary));

test("a stage that needs an unknown output is deferred, and its approval covers creations alone", async () => {
  const world = await startWorld();
  const stage = (name, more) => ({
    name,
    terraform: { dir: name, backendConfig: { path: world.stateFile(name) }, ...more },
  });
  const network = (version) =>
    root({ vpc: { body: `triggers_replace = ${version}` } }, 'output "id" { value = terraform_data.vpc.id }');
  const { number } = await world.ship({
    "prod.slipway.yaml": JSON.stringify({
      name: "prod",
      stages: [stage("network"), stage("infra", { varsFrom: { vpc: "network.id" } })],
    }),
    "network/main.tf": network(1),
    "infra/main.tf": root({ a: { body: "input = var.vpc" } }, 'variable "vpc" {}'),
  });
  expect(world.planComment(number)).toMatch(/infra of prod is \*\*deferred\*\*[^]*```mermaid/);
  const first = world.state("network").vpc.id;
  expect(world.inputs("infra")).toEqual({ a: first });

  const next = await world.approved({ "network/main.tf": network(2) });
  expect((await world.run(world.github.merge(next))).outputs.result).toBe("blocked");
  expect(world.inputs("infra")).toEqual({ a: first });
  await world.say(next, "bob", "/approve");
  expect(world.inputs("infra").a).not.toBe(first);
  expect(world.inputs("infra")).toEqual({ a: world.state("network").vpc.id });
});

test("an error never defers, and an output that does not exist is named", async () => {
  const states = await startStateDir();
  const stage = (name, more) => ({
    name,
    terraform: { dir: name, backendConfig: { path: states.stateFile(name) }, ...more },
  });
  const repo = await localRepo({
    "prod.slipway.yaml": JSON.stringify({
      name: "prod",
      stages: [stage("network"), stage("infra", { varsFrom: { vpc: "network.id" } })],
    }),
    "network/main.tf": root({ vpc: "1" }),
    "infra/main.tf": root({}, 'variable "vpc" {}'),
  });
  expect(said(json(await runCli(repo, ["plan", "--json"])))).toEqual(["Stage network has no output id"]);
  await writeFiles(repo, { "network/main.tf": "resource {" });
  const { result, stages } = json(await runCli(repo, ["plan", "--json"]));
  expect({ result, deferred: stages[1].deferred }).toEqual({ result: "failed", deferred: false });
});

test("http and command checks are polled, and a wait that runs out says what for", async () => {
  const states = await startStateDir();
  let asked = 0;
  const server = createServer((_, response) => response.writeHead(++asked < 3 ? 503 : 200).end());
  await new Promise((resolve) => server.listen(0, "127.0.0.1", resolve));
  onTestFinished(() => server.close());
  const flag = join(states.dir, "flag");
  const ready = [{ http: `http://127.0.0.1:${server.address().port}/healthz` }, { command: `cat ${flag}` }];
  const files = (retry) => states.clusterFiles({ a: "1" }, { stage: { ready, retry } });
  const repo = await localRepo(files({ timeout: "15s", attempts: 1 }));

  const failed = await runCli(repo, ["apply", "--yes", "--json"]);
  expect({ code: failed.code, asked }).toEqual({ code: 1, asked: 3 });
  expect(said(json(failed))).toEqual([expect.stringMatching(/^Still waiting for the command cat .*No such file/)]);
  expect(json(failed).stages[0].attempts.at(-1)).toMatchObject({ step: "ready", outcome: "timeout" });

  // The plan is empty by now, and the cluster is done only once it is ready too.
  writeFileSync(flag, "");
  const passed = json(await runCli(repo, ["apply", "--yes", "--json"]));
  expect(passed.stages[0].attempts.at(-1)).toMatchObject({ step: "ready", outcome: "ok" });
});

test("each way to name a kubeconfig reaches the cluster, and the ambient one is never used", async () => {
  const kube = await startKube();
  onTestFinished(() => kube.stop());
  await kube.kubelet.node("one", { ready: true });
  await kube.kubelet.node("two", { ready: false });
  const states = await startStateDir();
  const text = readFileSync(kube.kubeconfig, "utf8");
  const more = `output "kubeconfig" {\n  value = file("${kube.kubeconfig}")\n  sensitive = true\n}`;
  const repo = await localRepo({ "prod/own.yaml": text });
  const apply = async (kubeconfig, ready, retry) => {
    await writeFiles(repo, states.clusterFiles({ a: "1" }, { spec: { kubeconfig }, stage: { ready, retry }, more }));
    return runCli(repo, ["apply", "--yes", "--json"], { env: { KUBECONFIG: kube.kubeconfig, AS_TEXT: text } });
  };

  for (const source of [
    { output: "infra.kubeconfig" },
    { command: `cp ${kube.kubeconfig} "$KUBECONFIG"` },
    { file: "own.yaml" },
    { env: "KUBECONFIG" },
    { env: "AS_TEXT" },
  ]) {
    const { code, stdout, stderr } = await apply(source, [{ nodes: { min: 1 } }]);
    expect(code, stderr).toBe(0);
    expect(stdout + stderr).not.toContain(kube.token);
  }
  expect((await apply(undefined, [{ command: 'test ! -s "$KUBECONFIG"' }], { timeout: "30s", attempts: 1 })).code).toBe(
    0,
  );
  const short = json(await apply({ file: "own.yaml" }, [{ nodes: { min: 2 } }], { timeout: "15s", attempts: 1 }));
  expect(said(short)).toEqual([expect.stringMatching(/2 ready nodes: 1 of 2 are ready, and not two/)]);
});
