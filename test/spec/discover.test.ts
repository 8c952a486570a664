import { generateIdentity, identityToRecipient } from "age-encryption";
import { describe, expect, test, vi } from "vitest";
import { readClusters } from "../../src/spec/discover.ts";
import { memoryTree } from "../support/memory-tree.ts";

const FILE = "clusters/prod.slipway.yaml";
const FILES = { "tf/main.tf": "", "clusters/prod.tfvars": "", "clusters/addons/a.yaml": "", "chart/Chart.yaml": "" };
const STAGES = "stages:\n  - name: infra\n    terraform:\n      dir: ../tf\n";
const BASE = `name: prod\n${STAGES}`;
const read = (spec, more = {}) => readClusters(memoryTree({ ...FILES, [FILE]: spec, ...more }));
const fleet = (specs) =>
  readClusters(
    memoryTree({
      ...FILES,
      ...Object.fromEntries(specs.map((head, n) => [`c/${n}.slipway.yml`, `${head}\n${STAGES}`])),
    }),
  );

test("a minimal spec gets its defaults", async () => {
  const retry = { attempts: 3, timeoutMs: 1_200_000, extend: 2, maxTimeoutMs: 7_200_000, backoffMs: 10_000 };
  const engine = {
    ...{ kind: "terraform", dir: "tf", varFiles: [], vars: {}, varsFrom: {}, roles: {} },
    ...{ backendConfig: { values: {}, files: [] }, rollout: "phased", recreateGone: true },
  };
  const { all, ...found } = await read(BASE);
  expect(all).toEqual(found.clusters);
  expect(found).toStrictEqual({
    findings: [],
    broken: [],
    templates: [],
    clusters: [
      {
        ...{ name: "prod", file: FILE, dir: "clusters", state: "present", after: [], watch: [], ignore: [], env: {} },
        assets: { files: [], encryptTo: [] },
        stages: [
          { name: "infra", state: "present", volatile: [], ready: [], engine, retry: { ...retry, on: [], never: [] } },
        ],
      },
    ],
  });
});

test("every key is read", async () => {
  const recipient = await identityToRecipient(await generateIdentity());
  const { clusters, findings } = await read(`
name: prod
renamedFrom: production
watch: ../config/**
env: { PORT: 0080 }
setup: ./login.sh
kubeconfig: { output: infra.kubeconfig }
retry: { attempts: 5, timeout: 3h, on: [flaky] }
stages:
  - name: infra
    retry: { maxTimeout: 90s, extend: 1.5, backoff: 0s }
    terraform:
      dir: ../tf/
      version: v1.11.5
      varFiles: [prod.tfvars, decrypted.tfvars]
      vars: { version: 1.30, on: true, none: null, quoted: "null", nested: { list: [1.0] } }
      backendConfig: [generated.tfbackend]
      roles: { control-plane: "module.masters.*" }
      recreateGone: false
  - { name: next, state: absent, terraform: { dir: ../tf, varsFrom: { id: infra.vpc_id }, backendConfig: { key: ../../k } } }
  - { name: Remote_Chart, helm: { chart: capi, repo: "https://example.com", version: 1.10, secretValues: [s.yaml] } }
  - { name: local, helm: { chart: ../chart, namespace: n } }
  - { name: addons, manifests: { path: addons }, ready: [{ nodes: { min: 3 } }, { command: ./smoke.sh }] }
  - { name: other, script: { plan: ./diff.sh, apply: ./sync.sh } }
assets: { dir: assets/prod, branch: cluster-assets, files: [../tf/out/**], encryptTo: [${recipient}] }
`);
  expect(findings).toEqual([]);
  const [{ stages, ...cluster }] = clusters;
  expect(cluster).toMatchObject({
    watch: ["config/**"],
    env: { PORT: "0080" },
    kubeconfig: { output: { stage: "infra", output: "kubeconfig" } },
    assets: { dir: "clusters/assets/prod", files: ["tf/out/**"], encryptTo: [recipient] },
  });
  expect(stages[0].retry).toMatchObject({ attempts: 5, timeoutMs: 90_000, extend: 1.5, backoffMs: 0, on: ["flaky"] });
  expect(stages[1].retry).toMatchObject({ timeoutMs: 10_800_000, maxTimeoutMs: 10_800_000 });
  expect(stages[4].ready).toEqual([{ nodes: { min: 3 } }, { command: "./smoke.sh" }]);
  expect(stages.map(({ engine }) => engine)).toMatchObject([
    {
      ...{ dir: "tf", version: "1.11.5", varFiles: ["clusters/prod.tfvars", "clusters/decrypted.tfvars"] },
      vars: { version: "1.30", on: "true", none: null, quoted: "null", nested: { list: ["1.0"] } },
      backendConfig: { files: ["clusters/generated.tfbackend"] },
      ...{ roles: { "control-plane": ["module.masters.*"] }, recreateGone: false },
    },
    { varsFrom: { id: { stage: "infra", output: "vpc_id" } }, backendConfig: { values: { key: "../../k" } } },
    { chart: { name: "capi", repo: "https://example.com" }, version: "1.10", release: "remote-chart" },
    { chart: { dir: "chart" }, namespace: "n" },
    { source: { path: "clusters/addons" }, prune: true },
    { kind: "script", plan: "./diff.sh", apply: "./sync.sh" },
  ]);
});

describe("a spec as people save it", () => {
  const clean = `${BASE}      vars: { city: Zürich, version: 1.30 }\nsetup: |\n  a\n  b\n`;
  test.each([
    ["a BOM", `\uFEFF${clean}`],
    ["CRLF", clean.replaceAll("\n", "\r\n")],
    ["UTF-16LE", Buffer.from(`\uFEFF${clean}`, "utf16le")],
    ["UTF-16BE", Buffer.from(`\uFEFF${clean}`, "utf16le").swap16()],
    ["UTF-16 with no BOM", Buffer.from(clean, "utf16le")],
    ["Windows-1252", Buffer.from(clean, "latin1")],
    ["document markers", `---\n${clean}---\n`],
    ["empty keys", `${clean}env:\nwatch:\nassets:\nretry:\n`],
    ["anchors", `x-tf: &tf { dir: ../tf, vars: {} }\n${clean.replace("dir: ../tf", "<<: *tf")}`],
  ])("%s", async (_, saved) => {
    const expected = await read(clean);
    expect(expected.clusters).toHaveLength(1);
    expect(await read(saved)).toEqual(expected);
  });
});

const bomb = [...Array(12).keys()].map((n) => `x-${n + 1}: &a${n + 1} [${Array(9).fill(`*a${n}`)}]`).join("\n");
const stage = (text) => `${BASE}  - { name: two, ${text} }`;

test.each(
  [
    [`${BASE}afer: [x]`, 6, "afer", 'Did you mean "after"?'],
    [`${BASE}      var_files: []`, 6, "stages[0].terraform.var_files", 'Did you mean "varFiles"?'],
    [`${BASE}      binary: tofo`, 6, "stages[0].terraform.binary", 'Did you mean "tofu"?'],
    [`${BASE}      version: 1.10`, 6, "stages[0].terraform.version", '"1.10" is not an exact version'],
    [
      `${BASE}      varFiles:\n        - prod.tfvars\n        - prd.tfvars`,
      8,
      "stages[0].terraform.varFiles[1]",
      'mean "prod.tfvars"',
    ],
    [`${BASE}      varFiles: main.tf`, 6, "stages[0].terraform.varFiles", 'Did you mean "../tf/main.tf"?'],
    [`${BASE}      varFiles: [addons]`, 6, "stages[0].terraform.varFiles[0]", "is a folder"],
    [`${BASE}      backendConfig: [no.hcl]`, 6, "stages[0].terraform.backendConfig[0]", "not in the repository"],
    [`${BASE}      vars: { "a b": 1 }`, 6, "stages[0].terraform.vars.a b", "not a variable's name"],
    [`${BASE}      vars: [a=1]`, 6, "stages[0].terraform.vars", "must be a mapping"],
    [`${BASE}      varsFrom: { a: infra.x }`, 6, "stages[0].terraform.varsFrom.a", "does not run before"],
    [BASE.replace("../tf", "../../tf"), 5, "stages[0].terraform.dir", "leaves the repository"],
    [BASE.replace("../tf", "out"), 5, "stages[0].terraform.dir", "through a symlink"],
    [BASE.replace("../tf", "/tf"), 5, "stages[0].terraform.dir", "absolute"],
    [BASE.replace("../tf", "..\\tf"), 5, "stages[0].terraform.dir", 'Write "../tf"'],
    [BASE.replace("../tf", "addons"), 5, "stages[0].terraform.dir", "no Terraform files"],
    ...["a b", "a/b", "-a", "a..b", "a.lock", "é", "a".repeat(64)].map((name) => [
      `name: ${name}\n${STAGES}`,
      1,
      "name",
      "not a valid name",
    ]),
    [`name: cancel\n${STAGES}`, 1, "name", "reserved"],
    [STAGES, 1, "name", "is missing"],
    ["name: a\nstages: []", 2, "stages", "is empty"],
    [`${BASE}name: other`, 6, "name", "already set on line 1"],
    [`${BASE}kubeconfig: { output: infar.k }`, 6, "kubeconfig.output", 'Did you mean "infra"?'],
    [`${BASE}kubeconfig: { env: A, file: b }`, 6, "kubeconfig", "exactly one"],
    [`${BASE}retry: { timeout: 20 }`, 6, "retry.timeout", "with its unit"],
    [`${BASE}retry: { attempts: 0 }`, 6, "retry.attempts", "1 or more"],
    [`${BASE}retry: { attempts: 1.5 }`, 6, "retry.attempts", "whole number"],
    [`${BASE}retry: { timeout: 2h, maxTimeout: 1h }`, 6, "retry.maxTimeout", "shorter"],
    [`${BASE}retry: { on: ["("] }`, 6, "retry.on[0]", "not a regular expression"],
    [`${BASE}assets: { encryptTo: [age1${"q".repeat(58)}] }`, 6, "assets.encryptTo[0]", "not an age recipient"],
    [`${BASE}assets: { dir: ../tf }`, 6, "assets.dir", "would be ignored"],
    [`${BASE}assets: { branch: slipway/ledger }`, 6, "assets.branch", "not a branch"],
    [`${BASE}watch: ["!a"]`, 6, "watch[0]", "negated"],
    [`${BASE}  - { name: INFRA, script: { plan: a, apply: b } }`, 6, "stages[1].name", "Two stages"],
    [stage("volatile: []"), 6, "stages[1]", "exactly one of"],
    [stage("terrafrom: {}"), 6, "stages[1].terrafrom", 'Did you mean "terraform"?'],
    [stage("manifests: { path: addons, render: x }"), 6, "stages[1].manifests", "only one"],
    [stage("helm: { chart: nginx }"), 6, "stages[1].helm.chart", 'Add "repo"'],
    [`${BASE}env:\n\tA: b`, 7, undefined, "not tabs"],
    [`${BASE}ignore: [*.txt]`, 6, undefined, "in quotes"],
    [`${BASE}---\n${BASE}`, 7, undefined, "more than one YAML document"],
    [`${BASE}x-a: &a [*a]`, 6, undefined, "no earlier anchor"],
    [`${BASE}x-0: &a0 a\n${bomb}`, 12, undefined, "aliases expanded"],
    [`${BASE}x-a: ${"[".repeat(5000)}`, 6, undefined, "nests deeper"],
    [`${BASE}#${"x".repeat(1_100_000)}`, 1, undefined, "limit of 1 MB"],
    [`${BASE}setup:\u00a0./login.sh`, 6, undefined, "no-break space"],
    [`${BASE}env:\n\u00a0\u00a0A: b`, 7, undefined, "no-break space"],
    ["```yaml\n" + BASE + "```", 1, undefined, "code fence"],
    [BASE.replace("../tf", "a_2026-01-02_03-04-05"), 5, "stages[0].terraform.dir", "named like assets"],
    ["- a", 1, undefined, "must be a mapping"],
  ].map(([spec, line, key, says]) => ({ spec, line, key, says })),
)("$key: $says", async ({ spec, line, key, says }) => {
  const { clusters, findings, broken } = await read(spec, { "clusters/out": { symlink: "../../elsewhere" } });
  expect(findings.map(({ at, what, fix }) => [at, `${what} ${fix}`])).toEqual([
    [{ file: FILE, line, key }, expect.stringContaining(says)],
  ]);
  expect({ clusters, broken }).toEqual({ clusters: [], broken: [FILE] });
});

test("every problem comes at once, and the other specs stay valid", async () => {
  const spec = `name: prod\nstate: gone\nafter: [stagign]\n${STAGES}      varFiles: [x]\n  - { name: infra }`;
  const { clusters, findings } = await read(spec, { "c/s.slipway.yaml": `name: staging\n${STAGES}` });
  expect(findings.map(({ at }) => at.line)).toEqual([2, 3, 8, 9, 9]);
  expect(findings[1].fix).toBe('Did you mean "staging"?');
  expect(clusters.map(({ name }) => name)).toEqual(["staging"]);
});

test("a private key in place of a recipient is not repeated", async () => {
  const identity = await generateIdentity();
  const { findings } = await read(`${BASE}assets: { encryptTo: ${identity} }`);
  expect(findings).toHaveLength(1);
  expect(JSON.stringify(findings)).not.toContain(identity.slice(20));
});

test("clusters come after those they wait for, and otherwise by name", async () => {
  const { clusters } = await fleet(["name: a\nafter: c", "name: d", "name: c", "name: b"]);
  expect(clusters.map(({ name }) => name)).toEqual(["b", "c", "a", "d"]);
});

test("names that differ only by case break both specs", async () => {
  expect((await fleet(["name: a", "name: b", "name: A"])).broken).toEqual(["c/0.slipway.yml", "c/2.slipway.yml"]);
});

test("a cycle is named on its members alone", async () => {
  const { findings, broken } = await fleet(["name: c\nafter: a", "name: a\nafter: b", "name: b\nafter: a"]);
  expect(broken).toEqual(["c/1.slipway.yml", "c/2.slipway.yml"]);
  expect(findings[0].what).toContain("a after b after a");
});

test("copies of a spec among assets or downloaded modules are no clusters", async () => {
  const copies = { "assets/prod_2026-01-02_03-04-05/p.slipway.yaml": BASE, "tf/.terraform/m/p.slipway.yaml": BASE };
  expect(await read(BASE, copies)).toEqual(await read(BASE));
});

test("too many specs are refused without reading any", async () => {
  const tree = memoryTree(Object.fromEntries([...Array(5001).keys()].map((n) => [`${n}.slipway.yaml`, ""])));
  const spy = vi.spyOn(tree, "read");
  expect((await readClusters(tree)).findings[0].what).toContain("limit of 5000");
  expect(spy).not.toHaveBeenCalled();
});

test("a blob is parsed once, but its paths are checked in each tree", async () => {
  await read(BASE);
  const tree = memoryTree({ [FILE]: BASE });
  const spy = vi.spyOn(tree, "read");
  expect((await readClusters(tree)).broken).toEqual([FILE]);
  expect(spy).not.toHaveBeenCalled();
});
