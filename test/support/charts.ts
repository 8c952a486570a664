import { execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import { readdirSync, readFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { tempDir, writeFiles } from "./temp.ts";

const sha256 = (bytes) => createHash("sha256").update(bytes).digest("hex");

/** A chart's files in the folder `under`. `templates` are by name, and `more` adds keys to its Chart.yaml. */
export function chartFiles(name, { version = "1.0.0", templates = {}, files = {}, under = name, ...more } = {}) {
  const own = {
    "Chart.yaml": JSON.stringify({ apiVersion: "v2", name, version, ...more }),
    ...Object.fromEntries(Object.entries(templates).map(([file, text]) => [`templates/${file}.yaml`, text])),
    ...files,
  };
  return Object.fromEntries(Object.entries(own).map(([path, text]) => [`${under}/${path}`, text]));
}

/** A template of one ConfigMap. `data` is YAML on one line. */
export function configMap(name, data, metadata = "") {
  return `apiVersion: v1\nkind: ConfigMap\nmetadata: { name: "${name}", ${metadata} }\ndata: { ${data} }\n`;
}

/**
 * A chart repository (`url`) and a read-only OCI registry (`oci`) on one loopback port, with the same charts. With
 * `login`, as `user:password`, both ask for it. `fail(status, times)` answers the next requests so.
 */
export async function startCharts({ login } = {}) {
  const charts = [];
  const failures = [];
  const server = createServer((request, response) => {
    const allowed = !login || request.headers.authorization === `Basic ${Buffer.from(login).toString("base64")}`;
    const refusal =
      failures.length > 0 ? [failures.shift()] : [401, "", { "www-authenticate": 'Basic realm="charts"' }];
    const path = decodeURIComponent(new URL(request.url, "http://127.0.0.1").pathname);
    const [status, body = "", headers] = refusal[0] === 401 && allowed ? (answer(charts, path) ?? [404]) : refusal;
    response.writeHead(status, { "content-length": Buffer.byteLength(body), ...headers }).end(body);
  });
  await new Promise((resolve) => server.listen(0, "127.0.0.1", resolve));
  const host = `127.0.0.1:${server.address().port}`;
  return {
    host,
    url: `http://${host}`,
    oci: `oci://${host}/charts`,
    /** Takes what `chartFiles` takes. A version that exists is replaced. */
    async publish(name, { version = "1.0.0", ...options } = {}) {
      const dir = await tempDir();
      await writeFiles(dir, chartFiles(name, { version, ...options }));
      execFileSync("tar", ["-czf", "chart.tgz", ...readdirSync(dir)], {
        cwd: dir,
        env: { ...process.env, COPYFILE_DISABLE: "1" },
      });
      const known = charts.findIndex((chart) => chart.name === name && chart.version === version);
      charts.splice(
        known < 0 ? charts.length : known,
        1,
        packaged(name, version, readFileSync(join(dir, "chart.tgz"))),
      );
    },
    fail: (status, times = 1) => failures.push(...Array(times).fill(status)),
    stop: () => new Promise((resolve) => (server.close(resolve), server.closeAllConnections())),
  };
}

function packaged(name, version, archive) {
  const config = JSON.stringify({ apiVersion: "v2", name, version });
  const described = (mediaType, bytes) => ({ mediaType, digest: `sha256:${sha256(bytes)}`, size: bytes.length });
  const manifest = JSON.stringify({
    schemaVersion: 2,
    config: described("application/vnd.cncf.helm.config.v1+json", config),
    layers: [described("application/vnd.cncf.helm.chart.content.v1.tar+gzip", archive)],
  });
  return { name, version, archive, config, manifest, file: `${name}-${version}.tgz` };
}

function answer(charts, path) {
  if (path === "/index.yaml") {
    const entries = {};
    for (const { name, version, file, archive } of charts) {
      (entries[name] ??= []).push({ apiVersion: "v2", name, version, urls: [file], digest: sha256(archive) });
    }
    return [200, JSON.stringify({ apiVersion: "v1", entries })];
  }
  if (path === "/v2/") return [200, "{}"];
  const [, name, kind, reference] = /^\/v2\/charts\/(.+)\/(tags|manifests|blobs)\/(.+)$/.exec(path) ?? [];
  if (!kind) return charts.filter(({ file }) => path === `/${file}`).map(({ archive }) => [200, archive])[0];

  const own = charts.filter((chart) => chart.name === name);
  if (own.length === 0) return undefined;
  if (kind === "tags") return [200, JSON.stringify({ name, tags: own.map(({ version }) => version) })];
  const stored = own.flatMap((chart) => (kind === "blobs" ? [chart.config, chart.archive] : [chart.manifest]));
  const body =
    own.find(({ version }) => version === reference)?.manifest ??
    stored.find((bytes) => `sha256:${sha256(bytes)}` === reference);
  const type = kind === "blobs" ? "application/octet-stream" : "application/vnd.oci.image.manifest.v1+json";
  return body && [200, body, { "content-type": type, "docker-content-digest": `sha256:${sha256(body)}` }];
}
