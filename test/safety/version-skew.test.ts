import { expect, test } from "vitest";
import { checkVersionSkew } from "../../src/safety/version-skew.ts";

const plane = (live, wanted) => ({ address: "plane", type: "", role: "cluster", live, wanted });
const group = (live, wanted) => ({ address: "group", type: "", role: "node-group", live, wanted });

test.each([
  { rule: "one minor at a time", versions: [plane("1.30", "1.31"), group("1.30", "1.31")], is: "fine" },
  { rule: "a patch, in any spelling", versions: [plane("1.30.4-do.0", "v1.30.6")], is: "fine" },
  { rule: "a new cluster starts anywhere", versions: [plane(undefined, "1.33"), group(undefined, "1.31")], is: "fine" },
  { rule: "1.9 to 1.10 is one minor", versions: [plane("1.9", "1.10")], is: "fine" },
  {
    rule: "a skew that exists stops no other change",
    versions: [plane("1.34", "1.34"), group("1.29", "1.29")],
    is: "fine",
  },
  { rule: "a skipped minor", versions: [plane("1.30", "1.32")], is: /skips a minor/ },
  { rule: "a downgrade", versions: [plane("1.31", "1.30")], is: /downgraded/ },
  {
    rule: "nodes newer than the control plane",
    versions: [plane("1.30", "1.30"), group("1.30", "1.31")],
    is: /newer than/,
  },
  { rule: "a new group that is newer", versions: [plane("1.30", "1.30"), group(undefined, "1.31")], is: /newer than/ },
  { rule: "nodes left four behind", versions: [plane("1.33", "1.34"), group("1.30", "1.30")], is: /too far behind/ },
  {
    rule: "even where they follow in the same change",
    versions: [plane("1.33", "1.34"), group("1.30", "1.34")],
    is: /too far behind/,
  },
  {
    rule: "old kubelets may be only two behind",
    versions: [plane("1.26", "1.27"), group("1.24", "1.24")],
    is: /too far behind/,
  },
  { rule: "an unknown target", versions: [plane("1.30", null)], is: "not checked" },
  { rule: "a word for a version", versions: [plane("stable", "1.31")], is: "not checked" },
  { rule: "a group with no control plane in sight", versions: [group("1.30", "1.31")], is: "not checked" },
])("$rule: $is", ({ versions, is }) => {
  const { objections, warnings } = checkVersionSkew(versions);
  expect(objections.map(({ what }) => what)).toEqual(is instanceof RegExp ? [expect.stringMatching(is)] : []);
  expect(warnings.map(({ what }) => what)).toEqual(is === "not checked" ? [expect.stringContaining(is)] : []);
});

const typed = (type, live, wanted) => ({ ...plane(live, wanted), type });

test.each([
  { versions: [typed("aws_eks_cluster", "1.31", "1.30"), group("1.31", "1.30")], how: "eks-rollback" },
  { versions: [typed("Cluster", "v1.30.1", "v1.33.0")], how: "chained-upgrade" },
  { versions: [typed("azurerm_kubernetes_cluster", "1.27.9", "1.32"), group("1.27", "1.32")], how: "aks-skip" },
])("$how is left to --allow-skew", ({ versions, how }) => {
  expect(checkVersionSkew(versions)).toMatchObject({ objections: [], skew: [{ address: "plane", how }] });
});

test.each([
  [[typed("aws_eks_cluster", "1.31", "1.29")], /downgraded/],
  [[typed("aws_eks_cluster", "1.31", "1.33")], /skips/],
  [[typed("aws_eks_cluster", "1.31", "1.30"), group("1.31", null)], /newer than/],
  [[typed("aws_eks_cluster", "1.31", "1.30"), group("1.31", undefined)], /newer than/],
  [[typed("Cluster", "v1.31.0", "v1.30.0")], /downgraded/],
  [[typed("Cluster", "v1.29.0", "v1.33.0"), group("v1.29.0", "v1.33.0")], /too far behind/],
  [[typed("KubeadmControlPlane", "v1.30.0", "v1.32.0")], /skips/],
  [[typed("azurerm_kubernetes_cluster", "1.27", "1.32"), group("1.27", "1.27")], /too far behind/],
])("no platform supports %j", (versions, why) => {
  expect(checkVersionSkew(versions).objections.map(({ what }) => what)).toEqual([expect.stringMatching(why)]);
});

test.each([
  { by: "name", place: (one, cluster) => ({ ...one, address: `${one.address}.${cluster}`, cluster }) },
  { by: "module", place: (one, cluster) => ({ ...one, address: `module.c["${cluster}"].${one.address}` }) },
])("a group is checked against its own cluster, by $by", ({ place }) => {
  const check = (old, young) =>
    checkVersionSkew([
      ...[plane("1.29", "1.29"), old].map((one) => place(one, "old")),
      ...[plane("1.33", "1.34"), young].map((one) => place(one, "young")),
    ]);
  expect(check(group("1.29", "1.29"), group("1.33", "1.34"))).toEqual({ objections: [], skew: [], warnings: [] });
  expect(check(group("1.29", "1.30"), group("1.33", "1.33")).objections).toEqual([
    expect.objectContaining({ what: expect.stringMatching(/old.*newer than its control plane, 1\.29/) }),
  ]);
});

test("a group of a cluster that is not in the stage is not checked against one that is", () => {
  const versions = [
    { ...plane("1.29", "1.29"), cluster: "a" },
    { ...group("1.32", "1.33"), cluster: "b" },
  ];
  expect(checkVersionSkew(versions)).toMatchObject({
    objections: [],
    warnings: [{ what: expect.stringContaining("not checked") }],
  });
});
