import { readdirSync } from "node:fs";
import { describe, expect, onTestFinished, test } from "vitest";
import { allowsVersion, newestAllowed, toStableRange } from "../../../src/engines/helm/versions.ts";
import { classifyAll } from "../../../src/retry/classify.ts";
import { chartFiles, configMap, startCharts } from "../../support/charts.ts";
import { actionsOf, HELMS, must, openRelease } from "./stage.ts";

const POLICY = { on: [], never: [] };
const VERSIONS = ["1.9.0", "1.10.0", "2.1.0-rc.1", "2.0.0", "1.2.0"];
const templates = { own: configMap("{{ .Chart.Name }}-{{ .Chart.Version }}", "a: b") };

async function serve(versions, options) {
  const charts = await startCharts(options);
  onTestFinished(charts.stop);
  for (const version of versions) await charts.publish("web", { version, templates });
  return charts;
}

async function preview(release, options) {
  const { engine, attempt } = await release.open(options);
  return engine.preview(attempt);
}

test.each([
  ["latest", "2.0.0"],
  [undefined, "2.0.0"],
  ["^1.2", "1.10.0"],
  ["1.9", "1.9.0"],
  [">= 1.0, < 2, != 1.10.0", "1.9.0"],
  ["~1.2 || ~1.9", "1.9.0"],
  [">=2.0.0-0", "2.0.0"],
  ["2.1.0-rc.1", "2.1.0-rc.1"],
  ["v1.9.0", "1.9.0"],
  ["^3", undefined],
])("%s resolves to %s", (wanted, version) => {
  expect(newestAllowed(wanted, VERSIONS)).toBe(version);
});

test("versions with a v are versions, and a word is none", () => {
  expect(newestAllowed("latest", ["v1.9.0", "v1.10.0", "nightly"])).toBe("v1.10.0");
  expect(toStableRange(">=2.0.0-0, !=2.0.1")).toBe(">=2.0.0 !=2.0.1");
  expect(() => allowsVersion("stable", "1.0.0")).toThrow("not a chart version");
});

describe.each(HELMS)("with %s", (group) => {
  test.each(["url", "oci"])(
    "a version from %s is resolved, and its pin kept while the spec allows it",
    async (kind) => {
      const charts = await serve(VERSIONS);
      const release = await openRelease(group, undefined, {}, { chart: { name: "web", repo: charts[kind] } });
      const resolved = async (version, pinned) => {
        const shown = must(await preview(release, { version, pins: pinned ? { "chart web": pinned } : {} }));
        expect(actionsOf(shown)).toContain(`create ConfigMap web-${shown.pins["chart web"]}`);
        return shown.pins;
      };
      const latest = await resolved("latest");
      expect(latest["chart web"]).toBe("2.0.0");
      expect((await resolved("latest", "1.9.0"))["chart web"]).toBe("1.9.0");
      expect((await resolved("1.9", "2.0.0"))["chart web"]).toBe("1.9.0");
      expect((await resolved(">=2.0.0-0"))["chart web"]).toBe("2.0.0");
      expect((await resolved("2.1.0-rc.1"))["chart web"]).toBe("2.1.0-rc.1");

      await charts.publish("web", { version: "2.0.0", templates, description: "Published twice" });
      expect((await resolved("latest"))["sha256/web"]).not.toBe(latest["sha256/web"]);
      expect(classifyAll((await preview(release, { version: "^3" })).diagnostics, POLICY)).toBe("permanent");
      if (kind === "oci") await charts.stop();
      else charts.fail(503);
      const { diagnostics } = await preview(release);
      expect(classifyAll(diagnostics, POLICY), JSON.stringify(diagnostics)).toBe("transient");
      expect(readdirSync(release.home)).toEqual([]);
    },
  );

  test("credentials from helm repo add and helm registry login are used", async () => {
    const charts = await serve(["1.0.0"], { login: "robot:pass-81c2f0" });
    const release = await openRelease(group, undefined, {});
    const [http, oci] = [{ chart: { name: "web", repo: charts.url } }, { chart: { name: `${charts.oci}/web` } }];
    expect(JSON.stringify(await preview(release, http))).toContain("401");
    expect((await preview(release, oci)).ok).toBe(false);

    const login = ["--username=robot", "--password=pass-81c2f0"];
    await release.helm("repo", "add", "ours", `${charts.url}/`, ...login);
    await release.helm("registry", "login", charts.host, "--plain-http", ...login);
    for (const options of [http, oci]) expect(must(await preview(release, options)).pins["chart web"]).toBe("1.0.0");
  });

  test("dependencies are fetched, locked or pinned, and leave nothing in the working tree", async () => {
    const charts = await serve(VERSIONS);
    await charts.publish("db", { version: "3.0.0", templates });
    const dependencies = [
      { name: "web", version: "^1", repository: charts.url },
      { name: "base", version: "*", repository: "file://../base" },
      { name: "inner", version: "1.0.0" },
    ];
    const release = await openRelease(group, undefined, {
      ...chartFiles("chart", { dependencies }),
      ...chartFiles("inner", { templates, under: "chart/charts/inner" }),
      ...chartFiles("base", { templates, dependencies: [{ name: "db", version: "3.x", repository: charts.oci }] }),
    });
    const before = readdirSync(release.root, { recursive: true });
    const built = must(await preview(release));
    expect(actionsOf(built).slice(0, 4)).toEqual(
      ["base-1.0.0", "db-3.0.0", "inner-1.0.0", "web-1.10.0"].map((name) => `create ConfigMap ${name}`),
    );
    expect(built.pins).toMatchObject({ "chart web": "1.10.0", "chart db": "3.0.0" });
    expect(readdirSync(release.root, { recursive: true })).toEqual(before);

    const pins = { "chart web": "1.9.0" };
    expect(must(await preview(release, { pins })).pins).toMatchObject(pins);
    await release.write({ "chart/Chart.lock": "dependencies: [{ name: web, version: 1.2.0 }]" });
    expect(must(await preview(release, { pins })).pins["chart web"]).toBe("1.2.0");
    await release.write({ "chart/Chart.lock": "dependencies: [{ name: web, version: 2.0.0 }]" });
    expect((await preview(release)).diagnostics[0].fix).toContain("helm dependency update chart");
  });
});

test.each([
  { files: { "values.yaml": null }, says: "values.yaml does not exist" },
  { files: { "values.yaml": "a: [1" }, says: "not valid YAML" },
  { files: { "values.yaml": "- a" }, says: "not a mapping" },
  { files: { "values.yaml": "a: 1\n---\na: 2" }, says: "several documents" },
  { files: { "secret.yaml": "a: ENC[x]\nsops: { mac: x }" }, says: "still encrypted" },
  { files: { "secret.yaml": "password: *hunter2" }, says: "This is not valid YAML." },
  { files: { "chart/Chart.yaml": null }, says: "no Chart.yaml in chart" },
  { files: { "chart/templates/bad.yaml": "{{ if }}" }, says: "bad.yaml:1" },
  { files: { "chart/templates/bad.yaml": "apiVersion: v1\nkind: ConfigMap" }, says: "has no name" },
  { files: {}, options: { version: "2.0.0" }, says: "has the version 1.0.0" },
  { files: {}, options: { env: { PATH: "/nowhere" } }, says: "helm was not found" },
])("bad input is refused: $says", async ({ files, options, says }) => {
  const settings = { values: ["values.yaml"], secretValues: ["secret.yaml"] };
  const release = await openRelease(
    "helm4",
    undefined,
    { ...chartFiles("chart"), "values.yaml": "", "secret.yaml": "", ...files },
    settings,
  );
  const { diagnostics } = await preview(release, options);
  expect(diagnostics[0].summary).toContain(says);
  expect(JSON.stringify(diagnostics)).not.toContain("hunter2");
  expect(classifyAll(diagnostics, POLICY)).toBe("permanent");
});

test.each([
  { saved: "with a BOM and CRLF", text: "\uFEFFsize: large\r\n" },
  { saved: "as UTF-16", text: Buffer.from("\uFEFFsize: large\n", "utf16le") },
  { saved: "as JSON", text: '{"size": "large"}' },
  { saved: "with a leading ---", text: "# Prod\n---\nsize: large\n" },
])("values saved $saved read like clean ones", async ({ text }) => {
  for (const group of HELMS) {
    const files = {
      ...chartFiles("chart", { templates: { own: configMap("{{ .Values.size }}", "a: b") } }),
      "values.yaml": text,
    };
    const release = await openRelease(group, undefined, files, { values: ["values.yaml"] });
    expect(actionsOf(must(await preview(release)))).toContain("create ConfigMap large");
  }
});
