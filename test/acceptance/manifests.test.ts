import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { runCli, startCli } from "../support/cli.ts";
import { corpusDir } from "../support/corpus.ts";
import { localRepo } from "../support/git.ts";
import { freePorts, startKube } from "../support/kube.ts";
import {
  builtIn,
  configMap,
  custom,
  definition,
  secret,
  serveWebhook,
  webhook,
  yaml,
} from "../support/kube-objects.ts";
import { writeFiles } from "../support/temp.ts";
import { startWorld } from "../support/world.ts";

let kube;
beforeAll(async () => void (kube = await startKube()));
afterAll(() => kube?.stop());

const tools = ["kubernetes"];
const MAPS = "/api/v1/namespaces/default/configmaps";
const spec = (name, manifests = { path: "addons" }, more = {}) => ({
  "c.slipway.yaml": JSON.stringify({
    name,
    kubeconfig: { env: "CLUSTER" },
    retry: { backoff: "10ms" },
    stages: [{ name: "addons", manifests }],
    ...more,
  }),
});

async function inRepo(files) {
  const repo = await localRepo(files);
  const options = (kubeconfig = kube.kubeconfig) => ({ tools, env: { CLUSTER: kubeconfig } });
  const cli = async (line, kubeconfig?) => {
    const { code, stdout, stderr } = await runCli(repo, line.split(" "), options(kubeconfig));
    return { code, stdout, said: stdout + stderr };
  };
  return {
    repo,
    cli,
    start: (line) => startCli(repo, line.split(" "), options()),
    write: (more) => writeFiles(repo, more),
  };
}

test("one approval of a read-only plan brings a definition, a webhook that is late, and a resource", async () => {
  const world = await startWorld({ tools, env: { CLUSTER: kube.readOnlyKubeconfig } });
  const [port] = await freePorts(1);
  // `setup` runs before every attempt. Once the webhook is configured, its next run waits for it to be served.
  const setup = `if [ $SLIPWAY_PHASE = apply ] && kubectl --kubeconfig $CLUSTER get validatingwebhookconfiguration lates >/dev/null 2>&1; then
    touch ${world.dir}/refused; until [ -e ${world.dir}/serving ]; do sleep 0.1; done; fi`;
  const objects = [custom("Late", "one", { a: 1 }), definition("Late"), webhook(kube, port, { resource: "lates" })];
  const number = await world.approved({
    ...spec("prod", undefined, { setup }),
    "addons/all.yaml": yaml(...objects, secret("login", { password: "correct-horse" })),
  });
  expect(world.planComment(number)).toMatch(/Not server-validated, because the plan was made with read-only rights/);

  const running = world.run(world.github.merge(number), { env: { CLUSTER: kube.kubeconfig } });
  await expect.poll(() => readdirSync(world.dir)).toContain("refused");
  onTestFinished(await serveWebhook(kube, port));
  await writeFiles(world.dir, { serving: "" });
  const { outputs, log } = await running;

  expect(outputs.result, log).toBe("applied");
  expect(world.lastComment(number).match(/apply failed .*failed calling webhook.*was retried/g)).toHaveLength(1);
  expect(await kube.get("/apis/example.com/v1/namespaces/default/lates/one")).toMatchObject({ spec: { a: 1 } });
  const assets = world.github.paths().filter((path) => path.includes("/manifests/"));
  expect(assets).toEqual([expect.stringMatching(/manifests\/addons\/manifests\.yaml$/)]);
  const shown = [...world.github.botComments(number), world.github.file(assets[0]), JSON.stringify(world.record())];
  for (const form of ["correct-horse", btoa("correct-horse")]) expect(shown.join()).not.toContain(form);
});

test("a denial gets one attempt", async () => {
  const [port] = await freePorts(1);
  let asked = 0;
  onTestFinished(
    await serveWebhook(kube, port, () => (asked++, { allowed: false, status: { message: "try again later" } })),
  );
  const objects = [definition("Denied"), webhook(kube, port, { resource: "denieds" }), custom("Denied", "one", {})];
  const { cli } = await inRepo({ ...spec("denied"), "addons/all.yaml": yaml(...objects) });
  const { code, stdout } = await cli("apply --yes --json");
  const [{ attempts, diagnostics }] = JSON.parse(stdout).clusters[0].stages;
  expect([code, asked]).toEqual([1, 1]);
  expect(attempts.filter(({ step }) => step === "apply")).toMatchObject([{ outcome: "permanent" }]);
  expect(diagnostics[0].summary).toMatch(/^Denied.example.com\/one: .*denied the request: try again later/);
});

test("files are read as kubectl reads them, and bad ones are refused with file and line", async () => {
  const { cli, write } = await inRepo({
    ...spec("input"),
    "addons/windows.yml": `\uFEFF---\n# nothing\n---\n${yaml(configMap("crlf", { text: "a\nb\n" }))}---\n`.replaceAll(
      "\n",
      "\r\n",
    ),
    "addons/list.json": JSON.stringify({
      apiVersion: "v1",
      kind: "List",
      items: [configMap("listed", { a: "\u0085é" })],
    }),
    "addons/empty.yaml": "",
  });
  expect(await cli("apply --yes")).toMatchObject({ code: 0 });
  expect((await kube.get(`${MAPS}/crlf`)).data).toEqual({ text: "a\nb\n" });
  expect((await kube.get(`${MAPS}/listed`)).data).toEqual({ a: "\u0085é" });

  await write({ "addons/bad.yaml": "\nmetadata: {name: a}\n---\napiVersion: v1\nkind: Pod\n" });
  const bad = await cli("apply --yes");
  expect(bad.code).toBe(1);
  for (const part of ["addons/bad.yaml:2", "has no kind", "addons/bad.yaml:4", "Pod has no name"])
    expect(bad.said).toContain(part);

  await write({ "addons/bad.yaml": yaml(configMap("crlf", {}, { namespace: "default" })) });
  expect((await cli("plan")).said).toContain(
    "ConfigMap/default/crlf is declared twice: at addons/bad.yaml:1, and at addons/windows.yml:4",
  );
});

test("a render that fails or is empty prunes nothing, and another cluster gets no write", async () => {
  const both = yaml(configMap("first", {}), configMap("second", {}));
  const { cli, write } = await inRepo({
    ...spec("rendered", { render: "./render" }),
    render: `#!/bin/sh\necho '${both}'\n`,
  });
  expect(await cli("apply --yes")).toMatchObject({ code: 0 });

  await write({ render: `#!/bin/sh\necho '${yaml(configMap("first", {}))}'\necho no such chart >&2\nexit 7\n` });
  expect(await cli("apply --yes")).toMatchObject({
    code: 1,
    said: expect.stringMatching(/exit code 7[^]*no such chart/),
  });
  await write({ render: "#!/bin/sh\necho ---\n" });
  expect(await cli("apply --yes")).toMatchObject({ code: 1, said: expect.stringContaining("printed no object") });
  expect(await kube.get(`${MAPS}/second`)).toBeDefined();

  const other = await startKube();
  onTestFinished(other.stop);
  await write({ render: `#!/bin/sh\necho '${both}'\n` });
  expect(await cli("apply --yes", other.kubeconfig)).toMatchObject({
    code: 3,
    said: expect.stringContaining("another cluster"),
  });
  const written = (await other.get("/api/v1/configmaps")).items.map(({ metadata }) => metadata.name);
  expect(written.join()).not.toMatch(/first|second|slipway/);
});

const CAPI = "cluster.x-k8s.io";
const PLANE = `/apis/controlplane.${CAPI}/v1beta2/namespaces`;
const GROUPS = `/apis/${CAPI}/v1beta2/namespaces`;

function workloadCluster(namespace, version) {
  const template = `machines-${version}`;
  const infrastructureRef = { apiGroup: "example.com", kind: "MachineTemplate", name: template };
  const controlPlaneRef = { apiGroup: `controlplane.${CAPI}`, kind: "KubeadmControlPlane", name: "plane" };
  const group = (name) => {
    const machine = { clusterName: "w", version, infrastructureRef, bootstrap: { dataSecretName: "join" } };
    const own = { clusterName: "w", replicas: 1, selector: { matchLabels: { name } }, template: { spec: machine } };
    return builtIn(`${CAPI}/v1beta2`, "MachineDeployment", name, { namespace, spec: own });
  };
  const plane = { version, replicas: 1, machineTemplate: { spec: { infrastructureRef } } };
  return [
    builtIn("v1", "Namespace", namespace),
    builtIn(`${CAPI}/v1beta2`, "Cluster", "w", { namespace, spec: { controlPlaneRef } }),
    builtIn(`controlplane.${CAPI}/v1beta2`, "KubeadmControlPlane", "plane", { namespace, spec: plane }),
    custom("MachineTemplate", template, { image: version }, { namespace }),
    group("a"),
    group("b"),
  ];
}

/** Writes the status that Cluster API's controllers would. */
async function report(path, { rollingOut = false } = {}) {
  const { kind, metadata, spec } = await kube.get(path);
  const common = { lastTransitionTime: "2026-01-01T00:00:00Z", reason: "Reported", message: "" };
  const conditions = Object.entries({ Available: true, RollingOut: rollingOut }).map(([type, is]) => ({
    ...{ type, status: is ? "True" : "False", observedGeneration: metadata.generation, ...common },
  }));
  const machines = kind !== "Cluster" && { replicas: 1, readyReplicas: 1, upToDateReplicas: 1, version: spec.version };
  await kube.patch(`${path}/status`, { status: { observedGeneration: metadata.generation, conditions, ...machines } });
}

async function rollOut(name, definitions) {
  const paths = [
    `${PLANE}/${name}/kubeadmcontrolplanes/plane`,
    ...["a", "b"].map((one) => `${GROUPS}/${name}/machinedeployments/${one}`),
  ];
  const cluster = `${GROUPS}/${name}/clusters/w`;
  const versions = async () =>
    (await Promise.all(paths.map(kube.get))).map(({ spec }) => spec.version ?? spec.template.spec.version).join(" ");
  const at = (version) => ({
    "addons/cluster.yaml": yaml(definition("MachineTemplate"), ...workloadCluster(name, version)),
  });
  const { cli, start, write } = await inRepo({ ...spec(name), ...definitions, ...at("v1.30.0") });
  const applying = async () => {
    const child = await start("apply --yes");
    onTestFinished(() => child.signal("SIGKILL"));
    return { ...child, says: (words) => expect.poll(child.output).toMatch(words) };
  };

  const creation = await applying();
  await creation.says(/no condition Available yet/);
  for (const path of paths) await report(path);
  await report(cluster, { rollingOut: true });
  await creation.says(/Cluster.cluster.x-k8s.io\/\S+: RollingOut is True/);
  await report(cluster);
  expect((await creation.exited).code, creation.output()).toBe(0);

  await write(at("v1.32.0"));
  expect(await cli("apply --yes")).toMatchObject({ code: 3, said: expect.stringMatching(/1\.30[^]*1\.32/) });

  await write(at("v1.31.0"));
  const upgrade = await applying();
  const templates = `/apis/example.com/v1/namespaces/${name}/machinetemplates`;
  const steps = [
    ["plane", "v1.31.0 v1.30.0 v1.30.0"],
    ["a", "v1.31.0 v1.31.0 v1.30.0"],
    ["b", "v1.31.0 v1.31.0 v1.31.0"],
  ];
  for (const [index, [object, expected]] of steps.entries()) {
    await upgrade.says(new RegExp(`/${object}: its controller has not observed`));
    await report(paths[index], { rollingOut: true });
    await upgrade.says(new RegExp(`/${object}: RollingOut is True`));
    expect([await versions(), (await kube.get(templates)).items.length]).toEqual([expected, 2]);
    await report(paths[index]);
  }
  expect((await upgrade.exited).code, upgrade.output()).toBe(0);
  expect((await kube.get(templates)).items).toMatchObject([{ spec: { image: "v1.31.0" } }]);
  expect(await cli("plan --detailed-exitcode", kube.readOnlyKubeconfig)).toMatchObject({ code: 0 });
}

test("a Cluster API cluster is created whole, and upgraded in phases, each after the last is ready", async () => {
  const kinds = { Cluster: CAPI, MachineDeployment: CAPI, KubeadmControlPlane: `controlplane.${CAPI}` };
  const definitions = Object.entries(kinds).map(([kind, group]) => definition(kind, { group, versions: ["v1beta2"] }));
  onTestFinished(() => kube.kubectl(["delete", "crd", ...definitions.map(({ metadata }) => metadata.name)]));
  await rollOut("sketched", { "addons/crds.yaml": yaml(...definitions) });
});

describe.skipIf(!corpusDir())("with Cluster API's own definitions", () => {
  test("the same rollout works", async () => {
    const dir = join(corpusDir(), "crds");
    const files = readdirSync(dir).filter((file) => file.endsWith(".yaml"));
    await rollOut("real", Object.fromEntries(files.map((file) => [`addons/${file}`, readFileSync(join(dir, file))])));
  });
});
