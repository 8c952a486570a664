import fc from "fast-check";
import { expect, test } from "vitest";
import { findUncovered } from "../../../src/gate/coverage/coverage.ts";
import { SetValue, approvedPlanOf, journalOf, LATER, fingerprintAll, Secret, stageOf } from "../../support/changes.ts";

// The usual run is always the same one. SLIPWAY_PROPERTY_RUNS asks for a search of that length from a new seed.
const { SLIPWAY_PROPERTY_RUNS, SLIPWAY_QUICK } = process.env;
const USUAL_RUNS = { numRuns: SLIPWAY_QUICK ? 300 : 1500, seed: 1 };
const RUNS = SLIPWAY_PROPERTY_RUNS ? { numRuns: Number(SLIPWAY_PROPERTY_RUNS) } : USUAL_RUNS;

/*
 * An object is drawn as a shape whose leaves hold two values each, so that its states before and after agree in type,
 * as a provider's schema makes them. `side` picks one state out of it.
 */
class Pair {
  constructor(
    readonly before: unknown,
    readonly after: unknown,
  ) {}
}

const json = fc.tuple(fc.nat(2), fc.nat(2)).map(([x, y]) => JSON.stringify({ x, y: [y] }));
const secret = fc.constantFrom("one", "two").map((text) => new Secret(text));
const leaf = fc.oneof(fc.constantFrom("a", "b", "", 0, 1, true, false, 2n ** 60n), json, secret);
const mapOf = (item) => fc.dictionary(fc.constantFrom("k", "l", "m", "n"), item, { noNullPrototype: true });
const few = (item) => fc.array(item, { maxLength: 3 });

/** Values of one type. After a change, any part may be unknown. */
function valuesOf(depth: number): fc.Arbitrary<(later: boolean) => fc.Arbitrary<unknown>> {
  const orLater = (of) => (later) =>
    later ? fc.oneof({ arbitrary: of(later), weight: 4 }, fc.constant(LATER)) : of(later);
  const plain = fc.constant(orLater(() => leaf));
  if (depth === 0) return plain;
  const around = (wrap) => valuesOf(depth - 1).map((inner) => orLater((later) => wrap(inner(later))));
  return fc.oneof(
    plain,
    around(few),
    around(mapOf),
    around((item) => few(item).map((items) => new SetValue(items))),
  );
}

const pair = valuesOf(2).chain((values) =>
  fc.oneof(
    values(false).map((same) => new Pair(same, same)),
    fc.tuple(fc.option(values(false)), fc.option(values(true))).map(([before, after]) => new Pair(before, after)),
  ),
);
const shape = mapOf(fc.oneof({ arbitrary: pair, weight: 3 }, mapOf(pair)));

const approvedChange = fc.record({ action: fc.constantFrom("create", "update", "update", "replace", "delete"), shape });
const scenario = fc.record({
  plan: fc.array(approvedChange, { minLength: 1, maxLength: 3 }),
  hashKey: fc.constantFrom(undefined, "a key"),
  // Every later choice is drawn from here, so that a failure shrinks to plain ones.
  choices: fc.array(fc.nat(11), { minLength: 40, maxLength: 40 }),
});

function chooser(choices: number[]) {
  let index = 0;
  return <T>(...options: T[]): T => options[choices[index++ % choices.length] % options.length];
}

const isMap = (data) => typeof data === "object" && data !== null && Object.getPrototypeOf(data) === Object.prototype;
const mapValues = (map, change) =>
  Object.fromEntries(Object.entries(map).map(([key, item]) => [key, change(item, key)]));
const side = (data, pick) => (data instanceof Pair ? pick(data) : mapValues(data, (item) => side(item, pick)));
const [beforeOf, afterOf] = ["before", "after"].map((name) => (data) => side(data, (one) => one[name]));

function sketchOf({ action, shape }, index: number) {
  const [before, after] = [action === "create" ? undefined : beforeOf(shape), afterOf(shape)];
  return { address: `thing.n${index}`, action, before, after: action === "delete" ? undefined : after };
}

/** The same value in a later plan: unknowns may be known, sets have another order and JSON another format. */
function replanned(data, choose) {
  const again = (item) => replanned(item, choose);
  if (data === LATER) return choose(LATER, "r1", "r2", ["r1", "r2"], { r: "r1" });
  if (data instanceof SetValue) {
    const items = data.items.map(again);
    return new SetValue(
      items.includes(LATER) || data.items.some(hasUnknown) ? choose(items, items.toReversed()) : items.toReversed(),
    );
  }
  if (Array.isArray(data)) return data.map(again);
  if (isMap(data)) return mapValues(data, again);
  return typeof data === "string" && data.startsWith("{") ? JSON.stringify(JSON.parse(data), ["y", "x"], 2) : data;
}

function hasUnknown(data): boolean {
  return data === LATER || (typeof data === "object" && data !== null && Object.values(data).some(hasUnknown));
}

/** What may be left of an approved change after an attempt, with what that attempt put in the journal. */
function remainderOf(approved, index: number, choose, alter = (after) => after) {
  const { address, action, before, after } = sketchOf(approved, index);
  const fresh = {
    address,
    action,
    before: before && replanned(before, choose),
    after: after && replanned(alter(after), choose),
  };
  const failed = [{ address, action, done: false }];
  const tainted = { ...fresh, action: "replace", remnant: "tainted", object: "new", before: { k: "half made" } };
  const forms = [
    { fresh, journal: [] },
    { fresh, journal: failed },
  ];
  if (action === "create" || action === "replace") forms.push({ fresh: tainted, journal: failed });
  if (action === "replace") {
    forms.push({ fresh: { ...fresh, action: "create", before: undefined }, journal: failed });
    forms.push({ fresh: { ...fresh, action: "update" }, journal: [] });
  }
  return choose(...forms);
}

function uncoveredChanges(plans, remainders, hashKey) {
  const approvedPlans = plans.map((plan, index) =>
    approvedPlanOf([stageOf(fingerprintAll(plan, { hashKey }))], `${index + 1}`),
  );
  const fresh = fingerprintAll(
    remainders.flatMap(({ fresh }) => fresh ?? []),
    { hashKey, withSets: true },
  );
  const journal = journalOf(remainders.flatMap(({ journal }) => journal ?? []));
  return findUncovered("infra", fresh, { approvedPlans, journal, isProtected: () => false });
}

test("every remainder of an approved plan is covered", () => {
  const property = fc.property(scenario, ({ plan, hashKey, choices }) => {
    const choose = chooser(choices);
    const remainders = plan.map((approved, index) => {
      const { address, action } = sketchOf(approved, index);
      const done = { journal: [{ address, action, object: "old" }] };
      const deposed = { ...done, fresh: { address, action: "delete", remnant: "deposed" } };
      // An update that is made in several calls may stop between them.
      const halfDone = side(approved.shape, (one) =>
        hasUnknown(one.after) ? one : choose(one, new Pair(one.after, one.after)),
      );
      const left = remainderOf(approved, index, choose);
      const other = { update: remainderOf({ action, shape: halfDone }, index, choose), replace: deposed }[action];
      return choose(left, left, other ?? left, done);
    });
    expect(uncoveredChanges([plan.map(sketchOf)], remainders, hashKey)).toEqual([]);
  });
  fc.assert(property, RUNS);
});

test("two pull requests may each bring some attributes of one change", () => {
  const property = fc.property(scenario, fc.constantFrom("update", "replace"), ({ plan, hashKey, choices }, action) => {
    const choose = chooser(choices);
    const [{ shape }] = plan;
    const halves = side(shape, (one) => {
      const untouched = new Pair(one.before, one.before);
      return choose(new Pair(one, untouched), new Pair(untouched, one));
    });
    const plans = [
      [sketchOf({ action, shape: beforeOf(halves) }, 0)],
      [sketchOf({ action: "update", shape: afterOf(halves) }, 0)],
    ];
    const { before, after, ...rest } = sketchOf({ action, shape }, 0);
    const fresh = { ...rest, before: replanned(before, choose), after: replanned(after, choose) };
    expect(uncoveredChanges(plans, [{ fresh }], hashKey)).toEqual([]);
  });
  fc.assert(property, RUNS);
});

/** Every way to make a value into one that was not approved, by a single alteration. */
function alterationsOf(data, keyed: boolean): unknown[] {
  if (data === LATER) return [];
  if (data instanceof Secret) return keyed ? [new Secret("evil"), "evil", LATER] : [];
  if (data instanceof SetValue)
    return alterationsOf(data.items, keyed).map((items) => (Array.isArray(items) ? new SetValue(items) : items));
  if (Array.isArray(data)) {
    const within = data.flatMap((item, index) => alterationsOf(item, keyed).map((other) => data.with(index, other)));
    return [[...data, "evil"], ...within];
  }
  if (!isMap(data)) return ["evil", LATER, new Secret("evil")];
  const within = Object.keys(data).flatMap((key) =>
    alterationsOf(data[key], keyed).map((other) => ({ ...data, [key]: other })),
  );
  return [{ ...data, extra: "evil" }, ...within];
}

test("no plan with one altered value is covered", () => {
  const property = fc.property(scenario, fc.nat(), ({ plan, hashKey, choices }, which) => {
    const choose = chooser(choices);
    fc.pre(plan[0].action !== "delete");
    const alter = (after) => {
      const all = alterationsOf(after, hashKey !== undefined);
      return all[which % all.length];
    };
    const remainders = plan.map((approved, index) =>
      remainderOf(approved, index, choose, index === 0 ? alter : undefined),
    );
    expect(uncoveredChanges([plan.map(sketchOf)], remainders, hashKey)).toMatchObject([
      { address: "thing.n0", why: "other-value" },
    ]);
  });
  fc.assert(property, RUNS);
});

const BEYOND = {
  create: ["update", "replace", "delete", "import"],
  update: ["create", "replace", "delete", "forget"],
  replace: ["delete", "forget"],
  delete: ["create", "update", "replace", "forget"],
};

test("no plan with one added change, another action or object, or a change made twice is covered", () => {
  const property = fc.property(scenario, ({ plan, hashKey, choices }) => {
    const choose = chooser(choices);
    const [first, ...others] = plan.map((approved, index) => remainderOf(approved, index, choose));
    const same = sketchOf(plan[0], 0);
    const wrong = choose(
      [first, { fresh: { ...same, address: "thing.added" } }],
      [{ fresh: { ...same, action: choose(...BEYOND[same.action]) } }],
      [
        {
          fresh: {
            ...same,
            object: "another",
            ...(same.action === "create" && { action: "replace", remnant: "tainted" }),
          },
        },
      ],
      [{ fresh: first.fresh, journal: [...first.journal, { address: same.address, action: same.action }] }],
    );
    const found = uncoveredChanges([plan.map(sketchOf)], [...wrong, ...others], hashKey);
    expect(found).toMatchObject([{ address: wrong.at(-1).fresh.address }]);
  });
  fc.assert(property, RUNS);
});
