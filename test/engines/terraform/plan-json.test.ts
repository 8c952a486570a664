import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { readPlanJson } from "../../../src/engines/terraform/plan-json.ts";
import { markSets } from "../../../src/engines/terraform/plan-sets.ts";
import { changeKey } from "../../../src/model/change.ts";
import { UNKNOWN, valueOf } from "../../../src/model/value.ts";
import { redactPlan } from "../../../src/plan/redact.ts";
import { createSecrets } from "../../../src/system/secrets.ts";
import { corpusDir } from "../../support/corpus.ts";

const secrets = () => createSecrets({ hashKey: "key" });
function readText(text) {
  const found = secrets();
  const planned = readPlanJson(text, { secrets: found, name: "plan.json", root: "/ci/repo" });
  return redactPlan({ stages: [planned], objections: [], warnings: [] }, found).stages[0];
}
const read = (resource_changes, rest = {}) =>
  readText(JSON.stringify({ format_version: "1.2", resource_changes, ...rest }));
const entry = (actions, change = {}, rest = {}) => ({
  address: "t.a",
  type: "t",
  mode: "managed",
  change: { actions, ...change },
  ...rest,
});
const afterOf = (change) => Object.fromEntries(change.attributes.map(({ path, after }) => [path.join("."), after]));

test.each([
  [entry(["no-op"]), undefined],
  [entry(["read"], {}, { mode: "data" }), undefined],
  [entry(["no-op"], {}, { previous_address: "t.b" }), { action: "move", movedFrom: "t.b" }],
  [entry(["update"], {}, { previous_address: "t.b" }), { action: "update", movedFrom: "t.b" }],
  [entry(["no-op"], { importing: { id: "i-1" } }), { action: "import", importing: "i-1" }],
  [entry(["forget"]), { action: "forget" }],
  [entry(["forget", "create"]), { action: "replace" }],
  [entry(["create", "delete"], {}, { action_reason: "replace_by_triggers" }), { createsFirst: true, cause: "trigger" }],
  [entry(["explode"]), { action: "unrecognised" }],
  [entry([], { before: { a: 1 }, after: { a: 2 } }), { action: "unrecognised" }],
  [entry(["create"], { after: { filename: "/ci/repo/x" } }, { type: "local_file" }), { local: true }],
])("reads %j", (source, expected) => {
  expect(read([source]).changes).toMatchObject(expected ? [expected] : []);
});

test("deposed objects have keys of their own, even with one id", () => {
  const deposed = (key) => entry(["delete"], { before: { id: "same" } }, { deposed: key });
  expect(new Set(read([entry(["update"]), deposed("1"), deposed("2")]).changes.map(changeKey)).size).toBe(3);
});

test("values keep unknowns and what forces them, and lose the checkout's path", () => {
  const after = { size: 2, list: ["a", null], paths: "/ci/repo/a /ci/repo2 /ci/repo" };
  const change = {
    before: { size: 1 },
    after,
    after_unknown: { id: true, list: [false, true] },
    replace_paths: [["size"]],
  };
  const [replace] = read([entry(["delete", "create"], change)]).changes;
  expect(afterOf(replace)).toEqual({
    id: UNKNOWN,
    list: { kind: "list", items: [valueOf("a"), UNKNOWN] },
    paths: valueOf("<checkout>/a /ci/repo2 <checkout>"),
    size: valueOf(2),
  });
  expect(replace.attributes.filter(({ forces }) => forces).map(({ path }) => path)).toEqual([["size"]]);
});

test("big integers stay intact", () => {
  const change = { before: { n: "A" }, after: { n: "B", text: "[9007199254740993" } };
  const text = JSON.stringify({ format_version: "1.2", resource_changes: [entry(["update"], change)] });
  const [update] = readText(text.replace('"A"', "9007199254740992").replace('"B"', "9007199254740993")).changes;
  expect(afterOf(update)).toEqual({ n: valueOf(9007199254740993n), text: valueOf("[9007199254740993") });
});

test("secrets are sealed by mark, and their copies by value, wherever the mark stands", () => {
  const after = { pin: "1", block: { a: 1 }, copy: "x SEK-state", other: btoa("SEK-variable"), password: "plain" };
  const { changes } = read([entry(["create"], { after, after_sensitive: { pin: true, block: true } })], {
    variables: { v: { value: ["SEK-variable", "password"] } },
    configuration: { root_module: { variables: { v: { sensitive: true } } } },
    prior_state: {
      values: {
        root_module: {
          child_modules: [{ resources: [{ values: { k: "SEK-state" }, sensitive_values: { k: true } }] }],
        },
      },
    },
  });
  const sealed = (key) => [key, { kind: "secret", hmac: secrets().hmac(after[key]) }];
  expect(afterOf(changes[0])).toMatchObject({
    ...Object.fromEntries(["pin", "block", "copy", "other"].map(sealed)),
    password: valueOf("plain"),
  });
});

test("drift leaves out a null that became empty, and a state whose objects vanished is not blank", () => {
  const resource_drift = [
    entry(["update"], { before: { tags: null }, after: { tags: {} } }),
    entry(["delete"], { before: { id: "x" } }),
  ];
  expect(read([], { resource_drift })).toMatchObject({ drift: [{ action: "delete" }], blank: false });
});

test("a schema turns sets into sets, at any depth", () => {
  const after = { list: [1, 2], rule: [{ ports: [1, 2] }, { ports: [] }] };
  const rule = { nesting_mode: "set", block: { attributes: { ports: { type: ["set", "number"] } } } };
  const block = { attributes: { list: { type: ["list", "number"] } }, block_types: { rule } };
  const [change] = markSets(read([entry(["create"], { after })]).changes, {
    provider_schemas: { p: { resource_schemas: { t: { block } } } },
  });
  const ports = { entries: { ports: { kind: "set" } } };
  expect(afterOf(change)).toMatchObject({ list: { kind: "list" }, rule: { kind: "set", items: [ports, ports] } });
});

test.each([
  ["", "is empty"],
  ['{"format_version":"1.2","resource_changes":[{"addr', "is cut short"],
  ['{"format_version":"1.2","errored":true}', "is of a plan that failed"],
  ['{"format_version":"2.0","resource_changes":[]}', "has plan format 2.0"],
  ['{"format_version":"1.0","values":{}}', "is a state"],
  ['{"format_version":"1.0"}', "is a state"],
  ['{"version":4,"lineage":"x"}', "is a state"],
  ['{"format_version":"1.2","resource_changes":[{"address":"a"}]}', "is damaged"],
  ['{"name":"package"}', "is not a plan"],
  ["null", "is not a plan"],
  ["PK\x03\x04", "is a binary plan"],
])("refuses %j", (text, reason) => {
  expect(() => readText(text)).toThrow(`plan.json ${reason}`);
});

describe.skipIf(!corpusDir())("public plans", () => {
  const dir = join(corpusDir() ?? "", "plans");
  const names = corpusDir() ? readdirSync(dir, { recursive: true }).filter((name) => name.endsWith(".json")) : [];
  test.each(names)("%s", (name) => {
    const text = readFileSync(join(dir, name), "utf8");
    const json = JSON.parse(text);
    if (json.errored) return expect(() => readText(text)).toThrow("a plan that failed");
    const expected = (json.resource_changes ?? []).flatMap(
      ({ address, mode, previous_address, change: { actions } }) => {
        if (mode === "data") return [];
        if (actions.length === 0 || actions[0] === "no-op") return previous_address ? [`move ${address}`] : [];
        return [`${actions.length === 2 ? "replace" : actions[0]} ${address}`];
      },
    );
    expect(readText(text).changes.map(({ action, address }) => `${action} ${address}`)).toEqual(expected);
  });
});
