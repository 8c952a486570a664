import { existsSync, readdirSync, readFileSync, readlinkSync, statSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { ReadOnlyToken } from "../../../src/model/forge.ts";
import { openRemoteRepo } from "../../../src/system/git/remote.ts";
import { bareRemote, faultOn, serveGit } from "../../support/git-remote.ts";
import { commitFiles, git, GIT_ENV } from "../../support/git.ts";
import { tempDir, writeFiles } from "../../support/temp.ts";

const ODD = ["é ü/日本.tf", 'a"b\\c', "new\nline", "tab\there", "-dash", ":colon", " space "];
const filesOf = (files) => new Map(Object.entries(files).map(([path, text]) => [path, text && Buffer.from(text)]));
const request = (parent, files = { new: "new" }) => ({ branch: "main", parent, files: filesOf(files), message: "Add" });

async function setUp(files?) {
  const remote = await bareRemote(files);
  const options = await remote.options();
  return { ...remote, remote, dir: options.dir, repo: openRemoteRepo(options) };
}

describe("reading", () => {
  test("tips follow the remote, and a missing branch is none", async () => {
    const { repo, first, push } = await setUp();
    expect(await Promise.all([repo.tip("main"), repo.tip("main"), repo.tip("nope")])).toEqual([
      first,
      first,
      undefined,
    ]);
    const second = await push({ a: "a" });
    expect(await repo.tip("main")).toBe(second);
    await expect(repo.tip("ma*")).rejects.toThrow("cannot be the name of a git branch");
  });

  test("a remote that is not there is an error, never a missing branch", async () => {
    const { options, bare } = await bareRemote();
    await expect(openRemoteRepo({ ...(await options()), url: `${bare}-gone` }).tip("main")).rejects.toThrow(
      "Could not fetch",
    );
  });

  test("a tree has odd names, kinds and large files, and is one object", async () => {
    const big = Buffer.alloc(3_000_000, "\n\0x");
    const { repo, clone, push } = await setUp({ ...Object.fromEntries(ODD.map((p) => [p, p])), big, empty: "" });
    symlinkSync("big", join(clone, "link"));
    for (const byte of [0xfe, 0xff]) writeFileSync(Buffer.concat([Buffer.from(`${clone}/`), Buffer.of(byte)]), "x");
    const tip = await push({ "run.sh": "#!/bin/sh\n" });
    const [tree, again] = await Promise.all([repo.tree(tip), repo.tree(tip)]);
    expect(again).toBe(tree);
    expect(tree.files.size).toBe(ODD.length + 6);
    const [large, ...texts] = await Promise.all(["big", ...ODD, "empty", "link"].map((path) => tree.read(path)));
    expect(big.equals(large)).toBe(true);
    expect(texts.map(String)).toEqual([...ODD, "", "big"]);
    expect(["link", "run.sh", "big"].map((path) => tree.files.get(path).kind)).toEqual([
      "symlink",
      "executable",
      "file",
    ]);
    await expect(tree.read("nope")).rejects.toThrow("no file nope");
  });

  test("fetches a commit by ID, or says that it is gone", async () => {
    const { repo, first } = await setUp();
    expect(await Promise.all([first, "1".repeat(40), "0".repeat(40)].map(repo.fetchCommit))).toEqual([
      true,
      false,
      false,
    ]);
    expect(await repo.isAncestor("1".repeat(40), first)).toBe(false);
    await expect(repo.tree("1".repeat(40))).rejects.toThrow("no longer has");
  });

  test("history follows first parents, with both sides of a rename", async () => {
    const { repo, first, clone, push, publish } = await setUp({ old: "same\n" });
    const renamed = await push({ old: null, ":new\nname": "same\n" });
    git(clone, ["switch", "-qc", "side", first]);
    const side = await commitFiles(clone, { side: "s" });
    git(clone, ["switch", "-q", "-"]);
    git(clone, ["merge", "-q", "--no-edit", "side"]);
    const merge = publish();
    git(clone, ["commit", "-q", "--allow-empty", "-m", "Nothing"]);
    const tip = publish();
    const all = [
      { id: first, parents: [], paths: ["old"] },
      { id: renamed, parents: [first], paths: [":new\nname", "old"] },
      { id: merge, parents: [renamed, side], paths: ["side"] },
      { id: tip, parents: [merge], paths: [] },
    ];
    expect(await repo.history({ tip })).toEqual(all);
    expect(await repo.history({ since: first, tip, limit: 1 })).toEqual(all.slice(1));
    expect(await repo.history({ tip, limit: 2 })).toEqual(all.slice(2));
    expect([await repo.isAncestor(side, tip), await repo.isAncestor(tip, side)]).toEqual([true, false]);
  });

  test("a merge is the same everywhere, or names its conflicts", async () => {
    const { repo, remote, first, push } = await setUp({ "é a": "1\n" });
    const base = await push({ "é a": "2\n" });
    const fork = async (branch, files) => {
      git(remote.bare, ["branch", branch, first]);
      return (await repo.commit({ ...request(first, files), branch })).commit;
    };
    const head = await fork("clean", { b: "b" });
    const merged = await repo.merge(base, head);
    const elsewhere = openRemoteRepo({
      ...(await remote.options()),
      env: { ...GIT_ENV, TZ: "Asia/Tokyo", GIT_AUTHOR_NAME: "x" },
    });
    expect(await elsewhere.merge(base, head)).toEqual(merged);
    expect([...(await repo.tree(merged.commit)).files.keys()]).toEqual(["b", "é a"]);
    expect(existsSync(join((await repo.checkout(merged.commit, "pr")).dir, "b"))).toBe(true);
    expect(await repo.merge(base, await fork("clash", { "é a": "3\n" }))).toEqual({ conflicts: ["é a"] });
  });
});

describe("checkouts", () => {
  test("are clean, verbatim and at a fixed path, whatever the user's settings", async () => {
    const remote = await bareRemote({ "a.txt": "one\ntwo\n", "run.sh": "#!/bin/sh\n" });
    symlinkSync("a.txt", join(remote.clone, "link"));
    const tip = await remote.push({ ".gitattributes": "*.sh text eol=crlf\n" });
    const home = await tempDir();
    const hook = `#!/bin/sh\ntouch ${home}/ran\n`;
    await writeFiles(home, {
      ".gitconfig": `[core]\nautocrlf=true\nsymlinks=false\nhooksPath=${home}/hooks\n[url "/nowhere"]\ninsteadOf=${remote.bare}\n`,
      "hooks/post-index-change": hook,
      "hooks/reference-transaction": hook,
    });
    const env = { PATH: process.env.PATH, HOME: home, GIT_INDEX_FILE: join(home, "ran") };
    const options = { ...(await remote.options()), env };
    const { dir } = await openRemoteRepo(options).checkout(tip, "prod");
    await writeFiles(dir, { litter: "x", "a.txt": "changed" });
    const again = await openRemoteRepo(options).checkout(tip, "prod");
    expect(again.dir).toBe(join(options.dir, "work/prod"));
    expect(["a.txt", "run.sh"].map((path) => readFileSync(join(dir, path), "utf8"))).toEqual([
      "one\ntwo\n",
      "#!/bin/sh\n",
    ]);
    expect(readlinkSync(join(dir, "link"))).toBe("a.txt");
    expect([git(dir, ["status", "--porcelain"]), git(dir, ["rev-parse", "HEAD"])]).toEqual(["", tip]);
    expect(existsSync(join(home, "ran"))).toBe(false);
    await again.remove();
    expect(existsSync(dir)).toBe(false);
  });
});

describe("commits", () => {
  test("add, change and remove files, and keep modes", async () => {
    const { repo, first, bare } = await setUp({ "run.sh": "#!/bin/sh\n", gone: "x" });
    const files = { ...Object.fromEntries(ODD.map((p) => [p, p])), "run.sh": "#!/bin/bash\n", gone: null, never: null };
    const { commit } = await repo.commit(request(first, files));
    expect(git(bare, ["rev-parse", "main"])).toBe(commit);
    const tree = await repo.tree(commit);
    expect([...tree.files.keys()].sort()).toEqual([...ODD, "run.sh"].sort());
    expect(tree.files.get("run.sh").kind).toBe("executable");
    expect(await repo.commit(request(commit, files))).toEqual({ kind: "unchanged" });
    expect(git(bare, ["fsck", "--strict"])).toBe("");
  });

  test("make the trees that git would: in its order, and without a folder that was emptied", async () => {
    const start = { "a/x": "1", "a.b": "2", "gone/deep/y": "3", swap: "4" };
    const edits = { "a-b": "5", "a/z": "6".repeat(70_000), "gone/deep/y": null, swap: null, "swap/é": "7" };
    const { repo, first, bare, clone } = await setUp(start);
    const { commit } = await repo.commit(request(first, edits));
    await commitFiles(clone, { swap: null });
    const expected = await commitFiles(clone, Object.fromEntries(Object.entries(edits).filter(([p]) => p !== "swap")));
    expect(git(bare, ["rev-parse", `${commit}^{tree}`])).toBe(git(clone, ["rev-parse", `${expected}^{tree}`]));
  });

  test("a branch that advanced, was rewound or was deleted has moved", async () => {
    const { repo, first, bare, push } = await setUp();
    const second = await push({ a: "a" });
    expect(await repo.commit(request(first))).toEqual({ kind: "moved" });
    expect(await repo.commit(request(undefined))).toEqual({ kind: "moved" });
    git(bare, ["update-ref", "refs/heads/main", first]);
    expect(await repo.commit(request(second))).toEqual({ kind: "moved" });
    git(bare, ["update-ref", "-d", "refs/heads/main"]);
    expect(await repo.commit(request(first))).toEqual({ kind: "moved" });
  });

  test("a protected branch says why", async () => {
    const { repo, first, protect } = await setUp();
    await protect("main");
    expect(await repo.commit(request(first))).toEqual({ kind: "protected", reason: expect.stringContaining("GH006") });
  });

  test.each([
    ["file/below", "file is not a folder"],
    ["dir", "dir is a folder"],
    ["../up", "not a path inside"],
    [".GIT/config", "not a path inside"],
  ])("%s is refused", async (path, error) => {
    const { repo, first } = await setUp({ file: "x", "dir/a": "a" });
    await expect(repo.commit(request(first, { [path]: "x" }))).rejects.toThrow(error);
  });
});

describe("over HTTP", () => {
  const token = "ghs_notARealToken";
  async function served(more = {}) {
    const remote = await bareRemote();
    const server = await serveGit(remote.bare, token);
    const options = { ...(await remote.options()), url: server.url, token, ...more };
    return { ...remote, server, dir: options.dir, repo: openRemoteRepo(options) };
  }

  test("the token is in no argument and no file, and only in the calls that use the network", async () => {
    const spy = await tempDir();
    await writeFiles(spy, {
      git: `#!/bin/sh\necho "$* | $(env | grep -c Basic)" >> ${spy}/calls\nPATH='${process.env.PATH}' exec git "$@"\n`,
    });
    const { repo, dir } = await served({ env: { PATH: `${spy}:${process.env.PATH}`, GIT_SSL_CAPATH: spy } });
    const { commit } = await repo.commit(request(await repo.tip("main")));
    await repo.checkout(commit, "prod");
    const calls = readFileSync(join(spy, "calls"), "utf8").trim().split("\n");
    expect(calls.filter((call) => call.endsWith("| 1"))).toEqual(calls.filter((call) => / (fetch|push) /.test(call)));
    const files = readdirSync(dir, { recursive: true }).map((path) => join(dir, path));
    const texts = files.filter((path) => statSync(path).isFile()).map((path) => readFileSync(path, "utf8"));
    expect([...calls, ...texts].join()).not.toMatch(new RegExp(`${token}|${btoa(`x-access-token:${token}`)}`));
  });

  test("transient errors are retried, and one that persists is thrown", async () => {
    const { repo, server, first } = await served();
    server.fault = faultOn(/upload-pack/, 502, 3);
    expect(await repo.tip("main")).toBe(first);
    server.fault = faultOn(/POST .*receive-pack/, 503, 2);
    expect((await repo.commit(request(first))).kind).toBe("pushed");
    server.fault = () => 500;
    await expect(repo.tip("main")).rejects.toThrow(/Could not fetch.*500/);
    await expect(repo.fetchCommit("1".repeat(40))).rejects.toThrow("Could not fetch");
  });

  test("a push whose reply was lost is found, also under later commits", async () => {
    const { repo, server, first, bare, push } = await served();
    server.fault = faultOn(/POST .*receive-pack/, "lose");
    server.meanwhile = () => push({ later: "x" });
    expect(await repo.commit(request(first))).toEqual({ kind: "pushed", commit: git(bare, ["rev-parse", "main^"]) });
  });

  test("a token that may only read, or is wrong, fails at once", async () => {
    const { repo, server, first } = await served();
    server.fault = faultOn(/receive-pack/, 403, 99);
    await expect(repo.commit(request(first))).rejects.toThrow(ReadOnlyToken);
    expect(server.requests.filter((line) => line.includes("receive-pack"))).toHaveLength(1);
    await expect((await served({ token: "wrong" })).repo.tip("main")).rejects.toThrow("credentials");
  });
});
