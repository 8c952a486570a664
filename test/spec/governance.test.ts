import { describe, expect, test } from "vitest";
import { isGovernanceFile, readGovernance } from "../../src/spec/governance.ts";
import { changedRules, rulesFor } from "../../src/spec/rules.ts";
import { memoryTree } from "../support/memory-tree.ts";

const POLICY = ".github/slipway.yaml";

async function governanceOf(files) {
  const { governance, findings } = await readGovernance(memoryTree(files));
  expect(findings).toEqual([]);
  return governance;
}

describe("the policy", () => {
  const text = `
commandPrefix: "/slipway "
labels: false
rules:
  - { approvals: 2, protect: a, checks: [one] }
  - { clusters: "prod*", approvers: ["@Alice", Acme/SRE], approvalMaxAge: 1d, protect: [b, a], environment: "{cluster}-x" }
  - { authors: ["Renovate[bot]"], approvals: 0, checks: two }
`;

  test.each([{}, { [POLICY]: "# nothing yet\n" }])("has defaults", async (files) => {
    const { policy } = await governanceOf(files);
    expect(policy).toEqual({ commandPrefix: "/", labels: true, rules: [] });
    const rules = { approvals: 1, selfApproval: false, requireLgtm: false, apply: "auto", protect: [], checks: [] };
    expect(rulesFor(policy, "prod", [])).toEqual(rules);
  });

  test("later values win, and protect and checks add up", async () => {
    const { policy } = await governanceOf({ ".github/slipway.yml": text });
    expect(policy).toMatchObject({ commandPrefix: "/slipway ", labels: false });
    expect(rulesFor(policy, "prod-eu", ["renovate[bot]"])).toMatchObject({
      ...{ approvals: 0, approvers: ["alice", "@acme/sre"], approvalMaxAgeMs: 86_400_000 },
      ...{ protect: ["a", "b"], checks: ["one", "two"], environment: "prod-eu-x" },
    });
    expect(rulesFor(policy, undefined, []).protect).toEqual(["a"]);
    expect(rulesFor(policy, "prod", []).approvals).toBe(2);
    expect(rulesFor(policy, "prod", ["renovate[bot]", "bob"]).approvals).toBe(2);
  });

  test.each([
    ["abc", "abc", ""],
    ["abc", "ac", "b"],
    ["ac", "abc", "b"],
    ["abc", "axc", "bx"],
    ["abc", "bac", "ab"],
    ["abc", "cba", "abc"],
    ["ab", "aba", "a"],
  ])("rules %s to %s change %j", (before, after, changed) => {
    const policy = (names) => ({ rules: [...names].map((name) => ({ clusters: [name] })) });
    expect(changedRules(policy(before), policy(after))).toEqual(policy(changed).rules);
  });
});

describe("OWNERS", () => {
  const files = {
    OWNERS: "approvers: ['@Root']\nreviewers: [sre]\nlabels: [Area/Infra]\nemeritus_approvers: [gone]",
    OWNERS_ALIASES: "aliases:\n  SRE: [Ann, oncall]\n  oncall: [bo, sre]\n  empty:",
    "a/OWNERS": "approvers: [sre, 007]\nfilters: { '.*': { approvers: [ignored] } }",
    "b/OWNERS":
      "options: { no_parent_owners: true }\nfilters:\n  '(?i)\\.TF\\z': { approvers: [tf] }\n  '^x/': { approvers: [x] }",
    "c/OWNERS": "options: { no_parent_owners: true }\napprovers: [empty]",
    "vendor/lib/OWNERS": "set noparent",
    CODEOWNERS: "* @unused",
  };

  test.each([
    ["a/deep/file", ["007", "ann", "bo", "root"]],
    ["b/main.tf", ["tf"]],
    ["b/x/main.tf", ["tf", "x"]],
    ["b/other", ["root"]],
    ["c/file", ["root"]],
  ])("%s is approved by %j", async (path, approvers) => {
    const { ownersOf } = await governanceOf(files);
    expect(ownersOf(path)).toEqual({ approvers, reviewers: ["ann", "bo"], labels: ["Area/Infra"] });
  });

  test("CODEOWNERS applies where OWNERS names no approver", async () => {
    const { ownersOf } = await governanceOf({
      "a/OWNERS": "approvers: [a]",
      ".github/CODEOWNERS": "* @b",
      CODEOWNERS: "* @c",
    });
    expect([ownersOf("a/x").approvers, ownersOf("x").approvers]).toEqual([["a"], ["b"]]);
  });
});

describe("CODEOWNERS", () => {
  test.each([
    ["*", "a/.b/c", true],
    ["*.tf", "a/b.tf", true],
    ["*.tf", "a/b.TF", false],
    ["docs/*", "docs/a", true],
    ["docs/*", "docs/a/b", false],
    ["docs/*", "x/docs/a", false],
    ["apps/", "x/apps/a/b", true],
    ["apps/", "apps", false],
    ["/apps/", "x/apps/a", false],
    ["/apps/github", "apps/github/a/b", true],
    ["**/logs", "a/b/logs/c", true],
    ["a/**/z", "a/z", true],
    ["a/**", "a/b/c", true],
    ["v?.tf", "v1.tf", true],
    ["my\\ dir/", "my dir/a", true],
  ])("%s on %s is %s", async (pattern, path, matches) => {
    const { ownersOf } = await governanceOf({ CODEOWNERS: `\uFEFF# owners\r\n${pattern}\t@Ann @Acme/SRE # note\r\n` });
    expect(ownersOf(path).approvers).toEqual(matches ? ["ann", "@acme/sre"] : []);
  });

  test("the last match wins, no owner clears, and a lone address does not", async () => {
    const { ownersOf } = await governanceOf({ "docs/CODEOWNERS": "* @a\n/b @b x@example.com\n/c\n/d x@example.com" });
    expect([..."abcd"].map((path) => ownersOf(path).approvers)).toEqual([["a"], ["b"], [], ["x@example.com"]]);
  });
});

test.each([
  [POLICY, "rules:\n  - aprovals: 2", 2, 'Did you mean "approvals"?'],
  [POLICY, "rules:\n  - approvals: -1", 2, "0 or more"],
  [POLICY, "rules:\n  - approvals: 0\n    clusters:", 3, "empty"],
  [POLICY, "rules:\n  - approvers: []", 2, "empty"],
  [POLICY, "rules:\n  - approvers: alice, bob", 2, "one GitHub login"],
  [POLICY, "rules:\n  - approvers: [@acme/sre]", 2, "in quotes"],
  [POLICY, "rules:\n  - selfApproval: maybe", 2, "true or false"],
  [POLICY, "rules:\n  -\n", 2, "must be a mapping"],
  [POLICY, "\ncommandPrefix: slipway", 2, "not a command prefix"],
  ["a/OWNERS", "reviewers: [a]\naprovers: [b]", 2, 'Did you mean "approvers"?'],
  ["a/OWNERS", "filters:\n  '*.tf': { approvers: [a] }", 2, "not a glob"],
  ["a/OWNERS", "alice\nbob", 1, "must be a mapping"],
  ["a/OWNERS", { symlink: "nowhere" }, 1, "leads to no file"],
  ["OWNERS_ALIASES", "aliases:\n  sre: ann", 2, "must be a list"],
  ["OWNERS_ALIASES", "sre: [ann]", 1, '"aliases" is missing'],
  ["CODEOWNERS", "* @a\n/b bob", 2, "not an owner"],
  ["CODEOWNERS", "\n\n!a @a", 3, "cannot read the pattern"],
  ["CODEOWNERS", "@alice", 1, "no pattern"],
])("a broken %s is a finding: %j", async (file, content, line, says) => {
  const { findings } = await readGovernance(memoryTree({ [file]: content }));
  expect(findings.map(({ at, what, fix }) => [at.file, at.line, `${what} ${fix}`])).toEqual([
    [file, line, expect.stringContaining(says)],
  ]);
});

test("two policies are refused", async () => {
  const { findings } = await readGovernance(memoryTree({ [POLICY]: "", ".github/slipway.yml": "" }));
  expect(findings).toMatchObject([{ fix: "Keep one of the two." }]);
});

test("governance files are those that are read", () => {
  const yes = [POLICY, ".github/slipway.yml", "OWNERS", "a/b/OWNERS", "OWNERS_ALIASES", "docs/CODEOWNERS"];
  expect([...yes, "a/CODEOWNERS", "a/slipway.yaml", "NOT_OWNERS"].filter(isGovernanceFile)).toEqual(yes);
});
