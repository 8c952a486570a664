import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { chartFiles } from "../../support/charts.ts";
import {
  builtIn,
  configMap,
  deployment,
  namespace,
  secret,
  serveWebhook,
  webhook,
  yaml,
} from "../../support/kube-objects.ts";
import { freePorts, startKube } from "../../support/kube.ts";
import { actionsOf, beyond, changeTo, HELMS, openRelease } from "./stage.ts";

let kube;
beforeAll(async () => void (kube = await startKube()));
afterAll(() => kube?.stop());

const chart = (...objects) => chartFiles("chart", { templates: { all: yaml(...objects) } });
const env = (...names) => names.map((name) => ({ name, value: name.toLowerCase() }));
const app = (name, container, spec?) =>
  deployment(name, { containers: [{ name: "app", image: "app:1", ...container }], spec });
const service = (port) => builtIn("v1", "Service", "web", { spec: { ports: [{ name: "http", port }] } });
const appPath = (release, name) => `/apis/apps/v1/namespaces/${release.namespace}/deployments/${name}`;

async function kubectl(args: string[], input?: string) {
  const { code, stderr } = await kube.kubectl(args, input);
  expect(code, stderr).toBe(0);
}

describe.each(HELMS)("with %s", (group) => {
  test("what the chart drops leaves, whoever holds it, and what stands in its way is replaced", async () => {
    const scaler = builtIn("autoscaling/v2", "HorizontalPodAutoscaler", "scaled", {
      spec: { maxReplicas: 9, scaleTargetRef: { apiVersion: "apps/v1", kind: "Deployment", name: "scaled" } },
    });
    const release = await openRelease(
      group,
      kube,
      chart(
        secret("login", { a: "first-value", b: "second-value" }),
        app("web", { env: env("A", "B") }),
        app("scaled", { resources: null }, { replicas: 6 }),
        service(80),
      ),
    );
    await release.converge();
    await kubectl(["-n", release.namespace, "set", "env", "deployment/web", "B=other", "THEIRS=theirs"]);
    await kube.patch(release.path("services", "web"), { spec: service(81).spec });

    const recreated = app("web", { env: env("A") }, { strategy: { type: "Recreate" } });
    await release.write(
      chart(secret("login", { a: "first-value" }), recreated, app("scaled", { resources: null }), scaler, service(80)),
    );
    const planned = await release.converge();
    const portChange = { path: ["spec", "ports", "0", "port"], before: { leaf: 81 }, after: { leaf: 80 } };
    expect(planned.changes.find(({ type }) => type === "Service").attributes[0]).toMatchObject(portChange);
    expect((await kube.get(release.path("services", "web"))).spec.ports).toMatchObject([{ port: 80 }]);
    expect((await kube.get(release.path("secrets", "login"))).data).toEqual({ a: btoa("first-value") });
    const { spec } = await kube.get(appPath(release, "web"));
    expect([spec.strategy, spec.template.spec.containers[0].env]).toEqual([{ type: "Recreate" }, env("A", "THEIRS")]);
    const { replicas } = (await kube.get(appPath(release, "scaled"))).spec;
    expect([replicas, planned.notes.join()]).toEqual(
      group === "helm4"
        ? [6, expect.stringContaining("keeps spec.replicas (held by the HorizontalPodAutoscaler scaled)")]
        : [1, expect.stringMatching(/loses spec.replicas .* fall to 1 .*`lookup`/)],
    );
    expect(await release.plan()).toMatchObject({ changes: [], drift: [] });
  });

  test("objects that exist with no release are all named, and the fix gives them to it", async () => {
    const release = await openRelease(group, kube, chart(configMap("settings", { a: "1" }), service(81)));
    await kube.apply(namespace(release.namespace));
    const before = yaml(configMap("settings", { a: "1", b: "2" }), service(80));
    await kubectl(["-n", release.namespace, "apply", "-f", "-"], before);
    const [refusal] = (await (await release.open()).tryPlan()).diagnostics;
    expect(refusal).toMatchObject({ class: "permanent", summary: expect.stringMatching(/settings, Service\S+web\.$/) });
    for (const [, command] of refusal.fix.matchAll(/`kubectl (.*?)`/g)) await kubectl(command.split(" "));

    const planned = await release.converge();
    expect(planned.notes.join()).toContain("settings loses data.b (held by kubectl-client-side-apply)");
    expect((await kube.get(release.path("configmaps", "settings"))).data).toEqual({ a: "1" });
    expect((await kube.get(release.path("services", "web"))).spec.ports).toMatchObject([{ port: 81 }]);
    expect((await release.plan()).changes).toEqual([]);
  });
});

test("a time in base64 is volatile, and a key that only an install sets is kept", async () => {
  const stamp = `${yaml(builtIn("v1", "Secret", "stamp"))}data: { at: {{ now | unixEpoch | b64enc }} }
stringData: { a: one-value, {{ if .Release.IsInstall }}first: only-once{{ end }} }`;
  const files = (more) => chartFiles("chart", { templates: { stamp, ...more } });
  const release = await openRelease("helm4", kube, files({}));
  expect((await release.converge()).notes.join()).toContain("stamp.data.at");
  await release.write(files({ more: yaml(configMap("more", {})) }));
  const { attributes } = changeTo(await release.converge(), "stamp");
  expect(attributes.map(({ after }) => after.kind)).toEqual(["unknown", "unknown"]);
  expect((await kube.get(release.path("secrets", "stamp"))).data.first).toBe(btoa("only-once"));
  expect((await release.plan()).changes).toEqual([]);
});

test("a removal that a webhook undoes fails the apply, and is planned until it is made", async () => {
  const account = (labels) => builtIn("v1", "ServiceAccount", "undone", { labels });
  const release = await openRelease("helm3", kube, chart(account({ a: "1", b: "2" })));
  const [port] = await freePorts(1);
  const patch = btoa(JSON.stringify([{ op: "add", path: "/metadata/labels/b", value: "2" }]));
  let undoes = true;
  onTestFinished(await serveWebhook(kube, port, () => (undoes ? { patchType: "JSONPatch", patch } : {})));
  await kube.apply(webhook(kube, port, { resource: "serviceaccounts", group: "", kind: "Mutating" }));
  await release.converge();

  await release.write(chart(account({ a: "1" })));
  const approved = await release.plan();
  const { outcome, completed } = await approved.apply();
  expect([outcome.diagnostics?.[0].summary, completed]).toEqual([
    expect.stringMatching(/still has metadata.labels.b/),
    [],
  ]);
  undoes = false;
  const again = await release.converge();
  expect([actionsOf(again), beyond(approved, again)]).toEqual([actionsOf(approved), []]);
  expect((await kube.get(release.path("serviceaccounts", "undone"))).metadata.labels.b).toBeUndefined();
  expect((await release.plan()).changes).toEqual([]);
});
