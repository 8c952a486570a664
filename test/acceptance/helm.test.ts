import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { configMap, startCharts } from "../support/charts.ts";
import { startKube } from "../support/kube.ts";
import { startWorld } from "../support/world.ts";

const PASSWORD = "correct-horse-41d7";
const templates = {
  settings: configMap("web", 'version: "{{ .Chart.Version }}", size: "{{ .Values.size }}"'),
  database: configMap(
    "database",
    'url: "db://app:{{ .Values.password }}@db", encoded: "{{ .Values.password | b64enc }}"',
  ),
};

let kube;
beforeAll(async () => void (kube = await startKube()));
afterAll(() => kube?.stop());

test.each([
  { helm: "helm3", from: "url" },
  { helm: "helm4", from: "oci" },
])(
  "with $helm and a chart from $from, the version that was planned is installed, and kept until --upgrade",
  async ({ helm, from }) => {
    const charts = await startCharts();
    onTestFinished(charts.stop);
    for (const version of ["1.10.0", "2.0.0-rc.1", "1.9.0"]) await charts.publish("web", { version, templates });
    const world = await startWorld({ tools: [helm], env: { TEST_CLUSTER: kube.kubeconfig } });
    const { github } = world;
    writeFileSync(join(world.dir, "vault.yaml"), `password: ${PASSWORD}\n`);
    const release = { chart: "web", repo: charts[from], version: "latest", namespace: helm };
    const spec = {
      name: "prod",
      kubeconfig: { env: "TEST_CLUSTER" },
      setup: `cp ${world.dir}/vault.yaml decrypted.yaml`,
      stages: [{ name: "web", helm: { ...release, values: ["values.yaml"], secretValues: ["decrypted.yaml"] } }],
    };
    const live = async (name) => (await kube.get(`/api/v1/namespaces/${helm}/configmaps/${name}`)).data;
    const seen = [];
    const ran = (run, result) => {
      seen.push(run.log, run.summary);
      expect(run.outputs.result, run.log).toBe(result);
    };

    const opened = github.openPull({
      "prod/prod.slipway.yaml": JSON.stringify(spec),
      "prod/values.yaml": "size: small\n",
    });
    ran(await world.run(opened), "changes");
    expect(world.planComment(opened.number)).toContain("1.10.0");
    await world.say(opened.number, "bob", "/approve");
    await charts.publish("web", { version: "1.11.0", templates });
    ran(await world.run(github.merge(opened.number)), "applied");
    expect(await live("web")).toEqual({ version: "1.10.0", size: "small" });
    expect((await live("database")).url).toContain(PASSWORD);

    const next = await world.open({ "prod/values.yaml": "size: large\n" });
    expect(world.planComment(next)).not.toContain("1.11.0");
    ran(await world.say(next, "alice", "/plan --upgrade"), "changes");
    expect(world.planComment(next)).toContain("1.11.0");
    await world.say(next, "bob", "/approve");
    ran(await world.run(github.merge(next)), "applied");
    expect(await live("web")).toEqual({ version: "1.11.0", size: "large" });

    const history = github.git("log", "--all", "--patch", "--text");
    expect(history).toContain('size: "large"');
    const everything = [...seen, history, ...github.botComments(opened.number), ...github.botComments(next)].join("\n");
    for (const form of [PASSWORD, btoa(PASSWORD)]) expect(everything).not.toContain(form);
  },
  900_000,
);
