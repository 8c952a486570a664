import Ajv from "ajv";
import { load } from "js-yaml";
import { describe, expect, test } from "vitest";
import { schemas } from "../../scripts/schemas.ts";
import { explainInputs } from "../../src/inputs/explain.ts";
import { readInputs } from "../../src/inputs/read-inputs.ts";
import { holderOf } from "../../src/model/cluster.ts";
import { readClusters } from "../../src/spec/discover.ts";
import { memoryTree } from "../support/memory-tree.ts";

const BASE = "shared/base.yaml";
const PROD = "live/prod/cluster.slipway.yaml";
const DEV = "live/dev/cluster.slipway.yaml";
const STAGES = 'stages:\n  - name: infra\n    terraform:\n      dir: ../eks\n      workspace: "{cluster}"\n';
const twoLines = (name) => `name: ${name}\nextends: ../../shared/base.yaml\n`;
const treeOf = (base, own = "", more = {}) =>
  memoryTree({ "eks/main.tf": "", [BASE]: base, [PROD]: twoLines("prod") + own, ...more });

async function prod(base, own?, more?) {
  const { clusters, findings } = await readClusters(treeOf(base, own, more));
  expect(findings).toEqual([]);
  return clusters.find(({ name }) => name === "prod");
}

const problems = async (base, own?, more?) =>
  (await readClusters(treeOf(base, own, more))).findings.map(
    ({ at, what, fix }) => `${at.file}:${at.line} ${what} ${fix}`,
  );

describe("a spec and its base", () => {
  test("two lines are a cluster", async () => {
    expect(await prod(STAGES)).toMatchObject({
      file: PROD,
      bases: [BASE],
      stages: [{ name: "infra", engine: { dir: "eks", workspace: "prod" } }],
    });
  });

  test("mappings merge, stages merge by name, and other lists replace", async () => {
    const base = `env: { A: 1, B: 1 }\nwatch: [a, b]\n${STAGES}      vars: { n: 1, tags: { a: 1 }, zones: [a, b], off: { a: 1 } }\n    ready: { command: "true" }\n`;
    const own = `env: { B: 2 }\nwatch: c\nstages:
  - { name: first, script: { plan: p, apply: a } }
  - { name: infra, terraform: { vars: { n: 6, tags: { b: 2 }, zones: [c], off: null } }, ready: { nodes: { min: 1 } } }
  - { name: last, script: { plan: p, apply: a } }\n`;
    const { env, watch, stages } = await prod(base, own);
    expect({ env, watch }).toEqual({ env: { A: "1", B: "2" }, watch: ["live/prod/c"] });
    expect(stages.map(({ name }) => name)).toEqual(["first", "infra", "last"]);
    expect(stages[1].engine.vars).toEqual({ n: "6", tags: { a: "1", b: "2" }, zones: ["c"], off: null });
    expect(stages[1].ready).toEqual([{ nodes: { min: 1 } }]);
  });

  test("a key with nothing under it keeps what is inherited", async () => {
    expect(await prod(`env: { A: 1 }\n${STAGES}`, "env:\nstages:\n")).toMatchObject({ env: { A: "1" }, stages: [{}] });
  });

  test("of keys that exclude each other, the spec's wins", async () => {
    const base = `kubeconfig: { output: infra.k }\n${STAGES}  - { name: b, terraform: { dir: ../eks, varsFrom: { id: infra.id } } }\n`;
    const cluster = await prod(base, "kubeconfig: { env: K }\nstages: [{ name: b, terraform: { vars: { id: 1 } } }]");
    expect(cluster.kubeconfig).toEqual({ env: "K" });
    expect([cluster.stages[1].engine.vars, cluster.stages[1].engine.varsFrom]).toEqual([{ id: "1" }, {}]);
  });

  test("{cluster} is filled in a base's values, and nowhere else", async () => {
    const base = `env: { A: "{cluster}-{cluster}", B: "\${cluster}" }\n${STAGES}`;
    expect((await prod(base, 'env: { C: "{cluster}" }')).env).toEqual({
      A: "prod-prod",
      B: "${cluster}",
      C: "{cluster}",
    });
  });

  test("paths and commands belong to the file that holds them, through any number of bases", async () => {
    const files = {
      "org (all)/root.yaml": `setup: ./login.sh\nignore: [docs/**]\nassets: { dir: "out/{cluster}" }\nstages: [{ name: s, script: { plan: ./p.sh, apply: ./a.sh } }]`,
      "org (all)/login.sh": "",
      "org (all)/p.sh": "",
      "live/prod/a.sh": "",
      "shared/prod.tfvars": "",
    };
    const base = `extends: ../org (all)/root.yaml\n${STAGES}      varFiles: "{cluster}.tfvars"\n      backendConfig: { key: k }\n  - { name: h, helm: { chart: c, repo: "https://example.com" } }\n`;
    const own = "stages: [{ name: s, script: { apply: ./a.sh } }]";
    const cluster = await prod(base, own, files);
    expect(cluster).toMatchObject({ ignore: ["org \\(all\\)/docs/**"], assets: { dir: "org (all)/out/prod" } });
    expect(cluster.stages.map(({ engine }) => engine)).toMatchObject([
      { plan: "./p.sh" },
      { varFiles: ["shared/prod.tfvars"], backendConfig: { values: { key: "k" } } },
      { chart: { name: "c" } },
    ]);
    const dirs = [["setup"], ["script.plan", "s"], ["script.apply", "s"]].map(
      ([key, name]) => holderOf(cluster, key, name && { name }).dir,
    );
    expect(dirs).toEqual(["org (all)", "org (all)", "live/prod"]);
    expect((await readInputs(treeOf(base, own, files), "prod")).files).toEqual(
      expect.arrayContaining(Object.keys(files)),
    );
  });

  test("a dir that no file sets is the spec's folder", async () => {
    const { stages } = await prod("stages: [{ name: infra, terraform: {} }]", "", { "live/prod/main.tf": "" });
    expect(stages[0].engine.dir).toBe("live/prod");
  });

  test("the base is an input that no ignore removes, and so is a link to it", async () => {
    const tree = treeOf({ symlink: "real.yaml" }, "ignore: [../../shared/**]", { "shared/real.yaml": STAGES });
    const { clusters } = await readClusters(tree);
    expect(await explainInputs(tree, clusters[0], clusters)).toEqual(
      expect.arrayContaining([BASE, "shared/real.yaml"].map((path) => ({ path, reason: "extended by the spec" }))),
    );
  });

  test("another cluster's base in a root's folder is no input", async () => {
    const other = { "eks/other.yaml": STAGES, [DEV]: "name: dev\nextends: ../../eks/other.yaml" };
    expect((await readInputs(treeOf(STAGES, "", other), "prod")).files).toEqual(["eks/main.tf", PROD, BASE]);
  });
});

describe("problems", () => {
  test.each([
    ["an unknown key", `${STAGES}      varFile: x\n`, "", /^shared\/base.yaml:6 Unknown key "varFile".*"varFiles"/],
    [
      "a missing file",
      `${STAGES}      varFiles: ["{cluster}.tfvars"]\n`,
      "",
      /^shared\/base.yaml:6 .*"shared\/prod.tfvars"/,
    ],
    [
      "the spec's own value",
      STAGES,
      "stages:\n  - name: infra\n    terraform:\n      rollout: x",
      /^live\/prod\/cluster.slipway.yaml:6 /,
    ],
    ["a value that the spec hides", `env: [A]\n${STAGES}`, "env: { A: 1 }", /^shared\/base.yaml:1 "env" is a list/],
    ["an unknown cluster", `${STAGES}after: [none]\n`, "", /^shared\/base.yaml:6 No cluster is named/],
    ["a key that no file gives", "env: {}", "", /^live\/prod\/cluster.slipway.yaml:1 "stages" is missing/],
    [
      "a second engine",
      STAGES,
      "stages: [{ name: infra, script: { plan: p, apply: a } }]",
      /^live.*:3 A stage needs exactly one/,
    ],
    [
      "a repeated stage",
      STAGES,
      "stages:\n - name: infra\n - { name: infra, script: { plan: p, apply: a } }",
      /^live.*:5 Two stages/,
    ],
    ["bad YAML", "a: [", "", /^shared\/base.yaml:\d This is not valid YAML/],
    ["a list", "- a", "", /^shared\/base.yaml:1 The file is a list/],
    ["no quotes", `${STAGES}      vars: { env: {cluster} }\n`, "", /^shared\/base.yaml:6 .*Write "\{cluster\}"/],
    ...["name: x", "state: absent", "renamedFrom: x"].map((key) => [
      key,
      `${STAGES}${key}\n`,
      "",
      /^shared\/base.yaml:6 A base cannot set/,
    ]),
    [
      "a missing base",
      "extends: bas.yaml",
      "",
      /^shared\/base.yaml:1 .*not in the repository.*Did you mean "base.yaml"/,
    ],
    ["a folder", "extends: ../eks", "", /is a folder/],
    ["a base outside", "extends: ../../x.yaml", "", /leaves the repository/],
    ["several bases", "extends: [a, b]", "", /"extends" is a list/],
    ["a spec as a base", `extends: ../${PROD}`, "", /is a cluster's spec/],
    ["itself", "extends: base.yaml", "", /shared\/base.yaml extends shared\/base.yaml/],
  ])("%s", async (_, base, own, expected) => {
    expect(await problems(base, own)).toEqual([expect.stringMatching(expected)]);
    expect((await readClusters(treeOf(base, own))).broken).toEqual([PROD]);
  });

  test("a cycle names its files", async () => {
    expect(await problems("extends: b.yaml", "", { "shared/b.yaml": "\nextends: base.yaml" })).toEqual([
      expect.stringMatching(/^shared\/b.yaml:2 .*shared\/base.yaml extends shared\/b.yaml extends shared\/base.yaml/),
    ]);
  });

  test("a base's problem is told once, with the specs that it breaks, and breaks no other", async () => {
    const both = { [DEV]: twoLines("dev"), "shared/dev.tfvars": "" };
    expect(await problems(`${STAGES}nope: 1`, "", both)).toEqual([expect.stringContaining(`${DEV} and ${PROD}`)]);
    const one = await readClusters(treeOf(`${STAGES}      varFiles: "{cluster}.tfvars"`, "", both));
    expect([one.clusters.map(({ name }) => name), one.broken]).toEqual([["dev"], [PROD]]);
  });
});

test("editors take a spec that extends, and a base", () => {
  const [spec, base] = ["cluster.json", "base.json"].map((name) => {
    const validate = new Ajv({ strict: false }).compile(JSON.parse(schemas[name]));
    return (text) => validate(load(text));
  });
  const partial = "stages: [{ name: h, helm: { version: 2 } }]";
  expect(
    [twoLines("a"), twoLines("a") + partial, `name: a\nx-a: 1\n${STAGES.replace("{cluster}", "a")}`].map(spec),
  ).toEqual([true, true, true]);
  expect(["name: a", `name: a\n${partial}`, "extends: b", `name: a\n${STAGES}`].map(spec)).toEqual([
    false,
    false,
    false,
    false,
  ]);
  expect([STAGES, partial, "extends: b"].map(base)).toEqual([true, true, true]);
  expect(["name: a", "state: absent", "stages: [{}]", "nope: 1"].map(base)).toEqual([false, false, false, false]);
});
