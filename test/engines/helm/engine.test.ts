import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { classifyAll } from "../../../src/retry/classify.ts";
import { chartFiles, configMap } from "../../support/charts.ts";
import { startKube } from "../../support/kube.ts";
import { actionsOf, beyond, changeTo, HELMS, must, openRelease } from "./stage.ts";

const POLICY = { on: [], never: [] };
const known = (leaf) => ({ kind: "known", leaf });
const chart = (templates, files) => chartFiles("chart", { templates, files });
const hook = (event) => `annotations: { helm.sh/hook: "${event}" }`;
const POD = "{ restartPolicy: Never, containers: [{ name: main, image: none }] }";
const job = (name, metadata = "", spec = "") =>
  `apiVersion: batch/v1\nkind: Job\nmetadata: { name: "${name}", ${metadata} }\nspec: { template: { spec: ${POD} }, ${spec} }\n`;
const secret = (name, body) => `apiVersion: v1\nkind: Secret\nmetadata: { name: ${name} }\n${body}\n`;
const DEPLOYMENT = `apiVersion: apps/v1
kind: Deployment
metadata: { name: web, annotations: {} }
spec:
  replicas: {{ .Values.replicas | default 1 }}
  selector: { matchLabels: { app: web } }
  template:
    metadata: { labels: { app: web } }
    spec:
      hostNetwork: false
      tolerations: []
      containers:
        - { name: web, image: "web:1", ports: [{ containerPort: 80 }], resources: { requests: { cpu: 0.5, memory: 1024Mi } } }
        - { name: side, image: "side:1", env: [{ name: EMPTY, value: "" }] }
`;
const crd = (group) => `apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: { name: widgets.${group} }
spec:
  group: ${group}
  scope: Cluster
  names: { kind: Widget, plural: widgets }
  versions: [{ name: v1, served: true, storage: true, schema: { openAPIV3Schema: { type: object, x-kubernetes-preserve-unknown-fields: true } } }]
`;

let kube;
beforeAll(async () => void (kube = await startKube()));
afterAll(() => kube?.stop());

describe.each(HELMS)("with %s", (group) => {
  test("a release is installed, upgraded, repaired and uninstalled, and each plan after an apply is empty", async () => {
    const templates = {
      web: DEPLOYMENT,
      settings: configMap("settings", 'mode: "{{ .Values.mode }}"'),
      old: configMap("old", "a: b"),
      kept: configMap("kept", "a: b", "annotations: { helm.sh/resource-policy: keep }"),
    };
    const files = { ...chart(templates), "values.yaml": "mode: slow\n" };
    const release = await openRelease(group, kube, files, { values: ["values.yaml"] });
    const settings = release.path("configmaps", "settings");

    const asked = await release.plan({ phase: "plan", env: { KUBECONFIG: kube.readOnlyKubeconfig } });
    expect(actionsOf(asked)).toEqual([
      ...["kept", "old", "settings"].map((name) => `create ConfigMap ${name}`),
      "create Deployment web",
      `create Namespace ${release.namespace}`,
      "create helm-release app",
    ]);
    expect(asked).toMatchObject({
      blank: true,
      identity: (await kube.get("/api/v1/namespaces/kube-system")).metadata.uid,
    });
    expect((await asked.apply()).outcome.ok).toBe(false);
    expect(beyond(asked, await release.converge())).toEqual([]);
    const settled = await release.plan({ env: { KUBECONFIG: kube.readOnlyKubeconfig } });
    expect(settled).toMatchObject({ changes: [], drift: [], notes: [], blank: false });
    expect(await settled.engine.rendered()).toContainEqual({
      path: "chart/templates/settings.yaml",
      content: expect.stringContaining('mode: "slow"'),
      sensitive: false,
    });

    await release.write({ "values.yaml": "mode: fast\n", "chart/templates/old.yaml": null });
    const upgrade = await release.converge();
    expect(actionsOf(upgrade)).toEqual([
      "delete ConfigMap old",
      "update ConfigMap settings",
      "update helm-release app",
    ]);
    expect(changeTo(upgrade, "settings").attributes).toMatchObject([
      { path: ["data", "mode"], before: known("slow"), after: known("fast") },
    ]);
    const forChecks = JSON.parse(readFileSync(await upgrade.engine.planFile(), "utf8"));
    expect(forChecks).toMatchObject({ version: 1, format: 1, engine: "helm", objects: { length: 3 }, hooks: [] });
    const changeOf = (name) => forChecks.changes.find(({ address }) => address.endsWith(`/${name}`));
    expect(changeOf("old")).toMatchObject({ type: "ConfigMap", before: { kind: "ConfigMap" }, after: null });
    expect(changeOf("settings")).toMatchObject({ before: { kind: "ConfigMap" }, after: { data: { mode: "fast" } } });
    expect(await kube.get(release.path("configmaps", "old"))).toBeUndefined();

    await kube.patch(settings, { data: { mode: "by-hand", extra: "theirs" } });
    await kube.remove(`/apis/apps/v1/namespaces/${release.namespace}/deployments/web`);
    const repair = await release.converge();
    expect(actionsOf({ changes: repair.drift })).toEqual(["delete Deployment web", "update ConfigMap settings"]);
    expect(changeTo(repair, "settings").attributes).toMatchObject([{ before: known("by-hand"), after: known("fast") }]);
    expect((await kube.get(settings)).data).toEqual({ mode: "fast", extra: "theirs" });
    expect((await release.plan()).changes).toEqual([]);

    await release.write({ chart: null, "values.yaml": null });
    expect(actionsOf(await release.converge({ destroy: true }))).toEqual([
      "delete ConfigMap settings",
      "delete Deployment web",
      "delete helm-release app",
      "forget ConfigMap kept",
    ]);
    expect(await kube.get(settings)).toBeUndefined();
    expect((await release.plan({ destroy: true })).changes).toEqual([]);
    expect(readdirSync(release.home)).toEqual([]);
  });

  test("a change that alters no object, or only a hook, is applied too", async () => {
    const templates = (text) => ({
      migrate: configMap("migrate", `step: ${text}`, hook("pre-install,pre-upgrade")),
      check: configMap("check-{{ randAlpha 5 | lower }}", "a: b", hook("test")),
    });
    const release = await openRelease(
      group,
      kube,
      { ...chart(templates("one")), "values.yaml": "unused: 1" },
      { values: ["values.yaml"] },
    );
    expect((await release.converge()).hooks).toEqual(["ConfigMap in migrate.yaml (pre-install)"]);

    await release.write({ "values.yaml": "unused: 2" });
    expect((await release.converge()).changes).toMatchObject([
      { attributes: [{ path: ["values", "unused"], after: known(2) }] },
    ]);
    await release.write(chart(templates("two")));
    const hooked = await release.converge({ values: [] });
    expect(hooked.hooks).toEqual(["ConfigMap in migrate.yaml (pre-upgrade)"]);
    expect((await kube.get(release.path("configmaps", "migrate"))).data).toEqual({ step: "two" });
    expect((await release.plan({ values: [] })).changes).toEqual([]);
  });

  test("what differs on every render is disclosed and not compared, and lookup keeps what exists", async () => {
    const templates = (level) => ({
      random: secret("random", `stringData: { config: "${level} {{ randAlphaNum 20 }}", user: somebody }`),
      kept: secret(
        "kept",
        'data: { key: {{ dig "data" "key" (randAlphaNum 20 | b64enc) (lookup "v1" "Secret" .Release.Namespace "kept") }} }',
      ),
      stamps: configMap(
        "stamps",
        'at: "{{ now | unixEpoch }}", revision: "{{ .Release.Revision }}", upgrade: "{{ .Release.IsUpgrade }}"',
      ),
      named: configMap("run-{{ .Release.Revision }}-{{ randAlpha 5 | lower }}", "a: b"),
      first: `{{ if .Release.IsInstall }}\n${configMap("first", "a: b")}{{ end }}`,
    });
    const release = await openRelease(group, kube, chart(templates("info")));
    const asked = await release.plan();
    expect(asked.notes.join()).toMatch(/kept\.data\.key.*random\.data\.config.*stamps\.data\.at/);
    expect(beyond(asked, await release.converge())).toEqual([]);
    expect(await release.plan()).toMatchObject({ changes: [], drift: [] });

    const data = async (name) => (await kube.get(release.path("secrets", name))).data;
    const key = (await data("kept")).key;
    await release.write(chart(templates("debug")));
    const edit = await release.plan();
    expect(changeTo(edit, "random").attributes).toMatchObject([
      { path: ["data", "config"], after: { kind: "unknown" } },
    ]);
    expect(changeTo(edit, "kept")).toBeUndefined();
    expect(edit.secrets.foundIn(atob(key))).toBe(true);
    expect(beyond(edit, await release.converge())).toEqual([]);
    expect([(await data("kept")).key, atob((await data("random")).config)]).toEqual([
      key,
      expect.stringMatching(/^debug /),
    ]);
    expect((await release.plan()).changes).toEqual([]);
  });

  test("a secret value shows nowhere: not when it is set, rotated, quoted in an error or removed", async () => {
    const templates = {
      settings: configMap("settings", 'url: "db://app:{{ (.Values.db).password }}@db"'),
      refuse: '{{ if .Values.refuse }}{{ fail (print "bad password " .Values.db.password) }}{{ end }}',
    };
    const files = {
      ...chart(templates, { "templates/NOTES.txt": "Log in with {{ randAlpha 9 }}" }),
      "secret.yaml": "db: { password: first-9f3a1c, pin: 123 }",
    };
    const release = await openRelease(group, kube, files, { secretValues: ["secret.yaml"] });
    const shown = ({ changes, printed }) => JSON.stringify([changes.map(({ attributes }) => attributes), printed]);
    expect(shown(await release.converge())).not.toMatch(/first-9f3a1c|"leaf":123|Log in/);

    await release.write({ "secret.yaml": "db: { password: second-7b2e4d, pin: 123 }", "refuse.yaml": "refuse: true" });
    const refused = await (await release.open({ values: ["refuse.yaml"] })).tryPlan();
    expect(refused.diagnostics[0].summary).toMatch(/bad password \*\*\*$/);
    const rotated = await release.converge();
    expect(actionsOf(rotated)).toContain("update ConfigMap settings");
    expect(shown(rotated)).not.toMatch(/first-9f3a1c|second-7b2e4d/);
    expect(await rotated.engine.rendered()).toMatchObject([{ sensitive: true }]);

    expect(shown(await release.converge({ secretValues: [] }))).not.toMatch(/second-7b2e4d|"leaf":123/);
    expect((await release.plan({ secretValues: [] })).changes).toEqual([]);
  });

  test("a failed install and a failed upgrade are retried within their approval, and leave nothing behind", async () => {
    const templates = (text, more) => ({
      settings: configMap("settings", `text: ${text}, revision: "{{ .Release.Revision }}"`),
      wait: job("wait", hook("post-install,post-upgrade")),
      ...more,
    });
    const release = await openRelease(group, kube, chart(templates("one", { stray: configMap("stray", "a: b") })));
    const timesOut = async (approved) => {
      const { outcome, completed } = await approved.apply({ timeoutMs: 2000 });
      expect([classifyAll(outcome.diagnostics, POLICY), completed], JSON.stringify(outcome)).toEqual(["timeout", []]);
      expect(outcome.diagnostics[0].detail).toContain("The hook Job/wait did not succeed.");
      const retry = await release.plan();
      expect(beyond(approved, retry)).toEqual([]);
      return retry;
    };
    const succeeds = async (planned) => {
      let report;
      void planned.apply().then((value) => (report = value));
      await expect.poll(async () => report ?? (await completeJob(release, "wait"))).toBeDefined();
      must(report.outcome);
      expect((await release.plan()).changes).toEqual([]);
    };

    expect((await timesOut(await release.plan())).hooks).toEqual(["Job in wait.yaml (post-install)"]);
    await release.write({ "chart/templates/stray.yaml": null });
    const mended = await release.plan();
    expect(actionsOf(mended)).toContain("delete ConfigMap stray");
    await succeeds(mended);
    expect(await kube.get(release.path("configmaps", "stray"))).toBeUndefined();

    await release.write(chart(templates("two", { added: configMap("added", "a: b") })));
    await succeeds(await timesOut(await release.plan()));
  });

  test("a release that a killed Helm left pending needs a person, and unlock clears it", async () => {
    const release = await openRelease(group, kube, chart({ settings: configMap("settings", "a: one") }));
    const first = await release.converge();
    const reopened = async ({ scratch }) => (await release.open({ scratch })).engine.recoverApply();
    expect(await reopened(first)).toMatchObject({ outcome: { ok: true }, killed: false });
    await first.tryPlan();
    expect(await reopened(first)).toMatchObject({ outcome: { ok: false }, started: [] });

    await release.write(chart({ settings: configMap("settings", "a: two"), wait: job("wait", hook("pre-upgrade")) }));
    const approved = await release.plan();
    const applying = approved.apply();
    await expect.poll(() => kube.get(jobPath(release, "wait"))).toBeDefined();
    const child = readdirSync(release.children).find((name) => name.endsWith(".child.json"));
    process.kill(JSON.parse(readFileSync(join(release.children, child), "utf8")).self.pid, "SIGKILL");
    expect(await applying).toMatchObject({ killed: true, completed: [] });
    expect(await reopened(approved)).toMatchObject({ killed: true, completed: [] });

    const run = await release.open();
    expect(classifyAll((await run.tryPlan()).diagnostics, POLICY)).toBe("needs-person");
    expect((await release.plan({ phase: "plan" })).notes.join()).toContain("pending-upgrade");
    must(await run.engine.unlock(run.attempt));
    expect(JSON.parse(await release.helm("history", "app", "--output=json")).map(({ status }) => status)).toEqual([
      "deployed",
      "failed",
    ]);
    expect(beyond(approved, await release.plan())).toEqual([]);
    await release.write({ "chart/templates/wait.yaml": null });
    await release.converge();
    expect((await kube.get(release.path("configmaps", "settings"))).data).toEqual({ a: "two" });
  });

  test("a chart brings a CRD and its resource, and is told that Helm will not upgrade the CRD", async () => {
    const api = `${group}.example.com`;
    const widget = `{{ if .Capabilities.APIVersions.Has "apps/v1/Deployment" }}\napiVersion: ${api}/v1\nkind: Widget\nmetadata: { name: one }\nspec: { size: 1 }\n{{ end }}`;
    const release = await openRelease(group, kube, chart({ widget }, { "crds/widgets.yaml": crd(api) }));
    const installed = await release.converge();
    expect(installed.changes.map(({ address }) => address)).toEqual(
      expect.arrayContaining([`Widget.${api}/one`, `CustomResourceDefinition/widgets.${api}`]),
    );
    expect(await release.plan()).toMatchObject({ changes: [], notes: [] });

    await release.write({
      "chart/crds/widgets.yaml": crd(api).replace("plural: widgets", "plural: widgets, shortNames: [wd]"),
    });
    await kube.patch(`/apis/${api}/v1/widgets/one`, { spec: { size: 2 } });
    const drifted = await release.converge();
    expect(drifted.notes.join()).toContain("never upgrades");
    expect(actionsOf({ changes: drifted.drift })).toEqual(["update Widget one"]);
    expect((await kube.get(`/apis/${api}/v1/widgets/one`)).spec.size).toBe(group === "helm4" ? 1 : 2);

    await release.converge({ destroy: true });
    expect(actionsOf(await release.plan())).toEqual(["create Widget one", "create helm-release app"]);
  });

  test("a release that was installed by hand is taken over with no change, and a stale plan is not applied", async () => {
    const files = { ...chart({ web: DEPLOYMENT }), "values.yaml": "replicas: 2" };
    const release = await openRelease(group, kube, files, { values: ["values.yaml"] });
    await release.helm("install", "app", "./chart", "--create-namespace", "--values=values.yaml");
    expect((await release.plan()).changes).toEqual([]);

    const stale = await release.plan({ values: [] });
    await release.helm("upgrade", "app", "./chart", "--set=password=typed-by-hand");
    const { outcome, started } = await stale.apply();
    expect([classifyAll(outcome.diagnostics, POLICY), started]).toEqual(["transient", []]);
    expect(JSON.stringify((await release.plan()).changes)).not.toContain("typed-by-hand");
  });
});

test("Helm 4 upgrades a release that Helm 3 installed", async () => {
  const old = await openRelease("helm3", kube, chart({ settings: configMap("settings", "a: one") }));
  await old.converge();
  const release = await openRelease("helm4", kube, chart({ settings: configMap("settings", "a: two") }), {
    namespace: old.namespace,
  });
  await release.converge({ env: { HELM_NAMESPACE: "elsewhere", HELM_KUBECONTEXT: "another" } });
  expect((await kube.get(old.path("configmaps", "settings"))).data).toEqual({ a: "two" });
});

test("a kind that the cluster lacks is an error, unless an earlier stage may bring it", async () => {
  const gadget = "apiVersion: later.example.com/v1\nkind: Gadget\nmetadata: { name: one }";
  const { tryPlan } = await (await openRelease("helm4", kube, chart({ gadget }))).open();
  expect((await tryPlan()).diagnostics[0].summary).toBe("The cluster does not serve Gadget (later.example.com/v1).");
  expect(must(await tryPlan({ followsChanges: true })).notes.join()).toMatch(/earlier stage.*`lookup` found nothing/);
});

test("ready names what it waits for, and takes an expired Job as done", async () => {
  const release = await openRelease(
    "helm4",
    kube,
    chart({ web: DEPLOYMENT, once: job("once", "", "ttlSecondsAfterFinished: 0") }),
  );
  const { engine, attempt, controller } = await release.converge();
  const { diagnostics } = await engine.ready(attempt, () => controller.abort());
  expect(diagnostics).toMatchObject([
    { class: "timeout", address: `Deployment/${release.namespace}/web` },
    { class: "timeout", address: `Job/${release.namespace}/once` },
  ]);

  const status = { observedGeneration: 1, replicas: 1, updatedReplicas: 1, readyReplicas: 1, availableReplicas: 1 };
  await kube.patch(`/apis/apps/v1/namespaces/${release.namespace}/deployments/web/status`, { status });
  await kube.remove(`${jobPath(release, "once")}?propagationPolicy=Background`);
  const again = await release.plan();
  expect(again.changes).toEqual([]);
  must(await again.engine.ready(again.attempt, () => {}));
});

test("nothing is written when the kubeconfig points to another cluster than at the plan", async () => {
  const other = await startKube();
  try {
    const release = await openRelease("helm4", kube, chart({ settings: configMap("settings", "a: b") }));
    const { outcome } = await (await release.plan()).apply({ env: { KUBECONFIG: other.kubeconfig } });
    expect(outcome.diagnostics).toMatchObject([
      { summary: expect.stringContaining("another cluster"), class: "permanent" },
    ]);
    expect(await other.get(`/api/v1/namespaces/${release.namespace}`)).toBeUndefined();
  } finally {
    await other.stop();
  }
});

function jobPath({ namespace }, name) {
  return `/apis/batch/v1/namespaces/${namespace}/jobs/${name}`;
}

/** The Job may not exist yet, or be done already. */
async function completeJob(release, name) {
  const now = new Date().toISOString();
  const conditions = ["SuccessCriteriaMet", "Complete"].map((type) => ({ type, status: "True" }));
  const status = { succeeded: 1, startTime: now, completionTime: now, conditions };
  await kube.request("PATCH", `${jobPath(release, name)}/status`, { status }, "application/merge-patch+json");
}
