import { describe, expect, test } from "vitest";
import { connect } from "./connect.ts";

test.each([
  {
    rule: "a server error is retried, with a longer wait each time",
    fault: { with: 503, times: 3 },
    waits: [1000, 2000, 4000],
  },
  { rule: "retry-after is honoured", fault: { with: "rate-limit", seconds: 42 }, waits: [42_000] },
  { rule: "the hourly limit ends by GitHub's clock", fault: { with: "quota", seconds: 600 }, waits: [601_000] },
  { rule: "a limit that names no time lasts a minute", fault: { with: 429 }, waits: [60_000] },
  {
    rule: "a limit that names no time and goes on is waited out for twice as long, up to eight minutes",
    fault: { with: 429, times: 5 },
    waits: [60_000, 120_000, 240_000, 480_000, 480_000],
  },
  { rule: "a dropped connection is tried again", fault: { with: "lost-reply" }, waits: [1000] },
  { rule: "half a reply is no reply", fault: { with: "cut-reply" }, waits: [1000] },
])("$rule", async ({ fault, waits }) => {
  const { github, forge, slept, timers } = await connect();
  github.fail(fault);
  expect(await forge.writers()).toEqual(["alice", "bob", "carol"]);
  expect(slept).toEqual(waits);
  expect(timers.size).toBe(0);
});

test("a wait for a rate limit is announced, and a short retry is not", async () => {
  const { github, another } = await connect();
  const said = [];
  github.fail({ with: 503 });
  github.fail({ with: "quota", seconds: 600 });
  await another({ log: (line) => said.push(line) }).writers();
  expect(said).toEqual(["GitHub's rate limit is reached. Waiting 601 s to list the collaborators."]);
});

test("a locked conversation is named with its fix", async () => {
  const { github, forge } = await connect();
  github.openIssue();
  github.fail({ with: "locked" });
  await expect(forge.createComment(1, "Hello")).rejects.toThrow(/comment on #1.*Unlock the conversation/);
});

test("a request that hangs is given up, and sent again", async () => {
  const { github, forge, timers } = await connect();
  github.fail({ with: () => new Promise(() => timers.forEach((fire) => fire())) });
  expect(await forge.defaultBranch()).toBe("main");
  expect(github.requests.map(({ status }) => status)).toEqual([undefined, 200]);
});

test.each([500, 409])("a persistent %i is an error, never an empty answer", async (status) => {
  const { github, forge } = await connect();
  github.fail({ with: status, times: Infinity });
  await expect(forge.pullOf(github.tip(), "main")).rejects.toThrow(`Server Error (${status})`);
  expect(github.requests).toHaveLength(status === 500 ? 7 : 1);
});

const writes = [
  {
    on: "issues/create-comment",
    write: (forge) => forge.createComment(1, "plan\n"),
    made: (github) => github.botComments(1),
  },
  {
    on: "issues/create",
    write: (forge) => forge.createIssue({ title: "Drift", body: "prod" }),
    made: (github) => github.issues(),
  },
  {
    on: "pulls/create",
    write: (forge) => forge.ensurePull({ head: "assets", base: "main", title: "Assets", body: "" }),
    made: (github) => github.pulls().slice(1),
  },
  {
    on: "repos/create-commit-status",
    write: (forge, github) => forge.setStatus(github.tip(), { state: "success", description: "Approved" }),
    made: (github) => github.statuses("main"),
  },
];

describe.each(writes)("$on makes one thing", ({ on, write, made }) => {
  test.each(["lost-reply", "cut-reply", "502-after", 502, "rate-limit", "too-quickly"])("after %s", async (fault) => {
    const { github, forge, slept } = await connect();
    github.openPull({ a: "1" });
    github.comment(1, "bob", "another comment");
    github.push({ a: "2" }, { branch: "assets" });
    github.fail({ on, with: fault });
    await write(forge, github);
    expect(made(github)).toHaveLength(1);
    expect(slept).toHaveLength(1);
  });
});

test("a write is not repeated while it is unknown whether it succeeded", async () => {
  const { github, forge } = await connect();
  github.openIssue();
  github.fail({ on: "issues/create-comment", with: "lost-reply" });
  github.fail({ on: "issues/list-comments", with: 500, times: Infinity });
  await expect(forge.createComment(1, "plan")).rejects.toThrow("transient error. Retry");
  expect(github.botComments(1)).toEqual(["plan"]);
});
