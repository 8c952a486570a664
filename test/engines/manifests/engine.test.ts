import { readFileSync } from "node:fs";
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { withRoles } from "../../../src/plan/roles.ts";
import {
  builtIn,
  configMap,
  custom,
  definition,
  deployment,
  job,
  namespace,
  pod,
  secret,
  serveWebhook,
  webhook,
  yaml,
} from "../../support/kube-objects.ts";
import { freePorts, startKube } from "../../support/kube.ts";
import { actionsOf, must, openSpec, pathsOf } from "./stage.ts";

let kube;
beforeAll(async () => void (kube = await startKube({ controllers: true })));
afterAll(() => kube?.stop());

const like = (pattern) => expect.stringMatching(pattern);
const MAPS = "/api/v1/namespaces/default/configmaps";
const DEPLOYMENTS = "/apis/apps/v1/namespaces/default/deployments";
const inventoryOf = async ({ cluster }) =>
  (await kube.get("/api/v1/namespaces/kube-system/configmaps?labelSelector=slipway/inventory")).items.find(
    ({ data }) => data.cluster === cluster.name,
  );
const failureOf = async (stage, request?) => (await stage.tryPlan(request)).diagnostics;

describe("plans", () => {
  test("a Namespace, a CRD and the objects that need them are applied in one change", async () => {
    const [stage] = await openSpec(kube);
    await stage.declare(
      custom("Widget", "w", { size: "1" }, { namespace: "shop" }),
      configMap("settings", { a: "1" }, { namespace: "shop" }),
      definition("Widget", { fields: ["size"] }),
      builtIn("v1", "ServiceAccount", "default", { namespace: "shop", automountServiceAccountToken: false }),
      namespace("shop"),
    );
    const preview = must(await stage.engine.preview(stage.attempt(undefined, "")));
    const planned = await stage.converge();
    expect(actionsOf(planned)).toEqual([
      "create CustomResourceDefinition/widgets.example.com",
      "create Namespace/shop",
      "create ServiceAccount/shop/default",
      "create ConfigMap/shop/settings",
      "create Widget.example.com/shop/w",
    ]);
    expect(stage.uncovered(preview, planned)).toEqual([]);
    expect(planned.notes.join()).toMatch(
      /Not server-validated, because the namespace is created.*ConfigMap\/shop\/settings/,
    );
    expect(planned.blank).toBe(true);
    expect(planned.identity).toBe((await kube.get("/api/v1/namespaces/kube-system")).metadata.uid);
    expect((await stage.plan()).blank).toBe(false);

    const widget = custom("Widget", "w", { size: "1", color: "red" }, { namespace: "shop" });
    await stage.declare(namespace("shop"), definition("Widget", { fields: ["size"] }), widget);
    expect(await failureOf(stage)).toMatchObject([{ summary: like(/color: field not declared/), class: "permanent" }]);
    const grown = await stage.ship(namespace("shop"), definition("Widget", { fields: ["size", "color"] }), widget);
    expect(grown.notes.join()).toContain("this change updates its CRD");
    expect((await kube.get("/apis/example.com/v1/namespaces/shop/widgets/w")).spec.color).toBe("red");
  });

  test("only declared fields are compared, and a read-only plan covers the real one", async () => {
    const [stage] = await openSpec(kube);
    const app = (image, env) => ({
      name: "app",
      image,
      env,
      stdin: false,
      ports: [{ containerPort: 80 }],
      resources: { limits: { cpu: 0.5, memory: "1024Mi" } },
    });
    const side = { name: "side", image: "side:1" };
    const field = { name: "NODE", valueFrom: { fieldRef: { fieldPath: "spec.nodeName" } } };
    const containers = [app("app:1", [field, { name: "OLD", value: "x" }]), side];
    await stage.ship(deployment("web", { containers, labels: { tier: "front" }, spec: { paused: false } }));
    await kube.patch(`${DEPLOYMENTS}/web`, { metadata: { labels: { theirs: "yes" } }, spec: { replicas: 0 } });
    expect(actionsOf(await stage.readOnlyPlan())).toEqual([]);

    await stage.declare(deployment("web", { containers: [app("app:2", [field]), side], spec: { paused: false } }));
    const [readOnly, fresh] = [await stage.readOnlyPlan(), await stage.plan()];
    expect(readOnly.notes).toEqual([expect.stringContaining("made with read-only rights: Deployment/default/web")]);
    expect(pathsOf(fresh.changes[0])).toEqual(["metadata", "spec.template.spec.containers"]);
    expect(JSON.stringify(fresh.changes)).not.toMatch(/theirs|terminationMessagePath|500m|replicas/);
    expect(stage.uncovered(readOnly, fresh)).toEqual([]);
    await stage.converge();
    const live = await kube.get(`${DEPLOYMENTS}/web`);
    expect([live.metadata.labels, live.spec.replicas]).toEqual([{ theirs: "yes" }, 0]);
    expect(live.spec.template.spec.containers[0].env).toHaveLength(1);

    await stage.declare(deployment("web", { containers: [app("app:3", [field]), side], spec: { paused: false } }));
    expect(stage.uncovered(readOnly, await stage.plan())).toMatchObject([{ why: "other-value" }]);
  });

  test("a field that leaves a list which is replaced whole is a change", async () => {
    const [stage] = await openSpec(kube);
    const rule = { apiGroups: [""], resources: ["secrets"], verbs: ["get"] };
    const role = (more) => builtIn("rbac.authorization.k8s.io/v1", "Role", "narrow", { rules: [{ ...rule, ...more }] });
    await stage.ship(role({ resourceNames: ["one"] }));
    expect(pathsOf((await stage.ship(role({}))).changes[0])).toEqual(["rules.0.resourceNames"]);
  });

  test("an edit by hand is drift, and the plan says whose field it takes back", async () => {
    const [stage] = await openSpec(kube);
    await stage.ship(configMap("edited", { a: "1", b: "1" }), configMap("lost", { a: "1" }));
    await kube.patch(`${MAPS}/edited`, { data: { a: "by hand" } });
    await kube.remove(`${MAPS}/lost`);
    const planned = await stage.ship(configMap("edited", { a: "1", b: "2" }), configMap("lost", { a: "1" }));
    expect(planned.notes).toEqual([expect.stringContaining("ConfigMap/default/edited takes over data.a from by-hand")]);
    expect(planned.drift.map((one) => [one.action, one.address, pathsOf(one)])).toEqual([
      ["update", "ConfigMap/default/edited", ["data.a"]],
      ["delete", "ConfigMap/default/lost", []],
    ]);
    expect((await kube.get(`${MAPS}/edited`)).data).toEqual({ a: "1", b: "2" });
  });

  test("an immutable field is explained, and replaced only when that is asked for", async () => {
    const [stage] = await openSpec(kube);
    await stage.ship(deployment("fixed", { spec: { replicas: 0 } }));
    const { uid } = (await kube.get(`${DEPLOYMENTS}/fixed`)).metadata;
    await stage.declare(deployment("fixed", { app: "other", spec: { replicas: 0 } }));
    const [refusal] = await failureOf(stage);
    expect(refusal).toMatchObject({ class: "permanent", at: { file: "addons/all.yaml", line: 1 } });
    expect(refusal.summary).toContain("spec.selector cannot change");
    expect(refusal.fix).toContain("--replace Deployment/default/fixed");

    const planned = await stage.converge({ replace: ["Deployment/default/fixed"] });
    const forcing = planned.changes[0].attributes.filter(({ forces }) => forces);
    expect(pathsOf({ attributes: forcing })).toEqual(["spec.selector.matchLabels.app"]);
    expect((await kube.get(`${DEPLOYMENTS}/fixed`)).metadata.uid).not.toBe(uid);
    await kube.remove(`${DEPLOYMENTS}/fixed`);
    expect(stage.uncovered(planned, await stage.plan())).toEqual([]);
  });

  test("a Secret's values are in no change, no error and no plain asset", async () => {
    const [stage] = await openSpec(kube);
    await stage.ship(secret("login", { password: "first-password", pin: "7", spare: "spare-value" }));
    const objects = [secret("login", { password: "second-password", pin: "8" }), configMap("plain", { a: "b" })];
    const planned = await stage.ship(...objects, configMap("echo", { url: "db://second-password@host" }));
    expect(pathsOf(planned.changes[0])).toEqual(["data.password", "data.pin", "data.spare"]);
    expect(planned.changes[0].attributes.map(({ before }) => before.kind)).toEqual(["secret", "secret", "secret"]);
    expect(["first-password", "second-password", kube.token].map(stage.secrets.foundIn)).toEqual([true, true, true]);
    const { data } = await kube.get("/api/v1/namespaces/default/secrets/login");
    expect(data).toEqual({ password: btoa("second-password"), pin: btoa("8") });
    expect(await stage.engine.rendered()).toEqual([
      { path: "manifests.yaml", sensitive: false, content: expect.not.stringMatching(/login|echo/) },
      { path: "secrets.yaml", sensitive: true, content: expect.stringMatching(/echo[^]*login|login[^]*echo/) },
    ]);
    await stage.declare(...objects, configMap("bad", {}, { labels: { a: "second-password!" } }));
    expect((await failureOf(stage))[0].summary).toContain('Invalid value: "***!"');
  });

  test("what an earlier stage may create skips validation only while that stage has changes, and keeps its address", async () => {
    const [operator, stage] = await openSpec(kube, ["operator", "addons"]);
    await operator.declare(definition("Gadget"), namespace("later"));
    await stage.declare(custom("Gadget", "g", { a: 1 }), configMap("c", { a: "1" }, { namespace: "later" }));
    expect(await failureOf(stage)).toMatchObject([
      { summary: like(/namespaces "later" not found/), fix: like(/Declare that Namespace/) },
      { summary: like(/does not serve the kind Gadget/), class: "transient" },
    ]);
    const approved = await stage.plan({ followsChanges: true });
    await operator.ship(definition("Gadget"), namespace("later"));
    await expect.poll(async () => (await stage.tryPlan()).ok).toBe(true);
    expect(stage.uncovered(approved, await stage.converge())).toEqual([]);
  });

  test("the plan file holds each change and every object", async () => {
    const [stage] = await openSpec(kube);
    await stage.ship(configMap("checked", { a: "1" }), configMap("same", {}));
    await stage.declare(configMap("checked", { a: "2" }), configMap("same", {}));
    await stage.plan();
    expect(JSON.parse(readFileSync(await stage.engine.planFile(), "utf8"))).toMatchObject({
      changes: [{ address: "ConfigMap/default/checked", before: { data: { a: "1" } }, after: { data: { a: "2" } } }],
      objects: [{ kind: "ConfigMap" }, { kind: "ConfigMap" }],
      ...{ version: 1, format: 1, engine: "manifests", hooks: [] },
    });
  });

  test("a kustomization, a nested folder and a render are read, and a spec and assets are not", async () => {
    const [stage] = await openSpec(kube, ["addons"], { settings: { source: { path: "." } } });
    await stage.files({
      "c.slipway.yaml": "name: c\n",
      "assets/c/manifests.yaml": yaml(configMap("deep", {})),
      "README.md": "# Words\n",
      "a/b/deep.json": JSON.stringify(configMap("deep", {})),
      "k/kustomization.yaml": "namePrefix: made-\nresources: [one.yaml]\n",
      "k/one.yaml": yaml(configMap("one", {})),
    });
    expect((await stage.plan()).addresses).toEqual(["ConfigMap/default/deep", "ConfigMap/default/made-one"]);

    const [rendering] = await openSpec(kube, ["addons"], {
      root: stage.root,
      settings: { source: { render: "cat a/b/*" } },
    });
    expect((await rendering.plan()).addresses).toEqual(["ConfigMap/default/deep"]);
    await stage.files({ "a/b/more.yaml": "\n---\nkind: ConfigMap\napiVersion: v1\n" });
    expect(await failureOf(rendering)).toMatchObject([
      { summary: like(/On line 3 of the output of `render`: .* no name/) },
    ]);
  });
});

describe("pruning", () => {
  test("only what the stage applied is deleted, and a kept object is forgotten", async () => {
    const [stage] = await openSpec(kube);
    const labels = { app: "same" };
    await kube.apply(configMap("foreign", {}, { labels }));
    const kept = configMap("kept", {}, { annotations: { "slipway/prune": "disabled" } });
    const inner = configMap("inner", {}, { namespace: "home" });
    const rest = [configMap("old", {}, { labels }), configMap("reborn", {}), namespace("home"), namespace("empty")];
    await stage.ship(inner, kept, ...rest);
    await kube.remove(`${MAPS}/reborn`);
    await kube.apply(configMap("reborn", {}));

    const planned = await stage.ship(inner);
    expect(actionsOf(planned).sort()).toEqual([
      "delete ConfigMap/default/old",
      "delete Namespace/empty",
      "forget ConfigMap/default/kept",
      "forget Namespace/home",
    ]);
    expect(withRoles(planned.changes).find(({ type }) => type === "Namespace").role).toBe("data");
    const names = (await kube.get(MAPS)).items.map(({ metadata }) => metadata.name);
    expect(["foreign", "kept", "old", "reborn"].filter((name) => names.includes(name))).toEqual([
      "foreign",
      "kept",
      "reborn",
    ]);

    expect(actionsOf(await stage.converge({ destroy: true }))).toEqual(["delete ConfigMap/home/inner"]);
    expect(await inventoryOf(stage)).toBeUndefined();
  });

  test("with prune off, nothing is deleted", async () => {
    const [stage] = await openSpec(kube, ["addons"], { settings: { prune: false } });
    await stage.ship(configMap("stays", {}), configMap("unpruned", {}));
    expect(actionsOf(await stage.ship(configMap("stays", {})))).toEqual(["forget ConfigMap/default/unpruned"]);
    expect(await kube.get(`${MAPS}/unpruned`)).toBeDefined();
  });

  test("what kubectl applied is taken over, and its fields can then be removed", async () => {
    await kube.kubectl(["apply", "-f", "-"], yaml(configMap("theirs", { a: "1", b: "2" })));
    const [stage] = await openSpec(kube);
    expect(actionsOf(await stage.ship(configMap("theirs", { a: "1", b: "2" })))).toEqual([
      "import ConfigMap/default/theirs",
    ]);
    await stage.ship(configMap("theirs", { a: "1" }));
    expect((await kube.get(`${MAPS}/theirs`)).data).toEqual({ a: "1" });
  });

  test.each([
    { way: "a later stage", from: 0, to: 1 },
    { way: "an earlier stage", from: 1, to: 0 },
  ])("an object that moves to $way is not deleted", async ({ from, to }) => {
    const stages = await openSpec(kube, ["one", "two"]);
    const [moving, anchors] = [
      configMap(`moving-${to}`, { a: "1" }),
      [0, 1].map((n) => configMap(`anchor-${to}-${n}`, {})),
    ];
    await stages[to].ship(anchors[to]);
    await stages[from].ship(anchors[from], moving);
    const { uid } = (await kube.get(`${MAPS}/moving-${to}`)).metadata;
    await stages[to].declare(anchors[to], { ...moving, data: { a: "2" } });
    expect(await failureOf(stages[to])).toMatchObject([{ summary: like(/declared twice, and differently/) }]);

    await stages[from].declare(anchors[from]);
    const approved = [await stages[0].readOnlyPlan(), await stages[1].readOnlyPlan()];
    expect(actionsOf(approved[from])).toEqual([`forget ConfigMap/default/moving-${to}`]);
    for (const [n, stage] of stages.entries()) expect(stage.uncovered(approved[n], await stage.converge())).toEqual([]);
    expect(await kube.get(`${MAPS}/moving-${to}`)).toMatchObject({ metadata: { uid }, data: { a: "2" } });
    expect(actionsOf(await stages[to].ship(anchors[to]))).toEqual([`delete ConfigMap/default/moving-${to}`]);
  });

  test("an object that two stages declare alike is the first one's, until that drops it", async () => {
    const [one, two] = await openSpec(kube, ["one", "two"]);
    const [both, own] = [configMap("both", { a: "1" }), configMap("own-two", {})];
    await one.declare(both);
    await two.declare({ ...both, data: { a: "2" } }, own);
    expect(await failureOf(two, { followsChanges: true })).toMatchObject([{ summary: like(/declared twice/) }]);
    await two.declare(both, own);
    const approved = await two.plan({ followsChanges: true });
    await one.converge();
    expect([actionsOf(approved), actionsOf(await two.converge())]).toEqual(
      Array(2).fill(["create ConfigMap/default/own-two"]),
    );
    expect(actionsOf(await one.ship(configMap("own-one", {})))).toContain("forget ConfigMap/default/both");
    expect(actionsOf(await two.converge())).toEqual(["import ConfigMap/default/both"]);
  });

  test("an object that another spec has is deleted only by the last to drop it", async () => {
    const [[one], [two]] = [await openSpec(kube), await openSpec(kube)];
    await one.ship(configMap("shared", {}));
    await two.ship(configMap("shared", {}));
    expect(actionsOf(await one.converge({ destroy: true }))).toEqual(["forget ConfigMap/default/shared"]);
    expect(actionsOf(await two.converge({ destroy: true }))).toEqual(["delete ConfigMap/default/shared"]);
  });

  test("the inventory follows a rename, and a newer or a damaged one is refused", async () => {
    const [old] = await openSpec(kube);
    await old.ship(configMap("named-1", {}), configMap("named-2", {}));
    const [renamed] = await openSpec(kube, ["addons"], { root: old.root, renamedFrom: old.cluster.name });
    expect(await renamed.converge()).toMatchObject({ blank: false, changes: [{ action: "move" }] });
    expect(await inventoryOf(old)).toBeUndefined();
    const [stage] = await openSpec(kube, ["addons"], { root: old.root, name: renamed.cluster.name });
    expect(actionsOf(await stage.ship(configMap("named-1", {})))).toEqual(["delete ConfigMap/default/named-2"]);

    const path = `/api/v1/namespaces/kube-system/configmaps/${(await inventoryOf(stage)).metadata.name}`;
    onTestFinished(() => kube.remove(path));
    await kube.patch(path, { data: { format: "2" } });
    expect(await failureOf(stage)).toMatchObject([{ summary: like(/has format 2/), fix: like(/newer version/) }]);
    await kube.patch(path, { data: { format: "1", objects: "[[" } });
    expect(await failureOf(stage)).toMatchObject([{ summary: like(/is damaged/) }]);
  });
});

describe("applies", () => {
  test("a webhook that is down is transient, a denial is permanent, and each remainder is covered", async () => {
    const [stage] = await openSpec(kube);
    const [port] = await freePorts(1);
    const base = [definition("Guarded"), webhook(kube, port, { resource: "guardeds" })];
    await stage.declare(custom("Guarded", "g", { ok: true }), ...base);
    const approved = await stage.plan();
    const report = await stage.apply();
    expect(report.outcome.diagnostics).toMatchObject([{ summary: like(/connection refused/), class: "transient" }]);
    expect(report.started.filter((one) => !report.completed.includes(one))).toEqual(["Guarded.example.com/g"]);
    expect(await stage.open("apply").recoverApply()).toMatchObject({ ...report, outcome: { ok: false } });
    expect(await failureOf(stage)).toMatchObject([{ class: "transient" }]);

    const deny = { allowed: false, status: { message: "timed out, connection refused" } };
    onTestFinished(await serveWebhook(kube, port, ({ spec }) => (spec.ok ? {} : deny)));
    const remainder = await stage.converge();
    expect([actionsOf(remainder), stage.uncovered(approved, remainder)]).toEqual([
      ["create Guarded.example.com/g"],
      [],
    ]);
    await stage.declare(custom("Guarded", "g", { ok: false }), ...base);
    expect(await failureOf(stage)).toMatchObject([{ summary: like(/denied the request/), class: "permanent" }]);
  });

  test("a replacement whose creation is refused says that the old object is destroyed", async () => {
    const [stage] = await openSpec(kube);
    await kube.apply(namespace("closing"));
    await stage.ship(configMap("lost", { a: "1" }, { namespace: "closing" }));
    await stage.plan({ replace: ["ConfigMap/closing/lost"] });
    await kube.remove("/api/v1/namespaces/closing");
    const unfinished = { "ConfigMap/closing/lost": { oldObject: "destroyed" } };
    expect(await stage.apply()).toMatchObject({ outcome: { ok: false }, completed: [], unfinished });
    expect(await stage.open("apply").recoverApply()).toMatchObject({ unfinished });
  });

  test("a field that a webhook rewrites is not planned again", async () => {
    const [stage] = await openSpec(kube);
    const [port] = await freePorts(1);
    const patch = btoa(JSON.stringify([{ op: "replace", path: "/spec/image", value: "mirror/app" }]));
    onTestFinished(await serveWebhook(kube, port, () => ({ patchType: "JSONPatch", patch })));
    const hook = webhook(kube, port, { resource: "mirroreds", kind: "Mutating" });
    await stage.ship(definition("Mirrored"), hook, custom("Mirrored", "m", { image: "app" }));
    expect((await kube.get("/apis/example.com/v1/namespaces/default/mirroreds/m")).spec.image).toBe("mirror/app");
  });

  test("an abort starts nothing more, the report is exact, and nothing made is orphaned", async () => {
    const [stage] = await openSpec(kube);
    const maps = Array.from({ length: 60 }, (_, n) => configMap(`m${n}`, { n: `${n}` }, { namespace: "many" }));
    const account = builtIn("v1", "ServiceAccount", "default", { namespace: "many", labels: { a: "b" } });
    await stage.declare(namespace("many"), account, ...maps);
    const approved = await stage.plan();
    const abortAt = (wanted) => {
      const control = new AbortController();
      return stage.apply((address, state) => `${state} ${address}` === wanted && control.abort(), control.signal);
    };
    expect((await abortAt("completed Namespace/many")).started).toEqual(["Namespace/many"]);
    await expect.poll(() => kube.get("/api/v1/namespaces/many/serviceaccounts/default")).toBeDefined();
    expect(stage.uncovered(approved, await stage.plan())).toEqual([]);

    const { outcome, started, completed } = await abortAt("started ConfigMap/many/m20");
    const made = (await kube.get("/api/v1/namespaces/many/configmaps")).items.filter(({ data }) => data.n);
    expect([outcome.ok, started.length, made.length]).toEqual([false, 22, 21]);
    expect(completed.toSorted()).toEqual(started.toSorted());
    const remainder = await stage.plan();
    expect([remainder.changes.length, stage.uncovered(approved, remainder)]).toEqual([39, []]);
    expect((await stage.ship(namespace("many"), account)).changes).toHaveLength(21);
  });

  test("a deletion is complete only when the object is gone", async () => {
    const [stage] = await openSpec(kube);
    await stage.ship(configMap("held", {}), configMap("free", {}));
    await kube.patch(`${MAPS}/held`, { metadata: { finalizers: ["example.com/hold"] } });
    const approved = await stage.plan({ destroy: true });
    const control = new AbortController();
    const report = await stage.apply((_, state) => state === "completed" && control.abort(), control.signal);
    expect(report.completed).toEqual(["ConfigMap/default/free"]);
    expect(report.outcome.diagnostics).toMatchObject([
      { summary: like(/held .* waits for example.com\/hold/), class: "timeout" },
    ]);
    const remainder = await stage.plan({ destroy: true });
    expect([actionsOf(remainder), stage.uncovered(approved, remainder)]).toEqual([
      ["delete ConfigMap/default/held"],
      [],
    ]);
  });

  test("another cluster, an object that was swapped, and a stage opened for planning get no write", async () => {
    const [stage] = await openSpec(kube);
    await stage.ship(configMap("swapped", { a: "1" }));
    await stage.declare(configMap("swapped", { a: "2" }));
    (await stage.plan()).identity = "another";
    expect(await stage.apply()).toMatchObject({
      started: [],
      outcome: { diagnostics: [{ summary: like(/another cluster/) }] },
    });

    await stage.plan();
    await kube.remove(`${MAPS}/swapped`);
    await kube.apply(configMap("swapped", { b: "1" }));
    expect((await stage.apply()).outcome.diagnostics).toMatchObject([
      { summary: like(/Somebody else/), class: "transient" },
    ]);
    expect((await stage.open("plan").apply(stage.attempt(), () => {})).outcome.ok).toBe(false);
    expect((await kube.get(`${MAPS}/swapped`)).data).toEqual({ b: "1" });
  });

  test("`only` brings along what its objects refer to, and prunes nothing else", async () => {
    const [stage] = await openSpec(kube);
    await stage.ship(configMap("leftover", {}));
    const containers = [{ name: "app", image: "app:1", envFrom: [{ configMapRef: { name: "needed" } }] }];
    await stage.declare(deployment("chosen", { containers }), configMap("needed", {}), configMap("unneeded", {}));
    const planned = await stage.converge({ only: ["Deployment/default/chosen"] });
    expect(actionsOf(planned)).toEqual(["create ConfigMap/default/needed", "create Deployment/default/chosen"]);
    expect(actionsOf(await stage.plan())).toEqual([
      "create ConfigMap/default/unneeded",
      "delete ConfigMap/default/leftover",
    ]);
  });
});

describe("readiness", () => {
  const states = {};
  beforeAll(() => kube.kubelet.runPods(({ spec }) => states[spec.containers[0].image] ?? "ready"));

  /** Waits until the stage gives this reason, and gives what it says when its time then runs out. */
  async function stuckOn(stage, reason) {
    const control = new AbortController();
    const { diagnostics } = await stage.engine.ready(
      stage.attempt(control.signal),
      (why) => reason.test(why) && control.abort(),
    );
    expect(diagnostics).toMatchObject([{ class: "timeout", summary: expect.stringMatching(reason) }]);
  }
  const ready = (stage) => stage.engine.ready(stage.attempt(), () => {});

  test("a stuck rollout is not ready, though it is available", async () => {
    const [stage] = await openSpec(kube);
    await stage.ship(deployment("rolling", { spec: { replicas: 2 } }));
    must(await ready(stage));
    states["typo:2"] = "no-image";
    await stage.ship(deployment("rolling", { containers: [{ name: "app", image: "typo:2" }], spec: { replicas: 2 } }));
    await stuckOn(stage, /Deployment\/default\/rolling.* 1 of 2 replicas are updated; pod .*ImagePullBackOff/);
    expect((await kube.get(`${DEPLOYMENTS}/rolling`)).status.conditions).toContainEqual(
      expect.objectContaining({ type: "Available", status: "True" }),
    );
    states["typo:2"] = "ready";
    must(await ready(stage));
  });

  test("a pod with one unready container is not ready", async () => {
    const [stage] = await openSpec(kube);
    states["pair:1"] = "unready";
    await stage.ship(
      pod(
        "pair",
        ["main", "proxy"].map((name) => ({ name, image: "pair:1" })),
      ),
    );
    await stuckOn(stage, /container proxy is not ready/);
  });

  test("a Job is ready when it is complete, fails at once, and is not run again when it expires", async () => {
    const [stage] = await openSpec(kube);
    await stage.ship(job("migrate", { ttlSecondsAfterFinished: 0 }));
    await stuckOn(stage, /still running/);
    states["run:1"] = "succeeded";
    must(await ready(stage));
    await expect.poll(() => kube.get("/apis/batch/v1/namespaces/default/jobs/migrate")).toBeUndefined();
    expect(actionsOf(await stage.plan())).toEqual([]);

    states["run:1"] = "failed";
    await stage.ship(job("doomed", { backoffLimit: 0 }));
    expect((await ready(stage)).diagnostics).toMatchObject([
      { summary: like(/BackoffLimitExceeded/), class: "permanent" },
    ]);
  });
});
