import { describe, expect, test } from "vitest";
import { addon, BEFORE_MERGE, nodes, startBeforeMerge } from "./harness/before-merge.ts";
import { clusterFiles, policyOf } from "./harness/story.ts";

test("the gate opens only once the present edits are applied, and the merge runs no engine", async () => {
  const story = await startBeforeMerge();
  const number = await story.open(nodes("2"));
  expect(story.planComment(number)).toContain(
    "Then comment `/apply`, which reserves and applies prod before the merge",
  );
  await story.say(number, "bob", "/approve");
  expect(story.github.gate(number)).toMatchObject({ state: "pending", description: "Waiting for /apply: prod" });

  expect(await story.say(number, "alice", "/apply")).toMatchObject({ result: "applied", code: 0 });
  expect([story.inputs(), story.holder(), story.gate(number)]).toEqual([{ nodes: "2" }, number, "success"]);
  expect(story.planComment(number)).toMatch(/^## Applied: ready to merge/);

  await story.run(story.github.pushToPull(number, { "README.md": "More\n" }));
  expect(story.gate(number)).toBe("success");
  await story.run(story.github.pushToPull(number, nodes("3")));
  await story.say(number, "bob", "/approve");
  await story.run(story.github.schedule());
  expect([story.inputs(), story.gate(number)]).toEqual([{ nodes: "2" }, "pending"]);
  await story.say(number, "alice", "/apply");

  const calls = story.cloud.calls.length;
  await story.run(story.github.merge(number, { method: "squash" }));
  expect([story.inputs(), story.holder(), story.cloud.calls.length]).toEqual([{ nodes: "3" }, undefined, calls]);
  expect(story.record()).toMatchObject({ since: story.github.tip(), converged: { commit: story.github.tip() } });
  expect([story.record().unmerged, story.record().pullsToUpdate]).toEqual([undefined, undefined]);
});

test("a failed apply keeps the reservation, and a fix is approved and applied in the same pull request", async () => {
  const story = await startBeforeMerge();
  const number = await story.approved(nodes("2", "prod", { quota: "big" }));
  story.cloud.failNext("apply", { address: "terraform_data.quota" });
  expect((await story.say(number, "alice", "/apply")).code).toBe(1);
  expect(story.lastComment(number)).toContain("push a fix");
  expect(story.github.gate(number)).toMatchObject({ state: "pending", description: "Apply failed for prod" });

  await story.run(story.github.pushToPull(number, nodes("2", "prod", { quota: "small" })));
  await story.say(number, "alice", "/apply");
  expect(story.lastComment(number)).toContain("Needs 1 approval for prod");
  // The approval is of the fix, so it does not try the old target again.
  expect((await story.say(number, "bob", "/approve")).results).toEqual([]);
  await story.say(number, "alice", "/apply");
  expect([story.cloud.applies, story.gate(number)]).toEqual([[["terraform_data.quota"]], "success"]);
});

test("what the approval does not cover is planned on the pull request, and an approval resumes it", async () => {
  const story = await startBeforeMerge();
  const number = await story.approved(addon("dns"));
  story.changeByHand("nodes", "9");
  expect((await story.say(number, "alice", "/apply")).result).toBe("blocked");
  expect([story.inputs(), story.openIssues()]).toEqual([{ nodes: "9" }, []]);
  expect(story.planComment(number)).toContain("terraform_data.nodes");

  await story.say(number, "bob", "/approve");
  expect([story.inputs(), story.gate(number)]).toEqual([{ nodes: "1", dns: "on" }, "success"]);
});

test("a pull request that is merged with no /apply is applied then", async () => {
  const story = await startBeforeMerge();
  await story.ship(nodes("2"));
  expect(story.inputs()).toEqual({ nodes: "2" });
});

test("a new cluster is created before its spec is merged, and a close says that nothing manages it", async () => {
  const story = await startBeforeMerge();
  const number = await story.reserved(clusterFiles({ nodes: "1" }, { name: "edge" }));
  expect([story.inputs("edge"), story.gate(number)]).toEqual([{ nodes: "1" }, "success"]);
  expect([(await story.run(story.github.schedule())).code, story.openIssues()]).toEqual([0, []]);

  await story.close(number);
  expect(story.lastComment(number)).toContain("has no spec for it");
  expect((await story.run(story.github.schedule())).code).toBe(1);
  expect(story.inputs("edge")).toEqual({ nodes: "1" });
});

test("a pull request that takes its change back must apply that too", async () => {
  const story = await startBeforeMerge();
  const number = await story.reserved(nodes("2"));
  await story.run(story.github.pushToPull(number, nodes("1")));
  expect(story.gate(number)).toBe("pending");
  const other = await story.open(addon("dns"));
  await story.say(number, "bob", "/approve\n/apply");
  expect([story.inputs(), story.holder(), story.gate(number)]).toEqual([{ nodes: "1" }, undefined, "success"]);
  expect(story.lastComment(number)).toContain("it no longer changes that cluster");
  expect(story.planComment(other)).toContain("terraform_data.dns");
  await story.run(story.github.schedule());
  expect([story.openIssues(), story.record().unmerged]).toEqual([[], undefined]);
});

test("a push that drops a cluster before anything is applied there ends its reservation alone", async () => {
  const story = await startBeforeMerge();
  await story.say(1, "bob", "/freeze prod holidays");
  const number = await story.reserved({ ...nodes("2", "dev"), ...nodes("2") });
  const other = await story.open(addon("dns"));
  await story.run(story.github.pushToPull(number, { "prod/cluster.slipway.yaml": "{" }));
  expect(story.holder()).toBe(number);

  await story.run(story.github.pushToPull(number, clusterFiles({ nodes: "1" })));
  expect([story.holder("dev"), story.holder(), story.gate(number)]).toEqual([number, undefined, "success"]);
  expect(story.planComment(other)).toContain("terraform_data.dns");
  await story.say(1, "bob", "/unfreeze prod");
  expect([story.inputs(), story.openIssues()]).toEqual([{ nodes: "1" }, []]);
});

const renameToLive = clusterFiles({ nodes: "1" }, { spec: { name: "live", renamedFrom: "prod" } });

test("a rename that is merged meanwhile does not end a reservation under which nothing was applied yet", async () => {
  const story = await startBeforeMerge();
  await story.say(1, "bob", "/freeze prod holidays");
  const rename = await story.approved(renameToLive);
  const number = await story.reserved(addon("dns"));
  await story.run(story.github.merge(rename));
  await story.say(number, "alice", "/plan");
  expect([story.holder(), story.said(number)]).toEqual([number, expect.not.stringContaining("no longer changes")]);
});

test("nor does it hide what a pull request has applied and then taken back", async () => {
  const story = await startBeforeMerge();
  const rename = await story.approved(renameToLive);
  const number = await story.reserved(addon("dns"));
  await story.run(story.github.merge(rename));
  await story.run(story.github.pushToPull(number, { "prod/dns.tf": null }));
  expect([story.gate(number), story.planComment(number)]).toEqual([
    "pending",
    expect.stringContaining("terraform_data.dns"),
  ]);
});

test("nor is its close told that the default branch has no spec for the cluster", async () => {
  const story = await startBeforeMerge();
  const rename = await story.approved(renameToLive);
  const number = await story.reserved(addon("dns"));
  await story.run(story.github.merge(rename));
  await story.close(number);
  expect(story.said(number)).toContain("a cluster issue asks about the way back");
  expect(story.said(number)).not.toContain("has no spec");
});

test("a pull request cannot delete the spec of a cluster that it has created, until it has torn that down", async () => {
  const story = await startBeforeMerge();
  const edge = (spec = {}) => clusterFiles({ nodes: "1" }, { name: "edge", spec });
  const deleted = { "edge/cluster.slipway.yaml": null, "edge/main.tf": null };
  const number = await story.reserved(edge());
  await story.run(story.github.pushToPull(number, deleted));
  expect([story.gate(number), story.planComment(number)]).toEqual([
    "failure",
    expect.stringContaining("nobody to manage"),
  ]);

  await story.run(story.github.pushToPull(number, edge({ state: "absent" })));
  await story.say(number, "bob", "/approve\n/apply");
  await story.run(story.github.pushToPull(number, deleted));
  expect([story.inputs("edge"), story.gate(number)]).toEqual([{}, "success"]);
  await story.close(number);
  expect([(await story.run(story.github.schedule())).code, story.openIssues()]).toEqual([0, []]);
});

describe("/apply is refused", () => {
  test("with every reason, on a draft from a fork that has a conflict", async () => {
    const story = await startBeforeMerge();
    const number = await story.open(nodes("2"), { fork: true });
    story.github.setDraft(number);
    await story.ship(nodes("3"));
    await story.say(number, "bob", "/apply");
    expect(story.lastComment(number)).toMatch(/from a fork[^]*is a draft[^]*conflicts with its base/);
    expect(story.holder()).toBeUndefined();
  });

  test("on a fork, whose gate works as with auto", async () => {
    const story = await startBeforeMerge();
    const number = await story.open(nodes("2"), { fork: true });
    await story.say(number, "bob", `/ok-to-test ${story.github.head(number)}`);
    await story.say(number, "bob", "/approve\n/apply");
    expect([story.holder(), story.gate(number)]).toEqual([undefined, "success"]);
  });

  test("with no approval, no /lgtm, or a hold", async () => {
    const story = await startBeforeMerge([{ ...BEFORE_MERGE, requireLgtm: true }]);
    const number = await story.open(nodes("2"));
    await story.say(number, "bob", "/hold wait\n/apply");
    expect(story.lastComment(number)).toMatch(/LGTM[^]*On hold[^]*Needs 1 approval/);
    expect(story.holder()).toBeUndefined();
  });

  test("for a cluster that is applied after the merge", async () => {
    const story = await startBeforeMerge([{ ...BEFORE_MERGE, clusters: "dev" }]);
    const number = await story.reserved(nodes("2"));
    expect([story.holder(), story.lastComment(number)]).toEqual([undefined, expect.stringContaining("is not merged")]);
  });

  test("with no cluster to apply, and so is /unlock with no reservation to end", async () => {
    const story = await startBeforeMerge();
    const number = await story.open({ "README.md": "More\n" });
    await story.say(number, "bob", "/apply\n/unlock prod");
    expect(story.lastComment(number)).toMatch(/changes no cluster[^]*No pull request has reserved prod/);
  });

  test("for edits that were pushed after it was typed", async () => {
    const story = await startBeforeMerge([{ ...BEFORE_MERGE, approvals: 0 }]);
    const number = await story.open(nodes("2"));
    const typed = story.github.comment(number, "alice", "/apply");
    await story.run(story.github.pushToPull(number, nodes("3")));
    await story.run(typed);
    expect([story.inputs(), story.holder()]).toEqual([{ nodes: "1" }, undefined]);
  });

  test("while the tip has an unapproved commit", async () => {
    const story = await startBeforeMerge();
    await story.run(story.github.push(addon("dns")));
    const number = await story.reserved(nodes("2"));
    expect(story.lastComment(number)).toMatch(/without a pull request.*Settle that on #3 first/);
    expect([story.inputs(), story.holder()]).toEqual([{ nodes: "1" }, undefined]);
  });
});

test("an approved merge that failed goes along with its fix, and both threads are told", async () => {
  const story = await startBeforeMerge();
  const failed = await story.approved({ ...addon("dns"), ...nodes("99") });
  story.cloud.failNext("apply", { address: "terraform_data.dns" });
  await story.run(story.github.merge(failed));

  const fix = await story.approved(nodes("2"));
  expect(story.planComment(fix)).toContain(`carries along #${failed}`);
  await story.say(fix, "alice", "/apply");
  expect(story.inputs()).toEqual({ dns: "on", nodes: "2" });
  for (const number of [failed, fix]) expect(story.lastComment(number)).toContain("## Applied prod");
});

test("a pull request cannot give itself the rule", async () => {
  const story = await startBeforeMerge([{ approvals: 1 }]);
  await story.reserved({ ...nodes("2"), ...policyOf(BEFORE_MERGE) });
  expect([story.inputs(), story.holder()]).toEqual([{ nodes: "1" }, undefined]);
});
