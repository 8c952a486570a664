import { describe, expect, test } from "vitest";
import { carryOutRename } from "../../src/flows/cluster/under-lock.ts";
import { addon, BEFORE_MERGE, nodes, startBeforeMerge } from "./harness/before-merge.ts";
import { runFleetChain } from "./harness/platform.ts";
import { clusterFiles, POLICY } from "./harness/story.ts";

const both = (count: string) => ({ ...nodes(count, "dev"), ...nodes(count) });

test("of two pull requests that race for two clusters, one gets both", async () => {
  const story = await startBeforeMerge();
  const numbers = [await story.approved(both("2")), await story.approved({ ...addon("dns"), ...addon("dns", "dev") })];
  const events = numbers.map((number, index) =>
    story.github.comment(number, "alice", `/apply ${index ? "prod dev" : "dev prod"}`),
  );
  await Promise.all(events.map((event) => story.run(event)));

  const loser = numbers.find((number) => number !== story.holder());
  expect([story.holder("dev"), story.inputs("dev")]).toEqual([story.holder(), story.inputs()]);
  expect(story.said(loser)).toMatch(new RegExp(`was not carried out[^]*reserved by #${story.holder()}`));
  expect(story.cloud.applies).toHaveLength(2);
});

test("naming one cluster reserves all, and applies that one", async () => {
  const story = await startBeforeMerge();
  const number = await story.approved(both("2"));
  await story.say(number, "alice", "/apply dev");
  await story.run(story.github.schedule());
  expect([story.inputs("dev").nodes, story.inputs().nodes, story.holder(), story.gate(number)]).toEqual([
    "2",
    "1",
    number,
    "pending",
  ]);
  await story.say(number, "alice", "/apply prod");
  expect([story.inputs().nodes, story.gate(number)]).toEqual(["2", "success"]);
});

test("other pull requests show no plan meanwhile, and are planned by themselves after the merge", async () => {
  const story = await startBeforeMerge();
  const earlier = await story.approved(addon("dns"));
  const holder = await story.reserved(nodes("2"));
  const later = await story.open(addon("logs"));
  for (const number of [earlier, later]) {
    expect(story.github.gate(number)).toMatchObject({
      state: "pending",
      description: `Waiting for prod, reserved by #${holder}`,
    });
    expect(story.planComment(number)).not.toContain("terraform_data");
  }
  await story.say(later, "bob", "/approve");
  expect(story.lastComment(later)).toContain(`reserved by #${holder}`);

  await story.run(story.github.merge(holder));
  expect(story.planComment(later)).toContain("terraform_data.logs");
  expect(story.planComment(later)).not.toContain("terraform_data.nodes");
  await story.say(earlier, "alice", "/apply");
  expect(story.inputs()).toEqual({ nodes: "2", dns: "on" });
});

test("a run that dies between planning another pull request and showing that is made up for", async () => {
  const story = await startBeforeMerge();
  const holder = await story.reserved(nodes("2"));
  const other = await story.open(addon("dns"));
  await story.run(story.github.merge(holder), ({ forge }) => ({
    forge: {
      ...forge,
      editComment: (id, body) =>
        body.includes("terraform_data.dns") ? Promise.reject(new Error("Gone")) : forge.editComment(id, body),
    },
  }));
  expect(story.planComment(other)).toContain("reserved by");
  await story.run(story.github.schedule());
  expect(story.planComment(other)).toContain("terraform_data.dns");
});

test("also when that pull request has a conflict by then, and so no plan", async () => {
  const story = await startBeforeMerge();
  const holder = await story.reserved(nodes("2"));
  const other = await story.open(nodes("3"));
  await story.run(story.github.merge(holder), ({ forge }) => ({
    forge: {
      ...forge,
      editComment: (id, body) =>
        /conflict/i.test(body) ? Promise.reject(new Error("Gone")) : forge.editComment(id, body),
    },
  }));
  expect(story.planComment(other)).toContain("reserved by");
  await story.run(story.github.schedule());
  expect(story.planComment(other)).toMatch(/conflict/i);
});

test("also when the cluster is renamed before the next run", async () => {
  const story = await startBeforeMerge();
  const rename = await story.approved(clusterFiles({ nodes: "1" }, { spec: { name: "live", renamedFrom: "prod" } }));
  const holder = await story.reserved(addon("cache"));
  const other = await story.open(addon("dns"));
  story.github.close(holder);
  await story.run(story.github.closed(holder), ({ forge }) => ({
    forge: {
      ...forge,
      editComment: (id, body) =>
        body.includes("terraform_data.dns") ? Promise.reject(new Error("Gone")) : forge.editComment(id, body),
    },
  }));
  expect(story.planComment(other)).toContain("reserved by");
  await story.run(story.github.merge(rename));
  expect([story.record(), story.planComment(other)]).toEqual([undefined, expect.not.stringContaining("reserved by")]);
});

test("a plan that was under way when the cluster was reserved is never shown", async () => {
  const story = await startBeforeMerge();
  const holder = await story.approved(nodes("2"));
  const event = story.github.openPull(addon("dns"));
  const slow = await story.fleet(event);
  await story.say(holder, "alice", "/apply");
  await slow.finish();
  expect(story.planComment(event.number)).toContain(`reserved by #${holder}`);
  expect(story.planComment(event.number)).not.toContain("terraform_data");
});

describe("another pull request that is merged meanwhile", () => {
  async function start() {
    const story = await startBeforeMerge();
    const [other, holder] = [await story.approved(addon("dns")), await story.approved(nodes("2"))];
    const applying = story.github.comment(holder, "alice", "/apply");
    const fleet = await story.fleet(applying);
    const merged = await story.run(story.github.merge(other));
    await fleet.finish();
    return { story, other, holder, merged };
  }

  test("waits, is told once, and is applied after the holder's merge", async () => {
    const { story, other, holder } = await start();
    expect(await story.run(story.github.schedule())).toMatchObject({ result: "postponed", code: 0 });
    expect(story.said(other).match(/The apply of prod waits/g)).toHaveLength(1);
    expect([story.inputs(), story.openIssues()]).toEqual([{ nodes: "2" }, []]);

    await story.run(story.github.merge(holder));
    expect(story.planComment(other)).toMatch(/^## Approved by `bob`[^]*terraform_data.dns/);
    expect(story.cloud.applies).toEqual([["terraform_data.nodes"], ["terraform_data.dns"]]);
  });

  test("ends the reservation with an emergency", async () => {
    const { story, other, holder } = await start();
    await story.say(other, "dave", "/approve prod --emergency no DNS");
    expect([story.holder(), story.inputs(), story.gate(holder)]).toEqual([undefined, { nodes: "2" }, "pending"]);
    await story.say(other, "dave", "/approve prod --emergency no DNS");
    expect(story.inputs()).toEqual({ nodes: "1", dns: "on" });
  });
});

describe("a close", () => {
  test("asks on a cluster issue before it rolls back, and the author does not count there", async () => {
    const story = await startBeforeMerge();
    const number = await story.reserved(nodes("2"));
    await story.close(number);
    const [issue] = story.openIssues();
    expect([issue.title, story.holder()]).toEqual(["Cluster prod has changes that were not merged", undefined]);
    expect(story.lastComment(number)).toContain("no longer reserves prod");
    expect(story.planComment(issue.number)).toContain("terraform_data.nodes");

    await story.say(issue.number, "alice", "/approve");
    await story.run(story.github.schedule());
    expect(story.inputs()).toEqual({ nodes: "2" });
    await story.say(issue.number, "bob", "/approve");
    expect([story.inputs(), story.openIssues(), story.record().unmerged]).toEqual([{ nodes: "1" }, [], undefined]);
  });

  test("is not rolled back by a later pull request that needs no approval", async () => {
    const story = await startBeforeMerge([{ apply: "before-merge", approvals: 0 }]);
    const number = await story.open(nodes("2"));
    await story.say(number, "alice", "/apply");
    await story.close(number);
    const next = await story.open(addon("dns"));
    await story.say(next, "alice", "/apply");
    await story.run(story.github.merge(next));
    expect(story.inputs()).toEqual({ nodes: "2" });
  });

  test.each(["schedule", "another pull request", "another base"])("is found by %s", async (how) => {
    const story = await startBeforeMerge();
    const number = await story.reserved(nodes("2"));
    if (how === "another base") await story.run(story.github.retarget(number, "release"));
    else story.github.close(number);
    if (how === "schedule") await story.run(story.github.schedule());
    if (how === "another pull request") await story.open(addon("dns"));
    expect([story.holder(), story.inputs()]).toEqual([undefined, { nodes: "2" }]);
    expect(story.said(number)).toContain("no longer reserves prod");
  });

  test("before the run of an /apply starts reserves nothing", async () => {
    const story = await startBeforeMerge();
    const number = await story.approved(nodes("2"));
    const typed = story.github.comment(number, "alice", "/apply");
    await story.close(number);
    await story.run(typed);
    await story.run(story.github.reopen(number));
    expect([story.cloud.applies, story.holder()]).toEqual([[], undefined]);
  });

  test("before the apply's job starts leaves nothing applied and nothing to ask", async () => {
    const story = await startBeforeMerge();
    const number = await story.approved(nodes("2"));
    const fleet = await story.fleet(story.github.comment(number, "alice", "/apply"));
    story.github.close(number);
    await fleet.finish();
    expect([story.cloud.applies, story.holder(), story.openIssues()]).toEqual([[], undefined, []]);
  });

  test.each(["/apply", "merge"])("and a reopening is settled by %s, with nothing applied twice", async (how) => {
    const story = await startBeforeMerge();
    const number = await story.reserved(nodes("2"));
    await story.close(number);
    await story.run(story.github.reopen(number));
    expect(story.gate(number)).toBe("pending");
    await (how === "merge" ? story.run(story.github.merge(number)) : story.say(number, "alice", "/apply"));
    expect([story.cloud.applies.flat(), story.openIssues()]).toEqual([["terraform_data.nodes"], []]);
  });
});

test("/unlock on a waiting pull request ends the reservation, shuts the holder's gate and asks about the way back", async () => {
  const story = await startBeforeMerge();
  const holder = await story.reserved(nodes("2"));
  const other = await story.open(addon("dns"));
  await story.say(other, "carol", "/unlock prod");
  expect([story.holder(), story.gate(holder), story.inputs()]).toEqual([undefined, "pending", { nodes: "2" }]);
  expect(story.said(holder)).toContain("`carol` unlocked it");
  expect(story.planComment(other)).toContain("terraform_data.dns");

  const [issue] = story.openIssues();
  await story.say(issue.number, "carol", "/approve");
  expect(story.inputs()).toEqual({ nodes: "2" });
  // The holder's author did not ask for it, so a team of two can get back.
  await story.say(issue.number, "alice", "/approve");
  expect(story.inputs()).toEqual({ nodes: "1" });
});

test("a rename that is merged meanwhile waits, unless --break-glass ends the reservation, and the cluster keeps one record", async () => {
  const story = await startBeforeMerge();
  const rename = await story.approved(clusterFiles({ nodes: "1" }, { spec: { name: "live", renamedFrom: "prod" } }));
  const holder = await story.reserved(addon("dns"));
  await story.run(story.github.merge(rename));
  expect([story.holder(), story.record("live")]).toEqual([holder, undefined]);

  const end = { why: "emergency", by: "carol", at: 0 } as const;
  await story.runFlow(story.github.schedule(), ({ ledger }) =>
    carryOutRename(ledger, { name: "live", renamedFrom: "prod" } as never, end),
  );
  await story.run(story.github.schedule());
  expect([story.record(), story.record("live").unmerged.pulls, story.inputs().dns]).toEqual([
    undefined,
    [holder],
    "on",
  ]);
  expect(story.said(holder)).toContain("`carol` declared an emergency");
});

test("/unlock after a failure on the state's lock clears only that", async () => {
  const story = await startBeforeMerge();
  const number = await story.approved(nodes("2"));
  story.cloud.failNext("apply", { summary: "Error acquiring the state lock" });
  await story.say(number, "alice", "/apply");
  await story.say(number, "alice", "/unlock prod");
  expect([story.holder(), story.inputs()]).toEqual([number, { nodes: "2" }]);
});

test("an emergency on an open pull request ends the reservation, and approves only a plan that was shown", async () => {
  const story = await startBeforeMerge();
  const holder = await story.reserved(nodes("2"));
  const fix = await story.open(addon("dns"));
  await story.say(fix, "bob", "/approve prod --emergency no DNS");
  expect(story.holder()).toBe(holder);

  await story.say(fix, "dave", "/approve prod --emergency no DNS\n/apply");
  expect([story.holder(), story.inputs()]).toEqual([undefined, { nodes: "2" }]);
  expect(story.planComment(fix)).toContain("terraform_data.nodes");
  await story.say(fix, "dave", "/approve prod --emergency no DNS\n/apply");
  expect([story.holder(), story.inputs(), story.gate(fix)]).toEqual([fix, { nodes: "1", dns: "on" }, "success"]);
  expect(story.openIssues().map(({ title }) => title)).toEqual(["Review the emergency in prod"]);
});

test("the fleet workflow applies, hands a close to the default branch, and plans the others in runs of their own", async () => {
  const story = await startBeforeMerge();
  const { github } = story;
  const [holder, other] = [await story.approved(nodes("2")), await story.open(addon("dns"))];
  expect(await runFleetChain(story, github.comment(holder, "alice", "/apply"))).toEqual([["apply 1 prod"]]);
  expect([story.gate(holder), story.planComment(other)]).toEqual(["success", expect.stringContaining("reserved by")]);

  github.close(holder);
  expect(await runFleetChain(story, github.closed(holder))).toEqual([[], ["plan 1 prod"], ["plan 1 prod"]]);
  expect([story.openIssues().length, story.planComment(other)]).toEqual([
    1,
    expect.stringContaining("terraform_data.dns"),
  ]);
  expect(story.record().pullsToUpdate).toBeUndefined();
});

test("/status names the holder, and then what it left", async () => {
  const story = await startBeforeMerge();
  const number = await story.reserved(nodes("2"));
  await story.say(number, "bob", "/status");
  expect(story.lastComment(number)).toMatch(new RegExp(`prod.*Reserved.*reserved by #${number}`));
  await story.close(number);
  await story.say(1, "bob", "/status");
  expect(story.lastComment(1)).toMatch(/prod.*Blocked.*applied before a merge which never came.*\/approve prod/);
});

test("the dashboard names the holder, sends /apply there, and takes /unlock", async () => {
  const story = await startBeforeMerge();
  await story.ship({ [POLICY]: JSON.stringify({ dashboard: true, rules: [BEFORE_MERGE] }) });
  const [{ number: dashboard }] = story.openIssues();
  const shown = () => story.github.issues().find((one) => one.number === dashboard).body;
  const number = await story.reserved(nodes("2"));
  expect(shown()).toMatch(new RegExp(`prod.*Reserved.*reserved by #${number}`));
  await story.say(dashboard, "bob", "/apply prod");
  expect(story.lastComment(dashboard)).toMatch(new RegExp(`not carried out.*#${number}`));

  await story.say(dashboard, "bob", "/unlock prod");
  expect([story.holder(), story.gate(number), story.inputs()]).toEqual([undefined, "pending", { nodes: "2" }]);
  expect(shown()).toMatch(/prod.*Blocked.*applied before a merge which never came/);
});
