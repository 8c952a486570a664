import { symlinkSync, truncateSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { expect, test } from "vitest";
import { MAX_FILE_BYTES } from "../../src/assets/collect.ts";
import { assetsFolder } from "../../src/assets/folder.ts";
import { Problem } from "../../src/model/problem.ts";
import { createSecrets } from "../../src/system/secrets.ts";
import { tempDir, writeFiles } from "../support/temp.ts";
import { clusterWith, collected, marked, open, privateKey } from "./fixtures.ts";

const firstApplyAt = Date.parse("2026-12-25T04:20:00.9Z");

test.each([
  { folder: "clusters/assets/prod_2026-12-25_04-20-00" },
  { parent: "./out/", folder: "out/prod_2026-12-25_04-20-00" },
  { name: "production", parent: "", folder: "clusters/assets/production_2026-12-25_04-20-00" },
  { dir: "kept/prod", parent: "out", folder: "kept/prod" },
])("the folder is $folder", ({ dir, folder, ...options }) => {
  expect(assetsFolder(clusterWith({ dir }), { firstApplyAt, ...options })).toBe(folder);
});

test.each(["..", "a/../../b", "/tmp", "~/a", ".git", "a/.GIT/b", ".github/workflows"])("%s is refused", (path) => {
  expect(() => assetsFolder(clusterWith(), { firstApplyAt, parent: path })).toThrow("SLIPWAY_ASSETS_DIR");
  expect(() => assetsFolder(clusterWith({ dir: path }), { firstApplyAt })).toThrow(Problem);
});

test("sensitive outputs are set apart from outputs.json", async () => {
  const infra = {
    url: open("https://a"),
    none: open(null),
    password: marked("hunter2-x"),
    pin: marked(7),
    dsn: open({ url: "db://u:hunter2-x@h" }),
    key: open(privateKey),
  };
  const { assets } = await collected({ outputs: { infra }, pins: { infra: { tofu: "1.11.5" } } });
  const texts = (sensitive) =>
    Object.fromEntries(assets.filter((a) => a.sensitive === sensitive).map((a) => [a.path, String(a.content)]));
  expect(Object.entries(texts(false)).map(([path, text]) => [path, JSON.parse(text)])).toEqual([
    ["outputs.json", { infra: { url: "https://a", none: null } }],
    ["versions.json", { version: 1, stages: { infra: { tofu: "1.11.5" } } }],
  ]);
  expect(texts(true)).toEqual({
    "outputs/infra/password": "hunter2-x",
    "outputs/infra/pin.json": "7\n",
    "outputs/infra/dsn.json": expect.stringContaining("db://"),
    "outputs/infra/key": privateKey,
  });
});

test.each([
  ["a secret", "pw = s3cret-value", true],
  ["a secret in base64", btoa("user:s3cret-value"), true],
  ["a secret in UTF-16", Buffer.from("\uFEFFs3cret-value", "utf16le"), true],
  ["a private key", privateKey, true],
  ["a private key in base64", `key: ${btoa(privateKey)}`, true],
  ["a Secret", "kind: ConfigMap\n---\nkind: 'Secret'\nstringData: {a: b}", true],
  ["a Secret inside a JSON string", JSON.stringify({ m: JSON.stringify({ kind: "Secret", data: {} }) }), true],
  ["a kubeconfig", "clusters: []\nusers: []\ncontexts: []", true],
  ["state", '{"serial":1,"lineage":"x"}', true],
  ["an archive", gzipSync("anything"), true],
  ["a SealedSecret", "kind: SealedSecret\nspec:\n  encryptedData: {}\n  data: {}", false],
  ["a ConfigMap", "kind: ConfigMap\ndata: {secretName: a}", false],
  ["a certificate", "-----BEGIN CERTIFICATE-----", false],
  ["an image", Buffer.from([0x89, 0x50, 0x4e, 0x47, 0, 0xff]), false],
])("%s", async (_, content, sensitive) => {
  const secrets = createSecrets();
  secrets.add("s3cret-value");
  const { assets } = await collected({ secrets, rendered: [{ path: "file", content, sensitive: false }] });
  expect(assets.find(({ path }) => path === "file").sensitive).toBe(sensitive);
});

test("what leaves the repository or is too large is refused by name, and the rest is kept", async () => {
  const [root, outside] = [await tempDir(), await tempDir()];
  await writeFiles(root, { "gen/é a.txt": "a", "gen/huge": "", "plain/b": "b" });
  await writeFiles(outside, { private: "x" });
  truncateSync(join(root, "gen/huge"), MAX_FILE_BYTES + 1);
  symlinkSync(join(outside, "private"), join(root, "gen/link"));
  const rendered = ["../up", "outputs.json"].map((path) => ({ path, content: "x", sensitive: false }));
  const { assets, refused } = await collected({ root, rendered, settings: { files: ["gen/**", "plain", "../*"] } });
  expect(assets.map(({ path }) => path)).toEqual([
    "files/gen/é a.txt",
    "files/plain/b",
    "outputs.json",
    "versions.json",
  ]);
  expect(refused.map(({ what }) => what)).toEqual([
    `"../up" cannot be an asset's name.`,
    `"outputs.json" cannot be an asset's name.`,
    "../* leads out of the repository.",
    "gen/huge is larger than 10 MiB.",
    "The symlink gen/link leads out of the repository.",
  ]);
});
