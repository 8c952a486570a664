import { expect, test } from "vitest";
import { findNextScope } from "../../src/apply/next-phase.ts";
import { findUnapprovedTogether } from "../../src/gate/coverage/together.ts";
import { withNeeds } from "../../src/plan/node-groups.ts";
import { listGroupsTogether, warnOfGroupsTogether } from "../../src/plan/rolling-together.ts";
import { splitIntoPhases } from "../../src/plan/phases.ts";
import { withRoles } from "../../src/plan/roles.ts";
import { orderBlocks, listApplySteps } from "../../src/report/apply-order.ts";

const TYPES = { vpc: "aws_vpc", eks: "aws_eks_cluster", ng: "aws_eks_node_group", updater: "kops_cluster_updater" };

/** As in "update eks.main, create ng.b". */
function planned(text, more = {}) {
  const changes = text.split(", ").map((words) => {
    const [action, address, remnant] = words.split(" ");
    return { address, action, remnant, type: TYPES[address.split(".")[0]] ?? "other", attributes: [] };
  });
  const roles = { "node-group": ["module.workers*"], "control-plane": ["module.masters*"] };
  const stage = { engine: { kind: "terraform", roles } };
  return { kind: "planned", name: "infra", phased: true, blank: false, changes: withRoles(changes, stage), ...more };
}

test.each([
  { rule: "a new cluster is created whole", plan: "create eks.main, create ng.a, create ng.b", order: [] },
  { rule: "so is a replaced one", plan: "replace eks.main, replace ng.a, update ng.b", order: [] },
  {
    rule: "so is one of machines, beside an old network",
    plan: "create module.masters.vm.a, create module.workers.vm.a",
    order: [],
  },
  { rule: "what a failed creation left is still new", plan: "replace ng.a tainted, create ng.b", order: [] },
  {
    rule: "a replaced network takes all along",
    plan: "replace vpc.a, update eks.main, replace ng.a, replace ng.b",
    order: [],
  },
  {
    rule: "a live control plane that gains a machine is not new",
    plan: "create module.masters.vm.d, update ng.a",
    order: ["module.masters.vm.d", "ng.a"],
  },
  { rule: "a control plane alone needs no order", plan: "update eks.main, update other.x", order: [] },
  { rule: "nor does one group", plan: "update ng.a, create other.x", order: [] },
  {
    rule: "what a group rolls off is removed after it",
    plan: "update ng.a, delete other.x",
    order: ["ng.a", "other.x"],
  },
  {
    rule: "the control plane goes first, then each group",
    plan: "update ng.b, update ng.a, update eks.main",
    order: ["eks.main", "ng.a", "ng.b"],
  },
  {
    rule: "a new group waits for the upgrade",
    plan: "update ng.a, create ng.b, update eks.main",
    order: ["eks.main", "ng.b", "ng.a"],
  },
  { rule: "a resumed rollout still goes a group at a time", plan: "update ng.a, update ng.b", order: ["ng.a", "ng.b"] },
  { rule: "a removal waits for its successor", plan: "delete ng.a, create ng.b", order: ["ng.b", "ng.a"] },
  {
    rule: "a module's machines are one group",
    plan: 'update module.workers["a"].vm.x, update module.workers["a"].vm.y, update module.workers["b"].vm.x',
    order: ['module.workers["a"].vm.x module.workers["a"].vm.y', 'module.workers["b"].vm.x'],
  },
  {
    rule: "a provider that orders its own rollout is left to",
    plan: "update eks.main, update ng.a, update updater.main",
    order: [],
  },
])("$rule", ({ plan, order }) => {
  expect(splitIntoPhases(planned(plan)).map(({ addresses }) => addresses.join(" "))).toEqual(order);
});

test("rollout: single has no phases", () => {
  expect(splitIntoPhases(planned("update eks.main, update ng.a", { phased: undefined }))).toEqual([]);
});

test("the order names stages and phases, and a name cannot break out of its label", () => {
  const plan = { stages: [planned('update eks.main, update ng.a["x"]'), { kind: "deferred", name: "addons" }] };
  expect(listApplySteps(plan)).toEqual(["infra: control plane", 'infra: ng.a["x"]', "addons, deferred"]);
  const [block] = orderBlocks([{ cluster: "prod", record: { plan } }]);
  expect(block).toContain(
    '```mermaid\nflowchart LR\n  s1["infra: control plane"] -->|ready| s2["infra: ng.a#91;#34;x#34;#93;"]',
  );
  expect(orderBlocks([{ cluster: "prod", record: { plan: { stages: [planned("update ng.a")] } } }])).toEqual([]);
});

const W = (key, name) => `module.workers["${key}"].vm.${name}`;

/** `needs` is by resource. */
function needing(text, needs, more) {
  const plan = planned(text, more);
  const dependencies = new Map(Object.entries(needs).map(([resource, others]) => [resource, new Set(others)]));
  return { ...plan, changes: withNeeds(plan.changes, dependencies) };
}
const orderOf = (plan) => splitIntoPhases(plan).map(({ addresses }) => addresses.join(" "));
const TANGLED = [
  "update module.workers_a.vm.x, update module.workers_a.vm.y, update module.workers_b.vm.x, update module.workers_b.vm.y, update ng.c",
  { "module.workers_a.vm.y": ["module.workers_b.vm.x"], "module.workers_b.vm.y": ["module.workers_a.vm.x"] },
];

test("a group follows the groups that it depends on, and they still go one at a time", () => {
  const plan = needing("update ng.a[0], update ng.a[1], update ng.b[0], update ng.b[1]", { "ng.a": ["ng.b"] });
  expect(orderOf(plan)).toEqual(["ng.b[0]", "ng.b[1]", "ng.a[0]", "ng.a[1]"]);
  expect(listGroupsTogether(plan)).toEqual([]);
});

test("instances of one module do not depend on each other", () => {
  const plan = needing(`update ${W("a", "join")}, update ${W("b", "machine")}`, {
    "module.workers.vm.join": ["module.workers.vm.machine"],
  });
  expect(orderOf(plan)).toEqual([W("a", "join"), W("b", "machine")]);
});

test("groups that depend on each other share a phase, and the plan says so", () => {
  const plan = { stages: [needing(...TANGLED)] };
  expect(listApplySteps(plan)).toEqual(["module.workers_a with module.workers_b", "ng.c"]);
  expect(warnOfGroupsTogether(plan).map(({ what }) => what)).toEqual([
    expect.stringMatching(/roll together.*depend on each other: `module.workers_a`, `module.workers_b`\.$/),
  ]);
});

test.each([
  { plan: planned("update ng.a, update ng.b", { phased: undefined }), why: /rollout: single/ },
  { plan: planned("replace vpc.a, replace ng.a, replace ng.b, create ng.c"), why: /network.*`ng.a`, `ng.b`\.$/ },
  { plan: planned("create eks.main, create ng.a, create ng.b") },
  { plan: planned("update ng.a, update ng.b, update updater.main") },
])("a plan in one piece says which running groups roll together: $why", ({ plan, why }) => {
  const warnings = warnOfGroupsTogether({ stages: [plan] }).map(({ what }) => what);
  expect(warnings).toEqual(why ? [expect.stringMatching(why)] : []);
});

test("groups that were approved one at a time are not approved together", () => {
  const check = (approved) => findUnapprovedTogether("infra", needing(...TANGLED), [{ plan: { stages: [approved] } }]);
  expect(check(needing(...TANGLED))).toEqual([]);
  expect(check(planned(TANGLED[0])).map(({ why }) => why)).toEqual(Array(4).fill("rolls-together"));
});

test("a group's phase has the rest of its module instance, but for removals and what waits for another group", () => {
  const group = (key, rest) => `module.eks.module.group["${key}"].${rest}`;
  const plan = needing(
    ["update template.x", "delete policy.x", "update alarm.x", "update ng.x"]
      .flatMap((words) => ["a", "b"].map((key) => words.replace(/\S+$/, (rest) => group(key, rest))))
      .concat("update module.eks.addon.x", "update ng.z")
      .join(", "),
    { "module.eks.module.group.alarm.x": ["ng.z"] },
  );
  for (const change of plan.changes) if (change.address.endsWith("ng.x")) change.role = "node-group";
  expect(findNextScope(plan).only).toEqual([group("a", "ng.x"), group("a", "template.x")]);
});
