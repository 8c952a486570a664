import { expect, test } from "vitest";
import { updateClusters } from "../../src/flows/update-clusters.ts";
import { dashboardStates, isDashboard, readDashboard, tableRows } from "../support/dashboard.ts";
import { bump, DAY, HOUR, startPromotion } from "./harness/promotion.ts";
import { clusterFiles, POLICY, policyOf, startStory } from "./harness/story.ts";

const policy = (...rules) => JSON.stringify({ dashboard: true, rules });
const edits = ({ log }) => log.match(/edits issue|keeps open issue|opens issue/g)?.length ?? 0;

async function start(...rules) {
  const story = await startPromotion(policy(...rules));
  const { github } = story;
  const { number } = readDashboard(github);
  return {
    ...story,
    number,
    row: (name = "prod") => readDashboard(github).rows[name],
    states: () => dashboardStates(github),
    /** Comments on the dashboard, and gives the reply. */
    ask: async (by: string, body: string) => (await story.say(number, by, body), story.lastComment(number)),
  };
}

test("it follows a change through its soak, and is edited only when it changes", async () => {
  const story = await start({ clusters: "prod", soak: "24h" });
  const before = story.row();
  const { number } = await story.ship(bump("2"));
  const version = story.github.tip().slice(0, 7);
  const applied = { state: "Applied", version, last: `#${number}, approved by \`bob\``, waits: "" };
  expect(story.row("staging")).toEqual(applied);
  expect(story.row()).toEqual({
    ...before,
    state: "Waiting",
    waits: expect.stringMatching(/soak in staging for 1d.*after 2030-01-02 00:.*`\/apply prod --skip-after`$/),
  });
  expect(readDashboard(story.github).body).toMatch(
    /c1\["staging<br>🟢 Applied"\]\n {2}c2\["prod<br>🟡 Waiting"\]\n {2}c1 --> c2\n/,
  );
  expect(edits(await story.after(HOUR))).toBe(0);
  await story.after(DAY);
  expect(story.row()).toEqual(applied);
});

test("while an apply runs, it does not say that the cluster is applied", async () => {
  const story = await start();
  const number = await story.approved(bump("2", ["prod"]));
  const fleet = await story.fleet(story.github.merge(number));
  expect(story.states()).toEqual({ prod: "Due", staging: "Applied" });
  await fleet.finish();
  expect(story.row()).toMatchObject({ state: "Applied", last: `#${number}, approved by \`bob\`` });
});

test("a change that needed no review says so, and an approval that lapsed is not named", async () => {
  const story = await start({ authors: ["renovate[bot]"], approvals: 0 });
  const bot = await story.open(bump("2"), { by: "renovate[bot]" });
  await story.run(story.github.merge(bot));
  expect(story.row().last).toBe(`#${bot}, with no review`);
  const number = await story.approved(bump("3"));
  await story.run(story.github.pushToPull(number, bump("4")));
  await story.say(number, "carol", "/approve");
  await story.run(story.github.merge(number));
  expect(story.row().last).toBe(`#${number}, approved by \`carol\``);
});

test("an emergency is not shown as an ordinary approval", async () => {
  const story = await start({ clusters: "prod", soak: "24h", emergency: ["alice"] });
  const waiting = await story.ship(bump("2"));
  const number = await story.open(clusterFiles({ version: "2", fix: "1" }, { spec: { after: ["staging"] } }));
  await story.say(number, "alice", "/approve prod --emergency the API is down");
  await story.run(story.github.merge(number));
  expect(story.row().last).toBe(
    `#${number} and #${waiting.number}, in an emergency by \`alice\`, also approved by \`bob\``,
  );
});

test("/approve there approves nothing, and points to the plan", async () => {
  const story = await start({ protect: ["*"] });
  const number = await story.open(clusterFiles({ other: "1" }, { spec: { after: ["staging"] } }));
  await story.run(story.github.merge(number));
  expect(story.row()).toMatchObject({ state: "Blocked" });
  expect(story.row().waits).toContain(`\`/approve prod --allow-destroy\` on #${number}`);
  for (const line of ["/approve prod --allow-destroy", "/approve", "/lgtm", "/hold", "/plan prod"])
    expect(await story.ask("bob", line)).toMatch(new RegExp(`was not carried out.*Comment on #${number}`));
  expect(story.inputs()).toEqual({ version: "1" });
  await story.say(number, "bob", "/approve prod --allow-destroy");
  expect(story.row().state).toBe("Applied");
});

test("it names no command on a pull request that the cluster issue answers for", async () => {
  const story = await start();
  await story.run(story.github.merge(await story.open(bump("2", ["prod"]))));
  const rename = clusterFiles({ version: "2" }, { spec: { name: "live", renamedFrom: "prod" } });
  await story.run(story.github.merge(story.github.openPull(rename).number));
  expect(story.row("live").waits).toContain(`#${story.record("live").issue}`);
  expect(story.row("live").waits).not.toContain("/plan");
});

test("it names /unlock for a cluster that is still parked for that after a --break-glass", async () => {
  const story = await start();
  await story.run(story.github.merge(await story.open(bump("2", ["prod"]))));
  const cleared = (record) => ({ ...record, parked: { ...record.parked, blockers: ["needs-unlock"] } });
  await story.runFlow(story.github.schedule(), ({ ledger }) => updateClusters(ledger, "Take over", ["prod"], cleared));
  await story.ask("bob", "/status");
  expect(story.row().waits).toContain("/unlock prod");
});

test("a failed plan on one thread does not hide that another's approval has lapsed", async () => {
  const story = await start();
  const { github } = story;
  const lapsed = await story.approved(bump("2", ["prod"]));
  story.cloud.failNext("plan");
  const failed = github.openPull(bump("3", ["prod"]));
  await story.run(failed);
  const parked = {
    why: "blocked",
    blockers: ["needs-approval"],
    inputs: story.record().converged.inputs,
    resumeCounts: {},
  } as const;
  const waitForBoth = (record) => ({ ...record, parked, threads: [lapsed, failed.number] });
  await story.runFlow(github.schedule(), ({ ledger }) => updateClusters(ledger, "Park", ["prod"], waitForBoth));
  await story.ask("bob", "/status");
  expect(story.row().waits).toContain(`\`/approve prod\` on #${lapsed}`);
});

test("/status or a refused command there starts no apply, but brings it up to date", async () => {
  const story = await start();
  story.github.merge(await story.approved(bump("2")));
  for (const line of ["/status", "/approve"]) await story.ask("bob", line);
  expect([story.versions(), story.states()]).toEqual([["1", "1"], { staging: "Due", prod: "Due" }]);
});

test("a failure shows its error, and /retry there resumes it once", async () => {
  const story = await start();
  const number = await story.approved(bump("2"));
  story.cloud.failNext("apply");
  await story.run(story.github.merge(number));
  expect(story.states()).toEqual({ staging: "Failed", prod: "Waiting" });
  expect(story.row("staging").waits).toMatch(/^It failed: `.+`\. See #\d+\.<br>→ `\/retry staging`$/);
  expect(await story.ask("carol", "/retry")).toContain("Here it needs a cluster's name.");
  const event = story.github.comment(story.number, "carol", "/retry staging");
  await story.run(event);
  await story.run(event);
  expect(story.github.botComments(story.number).filter((body) => body.includes(`on to #${number}`))).toHaveLength(1);
  expect(story.states()).toEqual({ staging: "Applied", prod: "Applied" });
  expect(await story.ask("carol", "/retry staging")).toContain("Nothing waits to be applied to staging.");
});

test("--skip-after there ends a soak only for an approver, and an edited command counts for nothing", async () => {
  const story = await start({ clusters: "prod", soak: "24h", approvers: ["bob"] });
  await story.ship(bump("2"));
  expect(await story.ask("carol", "/apply prod --skip-after")).toContain("Only an approver of prod can end its soak.");
  const { id } = story.github.comment(story.number, "bob", "soon");
  await story.run(story.github.editComment(id, "/apply prod --skip-after"));
  await story.ask("mallory", "/apply prod --skip-after");
  expect(story.versions()).toEqual(["2", "1"]);
  await story.ask("bob", "/apply prod --skip-after");
  expect(story.versions()).toEqual(["2", "2"]);
});

test("an /apply there is not for what was merged after it", async () => {
  const story = await start();
  await story.ship({ [POLICY]: policy({ apply: "manual" }) });
  const number = await story.approved(bump("2", ["prod"]));
  const early = story.github.comment(story.number, "bob", "/apply prod");
  await story.run(story.github.merge(number));
  await story.run(early);
  expect(story.row()).toMatchObject({ state: "Blocked", waits: expect.stringContaining("→ `/apply prod`") });
  await story.ask("bob", "/apply prod");
  expect(story.versions()).toEqual(["1", "2"]);
});

test("freezes and holds are shown with their reasons as text", async () => {
  const story = await start();
  await story.ask("bob", "/freeze prod sale | @all <img src=x>");
  expect(story.row()).toMatchObject({ state: "Applied" });
  expect(story.row().waits).toContain("(“sale `\\|` `@all` `<img` `src=x>`”).<br>→ `/unfreeze prod`");
  const { number } = await story.ship(bump("2"));
  expect(story.row().state).toBe("Waiting");
  await story.say(number, "carol", "/hold ask @dba");
  await story.ask("bob", "/unfreeze prod");
  expect(story.row().waits).toBe(`On hold by \`carol\` on #${number} (“ask \`@dba\`”).<br>→ \`/unhold\` on #${number}`);
});

test("drift, a replacement, /unlock and /help", async () => {
  const story = await start();
  story.changeByHand("version", "9", "staging");
  await story.after(DAY);
  const { issue } = story.record("staging");
  expect(story.row("staging")).toMatchObject({ state: "Drifted" });
  expect(story.row("staging").waits).toContain(`\`/approve staging\` on #${issue}`);
  await story.say(issue, "bob", "/approve staging");

  expect(await story.ask("alice", "/plan prod --replace terraform_data.version")).toContain("its cluster issue");
  expect(story.row().waits).toContain(`\`/approve prod\` on #${story.record().issue}`);
  expect(await story.ask("bob", "/unlock qa")).toContain("There is no cluster `qa`");
  expect(await story.ask("bob", "/unlock staging")).toContain("Unlocked staging.");
  expect(story.record("staging")).toMatchObject({ threads: [] });
  expect(story.row("staging").state).toBe("Applied");
  expect(await story.ask("bob", "/help")).toContain("`/status [CLUSTER…]`");
});

test("editing or closing it changes nothing, and turning it off closes it", async () => {
  const story = await start();
  const { body } = readDashboard(story.github);
  const issue = story.github.issues().find(isDashboard);
  Object.assign(issue, { open: false, body: "/approve" });
  await story.after(HOUR);
  expect([story.github.issues(), tableRows(issue.body)]).toEqual([[issue], tableRows(body)]);
  expect(issue.open).toBe(true);

  await story.run(story.github.push({ [POLICY]: "dashboard: maybe" }));
  expect(issue.open).toBe(true);
  await story.run(story.github.push(policyOf()));
  expect(issue.open).toBe(false);
  expect((await story.after(HOUR)).log).not.toContain(`#${issue.number}`);
});

test("two runs at once leave one", async () => {
  const story = startStory({ [POLICY]: policy() });
  await Promise.all([story.run(story.github.schedule()), story.run(story.github.schedule())]);
  expect(story.github.issues()).toHaveLength(2);
  expect(readDashboard(story.github).body).toContain("There is no cluster yet.");
});

test("a slow run that overwrites a newer text puts that right", async () => {
  const story = await start();
  const number = await story.approved(bump("2"));
  story.github.issues().find(isDashboard).body = "";
  const slowly = ({ forge, host }) => {
    const editIssue = async (...all) => (await host.clock.sleep(HOUR * 1000), forge.editIssue(...all));
    return { forge: { ...forge, editIssue } };
  };
  const slow = story.run(story.github.push({ "notes.md": "1" }), slowly);
  const merge = story.runFlow(story.github.schedule(), ({ host }) => host.clock.sleep(60_000));
  await Promise.all([slow, merge.then(() => story.run(story.github.merge(number)))]);
  expect(story.row().last).toContain(`#${number}`);
});

test("a dashboard that cannot be written fails no apply", async () => {
  const story = await start();
  const number = await story.approved(bump("2"));
  const refusing = ({ forge }) => ({ forge: { ...forge, editIssue: () => Promise.reject(new Error("No issues.")) } });
  const { code, summary } = await story.run(story.github.merge(number), refusing);
  expect([code, story.versions()]).toEqual([0, ["2", "2"]]);
  expect(summary.filter((part) => part.includes("The dashboard is out of date."))).toHaveLength(1);
});

test("/status answers once on any thread, with no dashboard", async () => {
  const story = await startPromotion([]);
  const open = await story.open(bump("2"));
  for (const number of [1, open, story.github.openIssue().number]) {
    const event = story.github.comment(number, "carol", "/status");
    await story.run(event);
    await story.run(event);
    const replies = story.github.botComments(number).filter((body) => body.includes("slipway:status"));
    expect(replies.map((body) => Object.keys(tableRows(body)))).toEqual([["staging", "prod"]]);
  }
  await story.say(open, "carol", "/status Pro*");
  expect(Object.keys(tableRows(story.lastComment(open)))).toEqual(["prod"]);
  await story.say(open, "carol", "/status qa");
  expect(story.lastComment(open)).toContain("There is no cluster `qa` here.");
  expect(story.github.issues().filter(isDashboard)).toEqual([]);
});

test("a failure on the state's lock offers /unlock too, as the outcome comment does", async () => {
  const story = await start();
  story.cloud.failNext("apply", { summary: "Error acquiring the state lock" });
  await story.run(story.github.merge(await story.approved(bump("2"))));
  const [name] = Object.entries(story.states()).find(([, state]) => state === "Failed");
  expect(story.row(name).waits).toMatch(new RegExp(`only if that lock is stale.*/retry ${name}.*/unlock ${name}`));
});
