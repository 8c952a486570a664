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
