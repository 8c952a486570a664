import { expect, test } from "vitest";
import { splitIntoPhases } from "../../src/apply/phases.ts";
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
