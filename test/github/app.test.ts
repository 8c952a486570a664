import { expect, test } from "vitest";
import { createTokenMinter } from "../../src/github/app-installation.ts";
import { createAppToken } from "../../src/github/app-token.ts";
import { Outage } from "../../src/model/outage.ts";
import { openRemoteRepo } from "../../src/system/git/remote.ts";
import { GIT_ENV } from "../support/git.ts";
import { createApp, newAppKey } from "../support/github/apps.ts";
import { tempDir } from "../support/temp.ts";
import { connect, count } from "./connect.ts";

const NEEDS = { contents: "write", statuses: "write", actions: "read" };

/** A forge and a repository that share an App's tokens. This machine's time is `machine.now`. */
async function connectApp(settings = {}, login = {}) {
  const { github, another } = await connect();
  const app = createApp(github, settings);
  const machine = { now: github.now(), slept: [] };
  const clock = {
    now: () => machine.now,
    random: () => 0,
    async sleep(ms) {
      machine.slept.push(ms);
      machine.now += ms;
      github.advance(Math.floor(ms / 1000));
    },
    after: () => () => {},
  };
  const { apiUrl, owner, repo: name, cloneUrl: url } = github;
  const given = { id: String(app.id), privateKey: app.privateKey, ...login };
  const token = createAppToken(
    createTokenMinter({ apiUrl, owner, repo: name, clock, app: given, needs: NEEDS }),
    clock,
  );
  const repo = openRemoteRepo({ url, token, dir: await tempDir(), env: GIT_ENV, clock });
  return { github, app, machine, repo, forge: another({ token, clock }) };
}

test("requests share one token, which is replaced well before its hour ends", async () => {
  const { github, app, machine, forge } = await connectApp();
  github.openIssue();
  await Promise.all([forge.issue(1), forge.comments(1), forge.createComment(1, "Hello")]);
  expect(github.comments(1)).toMatchObject([{ author: app.login }]);
  expect(app.tokens).toHaveLength(1);

  github.advance(55 * 60);
  machine.now += 55 * 60_000;
  await forge.issue(1);
  expect(app.tokens).toHaveLength(2);
  expect(count(github, "apps/get-repo-installation")).toBe(1);
  expect(github.requests.filter(({ status }) => status === 401)).toEqual([]);
});

test("a token that ends unforeseen is replaced for REST, a fetch and half a push, and nothing is written twice", async () => {
  const { github, forge, repo } = await connectApp();
  github.openIssue();
  const endAt = (on) => github.fail({ on, with: () => github.advance(3600) });
  endAt("issues/create-comment");
  await forge.createComment(1, "Hello");
  expect(github.botComments(1)).toEqual(["Hello"]);

  endAt("git/fetch");
  const parent = await repo.tip("main");
  endAt("git/push");
  const pushed = await repo.commit({ branch: "main", parent, files: new Map([["a", Buffer.from("1")]]), message: "A" });
  expect(pushed).toEqual({ kind: "pushed", commit: github.tip() });
});

test.each([-3600, 120])("the client ID does too, on a machine whose clock is off by %i seconds", async (seconds) => {
  const { machine, forge } = await connectApp({}, { id: "Iv23liSlipway0000001" });
  machine.now += seconds * 1000;
  expect(await forge.defaultBranch()).toBe("main");
});

test("an outage while minting is waited out, and so is a new token that GitHub does not know yet", async () => {
  const { github, machine, forge } = await connectApp();
  github.fail({ on: "apps/create-installation-access-token", with: 503 });
  github.fail({ on: "repos/get", with: 401, times: 4 });
  expect(await forge.defaultBranch()).toBe("main");
  expect(machine.slept).toEqual([1000, 1000, 2000]);

  github.fail({ on: "pulls/get", with: 401, times: Infinity });
  await expect(forge.pull(1)).rejects.toThrow("GitHub refused 6 tokens in a row");
});

test.each([
  ["REST", ({ forge }) => forge.canWrite("bob")],
  ["a team", async ({ forge }) => (await forge.teamMembers("@acme/sre")).includes("bob")],
  ["git", async ({ repo, github }) => (await repo.tip("main")) === github.tip()],
])("a new token whose permissions have not arrived yet is waited for: %s", async (_, ask) => {
  const connected = await connectApp({ lagSeconds: 8 });
  connected.github.setTeam("@acme/sre", ["bob"]);
  expect(await ask(connected)).toBe(true);
  expect([connected.machine.slept, connected.app.tokens.length]).toEqual([[3000, 7000], 1]);
});

test("a 404 is believed only once the token is ten seconds old, and a rate limit is not cut short", async () => {
  const { github, machine, forge } = await connectApp();
  github.fail({ on: "repos/get", with: "rate-limit", seconds: 2 });
  await forge.defaultBranch();
  github.fail({ on: "repos/get-collaborator-permission-level", with: 404 });
  expect(await forge.canWrite("bob")).toBe(true);
  expect([await forge.canWrite("nobody"), await forge.canWrite("no-one")]).toEqual([false, false]);
  expect(machine.slept).toEqual([2000, 1000, 7000]);
});

test("a token is used to its end while no new one can be had, and then that is an outage", async () => {
  const { github, machine, forge, repo } = await connectApp();
  await forge.defaultBranch();
  github.fail({ on: "apps/create-installation-access-token", with: 503, times: Infinity });
  machine.now += 55 * 60_000;
  expect(await repo.tip("main")).toBe(github.tip());
  github.advance(3600);
  // Assets wait out an outage, and no other error.
  await expect(repo.tip("main")).rejects.toThrow(Outage);
});

test.each([
  ["is not installed on acme/infra. Choose", { installed: false }, {}],
  ["is suspended on acme. Unsuspend", { suspended: true }, {}],
  ["has no GitHub App with the ID 4242. Give app-id", {}, { id: "4242" }],
  ["does not accept app-private-key as a key of the App 123456", {}, { privateKey: newAppKey() }],
  [
    "lacks write access to contents, write access to commit statuses. Grant",
    { permissions: { contents: "read", actions: "write" } },
    {},
  ],
])("an App that cannot be used is named: %s", async (words, settings, login) => {
  const { machine, forge, repo } = await connectApp(settings, login);
  // A 404 here would otherwise mean "no such user".
  await expect(forge.canWrite("bob")).rejects.toThrow(words);
  await expect(repo.tip("main")).rejects.toThrow(words);
  expect(machine.slept).toEqual([]);
});

test("a github-token that has expired, or lacks a permission, is named by REST and by git", async () => {
  const { github, another } = await connect();
  github.openPull({ a: "1" });
  const issue = (more) => github.state.issueToken({ login: "other[bot]", readOnly: false, ...more });
  const clock = { now: () => github.now() };
  const token = issue({ expiresAt: github.state.now });
  const repo = openRemoteRepo({ url: github.cloneUrl, token, dir: await tempDir(), env: GIT_ENV, clock });
  for (const attempt of [() => another({ token }).pull(1), () => repo.tip("main")])
    await expect(attempt()).rejects.toThrow(/github-token.*has expired.*app-id and app-private-key/);

  const reader = issue({ permissions: { contents: "read", pull_requests: "read" } });
  const remote = openRemoteRepo({ url: github.cloneUrl, token: reader, dir: await tempDir(), env: GIT_ENV, clock });
  const files = new Map([["a", Buffer.from("1")]]);
  await expect(remote.commit({ branch: "main", parent: github.tip(), files, message: "A" })).rejects.toThrow(
    'Grant the token "contents: write"',
  );
  const forge = another({ token: reader });
  await expect(forge.createComment(1, "plan")).rejects.toMatchObject({
    findings: [{ fix: expect.stringMatching(/"issues: write" or "pull-requests: write".*App/) }],
  });
});
