import { execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import { existsSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:https";
import { join } from "node:path";
import { zipSync } from "fflate";
import { describe, expect, onTestFinished, test } from "vitest";
import { tempDir } from "../../support/temp.ts";
import { toolDir, toolPath } from "../../support/tools.ts";
import { BINARIES, checkout, openStage, serve } from "./stage.ts";

const VERSIONS = { tofu: "1.11.5", terraform: "1.15.5" };
const PLATFORM = `${process.platform}_${process.arch === "x64" ? "amd64" : process.arch}`;
const sha256 = (bytes) => createHash("sha256").update(bytes).digest("hex");
const hostOf = (binary) => (binary === "tofu" ? "registry.opentofu.org" : "registry.terraform.io");

/** A machine with no engine, and a mirror laid out like the official releases, which redirects as GitHub's do. */
async function bareMachine(name, program = Buffer.from(`#!/bin/sh\nexec ${realPath(name)} "$@"\n`)) {
  const version = VERSIONS[name];
  const folder = `/${name === "tofu" ? "v" : ""}${version}`;
  const archive = `${name}_${version}_${PLATFORM}.zip`;
  const zip = zipSync({ "LICENSE.txt": Buffer.from("licence"), [name]: program }, { level: 0 });
  const mirror = {
    zip,
    sums: `${sha256("")}  ${name}_${version}_plan9_386.zip\n${sha256(zip)}  ${archive}\n`,
    asked: [],
  };
  const url = await serve(({ url }) => {
    mirror.asked.push(url);
    if (mirror.status) return [mirror.status];
    if (url === `${folder}/${name}_${version}_SHA256SUMS`) return [200, mirror.sums];
    if (url === `${folder}/${archive}`) return [302, "", { location: `${env[setting]}/blob` }];
    return url === "/blob" ? [200, mirror.zip] : [404];
  });
  const setting = `SLIPWAY_${name.toUpperCase()}_MIRROR`;
  const env = { PATH: "/nowhere", XDG_CACHE_HOME: await tempDir(), [setting]: url };
  const plan = async (options, files = {}) => {
    const root = await checkout({ "infra/main.tf": 'resource "terraform_data" "a" {}', ...files });
    return (await openStage(name, root, { env, ...options })).tryPlan();
  };
  return { mirror, plan, version, cache: join(env.XDG_CACHE_HOME, "slipway", "engines") };
}

const realPath = (name) => toolPath(name === "tofu" ? "opentofu" : name, name);

test.each(BINARIES)("%s is downloaded once, for stages that start together and for later ones", async (name) => {
  const { mirror, plan, version } = await bareMachine(name, readFileSync(realPath(name)));
  const file = name === "tofu" ? ".opentofu-version" : ".terraform-version";
  const plans = await Promise.all([plan({ version }), plan({}, { [file]: `${version}\n` })]);
  plans.push(await plan({ pins: { [name]: version } }));
  expect(plans.map(({ value }) => value.pins)).toEqual(Array(3).fill({ [name]: version }));
  expect(mirror.asked).toHaveLength(3);
});

test.each([
  {
    fault: "a changed archive",
    set: { zip: Buffer.from("other") },
    says: "does not have the checksum",
    class: "permanent",
  },
  { fault: "no checksum", set: { sums: "<html>" }, says: "does not list", class: "permanent" },
  { fault: "no such version", set: { status: 404 }, says: "HTTP 404", class: "permanent" },
  { fault: "a busy server", set: { status: 503 }, says: "HTTP 503", class: "transient" },
])("with $fault nothing is installed, and a later try succeeds", async (row) => {
  const { mirror, plan, version, cache } = await bareMachine("tofu");
  const sound = { zip: mirror.zip, sums: mirror.sums, status: undefined };
  Object.assign(mirror, row.set);
  expect((await plan({ version })).diagnostics).toMatchObject([
    { summary: expect.stringContaining(row.says), class: row.class },
  ]);
  expect(existsSync(cache)).toBe(false);
  Object.assign(mirror, sound);
  expect((await plan({ version })).ok).toBe(true);
});

test("a pinned version that cannot be had gives way to the one on PATH, which the plan then names", async () => {
  const url = await serve(() => [404]);
  const root = await checkout({ "infra/main.tf": "" });
  const stage = await openStage("tofu", root, { pins: { tofu: "1.0.1" }, env: { SLIPWAY_TOFU_MIRROR: url } });
  expect((await stage.plan()).pins).toEqual({ tofu: VERSIONS.tofu });
});

test("no version is guessed, and neither is the engine that a version is of", async () => {
  const { mirror, plan, version } = await bareMachine("tofu");
  for (const options of [{}, { version, binary: undefined }, { version: "~> 1.6" }]) {
    expect((await plan(options)).diagnostics[0].fix).toContain("binary: tofu, version:");
  }
  expect(mirror.asked).toEqual([]);
});

/** The provider `random` on a network mirror, which the engines only take over TLS. */
async function providerMirror() {
  const dir = await tempDir();
  const names = ["-subj", "/CN=mirror", "-addext", "subjectAltName=IP:127.0.0.1", "-keyout", "key", "-out", "cert"];
  execFileSync("openssl", ["req", "-x509", "-newkey", "rsa:2048", "-nodes", ...names], { cwd: dir, stdio: "ignore" });
  const program = readdirSync(toolDir("providers"), { recursive: true }).find((path) =>
    /provider-random_v[\d.]+$/.test(path),
  );
  const content = [readFileSync(join(toolDir("providers"), program)), { os: 3, attrs: 0o755 << 16 }];
  const zip = zipSync({ "terraform-provider-random_v3.9.0": content }, { level: 0 });
  const mirror = { downloads: 0, zh: `zh:${sha256(zip)}` };
  const tls = { key: readFileSync(join(dir, "key")), cert: readFileSync(join(dir, "cert")) };
  const server = createServer(tls, ({ url }, response) => {
    if (url.endsWith(".zip")) return void (mirror.downloads++, response.end(zip));
    const body = url.endsWith("index.json")
      ? { versions: { "3.9.0": {} } }
      : { archives: { [PLATFORM]: { url: "random.zip" } } };
    response.writeHead(200, { "content-type": "application/json" }).end(JSON.stringify(body));
  });
  await new Promise((resolve) => server.listen(0, "127.0.0.1", resolve));
  onTestFinished(() => void server.close());
  const url = `https://127.0.0.1:${server.address().port}/`;
  writeFileSync(join(dir, "rc"), `provider_installation {\n  network_mirror { url = "${url}" }\n}\n`);
  const env = { TF_CLI_CONFIG_FILE: join(dir, "rc"), SSL_CERT_FILE: join(dir, "cert"), XDG_CACHE_HOME: dir };
  return Object.assign(mirror, { env, cache: join(dir, "slipway", "unlocked-providers") });
}

describe.each(BINARIES)("%s", (binary) => {
  const files = {
    "infra/main.tf": 'terraform {\n backend "local" {}\n}\nresource "random_id" "a" { byte_length = 2 }\n',
  };

  test("roots with no lock file download a provider once, and never use a half-written one", async () => {
    const mirror = await providerMirror();
    const plan = async (root) => (await openStage(binary, root ?? (await checkout(files)), { env: mirror.env })).plan();
    const shared = await checkout(files);
    const plans = await Promise.all([plan(shared), plan(shared), plan(), plan()]);
    expect([plans.map(({ changes }) => changes.length), mirror.downloads]).toEqual([[1, 1, 1, 1], 1]);

    // As an `init` leaves it that was killed while it unpacked.
    rmSync(join(mirror.cache, "whole.json"));
    const program = `${hostOf(binary)}/hashicorp/random/3.9.0/${PLATFORM}/terraform-provider-random_v3.9.0`;
    writeFileSync(join(mirror.cache, program), "half");
    expect([(await plan()).changes.length, mirror.downloads]).toEqual([1, 2]);
  });

  test("a lock file from another platform serves a disposable checkout, with its versions and its zh: hashes", async () => {
    const mirror = await providerMirror();
    const foreign = `h1:${Buffer.alloc(32).toString("base64")}`;
    const plan = async (hashes, { version = "3.9.0", disposable = true } = {}) => {
      const lock = `provider "${hostOf(binary)}/hashicorp/random" {\n  version = "${version}"\n  hashes = ${JSON.stringify(hashes)}\n}\n`;
      const root = await checkout({ ...files, "infra/.terraform.lock.hcl": lock });
      const backendConfig = { values: { path: join(await tempDir(), "state") }, files: [] };
      return (await openStage(binary, root, { env: mirror.env, disposable, backendConfig })).tryPlan();
    };
    expect(await plan([foreign, mirror.zh])).toMatchObject({ ok: true });
    expect(await plan([foreign])).toMatchObject({ ok: true });
    expect(JSON.stringify(await plan([foreign], { disposable: false }))).toContain("checksums");
    expect(JSON.stringify(await plan([foreign, `zh:${sha256("other")}`]))).toContain("checksums");
    expect(JSON.stringify((await plan([foreign], { version: "3.8.0" })).diagnostics)).toContain("3.8.0");
  });
});
