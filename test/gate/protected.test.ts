import { expect, test } from "vitest";
import { findProtected } from "../../src/gate/protected.ts";
import { withRoles } from "../../src/plan/roles.ts";
import { changeOf } from "./conversation.ts";

test.each([
  ["roles", ["delete a cluster", "replace b control-plane", "delete c network", "replace d data"], {}, "abcd"],
  ["no node group, and nothing without a role", ["replace a node-group", "delete b"], {}, ""],
  ["nothing that is kept", ["update a data", "forget b data", "move c cluster"], { protect: ["*"] }, ""],
  ["a pattern", ["delete a", "delete b"], { protect: ["b*"] }, "b"],
  ["as many as maxDeletes", ["delete a", "replace b", "update c"], { maxDeletes: 2 }, ""],
  ["more than maxDeletes", ["delete a", "replace b", "update c"], { maxDeletes: 1 }, "ab"],
  ["maxDeletes: 0", ["delete a"], { maxDeletes: 0 }, "a"],
])("protected: %s", (_, changes, rules, addresses) => {
  expect(findProtected(changes.map(changeOf), { protect: [], ...rules }).addresses).toEqual([...addresses]);
});

test("a move does not take an object out of its protection", () => {
  const moved = { ...changeOf("replace new"), movedFrom: "old" };
  expect(findProtected([moved], { protect: ["old"] }).addresses).toEqual(["new"]);
});

test.each([
  ["aws_eks_cluster", {}, "cluster"],
  ["google_container_cluster", {}, "cluster"],
  ["azurerm_kubernetes_cluster", {}, "cluster"],
  ["KubeadmControlPlane", {}, "control-plane"],
  ["aws_eks_node_group", {}, "node-group"],
  ["MachineDeployment", {}, "node-group"],
  ["hcloud_network", {}, "network"],
  ["aws_db_instance", {}, "data"],
  ["Namespace", {}, "data"],
  ["CustomResourceDefinition", {}, "data"],
  ["PersistentVolumeClaim", {}, "data"],
  ["opennebula_cluster", {}, undefined],
  ["constructor", {}, undefined],
  ["aws_instance", { "control-plane": ["module.pool.*"] }, "control-plane"],
  ["aws_instance", { "node-group": ["module.pool.*"] }, "node-group"],
  ["aws_ebs_volume", { "node-group": ["module.pool.*"] }, "data"],
])("the role of %s under %j is %s", (type, roles, role) => {
  const change = { ...changeOf(`delete module.pool.${type}.a`), type };
  expect(withRoles([change], { engine: { kind: "terraform", roles } })[0].role).toBe(role);
});
