import { expect, test } from "vitest";
import { findDeclaredStateUses } from "../../src/safety/declared-states.ts";
import { checkIdentity } from "../../src/safety/identity.ts";
import { findSharedStates } from "../../src/safety/shared-state.ts";
import { memoryTree } from "../support/memory-tree.ts";

const cluster = { name: "prod", file: "prod.slipway.yaml" };
const infra = { name: "infra", state: "present", engine: { kind: "terraform" } };
const addons = { name: "addons", state: "present", engine: { kind: "manifests" } };
const KNOWN = { identity: { infra: "lineage", operator: "kubernetes:uid" }, gone: [], emptied: [] };

test.each([
  { rule: "the same lineage", stage: infra, seen: { identity: "lineage" } },
  { rule: "a stage that is new", stage: { ...infra, name: "dns" }, seen: { blank: true } },
  { rule: "a state that our own apply emptied", stage: infra, seen: { blank: true }, known: { emptied: ["infra"] } },
  { rule: "the same cluster, from another stage", stage: addons, seen: { identity: "kubernetes:uid", blank: true } },
  { rule: "an empty state", stage: infra, seen: { blank: true }, refused: /suddenly empty/ },
  {
    rule: "an empty state that was encrypted",
    stage: infra,
    seen: { blank: true },
    known: { identity: { infra: "" } },
    refused: /suddenly empty/,
  },
  {
    rule: "an empty state at a teardown",
    stage: { ...infra, state: "absent" },
    seen: { blank: true },
    refused: /suddenly empty/,
  },
  { rule: "another lineage", stage: infra, seen: { identity: "other" }, refused: /another's/ },
  {
    rule: "another cluster, from a new stage",
    stage: addons,
    seen: { identity: "kubernetes:other" },
    refused: /another cluster/,
  },
])("$rule", ({ stage, seen, known, refused }) => {
  const findings = checkIdentity(cluster, stage, seen, { ...KNOWN, ...known });
  expect(findings.map(({ what }) => what)).toEqual(refused ? [expect.stringMatching(refused)] : []);
});

test("two stages with one state are both refused, naming both files", () => {
  const claim = (name, state) => ({ cluster: name, file: `${name}.slipway.yaml`, stage: "infra", state });
  const shared = findSharedStates([
    claim("a", "here"),
    claim("b", "here"),
    claim("c", "there"),
    claim("d"),
    claim("e"),
  ]);
  expect([...shared.keys()]).toEqual(["a", "b"]);
  expect(shared.get("b")[0].what).toMatch(/b\.slipway\.yaml.*a\.slipway\.yaml/);
});

test.each([
  { rule: "other variables alone", other: "{ dir: root, vars: { cidr: b } }", refused: true },
  { rule: "the default workspace by name", other: "{ dir: root, workspace: default }", refused: true },
  { rule: "another workspace", other: "{ dir: root, workspace: b }" },
  { rule: "another key", other: "{ dir: root, backendConfig: { key: b } }" },
  { rule: "a backend that a variable chooses", other: "{ dir: root }", backend: 'key = "${var.name}.tfstate"' },
  { rule: "a setup that may choose it", other: "{ dir: root }", top: "setup: echo" },
])("specs of one root with $rule", async ({ other, backend = "", top = "", refused }) => {
  const spec = (name, terraform) => `name: ${name}\n${top}\nstages: [{ name: infra, terraform: ${terraform} }]`;
  const tree = memoryTree({
    "a.slipway.yaml": spec("a", "{ dir: root }"),
    "b.slipway.yaml": spec("b", other),
    "root/main.tf": `terraform {\n  backend "s3" {\n    ${backend}\n  }\n}\nlocals { name = var.name }\n`,
  });
  const findings = [...findSharedStates(await findDeclaredStateUses(tree)).values()].flat();
  expect(findings.map(({ at, what }) => `${at.file} ${what}`)).toEqual(
    refused
      ? [expect.stringMatching(/^a\..*same state.*b\.slipway/), expect.stringMatching(/^b\..*same state.*a\.slipway/)]
      : [],
  );
});
