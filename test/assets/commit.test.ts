import { describe, expect, test, vi } from "vitest";
import { commitAssets } from "../../src/assets/commit.ts";
import { rescuedState } from "../../src/assets/rescue.ts";
import { openRemoteRepo } from "../../src/system/git/remote.ts";
import { bareRemote, faultOn, hastyClock, serveGit } from "../support/git-remote.ts";
import { git, gitBytes } from "../support/git.ts";
import { ageKey, collected, marked, open, privateKey } from "./fixtures.ts";

async function setUp(files?) {
  const remote = await bareRemote(files);
  const repo = openRemoteRepo(await remote.options());
  const forge = { ensurePull: vi.fn(async () => 12) };
  const ledger = { encryptedAssets: {} };
  const stored = (path, branch = "main") => gitBytes(remote.bare, ["show", `${branch}:assets/prod/${path}`]);
  return {
    ...remote,
    repo,
    forge,
    ledger,
    stored,
    outputsOn: (branch?) => JSON.parse(stored("outputs.json", branch)),
    async keep(apply, extra = [], more = {}) {
      const request = await collected(apply);
      const context = { repo, forge, clock: hastyClock, defaultBranch: "main", commit: remote.first, ...ledger };
      const { result, encryptedAssets } = await commitAssets({
        ...request,
        ...context,
        assets: [...request.assets, ...extra],
        ...more,
      });
      ledger.encryptedAssets = encryptedAssets;
      return result;
    },
  };
}
const withUrl = (url) => ({ outputs: { infra: { url: open(url) } } });

test("commits once, and then only what changes", async () => {
  const { keep, bare, outputsOn } = await setUp();
  expect(await keep(withUrl("a"))).toEqual({
    folder: "assets/prod",
    files: ["outputs.json", "versions.json"],
    leftOut: [],
    refused: [],
    branch: "main",
    commit: git(bare, ["rev-parse", "main"]),
  });
  expect(await keep(withUrl("a"))).toEqual({ folder: "assets/prod", files: [], leftOut: [], refused: [] });
  expect((await keep(withUrl("b"))).files).toEqual(["outputs.json"]);
  expect(outputsOn()).toEqual({ infra: { url: "b" } });
});

test("an outage that outlasts git's own retries loses no asset", async () => {
  const remote = await bareRemote();
  const server = await serveGit(remote.bare, "token");
  server.fault = faultOn(/./, 503, 8);
  const repo = openRemoteRepo({ ...(await remote.options()), url: server.url, token: "token" });
  const context = { repo, clock: hastyClock, defaultBranch: "main", commit: remote.first };
  const { result } = await commitAssets({ ...(await collected(withUrl("a"))), ...context });
  expect(result.commit).toBe(git(remote.bare, ["rev-parse", "main"]));
});

test("a stage that was not reached keeps what is stored, and one that left the spec does not", async () => {
  const { keep, stored, outputsOn } = await setUp();
  await keep({
    outputs: { infra: { old: open(1) }, addons: { id: open(2n ** 63n + 1n) }, gone: {} },
    pins: { addons: { chart: "1" } },
  });
  await keep({ ...withUrl("a"), pins: { infra: { tofu: "2" } } });
  expect(outputsOn()).toEqual({ infra: { url: "a" }, addons: { id: expect.any(Number) } });
  expect(String(stored("outputs.json"))).toContain("9223372036854775809");
  expect(JSON.parse(stored("versions.json")).stages).toEqual({ infra: { tofu: "2" }, addons: { chart: "1" } });
});

test("a folder of a newer version is left alone", async () => {
  const { keep } = await setUp({ "assets/prod/versions.json": '{"version":2}' });
  expect(await keep(withUrl("a"))).toMatchObject({
    files: [],
    refused: [{ what: expect.stringContaining("version 2") }],
  });
});

test("assets.branch is created with no history", async () => {
  const { keep, bare, first } = await setUp();
  expect((await keep({ settings: { branch: "kept" } })).branch).toBe("kept");
  expect([git(bare, ["rev-list", "--count", "kept"]), git(bare, ["rev-parse", "main"])]).toEqual(["1", first]);
  await expect(keep({ settings: { branch: "slipway/ledger" } })).rejects.toThrow("ledger");
});

test("a tip that moved is built on", async () => {
  const { keep, repo, push, bare } = await setUp();
  const commit = repo.commit;
  let theirs;
  repo.commit = async (request) => {
    theirs ??= await push({ theirs: "x" });
    return commit(request);
  };
  const result = await keep(withUrl("a"));
  expect(git(bare, ["rev-parse", "main", "main^"]).split("\n")).toEqual([result.commit, theirs]);
});

describe("encryption", () => {
  const PASSWORD = "outputs/infra/password";
  const withPassword = (password, encryptTo, more = {}) => ({
    outputs: { infra: { password: marked(password) } },
    settings: { encryptTo },
    ...more,
  });

  test("without encryptTo a sensitive file is left out, and its plain copy goes", async () => {
    const { keep, bare } = await setUp();
    await keep({ rendered: [{ path: "a.yaml", content: "plain", sensitive: false }] });
    const result = await keep({ rendered: [{ path: "a.yaml", content: "secret", sensitive: true }] });
    expect(result.leftOut).toEqual(["a.yaml"]);
    expect(git(bare, ["ls-tree", "-r", "--name-only", "main"])).not.toContain("a.yaml");
  });

  test("age decrypts it for every recipient, and it is encrypted again only when it must be", async () => {
    const { keep, stored, push } = await setUp();
    const [ann, bob] = [await ageKey(), await ageKey()];
    const files = async (password, keys) =>
      (
        await keep(
          withPassword(
            password,
            keys.map((key) => key.recipient),
            { hashKey: "k" },
          ),
        )
      ).files;
    await files("hunter2", [ann]);
    expect(await files("hunter2", [ann])).toEqual([]);
    expect(await files("hunter3", [ann])).toEqual([`${PASSWORD}.age`]);
    expect(await files("hunter3", [ann, bob])).toEqual([`${PASSWORD}.age`]);
    await push({ [`assets/prod/${PASSWORD}.age`]: "damaged" });
    expect(await files("hunter3", [ann, bob])).toEqual([`${PASSWORD}.age`]);
    expect([ann, bob].map((key) => key.decrypt(stored(`${PASSWORD}.age`)))).toEqual(["hunter3", "hunter3"]);
  });

  test("with no hash-key, the ledger holds nothing to test a guess against", async () => {
    const { keep, ledger, stored } = await setUp();
    const { recipient, decrypt } = await ageKey();
    await keep(withPassword("hunter2", [recipient]));
    expect(ledger.encryptedAssets).toEqual({});
    await keep(withPassword("hunter3", [recipient]));
    expect(decrypt(stored(`${PASSWORD}.age`))).toBe("hunter3");
  });

  test("a private key among the outputs stands in for hash-key", async () => {
    const { keep } = await setUp();
    const outputs = {
      infra: { password: marked("hunter2"), kubeconfig: marked(`client-key-data: ${btoa(privateKey)}`) },
    };
    const apply = { outputs, settings: { encryptTo: [(await ageKey()).recipient] } };
    expect((await keep(apply)).files).toHaveLength(4);
    expect((await keep(apply)).files).toEqual([]);
  });

  test("a bad recipient is refused without being quoted", async () => {
    const { keep } = await setUp();
    const result = await keep(withPassword("hunter2", ["AGE-SECRET-KEY-1OOPS"]));
    expect(result).toMatchObject({ leftOut: [PASSWORD], refused: [{ at: { key: "assets.encryptTo" } }] });
    expect(JSON.stringify(result)).not.toContain("OOPS");
  });

  test("rescued state is never overwritten", async () => {
    const { keep, stored } = await setUp();
    const { recipient, decrypt } = await ageKey();
    const apply = { settings: { encryptTo: [recipient] } };
    const [one, two] = ["one", "two"].map((state) => rescuedState("infra", Buffer.from(state), 0));
    await keep(apply, [one]);
    expect((await keep(apply, [one, two])).files).toEqual([`${two.path}.age`]);
    expect([one, two].map(({ path }) => decrypt(stored(`${path}.age`)))).toEqual(["one", "two"]);
  });
});

describe("a protected branch", () => {
  const head = "slipway/pending-assets/main";

  test("gets one pull request, which follows it and loses nothing", async () => {
    const { keep, protect, push, bare, forge, outputsOn, stored } = await setUp();
    await protect("main");
    const first = await keep({
      outputs: { addons: { a: open(1) } },
      rendered: [{ path: "old", content: "x", sensitive: false }],
    });
    expect(first).toMatchObject({ branch: head, pull: 12, commit: git(bare, ["rev-parse", head]) });
    await protect("none");
    const moved = await push({ theirs: "x" });
    await protect("main");
    const { commit } = await keep(withUrl("a"));
    expect(git(bare, ["log", "-1", "--format=%P", commit])).toBe(`${first.commit} ${moved}`);
    expect(git(bare, ["diff", "--name-only", "main", head, "--", ":!assets"])).toBe("");
    expect([outputsOn(head), String(stored("old", head))]).toEqual([{ addons: { a: 1 }, infra: { url: "a" } }, "x"]);
    expect(await keep(withUrl("a"))).toEqual({
      folder: "assets/prod",
      files: [],
      leftOut: [],
      refused: [],
      branch: head,
      pull: 12,
    });
    expect(forge.ensurePull).toHaveBeenLastCalledWith(expect.objectContaining({ head, base: "main" }));
  });

  test("a value that changes back is taken out of the pull request", async () => {
    const { keep, protect, outputsOn } = await setUp();
    await keep(withUrl("a"));
    await protect("main");
    await keep(withUrl("b"));
    expect((await keep(withUrl("a"))).pull).toBeUndefined();
    expect(outputsOn(head)).toEqual({ infra: { url: "a" } });
  });

  test("needs no new pull request after a squash merge, and recovers from a conflict", async () => {
    const { keep, protect, push, stored, outputsOn } = await setUp();
    const merge = async (outputs) => {
      await protect("none");
      await push({ "assets/prod/outputs.json": outputs, "assets/prod/versions.json": stored("versions.json", head) });
      await protect("main");
    };
    await protect("main");
    await keep(withUrl("a"));
    await merge(stored("outputs.json", head));
    expect(await keep(withUrl("a"))).toEqual({ folder: "assets/prod", files: [], leftOut: [], refused: [] });
    await merge("edited by hand");
    expect((await keep(withUrl("b"))).pull).toBe(12);
    expect(outputsOn(head)).toEqual({ infra: { url: "b" } });
  });

  const STAGING = "staging_2026-01-01_00-00-00";

  test("holds the assets of other clusters too, but not those that were merged and then deleted", async () => {
    const { keep, protect, push, bare } = await setUp();
    const proposed = () => git(bare, ["diff", "--name-only", "main", head, "--", "*outputs.json"]).split("\n");
    await protect("main");
    await keep(withUrl("s"), [], { folder: STAGING });
    await keep(withUrl("a"));
    expect(proposed()).toEqual(["assets/prod/outputs.json", `${STAGING}/outputs.json`]);
    await protect("none");
    await push({ [`${STAGING}/outputs.json`]: gitBytes(bare, ["show", `${head}:${STAGING}/outputs.json`]) });
    await push({ [`${STAGING}/outputs.json`]: null });
    await protect("main");
    await keep(withUrl("b"));
    expect(proposed()).toEqual(["assets/prod/outputs.json"]);
  });

  /** Commits to a branch as somebody else would. */
  const commitOn = async (repo, branch, from, files) => {
    const content = new Map(Object.entries(files).map(([path, text]) => [path, Buffer.from(text)]));
    await repo.commit({ branch, parent: await repo.tip(branch), merges: from, files: content, message: "Edit" });
  };

  test("keeps what somebody else pushed there, and says so", async () => {
    const { keep, protect, repo, bare, outputsOn } = await setUp();
    await protect("main");
    await keep(withUrl("a"));
    await commitOn(repo, head, undefined, { "main.tf": "theirs" });
    expect((await keep(withUrl("b"))).notice.what).toContain("main.tf, which is no asset");
    expect([git(bare, ["show", `${head}:main.tf`]), outputsOn(head)]).toEqual(["theirs", { infra: { url: "b" } }]);
  });

  test("keeps to the pull request that the first release opened for the cluster, until that is merged", async () => {
    const { keep, protect, repo, bare, first, stored } = await setUp();
    const former = "slipway/assets-prod";
    await commitOn(repo, former, first, { "assets/prod/files/once": "only there" });
    await protect("main");
    expect(await keep(withUrl("a"))).toMatchObject({ branch: former, pull: 12 });
    expect(String(stored("files/once", former))).toBe("only there");
    git(bare, ["update-ref", "refs/heads/main", former]);
    expect((await keep(withUrl("b"))).branch).toBe(head);
  });

  test("says where the assets are when no pull request can be opened, and fails when no branch takes them", async () => {
    const { keep, protect, forge } = await setUp();
    await protect("main");
    forge.ensurePull.mockRejectedValue(new Error("Not permitted."));
    expect((await keep(withUrl("a"))).notice.what).toMatch(/safe on slipway\/pending-assets\/main.*Not permitted/);
    await protect("*");
    await expect(keep(withUrl("b"))).rejects.toThrow(`Exempt ${head}`);
  });
});

describe("clusters that ask at the same time", () => {
  async function keepAll({ repo, forge, first }, names) {
    const context = { repo, forge, clock: hastyClock, defaultBranch: "main", commit: first, encryptedAssets: {} };
    const all = await Promise.all(names.map((name) => collected(withUrl(name))));
    return Promise.allSettled(
      all.map((one, at) => commitAssets({ ...one, ...context, folder: `assets/${names[at]}` })),
    );
  }
  const commitsOf = (settled) => new Set(settled.flatMap(({ value }) => value?.result.commit ?? []));

  test.each(["main", "slipway/pending-assets/main"])("share one commit on %s", async (branch) => {
    const remote = await setUp();
    const { bare, protect, forge } = remote;
    if (branch !== "main") await protect("main");
    expect([...commitsOf(await keepAll(remote, ["a", "b", "c"]))]).toEqual([git(bare, ["rev-parse", branch])]);
    expect(git(bare, ["ls-tree", "--name-only", `${branch}:assets`])).toBe("a\nb\nc");
    expect(forge.ensurePull).toHaveBeenCalledTimes(branch === "main" ? 0 : 1);
  });

  test("do not fail for each other", async () => {
    const remote = await setUp({ "assets/b": "A file in the way\n" });
    const settled = await keepAll(remote, ["a", "b", "c"]);
    expect(settled.map(({ status }) => status)).toEqual(["fulfilled", "rejected", "fulfilled"]);
    expect(JSON.parse(git(remote.bare, ["show", "main:assets/c/outputs.json"]))).toEqual({ infra: { url: "c" } });
  });
});
