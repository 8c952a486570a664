import { describe, expect, test } from "vitest";
import { findUncovered } from "../../../src/gate/coverage/coverage.ts";
import { staysWithin } from "../../../src/gate/coverage/later-plan.ts";
import { isProtected } from "../../../src/gate/protected.ts";
import { SetValue, approvedPlanOf, journalOf, LATER, fingerprintAll, Secret, stageOf } from "../../support/changes.ts";

const update = (before, after, more = {}) => ({ before, after, ...more });
const create = (after, more = {}) => ({ action: "create", after, ...more });
const replace = (before, after, more = {}) => ({ action: "replace", before, after, forcing: ["zone"], ...more });
const remove = (more = {}) => ({ action: "delete", ...more });
const script = (output, more = {}) => ({ type: "script", object: undefined, after: { output }, ...more });

const grow = update({ size: 1 }, { size: 2 });
const make = create({ zone: "b", id: LATER });
const rezone = replace({ zone: "a", id: "1" }, { zone: "b", id: LATER });
const remake = replace({ zone: "b", id: "2" }, { zone: "b", id: LATER }, { remnant: "tainted", object: "new" });
const deposed = remove({ remnant: "deposed" });
const failure = { action: "create", done: false };
const wrote = (sketch) => ({ sources: ["9"], attributes: fingerprintAll([sketch])[0].attributes });
const [s1, s2, s3] = ["one", "two", "three"].map((text) => new Secret(text));

/** `approved` is a change for each pull request. The verdict is "covered", or why not. */
function verdictOn({ approved = [], approvedPlans, fresh, journal = [], runStartSeq, ...options }) {
  const plans = [approved]
    .flat()
    .map((one, index) => approvedPlanOf([stageOf(fingerprintAll([one], options))], `${index + 1}`));
  const [difference] = findUncovered("infra", fingerprintAll([fresh].flat(), { ...options, withSets: true }), {
    approvedPlans: approvedPlans ?? plans,
    journal: journalOf(journal),
    runStartSeq,
    isProtected: (change) => isProtected(change, { protect: [] }),
  });
  return difference?.why ?? "covered";
}

function rules(title: string, rows: [string, string, object][]) {
  describe(title, () => test.each(rows)("%s: %s", (_, verdict, row) => expect(verdictOn(row)).toBe(verdict)));
}

// prettier-ignore
rules("address, object and action", [
  ["the same change", "covered", { approved: grow, fresh: grow }],
  ["no approval", "not-approved", { fresh: grow }],
  ["another address", "not-approved", { approved: grow, fresh: { ...grow, address: "thing.b" } }],
  ["another stage", "not-approved", { approvedPlans: [approvedPlanOf([stageOf(fingerprintAll([grow]), { name: "apps" })])], fresh: grow }],
  ["another object, updated", "other-object", { approved: grow, fresh: { ...grow, object: "new" } }],
  ["another object, deleted", "other-object", { approved: remove(), fresh: remove({ object: "new" }) }],
  ["another object, replaced", "other-object", { approved: rezone, fresh: { ...rezone, object: "new" } }],
  ["a replace that finishes as a create", "covered", { approved: rezone, fresh: make }],
  ["a replace that turns out an update", "covered", { approved: replace({ zone: "a", size: 1 }, { zone: LATER, size: 2 }), fresh: grow }],
  ["a replace that becomes a delete", "other-action", { approved: rezone, fresh: remove() }],
  ["an update that becomes a replace", "other-action", { approved: update({ zone: "a" }, { zone: "b" }), fresh: rezone }],
  ["an update that becomes a create", "other-action", { approved: grow, fresh: create({ size: 2 }) }],
  ["an update that becomes a delete", "other-action", { approved: grow, fresh: remove() }],
  ["a create that becomes an update", "other-action", { approved: create({ size: 2 }), fresh: grow }],
  ["a delete that becomes a replace", "other-action", { approved: remove(), fresh: rezone }],
  ["the deposed half of a replace", "covered", { approved: rezone, fresh: deposed, journal: [{ action: "replace" }] }],
  ["a deposed object that was approved as such", "covered", { approved: deposed, fresh: deposed }],
  ["another deposed object", "not-approved", { approved: rezone, fresh: { ...deposed, object: "older" } }],
  ["the live object, where the deposed one was approved", "not-approved", { approved: deposed, fresh: remove() }],
  ["an action that Slipway does not know", "unrecognised", { approved: { action: "unrecognised" }, fresh: { action: "unrecognised" } }],
]);

// prettier-ignore
rules("moves, imports, forgets and invoked actions", [
  ...["move", "import", "forget", "invoke"].flatMap((action) => [
    [`${action}, approved`, "covered", { approved: { action }, fresh: { action } }],
    [`${action}, not approved`, "not-approved", { fresh: { action } }],
    [`${action}, again`, "already-used", { approved: { action }, fresh: { action }, journal: [{ action }] }],
  ]),
  ["a forget that becomes a delete", "other-action", { approved: { action: "forget" }, fresh: remove() }],
  ["a move from elsewhere", "other-action", { approved: { action: "move", movedFrom: "thing.b" }, fresh: { action: "move", movedFrom: "thing.c" } }],
  ["an import of another ID", "other-action", { approved: { action: "import", importing: "1" }, fresh: { action: "import", importing: "2" } }],
  ["a move that an update did not show", "other-action", { approved: grow, fresh: { ...grow, movedFrom: "thing.b" } }],
  ["the move of an update, by itself", "covered", { approved: { ...grow, movedFrom: "thing.b" }, fresh: { action: "move", movedFrom: "thing.b" } }],
  ["the move of a delete, by itself", "covered", { approved: remove({ movedFrom: "thing.b" }), fresh: { action: "move", movedFrom: "thing.b" } }],
  ["the update, after its move went ahead", "covered", { approved: { ...grow, movedFrom: "thing.b" }, fresh: grow, journal: [{ action: "move" }] }],
]);

// prettier-ignore
rules("attributes", [
  ["some of those approved", "covered", { approved: update({ size: 1, a: 1 }, { size: 2, a: 2 }), fresh: grow }],
  ["one more", "other-value", { approved: grow, fresh: update({ size: 1, a: 1 }, { size: 2, a: 2 }) }],
  ["one taken away", "other-value", { approved: grow, fresh: update({ size: 1, a: 1 }, { size: 2 }) }],
  ["one missing from a create", "other-value", { approved: create({ size: 1, a: 1 }), fresh: create({ size: 1 }) }],
  ["another value", "other-value", { approved: grow, fresh: update({ size: 1 }, { size: 3 }) }],
  ["a string for a number", "other-value", { approved: grow, fresh: update({ size: 1 }, { size: "2" }) }],
  ["from a value set by hand", "other-value", { approved: grow, fresh: update({ size: 5 }, { size: 2 }) }],
  ["from a value that Slipway applied since", "covered", { approved: grow, fresh: update({ size: 5 }, { size: 2 }), journal: [wrote(update({ size: 1 }, { size: 5 }))] }],
  ["from a value that Slipway failed to apply", "other-value", { approved: grow, fresh: update({ size: 5 }, { size: 2 }), journal: [{ ...wrote(update({ size: 1 }, { size: 5 })), done: false }] }],
  ["an unknown that became known", "covered", { approved: update({ size: 1 }, { size: LATER }), fresh: grow }],
  ["an unknown that became a block", "covered", { approved: create({ a: LATER }), fresh: create({ a: [{ b: 1 }] }) }],
  ["a known value that became unknown", "other-value", { approved: grow, fresh: update({ size: 1 }, { size: LATER }) }],
  ["null for an empty list", "covered", { approved: create({ size: 1, a: [] }), fresh: create({ size: 1, tags: {} }) }],
  ["a set in another order", "covered", { approved: create({ a: new SetValue(["m", LATER]) }), fresh: create({ a: new SetValue(["a", "m"]) }) }],
  ["a set whose unknown turned out to be in it already", "covered", { approved: create({ a: new SetValue(["m", LATER]) }), fresh: create({ a: new SetValue(["m"]) }) }],
  ["a set that lost a known item", "other-value", { approved: create({ a: new SetValue(["m", LATER]) }), fresh: create({ a: new SetValue(["a"]) }) }],
  ["a set with two items for one unknown", "other-value", { approved: create({ a: new SetValue(["m", LATER]) }), fresh: create({ a: new SetValue(["a", "b"]) }) }],
  ["a set in which a first choice must be taken back", "covered", { approved: create({ a: new SetValue([{ k: 1, v: LATER }, { k: 1, v: [LATER] }]) }), fresh: create({ a: new SetValue([{ k: 1, v: [2] }, { k: 1, v: 3 }]) }) }],
  ["a list in another order", "other-value", { approved: create({ a: [1, 2] }), fresh: create({ a: [2, 1] }) }],
  ["JSON in another format", "covered", { approved: create({ a: '{"x":1,"y":[2]}' }), fresh: create({ a: '{ "y": [ 2 ],\n "x": 1 }' }) }],
  ["other JSON", "other-value", { approved: create({ a: '{"x":1}' }), fresh: create({ a: '{"x":2}' }) }],
  ["other timeouts", "covered", { approved: create({ size: 1, timeouts: { create: "20m" } }), fresh: create({ size: 1, timeouts: { create: "40m" } }) }],
  ["timeouts alone, with no approval", "covered", { fresh: update({ timeouts: { create: "20m" } }, { timeouts: { create: "40m" } }) }],
  ["a volatile path", "covered", { volatile: ["*.at"], approved: create({ at: 1 }), fresh: create({ at: 2 }) }],
  ["a real change beside a volatile path", "not-approved", { volatile: ["*.at"], fresh: update({ at: 1, size: 1 }, { at: 2, size: 2 }) }],
  ["attributes of two pull requests", "covered", { approved: [update({ t: { a: 1, b: 1 } }, { t: { a: 2, b: 1 } }), update({ t: { a: 1, b: 1 } }, { t: { a: 1, b: 2 } })], fresh: update({ t: { a: 1, b: 1 } }, { t: { a: 2, b: 2 } }) }],
  ["what is left of a replace with another's update", "covered", { approved: [replace({ zone: "a", size: 1 }, { zone: "b", size: 1 }), grow], fresh: create({ zone: "b", size: 2 }) }],
  ["our own taint of a replace with another's update", "covered", { approved: [replace({ zone: "a", size: 1 }, { zone: "b", size: 1 }), grow], fresh: { ...remake, after: { zone: "b", size: 2 } }, journal: [{ ...failure, action: "replace" }] }],
  ["a create with an update of an object that has gone", "other-value", { approved: [create({ size: 1 }), grow], fresh: create({ size: 2 }) }],
  ["a replace with another pull request's update", "covered", { approved: [replace({ zone: "a", size: 1 }, { zone: "b", size: 1 }), grow], fresh: replace({ zone: "a", size: 1 }, { zone: "b", size: 2 }) }],
]);

// prettier-ignore
rules("secrets", [
  ["the same, with a hash key", "covered", { hashKey: "k", approved: update({ a: s1 }, { a: s2 }), fresh: update({ a: s1 }, { a: s2 }) }],
  ["another, with a hash key", "other-value", { hashKey: "k", approved: update({ a: s1 }, { a: s2 }), fresh: update({ a: s1 }, { a: s3 }) }],
  ["another, with none: only that it changes is compared", "covered", { approved: update({ a: s1 }, { a: s2 }), fresh: update({ a: s1 }, { a: s3 }) }],
  ["one that was not to change, with none", "other-value", { approved: grow, fresh: update({ size: 1, a: s1 }, { size: 2, a: s2 }) }],
  ["one in a list that was not to change, with none", "other-value", { approved: update({ a: [s1, 1] }, { a: [s1, 2] }), fresh: update({ a: [s1, 1] }, { a: [s2, 2] }) }],
  ["a secret for a plain value", "other-value", { approved: create({ a: "one" }), fresh: create({ a: s1 }) }],
]);

// prettier-ignore
rules("the journal", [
  ["a completed change", "already-used", { approved: grow, fresh: grow, journal: [{}] }],
  ["a completed create, of an object that has gone again", "already-used", { approved: make, fresh: make, journal: [{ action: "create" }] }],
  ["a change that failed", "covered", { approved: grow, fresh: grow, journal: [{ done: false }] }],
  ["a change that another approval paid for", "covered", { approved: grow, fresh: grow, journal: [{ sources: ["9"] }] }],
  ["a change that was completed before the plan", "covered", { approvedPlans: [approvedPlanOf([stageOf(fingerprintAll([grow]))], "1", 1)], fresh: grow, journal: [{}] }],
  ["a file in the checkout", "covered", { approved: { ...make, local: true }, fresh: { ...make, local: true }, journal: [{ action: "create" }] }],
  ["our own taint", "covered", { approved: make, fresh: remake, journal: [failure] }],
  ["our own taint, from a replace", "covered", { approved: rezone, fresh: remake, journal: [{ ...failure, action: "replace" }] }],
  ["our own taint, with other values", "other-value", { approved: make, fresh: { ...remake, after: { zone: "c" } }, journal: [failure] }],
  ["our own taint, of a protected object", "tainted", { approved: make, fresh: { ...remake, role: "cluster" }, journal: [failure] }],
  ["a taint that the journal does not know", "tainted", { approved: make, fresh: remake }],
  ["a taint after a create that never started", "tainted", { approved: make, fresh: remake, journal: [{ ...failure, owed: true }] }],
  ["a taint after somebody else's failure", "tainted", { approved: make, fresh: remake, journal: [{ ...failure, sources: ["9"] }] }],
  ["a taint after the create was completed by another", "tainted", { approved: make, fresh: remake, journal: [failure, { action: "create", sources: ["9"] }] }],
  ["the deposed half of our own taint", "covered", { approved: make, fresh: { ...deposed, object: "new" }, journal: [failure, { action: "replace", object: "new" }] }],
]);

const apps = { kind: "deferred", name: "infra", waitsFor: ["base.kubeconfig"], preview: [], pins: {} };
const clusterResource = { address: "cluster.main", role: "cluster" };
const later = [
  approvedPlanOf([stageOf(fingerprintAll([create({ size: 1 }, clusterResource)]), { name: "base" }), apps]),
];
const clusterCreated = { stage: "base", address: clusterResource.address, action: "create" };

// prettier-ignore
rules("a deferred stage", [
  ["a creation", "covered", { approvedPlans: later, fresh: make }],
  ["the same creation again", "already-used", { approvedPlans: later, fresh: make, journal: [{ action: "create" }] }],
  ["our own taint", "covered", { approvedPlans: later, fresh: remake, journal: [failure] }],
  ["an update on a cluster that was there", "not-approved", { approvedPlans: later, fresh: grow }],
  ["an update on a cluster that this apply created", "covered", { approvedPlans: later, fresh: grow, journal: [clusterCreated] }],
  ["an update on a cluster that another created", "not-approved", { approvedPlans: later, fresh: grow, journal: [{ ...clusterCreated, sources: ["9"] }] }],
  ["taking over an object of a cluster that this apply created", "covered", { approvedPlans: later, fresh: { action: "import" }, journal: [clusterCreated] }],
  ["taking over an object of a cluster that was there", "not-approved", { approvedPlans: later, fresh: { action: "import" } }],
  ["an import by ID", "not-approved", { approvedPlans: later, fresh: { action: "import", importing: "1" }, journal: [clusterCreated] }],
  ["a replacement", "not-approved", { approvedPlans: later, fresh: rezone, journal: [clusterCreated] }],
  ["a deletion", "not-approved", { approvedPlans: later, fresh: remove(), journal: [clusterCreated] }],
  ["a script on a cluster that was there", "not-approved", { approvedPlans: later, fresh: script(["a"]) }],
  ["a script on a cluster that this apply created", "covered", { approvedPlans: later, fresh: script(["a"]), journal: [clusterCreated] }],
  ["a script's teardown", "not-approved", { approvedPlans: later, fresh: script(["a"], remove()), journal: [clusterCreated] }],
]);

// prettier-ignore
rules("a script", [
  ["some of its lines, in any order", "covered", { approved: script(["a", "b", "c"]), fresh: script(["c", "a"]) }],
  ["a new line", "other-value", { approved: script(["a"]), fresh: script(["a", "b"]) }],
  ["lines of two pull requests", "covered", { approved: [script(["a"]), script(["b"])], fresh: script(["a", "b"]) }],
  ["a line of an approval that is used up", "other-value", { approved: [script(["a"]), script(["b"])], fresh: script(["a", "b"]), journal: [{}] }],
  ["a second run", "already-used", { approved: script(["a"]), fresh: script(["a"]), journal: [{}] }],
  ["anything, after a failure in this run", "covered", { approved: script(["a"]), fresh: script(["b"]), journal: [{ done: false }], runStartSeq: 0 }],
  ["a new line, after a failure in an earlier run", "other-value", { approved: script(["a"]), fresh: script(["b"]), journal: [{ done: false }], runStartSeq: 1 }],
  ["the same lines, after that", "covered", { approved: script(["a"]), fresh: script(["a"]), journal: [{ done: false }], runStartSeq: 1 }],
  ["a line more often than it was approved", "other-value", { approved: script(["- Node"]), fresh: script(["- Node", "- Node", "- Node"]) }],
  ["a line that two pull requests both showed, twice", "other-value", { approved: [script(["a"]), script(["a"])], fresh: script(["a", "a"]) }],
  ["a new line, after another's failure", "other-value", { approved: script(["a"]), fresh: script(["b"]), journal: [{ done: false, sources: ["9"] }], runStartSeq: 0 }],
  ["a teardown, after our own failed update", "other-action", { approved: script(["a"]), fresh: script(["a"], remove()), journal: [{ done: false }] }],
  ["a secret line, with no hash key", "covered", { approved: script([s1]), fresh: script([s2]) }],
  ["one more secret line, with none", "other-value", { approved: script([s1]), fresh: script([s1, s2]) }],
  ["a plain line for a secret one, with none", "other-value", { approved: script([s1]), fresh: script(["a"]) }],
  ["another secret line, with a hash key", "other-value", { hashKey: "k", approved: script([s1]), fresh: script([s2]) }],
]);

describe("what volatile values cause", () => {
  const volatile = ["*.at"];
  const stamp = update({ at: 1 }, { at: 2 }, { address: "thing.stamp" });
  const sideEffect = replace({ zone: "a" }, { zone: LATER });
  const journal = [{ action: "replace" }];
  // prettier-ignore
  test.each([
    ["comes back under the same approval", "covered", { approved: sideEffect, fresh: [stamp, sideEffect], journal }],
    ["still needs an approval", "not-approved", { fresh: [stamp, sideEffect] }],
    ["does not come back with no volatile difference", "already-used", { approved: sideEffect, fresh: sideEffect, journal }],
    ["never replaces a protected object again", "already-used", { approved: sideEffect, fresh: [stamp, { ...sideEffect, role: "data" }], journal }],
  ])("%s", (_, verdict, row) => expect(verdictOn({ ...row, volatile })).toBe(verdict));
});

test("a difference names the paths that differ", () => {
  const approvedPlans = [approvedPlanOf([stageOf(fingerprintAll([grow]))])];
  const fresh = fingerprintAll([update({ size: 1, tags: { a: 1, b: 1 } }, { size: 2, tags: { a: 1, b: 2 } })]);
  expect(findUncovered("infra", fresh, { approvedPlans, journal: [], isProtected: () => false })).toEqual([
    { address: "thing.a", action: "update", why: "other-value", paths: ["tags.b"] },
  ]);
});

test.each([
  ["the same plan", true, stageOf(fingerprintAll([grow]))],
  ["an empty one", true, stageOf([])],
  ["one that grew", false, stageOf(fingerprintAll([grow, remove({ address: "thing.b" })]))],
  ["another version", false, stageOf([], { pins: { tofu: "2" } })],
  ["a new stage", false, stageOf([], { name: "apps" })],
  ["a stage that is deferred now", false, apps],
  ["a failed one", false, { kind: "failed", name: "infra", diagnostics: [] }],
])("an approval carries over to %s: %s", (_, carries, stage) => {
  const approvedPlan = approvedPlanOf([stageOf(fingerprintAll([grow]), { pins: { tofu: "1" } })]);
  expect(staysWithin(approvedPlanOf([stage]), approvedPlan, [])).toBe(carries);
});

describe("the work grows with the plan, not with its square", () => {
  /** How often coverage reads anything of what was approved, which unlike time does not depend on the machine. */
  function readsFor(approved, fresh) {
    let reads = 0;
    const watched = (data) =>
      typeof data !== "object" ? data : new Proxy(data, { get: (target, key) => (reads++, watched(target[key])) });
    const approvedPlans = [approvedPlanOf([stageOf(watched(fingerprintAll(approved)))])];
    const journal = watched(journalOf(approved.map(({ address }) => ({ address, done: false }))));
    const context = { approvedPlans, journal, isProtected: () => false };
    expect(findUncovered("infra", fingerprintAll(fresh, { withSets: true }), context)).toEqual([]);
    return reads;
  }
  const many = (count, item) => Array.from({ length: count }, (_, index) => item(index));
  const reordered = (approved, fresh) => (count) =>
    readsFor(
      [create({ a: new SetValue(many(count, approved)) })],
      [create({ a: new SetValue(many(count, fresh).reverse()) })],
    );
  const rule = (port) => ({ protocol: "tcp", port, id: `r${port}` });
  const changes = (count) => many(count, (index) => ({ ...grow, address: `thing.a[${index}]` }));

  test.each([
    ["changes", 5000, (count) => readsFor(changes(count), changes(count))],
    ["known items of a set", 800, reordered(rule, rule)],
    ["partly unknown items", 800, reordered((port) => ({ ...rule(port), id: LATER }), rule)],
    ["unknown items", 800, reordered((port) => (port % 2 ? LATER : rule(port)), rule)],
  ])("%s, up to %d", (_, count, reads) => expect(reads(count) / reads(count / 10)).toBeLessThan(12));
});

const items = (before, after) => update({ rules: before }, { rules: after });
const set = (...all) => new SetValue(all);
const addB = items(["a"], ["a", "b"]);
const addC = items(["a"], ["a", "c"]);

// prettier-ignore
rules("two pull requests that edit one list or set", [
  ["both at once", "covered", { approved: [addB, addC], fresh: items(["a"], ["a", "b", "c"]) }],
  ["one after the other", "covered", { approved: addC, fresh: items(["a", "b"], ["a", "b", "c"]), journal: [wrote(addB)] }],
  ["the first items", "covered", { approved: [items([], ["b"]), items([], ["c"])], fresh: items([], ["b", "c"]) }],
  ["one adds and one removes", "covered", { approved: [items(["a", "z"], ["a", "z", "b"]), items(["a", "z"], ["z"])], fresh: items(["a", "z"], ["z", "b"]) }],
  ["a set, in any order", "covered", { approved: [addB, addC], fresh: items(set("a"), set("c", "b", "a")) }],
  ["a list, in another order", "other-value", { approved: [addB, addC], fresh: items(["a"], ["c", "a", "b"]) }],
  ["a list whose old items change places", "other-value", { approved: [items(["a", "z"], ["a", "z", "b"])], fresh: items(["a", "z"], ["z", "a", "b"]) }],
  ["an item that nobody approved", "other-value", { approved: [addB, addC], fresh: items(["a"], ["a", "b", "c", "d"]) }],
  ["an approved item twice", "other-value", { approved: addB, fresh: items(["a"], ["a", "b", "b"]) }],
  ["a removal that nobody approved", "other-value", { approved: [addB, addC], fresh: items(["a"], ["b", "c"]) }],
  ["half of an exchange", "other-value", { approved: items(["a", "z"], ["b", "z"]), fresh: items(["a", "z"], ["z"]) }],
  ["after an item was added by hand", "other-value", { approved: addC, fresh: items(["a", "b"], ["a", "b", "c"]) }],
  ["an item that two of them add, twice", "other-value", { approved: [addB, addB], fresh: items(["a"], ["a", "b", "b"]) }],
]);
