import { describe, expect, test } from "vitest";
import { ReadOnlyToken } from "../../src/model/forge.ts";
import { Problem } from "../../src/model/problem.ts";
import { connect, count } from "./connect.ts";

describe("pull requests", () => {
  test("are open, merged or closed, with lower-case authors", async () => {
    const { github, forge } = await connect();
    github.openPull({ a: "1" }, { by: "Mallory", fork: true });
    github.openPull({ b: "1" });
    github.addLabel(1, "size/S");
    const head = github.tip("refs/pull/1/head");
    expect(await forge.pull(1)).toEqual({
      number: 1,
      state: "open",
      author: "mallory",
      head,
      baseBranch: "main",
      fork: true,
      labels: ["size/S"],
      commentCount: 0,
    });
    github.close(1);
    github.merge(2);
    expect([await forge.pull(1), await forge.pull(2)]).toMatchObject([
      { state: "closed" },
      { state: "merged", fork: false },
    ]);
  });

  test.each(["merge", "squash", "rebase"])("are found for every commit that a %s brought", async (method) => {
    const { github, forge } = await connect();
    github.openPull({ a: "1" });
    github.pushToPull(1, { b: "1" });
    const direct = github.push({ c: "1" }).sha;
    github.merge(1, { method });
    const brought = github.log(`${direct}..main`);
    expect(brought).toHaveLength(method === "rebase" ? 2 : 1);
    for (const { id } of brought) expect(await forge.pullOf(id, "main")).toMatchObject({ number: 1, state: "merged" });
    expect(await forge.pullOf(direct, "main")).toBeUndefined();
  });

  test("do not count when open, merged elsewhere, or not yet known", async () => {
    const { github, forge } = await connect();
    github.push({ a: "1" }, { branch: "release" });
    github.openPull({ b: "1" }, { base: "release" });
    expect(await forge.pullOf(github.tip("change-1"), "release")).toBeUndefined();
    const { sha } = github.merge(1);
    expect(await forge.pullOf(sha, "main")).toBeUndefined();
    expect(await forge.pullOf(sha, "main", { orElsewhere: true })).toMatchObject({ number: 1, baseBranch: "release" });
    github.delayPullOf();
    expect(await forge.pullOf(sha, "release")).toBeUndefined();
    expect(await forge.pullOf(sha, "release")).toMatchObject({ number: 1 });
  });

  test("are opened once, also when another run opens one first", async () => {
    const { github, forge } = await connect();
    const pull = { head: "assets", base: "main", title: "Assets", body: "New assets" };
    github.openPull({ a: "1" }, { by: "mallory", fork: true, branch: "assets" });
    github.push({ a: "2" }, { branch: "assets" });
    github.fail({ on: "pulls/create", with: () => forge.ensurePull(pull) });
    expect([await forge.ensurePull(pull), await forge.ensurePull(pull)]).toEqual([2, 2]);
    expect(github.pulls()).toHaveLength(2);
    await expect(forge.ensurePull({ ...pull, head: "nowhere" })).rejects.toThrow("head is invalid");
  });
});

test("a closed issue is opened again, and keeps what is not given", async () => {
  const { github, forge } = await connect();
  const { number } = await forge.createIssue({ title: "Old", body: "Text" });
  await forge.closeIssue(number);
  await forge.editIssue(number, { title: "New" });
  expect(github.issues()).toMatchObject([{ open: false, title: "New", body: "Text" }]);
  await forge.editIssue(number, { open: true });
  expect(github.issues()).toMatchObject([{ open: true, title: "New", body: "Text" }]);
});

test("pushes are newest first, with who pushed", async () => {
  const { github, forge } = await connect();
  const start = github.tip();
  const { sha } = github.push({ a: "1" }, { by: "Dana" });
  github.push({ b: "1" }, { branch: "other" });
  github.forcePush(start, { by: "bob" });
  expect(await forge.pushes("main")).toEqual([
    { before: sha, after: start, by: "bob" },
    { before: start, after: sha, by: "dana" },
    { before: "0".repeat(40), after: start, by: "alice" },
  ]);
});

test("the default branch is asked for once, unless it is given", async () => {
  const { github, forge, another } = await connect({ defaultBranch: "trunk" });
  expect([await forge.defaultBranch(), await forge.defaultBranch()]).toEqual(["trunk", "trunk"]);
  expect(await another({ defaultBranch: "given" }).defaultBranch()).toBe("given");
  expect(github.requests).toHaveLength(1);
});

describe("comments", () => {
  test("carry the server's times, through an edit", async () => {
    const { github, forge } = await connect();
    github.openIssue();
    github.advance(86_400);
    const made = await forge.createComment(1, "plan");
    expect(made).toMatchObject({
      author: "github-actions[bot]",
      bot: true,
      createdAt: github.now(),
      updatedAt: github.now(),
    });
    github.advance(60);
    expect(await forge.editComment(made.id, "new plan")).toEqual({
      ...made,
      body: "new plan",
      updatedAt: github.now(),
    });
  });

  test("are read to the last page", async () => {
    const { github, forge } = await connect();
    github.openIssue();
    const bodies = Array.from({ length: 205 }, (_, i) => `comment ${i}`);
    for (const body of bodies) github.state.addComment(1, "bob", body);
    github.fail({ on: "issues/list-comments", with: 502, skip: 1 });
    expect((await forge.comments(1)).map(({ body }) => body)).toEqual(bodies);
    expect(count(github, "issues/list-comments")).toBe(4);
  });

  test("take one reaction of a kind, and may be gone", async () => {
    const { github, forge } = await connect();
    github.openIssue();
    const { id } = github.comment(1, "bob", "/help");
    await forge.react(id, "+1");
    await forge.react(id, "+1");
    expect(github.reactions(id)).toEqual(["+1"]);
    await forge.deleteComment(id);
    await forge.deleteComment(id);
    await forge.react(id, "eyes");
    expect(await forge.editComment(id, "text")).toBeUndefined();
    expect(await forge.comments(1)).toEqual([]);
  });

  test("of a missing thread are an error, not an empty list", async () => {
    const { forge } = await connect();
    await expect(forge.comments(7)).rejects.toThrow("Could not read the comments of #7 on GitHub: Not Found (404).");
  });
});

test("reviews are the submitted ones, in the order of submission", async () => {
  const { github, forge } = await connect();
  github.openPull({ a: "1" });
  github.review(1, "carol", "changes_requested");
  github.dismissReview(github.review(1, "bob").id);
  github.review(1, "dana", "pending");
  github.review(1, "lint[bot]", "commented");
  github.review(1, "bob");
  github.state.pull(1).pull.reviews[0].submittedAt += 60;
  expect((await forge.reviews(1)).map(({ author, state, bot }) => [author, state, bot])).toEqual([
    ["bob", "dismissed", false],
    ["lint[bot]", "commented", true],
    ["bob", "approved", false],
    ["carol", "changes-requested", false],
  ]);
});

test("a status is cut to what GitHub takes", async () => {
  const { github, forge } = await connect();
  await forge.setStatus(github.tip(), { state: "pending", description: `🚢${"x".repeat(200)}`, url: github.serverUrl });
  expect(github.gate("main")).toMatchObject({
    state: "pending",
    description: `\ufffd${"x".repeat(138)}…`,
    url: github.serverUrl,
  });
});

test("labels come and go, whether or not they are there", async () => {
  const { github, forge } = await connect();
  github.openPull({ a: "1" });
  await forge.label(1, { add: ["size/XS", "do-not-merge/hold"], remove: ["lgtm"] });
  await forge.label(1, { add: [], remove: ["do-not-merge/hold"] });
  expect(github.labels(1)).toEqual(["size/XS"]);
});

test("the open issues of bots are listed, and neither people's nor pull requests", async () => {
  const { github, forge } = await connect();
  github.openIssue();
  github.openPull({ a: "1" }, { by: "renovate[bot]" });
  await forge.closeIssue((await forge.createIssue({ title: "Old", body: "staging" })).number);
  await forge.createIssue({ title: "Drift", body: "prod" });
  expect(await forge.botIssues()).toEqual([{ number: 4, open: true, body: "prod", createdAt: github.now() }]);
});

test("an issue is opened, read and closed", async () => {
  const { forge } = await connect();
  expect(await forge.createIssue({ title: "Drift", body: "prod" })).toEqual({ number: 1, open: true, body: "prod" });
  await forge.closeIssue(1);
  expect(await forge.issue(1)).toEqual({ number: 1, open: false, body: "prod" });
});

describe("permissions", () => {
  const users = { Ada: "admin", max: "maintain", wes: "write", tia: "triage", rex: "read", out: "none" };

  test("write access is admin, maintain or write", async () => {
    const { forge } = await connect({ users });
    const logins = [...Object.keys(users), "nobody", "github-actions[bot]"];
    const answers = await Promise.all(logins.map((login) => forge.canWrite(login)));
    expect(logins.filter((_, i) => answers[i])).toEqual(["Ada", "max", "wes"]);
    expect(await forge.writers()).toEqual(["ada", "max", "wes"]);
  });

  test("only a user's own repository lists all its writers", async () => {
    const [own, organisations] = [await connect(), await connect({ personal: false })];
    expect(await own.forge.isPersonalRepository()).toBe(true);
    expect(await organisations.forge.isPersonalRepository()).toBe(false);
    expect([await organisations.forge.canWrite("bob"), await organisations.forge.writers()]).toEqual([true, []]);
  });

  test("an answer is cached, and a failure is not", async () => {
    const { github, forge } = await connect({ users });
    github.fail({ with: 401 });
    await expect(forge.canWrite("ada")).rejects.toThrow(Problem);
    expect(await Promise.all([forge.canWrite("ada"), forge.canWrite("ADA")])).toEqual([true, true]);
    expect(github.requests).toHaveLength(2);
  });

  test("a team is unreadable when hidden or unknown, but not when GitHub is down or busy", async () => {
    const { github, forge } = await connect();
    github.setTeam("@acme/sre", ["Dana", "bob"]);
    github.setTeam("@acme/secret", ["bob"], { readable: false });
    expect([await forge.teamMembers("@acme/secret"), await forge.teamMembers("@acme/none")]).toEqual([
      "unreadable",
      "unreadable",
    ]);
    for (const fault of [503, "rate-limit"]) {
      github.fail({ with: fault, times: 7 });
      await expect(forge.teamMembers("@acme/sre")).rejects.toThrow("transient error. Retry");
    }
    expect(await forge.teamMembers("@Acme/SRE")).toEqual(["dana", "bob"]);
  });

  test("a token that may not write is told apart, and not retried", async () => {
    const { github, another } = await connect();
    github.openPull({ a: "1" });
    const forge = another({ token: github.readOnlyToken });
    await expect(forge.createComment(1, "plan")).rejects.toThrow(ReadOnlyToken);
    await expect(forge.label(1, { add: [], remove: ["lgtm"] })).rejects.toThrow(ReadOnlyToken);
    expect(github.requests).toHaveLength(2);
    await expect(another({ token: "expired" }).pull(1)).rejects.toThrow(
      'Bad credentials (401). Give the "github-token"',
    );
  });
});

test("an attempt has ended only when GitHub says so", async () => {
  const { github, forge } = await connect();
  const first = github.startRun();
  github.endRun(first, "cancelled");
  const second = github.startRun(undefined, first);
  expect([await forge.hasEnded(first), await forge.hasEnded(second)]).toEqual([true, false]);
  await expect(forge.hasEnded({ run: 1, attempt: 1 })).rejects.toThrow("Not Found");
});

describe("a read that is repeated", () => {
  const statuses = (github) => github.requests.map(({ status }) => status);

  test("is answered with 304 until something changes", async () => {
    const { github, forge } = await connect();
    github.openPull({ a: "1" });
    github.comment(1, "bob", "/approve");
    expect(await forge.comments(1)).toEqual(await forge.comments(1));
    github.comment(1, "bob", "/hold");
    expect((await forge.comments(1)).map(({ body }) => body)).toEqual(["/approve", "/hold"]);
    expect(statuses(github)).toEqual([200, 304, 200]);
  });

  test("finds a comment that starts a new page, and goes on past a page that has not changed", async () => {
    const { github, forge } = await connect();
    github.openPull({ a: "1" });
    for (let index = 0; index < 100; index++) github.comment(1, "bob", "Text");
    await forge.comments(1);
    github.comment(1, "bob", "/hold");
    for (let round = 0; round < 2; round++) expect((await forge.comments(1)).at(-1).body).toBe("/hold");
    expect(statuses(github)).toEqual([200, 200, 200, 304, 304]);
  });
});

test("the open pull requests and the newest comments take one request each", async () => {
  const { github, forge } = await connect();
  for (const path of ["a", "b"]) github.comment(github.openPull({ [path]: "1" }).number, "bob", path);
  github.close(1);
  expect(await forge.activePulls()).toEqual([2]);
  expect(await forge.newestComments()).toMatchObject([
    { thread: 2, body: "b" },
    { thread: 1, body: "a" },
  ]);
  expect(github.requests).toHaveLength(2);
});
