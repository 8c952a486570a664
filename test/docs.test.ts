import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join, posix } from "node:path";
import { generateIdentity, identityToRecipient } from "age-encryption";
import Ajv from "ajv";
import { dump, load } from "js-yaml";
import { fromMarkdown } from "mdast-util-from-markdown";
import { gfmFromMarkdown } from "mdast-util-gfm";
import { gfm } from "micromark-extension-gfm";
import { describe, expect, test } from "vitest";
import { SCHEMAS_DIR, schemas } from "../scripts/schemas.ts";
import { INPUTS, OUTPUTS } from "../src/action/inputs.ts";
import { MAX_PLAN_BYTES } from "../src/engines/terraform/plan-size.ts";
import { RESULT_BYTES } from "../src/flows/fleet/artifacts.ts";
import { clusterSchema } from "../src/spec/cluster-schema.ts";
import { LIMITS } from "../src/spec/limits.ts";
import { policySchema } from "../src/spec/policy-schema.ts";
import { checkSpec } from "../src/spec/spec-checks.ts";
import { validateDocument, validatePart } from "../src/spec/validate.ts";
import { readYaml } from "../src/spec/yaml.ts";
import { PROJECT } from "./support/example.ts";
import { lintWorkflows } from "./support/lint.ts";

const read = (path) => readFileSync(join(PROJECT, path), "utf8");
const filesIn = (dir, pattern) =>
  readdirSync(join(PROJECT, dir), { recursive: true }).flatMap((name) => (pattern.test(name) ? `${dir}/${name}` : []));
const flatten = (node) => [node, ...(node.children ?? []).flatMap(flatten)];
const nodesOf = (page, ...types) =>
  flatten(fromMarkdown(read(page), { extensions: [gfm()], mdastExtensions: [gfmFromMarkdown()] })).filter(({ type }) =>
    types.includes(type),
  );

/** Stands in for one that a page cuts short. */
const RECIPIENT = await identityToRecipient(await generateIdentity());
const PAGES = ["README.md", ...filesIn("docs", /\.md$/)];
const [CLUSTER, POLICY] = [schemas["cluster.json"], schemas["policy.json"]].map((text) => JSON.parse(text));
const BASE = JSON.parse(schemas["base.json"]);
const STAGE = CLUSTER.properties.stages.items;
const indented = (text, by) => text.replace(/^/gm, " ".repeat(by));

/** What a block is, and the whole file that it is a part of. A block that is nothing known counts as a spec, and fails. */
function completed(text) {
  const data = load(text);
  const [first] = Array.isArray(data) ? data : [];
  const fits = ({ properties }) => Object.keys(data).every((key) => key in properties);
  const head = "on: push\npermissions: {}\n";
  if (data.jobs) return { kind: "workflow", text: data.on ? text : head + text };
  if (first?.uses || first?.run) {
    return {
      kind: "workflow",
      text: `${head}jobs:\n  job:\n    runs-on: ubuntu-latest\n    steps:\n${indented(text, 6)}`,
    };
  }
  if (first) return completed(`stages:\n${indented(text, 2)}`);
  if (data.extends || (text.includes("{cluster}") && fits(BASE))) return { kind: data.name ? "spec" : "base", text };
  if (fits(POLICY)) return { kind: "policy", text };
  const engine = ["terraform", "terragrunt", "helm", "manifests", "script"].some((key) => key in data)
    ? ""
    : "terraform: {}\n";
  if (!fits(CLUSTER) && fits(STAGE))
    return completed(`-\n${indented(`${data.name ? "" : "name: s\n"}${engine}${text}`, 2)}`);
  const missing = { name: "example", stages: [{ name: "infra", terraform: {} }] };
  const lacking = Object.entries(missing).filter(([key]) => !(key in data));
  return {
    kind: "spec",
    partial: lacking.length > 0,
    text: lacking.map(([key, value]) => dump({ [key]: value })).join("") + text,
  };
}

const shown = [
  ...PAGES.flatMap((page) =>
    nodesOf(page, "code")
      .filter(({ lang }) => /^ya?ml$/.test(lang ?? ""))
      .map(({ value, position }) => ({
        at: `${page}:${position.start.line}`,
        ...completed(`${value.replace(/age1\w*(?:…|\.\.\.)/g, RECIPIENT)}\n`),
      })),
  ),
  ...filesIn("examples", /\.slipway\.ya?ml$/).map((at) => ({ at, kind: "spec", text: read(at) })),
];

test.each(shown.filter(({ kind }) => kind !== "workflow"))(
  "the $kind at $at is valid, also to an editor",
  ({ kind, text, partial }) => {
    const { document, findings } = readYaml("shown.yaml", Buffer.from(text));
    expect(findings).toEqual([]);
    const check = new Ajv({ allowUnionTypes: true }).compile({ spec: CLUSTER, base: BASE, policy: POLICY }[kind]);
    expect([check(load(text)), check.errors]).toEqual([true, null]);
    if (kind === "base" || document.get(["extends"])) {
      const filled = readYaml("shown.yaml", Buffer.from(text.replaceAll("{cluster}", "example"))).document;
      return expect(validatePart(filled, clusterSchema)).toEqual([]);
    }
    expect(validateDocument(document, kind === "spec" ? clusterSchema : policySchema).findings).toEqual([]);
    // A fragment may name a stage that it leaves out.
    const faults = kind === "spec" ? checkSpec(document) : [];
    expect(faults.filter(({ what }) => !partial || !what.startsWith("No stage is named"))).toEqual([]);
  },
);

describe("every workflow that is shipped or shown", () => {
  const shipped = [...filesIn(".github/workflows", /\.yml$/), ...filesIn("examples/workflows", /\.yml$/)];
  const all = [...shipped.map((at) => ({ at, text: read(at) })), ...shown.filter(({ kind }) => kind === "workflow")];

  test("passes actionlint and zizmor", async () => {
    expect(all.length).toBeGreaterThan(shipped.length);
    const files = Object.fromEntries(all.map(({ at, text }) => [`${at.replace(/\W/g, "_")}.yml`, text]));
    expect(await lintWorkflows(files)).toEqual([]);
    const unsound = read("examples/workflows/slipway.yml").replace(
      "uses: OWNER/slipway@v1",
      "run: echo ${{ github.event.issue.title }}",
    );
    expect(await lintWorkflows({ "unsound.yml": unsound })).toHaveLength(2);
  });

  test("gives the action only inputs that it has", () => {
    const steps = all.flatMap(({ text }) => Object.values(load(text).jobs).flatMap((job) => job.steps));
    const given = steps
      .filter(({ uses }) => uses?.includes("/slipway@"))
      .flatMap((step) => Object.keys(step.with ?? {}));
    expect(given.filter((name) => !INPUTS.includes(name))).toEqual([]);
  });
});

/** As GitHub makes them. */
function anchorsOf(page) {
  const textOf = (node) =>
    flatten(node)
      .map(({ value = "" }) => value)
      .join("");
  return nodesOf(page, "heading").map((node) =>
    textOf(node)
      .toLowerCase()
      .replace(/[^\p{L}\d _-]/gu, "")
      .replaceAll(" ", "-"),
  );
}

test.each(PAGES)("the links of %s lead somewhere", (page) => {
  const links = nodesOf(page, "link", "image", "definition").map(({ url }) => url);
  const broken = links.filter((url) => {
    if (/^\w+:/.test(url)) return false;
    const [path, anchor] = url.split("#");
    const target = path ? posix.join(posix.dirname(page), path) : page;
    return (
      !existsSync(join(PROJECT, target)) || (anchor && target.endsWith(".md") && !anchorsOf(target).includes(anchor))
    );
  });
  expect(broken).toEqual([]);
});

test("the manual names every input and output, and states the limits that the code has", () => {
  for (const name of [...INPUTS, ...OUTPUTS]) expect(read("docs/action.md")).toContain(`\`${name}\``);
  const sizes = [LIMITS.yamlBytes, LIMITS.codeownersBytes, LIMITS.expandedCharacters, MAX_PLAN_BYTES, RESULT_BYTES];
  const counts = [
    LIMITS.depth,
    LIMITS.values,
    LIMITS.clusters,
    LIMITS.stages,
    LIMITS.bases,
    LIMITS.attempts,
    LIMITS.nameLength,
  ];
  for (const bytes of sizes) expect(read("docs/limits.md")).toContain(` ${bytes / 2 ** 20} MiB`);
  for (const count of counts)
    expect(read("docs/limits.md")).toMatch(new RegExp(`\\| ${count.toLocaleString("en")}\\b`));
});

test.each(Object.keys(schemas))("schemas/%s is current: else run `npm run schemas`", (name) => {
  expect(readFileSync(new URL(name, SCHEMAS_DIR), "utf8")).toBe(schemas[name]);
});
