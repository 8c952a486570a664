import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { builtIn, configMap, deployment, secret, serveWebhook, webhook, yaml } from "../../support/kube-objects.ts";
import { freePorts, startKube } from "../../support/kube.ts";
import { actionsOf, must, openSpec, pathsOf } from "./stage.ts";

let kube;
beforeAll(async () => void (kube = await startKube()));
afterAll(() => kube?.stop());

const MAPS = "/api/v1/namespaces/default/configmaps";
const APPS = "/apis/apps/v1/namespaces/default/deployments";
const SERVICES = "/api/v1/namespaces/default/services";

const env = (...names) => names.map((name) => ({ name, value: name.toLowerCase() }));
const app = (name, container = {}, more = {}) =>
  deployment(name, { containers: [{ name: "app", image: "app:1", ...container }], ...more });
const service = (name, ...ports) => builtIn("v1", "Service", name, { spec: { ports } });
const podOf = async (name) => (await kube.get(`${APPS}/${name}`)).spec.template.spec;
const openStage = async () => (await openSpec(kube))[0];

async function kubectl(args: string, ...objects) {
  const { code, stderr } = await kube.kubectl(args.split(" "), yaml(...objects));
  expect(code, stderr).toBe(0);
}

async function write(method, path, manager, body, type) {
  const answer = await kube.request(method, `${path}?fieldManager=${manager}`, body, type);
  expect(answer.status, answer.body.message).toBeLessThan(300);
}
const applyAs = (manager, path, object) =>
  write("PATCH", `${path}/${object.metadata.name}`, `${manager}&force=true`, object, "application/apply-patch+yaml");
const patchAs = (manager, path, body) => write("PATCH", path, manager, body, "application/merge-patch+json");

/** Makes the inventory what the first release would have stored. */
async function forgetFields({ cluster }) {
  const path = "/api/v1/namespaces/kube-system/configmaps";
  const { metadata } = (await kube.get(path)).items.find(({ data }) => data?.cluster === cluster.name);
  await kube.patch(`${path}/${metadata.name}`, { binaryData: null });
}

describe("a take-over", () => {
  test.each([
    ["kubectl-client-side-apply", (object) => kubectl("apply -f -", object)],
    ["kubectl", (object) => kubectl("apply --server-side -f -", object)],
    ["kustomize-controller", (object) => applyAs("kustomize-controller", APPS, object)],
    ["argocd-controller", (object) => kubectl("apply --field-manager=argocd-controller -f -", object)],
    ["helm", (object) => applyAs("helm", APPS, object)],
  ])("from %s removes what the manifest lacks, then and later", async (manager, first) => {
    const stage = await openStage();
    await first(app(manager, { env: env("A", "B", "C") }));
    await stage.declare(app(manager, { env: env("A", "C") }));
    const readOnly = await stage.readOnlyPlan();
    const planned = await stage.converge();
    expect(pathsOf(planned.changes[0])).toEqual(["spec.template.spec.containers.0.env"]);
    expect(planned.notes.join()).toContain(`env[name="B"] (held by ${manager}`);
    expect([pathsOf(readOnly.changes[0]), stage.uncovered(readOnly, planned)]).toEqual([
      pathsOf(planned.changes[0]),
      [],
    ]);
    expect((await podOf(manager)).containers[0].env).toEqual(env("A", "C"));
    await stage.ship(app(manager, { env: env("A") }));
    expect((await podOf(manager)).containers[0].env).toEqual(env("A"));
  });

  test("may change a port and a volume's source, and a Secret's removed key is not shown", async () => {
    const objects = (port, source, data) => {
      const workload = app("moved", { ports: [{ name: "http", containerPort: port }] });
      workload.spec.template.spec.volumes = [{ name: "data", ...source }];
      return [workload, service("moved", { name: "http", port }), secret("moved", data)];
    };
    await kubectl("apply -f -", ...objects(80, { emptyDir: {} }, { a: "first-value", b: "second-value" }));
    const stage = await openStage();
    const planned = await stage.ship(...objects(81, { configMap: { name: "c" } }, { a: "first-value" }));
    expect(planned.notes.join()).not.toContain("Not server-validated");
    expect(JSON.stringify(planned)).not.toMatch(new RegExp(`second-value|${btoa("second-value")}`));
    expect(await podOf("moved")).toMatchObject({ containers: [{ ports: [{ containerPort: 81 }] }] });
    expect((await podOf("moved")).volumes).toEqual([{ name: "data", configMap: { name: "c", defaultMode: 420 } }]);
    expect((await kube.get(`${SERVICES}/moved`)).spec.ports).toMatchObject([{ port: 81 }]);
    const { data, metadata } = await kube.get("/api/v1/namespaces/default/secrets/moved");
    expect([data, metadata.annotations]).toEqual([{ a: btoa("first-value") }, undefined]);
  });

  test("whose apply fails is planned the same again, and one that is invalid fails in the plan", async () => {
    await applyAs("kustomize-controller", MAPS, configMap("retried", { a: "1", b: "2" }));
    await applyAs("kustomize-controller", MAPS, configMap("frozen", { a: "1", b: "2" }, { immutable: true }));
    const stage = await openStage();
    await stage.declare(configMap("frozen", { a: "1" }, { immutable: true }));
    expect((await stage.tryPlan()).diagnostics[0].fix).toContain("--replace");

    await stage.declare(configMap("retried", { a: "1" }));
    const approved = await stage.plan();
    await kube.patch(`${MAPS}/retried`, { data: { a: "by hand" } });
    expect((await stage.apply()).outcome.diagnostics).toMatchObject([{ class: "transient" }]);
    await kube.patch(`${MAPS}/retried`, { data: { a: "1" } });
    expect((await stage.converge()).changes).toEqual(approved.changes);
    expect((await kube.get(`${MAPS}/retried`)).data).toEqual({ a: "1" });
  });

  test.each([
    ["is marked partial", "part", {}, { "slipway/partial": "true" }, /marked slipway\/partial/],
    ["is a Helm release's", "released", { "meta.helm.sh/release-name": "r" }, undefined, /Helm release r/],
  ])("of what %s leaves the rest, and names its holder", async (_, name, theirs, ours, why) => {
    await applyAs("helm", MAPS, configMap(name, { a: "1", b: "2", c: "3" }, { annotations: theirs }));
    const stage = await openStage();
    const { notes } = await stage.ship(configMap(name, { a: "1", c: "3" }, { annotations: ours }));
    expect(notes.join()).toMatch(/keeps .*data\.b.* \(held by helm\)/);
    expect(notes.join()).toMatch(why);
    await stage.ship(configMap(name, { a: "1" }, { annotations: ours }));
    expect((await kube.get(`${MAPS}/${name}`)).data).toEqual({ a: "1", b: "2" });
  });
});

describe("an edit by hand", () => {
  test("that git then declares, or changes back, leaves when git drops it", async () => {
    const stage = await openStage();
    await stage.ship(app("set", { env: env("A", "C") }));
    await kubectl("set env deployment/set B=b THEIRS=theirs");
    expect(actionsOf(await stage.ship(app("set", { env: env("A", "C", "B") })))).toEqual([
      "import Deployment/default/set",
    ]);
    await kubectl("set env deployment/set B=other");
    await stage.ship(app("set", { env: env("A") }));
    expect((await podOf("set")).containers[0].env).toEqual(env("A", "THEIRS"));
  });

  test("of a field that git then drops does not keep it", async () => {
    const stage = await openStage();
    await stage.ship(configMap("changed", { a: "1", b: "2" }));
    await kube.patch(`${MAPS}/changed`, { data: { b: "by hand", c: "theirs" } });
    const planned = await stage.ship(configMap("changed", { a: "1" }));
    expect(planned.changes[0].attributes).toMatchObject([{ path: ["data", "b"], before: { leaf: "by hand" } }]);
    expect((await kube.get(`${MAPS}/changed`)).data).toEqual({ a: "1", c: "theirs" });
  });

  test.each([
    ["named", { name: "http", port: 80 }, { port: 81 }],
    ["unnamed", { port: 80 }, { port: 81 }],
    ["protocol", { name: "dns", port: 53 }, { protocol: "UDP" }],
  ])("of a port is drift, and is repaired: %s", async (name, port, edit) => {
    const stage = await openStage();
    await stage.ship(service(name, port));
    await kube.patch(`${SERVICES}/${name}`, { spec: { ports: [{ ...port, ...edit }] } });
    const planned = await stage.converge();
    expect(actionsOf({ changes: planned.drift })).toEqual([`update Service/default/${name}`]);
    expect((await kube.get(`${SERVICES}/${name}`)).spec.ports).toMatchObject([{ ...port, protocol: "TCP" }]);
  });
});

test("a Deployment goes over to Recreate, in place or by replacement", async () => {
  const stage = await openStage();
  const names = ["in-place", "replaced"];
  await stage.ship(...names.map((name) => app(name)));
  await stage.declare(...names.map((name) => app(name, {}, { spec: { strategy: { type: "Recreate" } } })));
  await stage.converge({ replace: ["Deployment/default/replaced"] });
  for (const name of names) expect((await kube.get(`${APPS}/${name}`)).spec.strategy).toEqual({ type: "Recreate" });
});

test("a null is no removal that comes back, and a misspelt mark is refused", async () => {
  const stage = await openStage();
  await stage.ship(app("nulls", { resources: null }, { spec: { strategy: null, replicas: 2 } }));
  await stage.ship(app("nulls", { resources: null }, { spec: { strategy: null, replicas: null } }));
  expect((await kube.get(`${APPS}/nulls`)).spec.replicas).toBe(1);
  await forgetFields(stage);
  expect((await stage.plan()).changes).toEqual([]);

  await stage.declare(configMap("marked", {}, { annotations: { "slipway/partial": "yes" } }));
  expect((await stage.tryPlan()).diagnostics).toMatchObject([{ fix: 'Write "true", in quotes.', at: { line: 1 } }]);
});

describe("what a controller holds", () => {
  test("is not emptied: the rules of an aggregated role, and an injected CA", async () => {
    const aggregationRule = { clusterRoleSelectors: [{ matchLabels: { part: "yes" } }] };
    const role = (labels) =>
      builtIn("rbac.authorization.k8s.io/v1", "ClusterRole", "sum", { aggregationRule, rules: [], labels });
    const hook = webhook(kube, 1, { resource: "nothings" });
    const filled = structuredClone(hook);
    hook.webhooks[0].clientConfig.caBundle = "Cg==";
    const [roles, hooks] = [
      "/apis/rbac.authorization.k8s.io/v1/clusterroles",
      "/apis/admissionregistration.k8s.io/v1/validatingwebhookconfigurations",
    ];
    const stage = await openStage();
    await stage.ship(role(undefined), hook);
    const rules = [{ apiGroups: [""], resources: ["pods"], verbs: ["get"] }];
    await applyAs("clusterrole-aggregation-controller", roles, {
      ...role(undefined),
      aggregationRule: undefined,
      rules,
    });
    await patchAs("certgen", `${hooks}/nothings`, { webhooks: filled.webhooks });
    expect(actionsOf(await stage.plan())).toEqual([]);
    await stage.ship(role({ a: "b" }), { ...hook, metadata: { ...hook.metadata, labels: { a: "b" } } });
    expect((await kube.get(`${roles}/sum`)).rules).toEqual(rules);
    expect(await kube.get(`${hooks}/nothings`)).toMatchObject({ webhooks: filled.webhooks });
  });

  test("stays: the replicas of an autoscaler that comes, exists or has scaled. Without one the plan says 1", async () => {
    const scaler = (name) =>
      builtIn("autoscaling/v2", "HorizontalPodAutoscaler", name, {
        spec: { maxReplicas: 9, scaleTargetRef: { apiVersion: "apps/v1", kind: "Deployment", name } },
      });
    const names = ["comes", "exists", "scaled", "none"];
    const stage = await openStage();
    await stage.ship(...names.map((name) => app(name, {}, { spec: { replicas: 6 } })));
    await kube.apply(scaler("exists"));
    await patchAs("kube-controller-manager", `${APPS}/scaled/scale`, { spec: { replicas: 7 } });
    const { notes } = await stage.ship(...names.map((name) => app(name)), scaler("comes"));
    await stage.ship(...names.map((name) => app(name, { image: "app:2" })), scaler("comes"));
    const replicas = await Promise.all(names.map(async (name) => (await kube.get(`${APPS}/${name}`)).spec.replicas));
    expect(replicas).toEqual([6, 6, 7, 1]);
    expect(notes.join()).toContain("comes keeps spec.replicas (held by the HorizontalPodAutoscaler comes)");
    expect(notes.join()).toContain("none goes from 6 replicas to the default, which is 1");
  });

  test("is named with its holder, and is not an empty plan", async () => {
    const stage = await openStage();
    await stage.ship(configMap("shared", { a: "1", b: "2" }));
    await applyAs("other-team", MAPS, configMap("shared", { b: "2" }));
    const planned = await stage.ship(configMap("shared", { a: "1" }));
    expect(actionsOf(planned)).toEqual(["import ConfigMap/default/shared"]);
    expect(planned.notes.join()).toContain("keeps data.b (held by other-team)");
  });
});

test("a removal that a webhook undoes fails the apply that showed it, and the next plan says so", async () => {
  const stage = await openStage();
  const account = (labels) => builtIn("v1", "ServiceAccount", "undone", { labels });
  const path = "/api/v1/namespaces/default/serviceaccounts/undone";
  await stage.ship(account({ a: "1", b: "2" }));
  await stage.declare(account({ a: "1" }));
  await stage.plan();

  const [port] = await freePorts(1);
  const patch = btoa(JSON.stringify([{ op: "add", path: "/metadata/labels/b", value: "2" }]));
  onTestFinished(await serveWebhook(kube, port, () => ({ patchType: "JSONPatch", patch })));
  await kube.apply(webhook(kube, port, { resource: "serviceaccounts", group: "", kind: "Mutating" }));
  const tryRemoval = () =>
    kube.request("PATCH", `${path}?dryRun=All`, { metadata: { labels: { b: null } } }, "application/merge-patch+json");
  await expect.poll(async () => (await tryRemoval()).body.metadata.labels.b).toBe("2");

  const report = await stage.apply();
  expect(report.completed).toEqual([]);
  expect(report.outcome.diagnostics[0].summary).toMatch(/^ServiceAccount\S+ still has metadata.labels.b .*webhook/);
  const planned = await stage.plan();
  expect([planned.changes.length, planned.notes.join()]).toEqual([
    1,
    expect.stringContaining("keeps metadata.labels.b"),
  ]);
  must((await stage.apply()).outcome);
});

test("an inventory that lists no fields needs no new approval, and what was left behind is named", async () => {
  const stage = await openStage();
  await stage.ship(
    configMap("old-1", { a: "1" }),
    configMap("old-2", { a: "1" }),
    configMap("old-3", { a: "1", b: "1" }),
  );
  await applyAs("kustomize-controller", MAPS, configMap("old-1", { a: "1", left: "behind" }));
  await kube.patch(`${MAPS}/old-2`, { data: { b: "2" } });
  await forgetFields(stage);
  expect((await stage.plan()).changes).toEqual([]);

  const others = [configMap("old-1", { a: "1" }), configMap("old-2", { a: "1", b: "2" })];
  const planned = await stage.ship(...others, configMap("old-3", { a: "1", b: "1" }));
  expect(stage.uncovered({ changes: [] }, planned)).toEqual([]);
  expect(planned.notes.join()).toContain("old-1 keeps data.left (held by kustomize-controller)");

  await kube.patch(`${MAPS}/old-3`, { data: { b: "by hand" } });
  await stage.ship(...[1, 2, 3].map((n) => configMap(`old-${n}`, { a: "1" })));
  for (const name of ["old-2", "old-3"]) expect((await kube.get(`${MAPS}/${name}`)).data).toEqual({ a: "1" });
});
