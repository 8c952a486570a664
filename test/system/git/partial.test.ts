import { randomBytes } from "node:crypto";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { openRemoteRepo } from "../../../src/system/git/remote.ts";
import { importedCommit } from "../../support/fast-import.ts";
import { faultOn, hastyClock, serveGit } from "../../support/git-remote.ts";
import { git, GIT_ENV } from "../../support/git.ts";
import { tempDir } from "../../support/temp.ts";

/** Serves a history. Each commit is `[parents, files, time]`, and `ids[n]` is the ID of the nth. The last is `main`. */
async function serveHistory(commits, config = { "uploadpack.allowFilter": "true" }) {
  const bare = await tempDir();
  git(bare, ["init", "-q", "--bare", "--template="]);
  for (const setting of Object.entries(config)) git(bare, ["config", ...setting]);
  const script = commits.map(([parents, files, at], index) => {
    const commit = { ref: "refs/heads/main", mark: index + 1, parents: parents.map((n) => `:${n + 1}`), files, at };
    return `reset refs/heads/main\n${importedCommit(commit)}\nget-mark :${index + 1}\n`;
  });
  const ids = git(bare, ["fast-import", "--quiet"], { input: script.join("") }).split("\n");
  const server = await serveGit(bare, "token");
  const open = async (more = {}) =>
    openRemoteRepo({ url: server.url, token: "token", dir: await tempDir(), env: GIT_ENV, clock: hastyClock, ...more });
  return { bare, ids, server, open };
}

/** `count` commits, each on the one before, the first of them at `start`. */
const line = (start, count, parent = start - 1) =>
  Array.from({ length: count }, (_, n) => [[n === 0 ? parent : start + n - 1], { count: `${start + n}` }]);
const noise = (bytes) => randomBytes(bytes / 2).toString("hex");
const rows = (edit = {}) => Array.from({ length: 30 }, (_, n) => `${edit[n] ?? `row ${n}`}\n`).join("");

describe("a history that was cut short gives the answers of the whole", () => {
  test("for a branch that forked long ago", async () => {
    const { ids, open, server } = await serveHistory([[[], { a: "a" }], [[0], { b: "b" }], ...line(2, 400, 0)]);
    const [root, side, tip] = [ids[0], ids[1], ids.at(-1)];
    expect(await (await open()).mergeBase(tip, side)).toBe(root);
    expect(server.requests).toHaveLength(3);
    expect(await (await open()).isAncestor(ids[3], tip)).toBe(true);
    expect(await (await open()).isAncestor(side, tip)).toBe(false);
    expect(await (await open()).history({ since: ids[9], tip })).toHaveLength(392);
    const recent = await (await open()).history({ tip, limit: 32 });
    expect(recent[0]).toEqual({ id: ids.at(-32), parents: [ids.at(-33)], paths: ["count"] });
  });

  test("where an older common ancestor is in sight, and the best one is not", async () => {
    // Both sides merge in the commit 1, which is right behind them. The commit 2 is a hundred commits away.
    const start = [[[], { a: "a" }], [[0]], [[1]], ...line(3, 100), ...line(103, 100, 2)];
    const { ids, open } = await serveHistory([...start, [[102, 1]], [[202, 1]]]);
    expect(await (await open()).mergeBase(ids[203], ids[204])).toBe(ids[2]);
  });

  test("where the tip's first parents were merged into `since` long ago", async () => {
    const { ids, open } = await serveHistory([[[], { a: "a" }], [[0]], ...line(2, 100), [[0, 101]], [[1, 102]]]);
    expect((await (await open()).history({ since: ids[102], tip: ids[103] })).map(({ id }) => id)).toEqual([ids[103]]);
  });

  test.each([1, 2])("for the random history %i, in a store that earlier questions have left ragged", async (seed) => {
    const below = (limit) => (seed = (seed * 48_271) % 2_147_483_647) % limit;
    const near = (index, reach) => Math.max(0, index - 1 - below(reach));
    const commits = Array.from({ length: 1500 }, (_, index) => [
      index === 0 ? [] : [...new Set([near(index, 3), ...(below(8) === 0 ? [near(index, below(20) ? 9 : 300)] : [])])],
      { [`file${below(9)}`]: `${index}` },
    ]);
    const { bare, ids, open } = await serveHistory(commits);
    let repo;
    for (let question = 0; question < 12; question++) {
      if (question % 4 === 0) repo = await open();
      const newer = 500 + below(1000);
      const [one, other] = [ids[near(newer, below(2) ? 40 : 500)], ids[newer]];
      const bases = git(bare, ["merge-base", "--all", one, other]).split("\n");
      if (question % 3 === 0) expect(bases).toContain(await repo.mergeBase(one, other));
      else if (question % 3 === 1) expect(await repo.isAncestor(one, other)).toBe(bases.includes(one));
      else {
        const listed = (await repo.history({ since: one, tip: other })).map(({ id }) => id);
        expect(listed.join("\n")).toBe(git(bare, ["rev-list", "--first-parent", "--reverse", other, `^${one}`]));
      }
    }
  });

  test("or none at all, when the rest cannot be fetched", async () => {
    const { ids, open, server } = await serveHistory([[[], { a: "a" }], ...line(1, 100)]);
    const repo = await open();
    await Promise.all([ids[1], ids[100]].map(repo.fetchCommit));
    server.fault = () => 503;
    await expect(repo.isAncestor(ids[1], ids[100])).rejects.toThrow("Could not fetch");
  });
});

describe("files", () => {
  const many = Object.fromEntries(Array.from({ length: 6000 }, (_, n) => [`d${n % 50}/f${n}`, noise(400)]));

  test("of a large repository come when they are read, together, and all for a checkout", async () => {
    const { ids, open, server } = await serveHistory([[[], many]]);
    const repo = await open();
    const tree = await repo.tree(await repo.tip("main"));
    const paths = ["d1/f1", "d2/f2", "d3/f3"];
    expect((await Promise.all(paths.map((path) => tree.read(path)))).map(String)).toEqual(paths.map((p) => many[p]));
    expect(server.requests).toHaveLength(3);
    const before = server.bytes;
    const { dir } = await repo.checkout(ids[0], "prod");
    expect(server.requests).toHaveLength(4);
    expect(before).toBeLessThan(server.bytes / 5);
    expect(git(dir, ["status", "--porcelain"])).toBe("");
    expect(readFileSync(join(dir, "d49/f5999"), "utf8")).toBe(many["d49/f5999"]);
  });

  test("of a large repository are kept once for all its commits, and a file's versions come together", async () => {
    const { ids, open, server } = await serveHistory([[[], many], ...line(1, 20)]);
    const repo = await open();
    const tip = await repo.tree(ids[20]);
    for (const [index, { id }] of (await repo.history({ since: ids[0], tip: ids[20] })).entries()) {
      const tree = await repo.tree(id);
      expect([String(await tree.read("count")), (tree.derived?.from ?? tree) === tip]).toEqual([`${index + 1}`, true]);
    }
    expect(server.requests).toHaveLength(2);
  });

  test("of a small one come at once, but for the large ones, and a checkout has no history", async () => {
    const files = { a: "a", b: "b", large: noise(400_000) };
    const { ids, open, server } = await serveHistory([[[], files], ...line(1, 2)]);
    const repo = await open();
    for (const id of ids.toReversed()) expect(String(await (await repo.tree(id)).read("b"))).toBe("b");
    expect([server.requests.length, server.bytes < 10_000]).toEqual([2, true]);
    const { dir } = await repo.checkout(ids[2], "prod");
    expect([readFileSync(join(dir, "large"), "utf8"), git(dir, ["rev-list", "HEAD"])]).toEqual([files.large, ids[2]]);
  });

  test("a merge fetches those that it needs: edited on both sides, renamed, or behind two merge bases", async () => {
    const { ids, open, bare } = await serveHistory([
      [[], { both: rows(), old: rows({ 9: "old" }) }],
      [[0], { both: rows({ 1: "left" }), old: null, new: rows({ 9: "old", 2: "moved" }) }],
      [[0], { both: rows({ 20: "right" }), old: rows({ 9: "old", 25: "edited" }) }],
      [[1, 2], { both: rows({ 1: "left", 20: "right", 10: "three" }) }],
      [[2, 1], { both: rows({ 1: "left", 20: "right", 28: "four" }) }],
      [[0], { both: rows({ 1: "clash" }) }],
    ]);
    const whole = await open({ url: bare });
    for (const pair of [
      [1, 2],
      [3, 4],
      [1, 5],
    ]) {
      const commits = pair.map((index) => ids[index]);
      expect(await (await open()).merge(...commits)).toEqual(await whole.merge(...commits));
    }
  });

  test("a commit is pushed in one request, on a parent with a file that was never fetched", async () => {
    const { ids, open, server, bare } = await serveHistory([[[], { "d/b": noise(100_000) }], ...line(1, 50)]);
    const files = new Map([["d/c", Buffer.from(noise(300_000))]]);
    const { commit } = await (await open()).commit({ branch: "main", parent: ids[50], files, message: "Add" });
    expect(server.requests.filter((one) => one.includes("receive-pack"))).toEqual(["POST /git-receive-pack"]);
    expect(git(bare, ["rev-parse", "main"])).toBe(commit);
    git(bare, ["fsck", "--strict"]);
  });
});

describe("servers", () => {
  const history = [[[], { a: "a" }], ...line(1, 40)];

  test.each([
    ["allows no filter", {}],
    ["allows other filters", { "uploadpack.allowFilter": "true", "uploadpackfilter.allow": "false" }],
    ["allows only blob:none", { "uploadpack.allowFilter": "true", "uploadpackfilter.blob:limit.allow": "false" }],
    ["speaks no version 2", { "uploadpack.allowAnySHA1InWant": "true" }, false],
  ])("one that %s gives the same", async (_, config, speaksVersion2 = true) => {
    const { ids, open, server } = await serveHistory(history, config);
    server.speaksVersion2 = speaksVersion2;
    const repo = await open({ clock: { ...hastyClock, sleep: () => expect.unreachable() } });
    const tip = await repo.tip("main");
    expect(String(await (await repo.tree(tip)).read("a"))).toBe("a");
    expect(await repo.history({ since: ids[1], tip })).toHaveLength(39);
    const files = new Map([["b", Buffer.from("b")]]);
    expect((await repo.commit({ branch: "main", parent: tip, files, message: "Add" })).kind).toBe("pushed");
  });

  test("a push that the server does not take without asking first is left to git", async () => {
    const { ids, open, server } = await serveHistory(history);
    server.fault = faultOn(/POST .*receive-pack/, 400);
    const request = { branch: "main", parent: ids[40], files: new Map([["b", Buffer.from("b")]]), message: "Add" };
    expect((await (await open()).commit(request)).kind).toBe("pushed");
  });

  test("a reply that ends early is no shorter list, and a commit that is gone spoils no other's fetch", async () => {
    const { ids, open, server } = await serveHistory(history);
    const repo = await open();
    server.fault = faultOn(/POST/, "cut", 6);
    await expect(repo.tip("nope")).rejects.toThrow("Could not fetch");
    server.fault = faultOn(/POST/, "cut");
    expect(await Promise.all([ids[40], "1".repeat(40)].map(repo.fetchCommit))).toEqual([true, false]);
  });

  test("the server itself refuses to move a branch that advanced, was rewound or was deleted", async () => {
    const { ids, open, bare } = await serveHistory(history);
    const repo = await open();
    const files = new Map([["b", Buffer.from("b")]]);
    const commitOn = (parent) => repo.commit({ branch: "main", parent, files, message: "Add" });
    const outcomes = [await commitOn(ids[39]), await commitOn(undefined)];
    git(bare, ["update-ref", "refs/heads/main", ids[39]]);
    outcomes.push(await commitOn(ids[40]));
    git(bare, ["update-ref", "-d", "refs/heads/main"]);
    outcomes.push(await commitOn(ids[39]));
    expect(outcomes).toEqual(Array(4).fill({ kind: "moved" }));
  });
});
