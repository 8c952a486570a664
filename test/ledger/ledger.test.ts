import { execFile, spawnSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { describe, expect, test, vi } from "vitest";
import { branchLedger } from "../../src/ledger/branch.ts";
import { LEDGER_BRANCH } from "../../src/model/branches.ts";
import { localLedger } from "../../src/ledger/local.ts";
import { encode } from "../../src/ledger/encoding.ts";
import { CLUSTERS, THREADS } from "../../src/ledger/schema.ts";
import { ReadOnlyToken } from "../../src/model/forge.ts";
import { Problem } from "../../src/model/problem.ts";
import { newClusterRecord } from "../../src/state/cluster.ts";
import { newThreadRecord } from "../../src/state/thread.ts";
import { systemClock } from "../../src/system/clock.ts";
import { openRemoteRepo } from "../../src/system/git/remote.ts";
import { bareRemote, faultOn, serveGit } from "../support/git-remote.ts";
import { git } from "../support/git.ts";
import { tempDir, writeFiles } from "../support/temp.ts";

const count = (ledger, name = "prod") =>
  ledger.update("Count", (snapshot) => {
    const record = snapshot.cluster(name) ?? newClusterRecord(name);
    return { write: { clusters: [{ ...record, seq: record.seq + 1 }] }, result: record.seq + 1 };
  });
const upTo = (length) => Array.from({ length }, (_, index) => index + 1);
const sorted = (numbers) => numbers.toSorted((a, b) => a - b);

async function onBranch() {
  const remote = await bareRemote();
  const repo = openRemoteRepo(await remote.options());
  return {
    ...remote,
    open: async (more = {}) => branchLedger({ ...(await remote.options()), ...more }),
    async writeRaw(texts) {
      const files = new Map(Object.entries(texts).map(([path, text]) => [path, Buffer.from(text)]));
      await repo.commit({ branch: LEDGER_BRANCH, parent: await repo.tip(LEDGER_BRANCH), files, message: "Edit" });
    },
    stored: (path) => git(remote.bare, ["show", `${LEDGER_BRANCH}:${path}`]),
    commits: () => Number(git(remote.bare, ["rev-list", "--count", LEDGER_BRANCH])),
  };
}

async function inGitDir() {
  const gitDir = await tempDir();
  return {
    open: async () => localLedger(gitDir),
    writeRaw: (texts) => writeFiles(join(gitDir, "slipway/ledger"), texts),
    stored: (path) => readFileSync(join(gitDir, "slipway/ledger", path), "utf8"),
  };
}

describe.each([
  { kind: "on a branch", setUp: onBranch },
  { kind: "in the git directory", setUp: inGitDir },
])("a ledger $kind", ({ setUp }) => {
  test("keeps and forgets records, and hands them out frozen", async () => {
    const { open } = await setUp();
    const ledger = await open();
    await ledger.update("Nothing", () => ({ write: {}, result: 0 }));
    expect((await ledger.read()).exists).toBe(false);
    const thread = newThreadRecord(1234, "pull", ["ann"]);
    await ledger.update("Add", () => ({
      write: { clusters: ["é/b", "old"].map(newClusterRecord), threads: [thread] },
      result: 0,
    }));
    const before = await ledger.read();
    await ledger.update("Rename", () => ({
      write: { clusters: [newClusterRecord("new")], forget: ["old", "never"] },
      result: 0,
    }));
    const snapshot = await (await open()).read();
    expect([snapshot.exists, snapshot.clusterNames(), snapshot.thread(1234), snapshot.thread(1)]).toEqual([
      true,
      ["new", "é/b"],
      thread,
      undefined,
    ]);
    expect(before.cluster("old")).toEqual(newClusterRecord("old"));
    expect(() => snapshot.thread(1234).authors.push("bob")).toThrow(TypeError);
  });

  test.each(["{", '{"version":2}'])("the file %s stops its cluster alone, and is never overwritten", async (text) => {
    const { open, writeRaw, stored } = await setUp();
    await writeRaw({ "clusters/prod.json": text });
    const ledger = await open();
    expect(await count(ledger, "staging")).toBe(1);
    await expect(count(ledger)).rejects.toThrow(Problem);
    for (const write of [{ clusters: [newClusterRecord("prod")] }, { forget: ["prod"] }]) {
      await expect(ledger.update("Blind", () => ({ write, result: 0 }))).rejects.toThrow("clusters/prod.json");
    }
    expect(stored("clusters/prod.json")).toBe(text);
    await writeRaw({ "clusters/prod.json": encode(CLUSTERS, newClusterRecord("prod")) });
    expect(await count(ledger)).toBe(1);
  });

  test("updates of one process take turns, and a decision to write nothing sees the latest", async () => {
    const { open } = await setUp();
    const ledger = await open();
    expect(await Promise.all(upTo(5).map(() => count(ledger)))).toEqual(upTo(5));
    await count(await open());
    expect(await ledger.update("Look", (snapshot) => ({ result: snapshot.cluster("prod").seq }))).toBe(6);
    await count(await open());
    expect(await count(ledger)).toBe(8);
  });
});

describe("the branch", () => {
  test("50 concurrent writers lose no record", async () => {
    const { open, commits } = await onBranch();
    // With one time for all, equal decisions would make equal commits.
    const writers = await Promise.all(upTo(50).map(() => open({ clock: { ...systemClock, now: () => 1e12 } })));
    expect(sorted(await Promise.all(writers.map((ledger) => count(ledger))))).toEqual(upTo(50));
    expect([(await writers[0].read()).cluster("prod").seq, commits()]).toEqual([50, 50]);
  });

  test("a write that changes nothing makes no commit", async () => {
    const { open, commits } = await onBranch();
    const ledger = await open();
    await count(ledger);
    await ledger.update("Same", () => ({
      write: { clusters: [{ ...newClusterRecord("prod"), seq: 1, lock: undefined }] },
      result: 0,
    }));
    expect(commits()).toBe(1);
  });

  test("once deleted, it reads as missing and does not come back from a cache", async () => {
    const { open, bare } = await onBranch();
    const [reader, writer] = [await open(), await open()];
    await count(reader);
    await count(writer);
    git(bare, ["update-ref", "-d", `refs/heads/${LEDGER_BRANCH}`]);
    expect((await reader.read()).exists).toBe(false);
    expect(await count(writer)).toBe(1);
  });

  test("a lost reply never applies a decision twice, also when others write before it is found out", async () => {
    const { open, bare, commits } = await onBranch();
    const other = await open();
    await count(other);
    await count(other);
    const server = await serveGit(bare, "token");
    server.fault = faultOn(/POST .*receive-pack/, "lose");
    server.meanwhile = () => Promise.all([count(other), count(other)]);
    expect(await count(await open({ url: server.url, token: "token" }))).toBe(3);
    expect(commits()).toBe(5);
  });

  test("a second write needs no fetch, and a token without rights is told apart from a rule", async () => {
    const { open, bare, protect } = await onBranch();
    const server = await serveGit(bare, "token");
    const ledger = await open({ url: server.url, token: "token" });
    await count(ledger);
    server.requests.length = 0;
    await count(ledger);
    expect(server.requests.join()).not.toContain("upload-pack");
    server.fault = faultOn(/receive-pack/, 403);
    await expect(count(ledger)).rejects.toThrow(ReadOnlyToken);
    await protect("*");
    await expect(count(ledger)).rejects.toThrow("Exempt slipway/ledger");
  });

  test("with no token, the user's configuration reaches the remote, and the user's hooks do not run", async () => {
    const { open, bare } = await onBranch();
    const home = await tempDir();
    await writeFiles(home, {
      ".gitconfig": `[url "${bare}"]\ninsteadOf=/alias\n[core]\nhooksPath=${home}\n[push]\ngpgSign=true\n`,
      "pre-push": "#!/bin/sh\nexit 1\n",
    });
    expect(await count(await open({ url: "/alias", env: { PATH: process.env.PATH, HOME: home } }))).toBe(1);
  });

  test("a pruned thread is fetched from the log, and no fetch brings more than one commit, also after a 502", async () => {
    const { open, bare } = await onBranch();
    const [first, watcher] = [await open(), await open()];
    const threads = upTo(3).map((number) => newThreadRecord(number, "pull", ["ann"]));
    await count(first);
    await first.update("Add", () => ({ write: { threads }, result: 0 }));
    (await watcher.read()).thread(2);
    await (await open()).update("Prune", () => ({ write: { prune: [1, 2] }, result: 0 }));
    await count(first);
    expect(git(bare, ["ls-tree", "-r", "--name-only", LEDGER_BRANCH, "threads"])).toBe("threads/0/3.json");
    expect((await watcher.read()).thread(2)).toEqual(threads[1]);

    const server = await serveGit(bare, "token");
    server.fault = faultOn(/upload-pack/, 502);
    const dir = await tempDir();
    const late = await open({ url: server.url, token: "token", dir });
    const commits = () =>
      git(join(dir, "ledger.git"), ["cat-file", "--batch-all-objects", "--batch-check"]).match(/ commit /g).length;
    await late.read();
    expect(commits()).toBe(1);
    late.follow([1]);
    expect([(await late.read()).thread(1), commits()]).toEqual([threads[0], 2]);
    expect(await count(late)).toBe(3);
  });

  test("of thousands of threads, only those that are asked for are parsed", async () => {
    const { open, writeRaw } = await onBranch();
    await writeRaw(
      Object.fromEntries(upTo(3000).map((n) => [THREADS.pathOf(n), encode(THREADS, newThreadRecord(n, "pull", []))])),
    );
    const ledger = await open();
    const parse = vi.spyOn(JSON, "parse");
    const snapshot = await ledger.read();
    const numbers = [snapshot.thread(1500).number, snapshot.thread(1500).number];
    const parsed = parse.mock.calls.filter(([text]) => text.includes("seenComments")).length;
    parse.mockRestore();
    expect([numbers, parsed]).toEqual([[1500, 1500], 1]);
  });
});

test("processes share the local ledger, after one that died holding its lock", async () => {
  const gitDir = await tempDir();
  const node = (code) => [
    ...["--import", "tsx", "--input-type=module", "--eval"],
    `import { localLedger } from "${new URL("../../src/ledger/local.ts", import.meta.url)}";
     const ledger = localLedger(${JSON.stringify(gitDir)}); ${code}`,
  ];
  await count(localLedger(gitDir));
  expect(spawnSync(process.execPath, node(`await ledger.update("Die", () => process.exit(7));`)).status).toBe(7);
  const work = `for (let n = 0; n < 50; n++) await ledger.update("Count", (snapshot) =>
    ({ write: { clusters: [{ ...snapshot.cluster("prod"), seq: snapshot.cluster("prod").seq + 1 }] } }));`;
  await Promise.all(upTo(4).map(() => promisify(execFile)(process.execPath, node(work))));
  expect(await count(localLedger(gitDir))).toBe(202);
});
