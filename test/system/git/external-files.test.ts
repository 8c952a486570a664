import { existsSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { openRemoteRepo } from "../../../src/system/git/remote.ts";
import { hastyClock, serveGit } from "../../support/git-remote.ts";
import { git, GIT_ENV } from "../../support/git.ts";
import { startGitHub } from "../../support/github/index.ts";
import { gitmodules } from "../../support/github/bare.ts";
import { lfsOid, lfsPointer } from "../../support/github/lfs.ts";
import { tempDir } from "../../support/temp.ts";

const ATTRIBUTES = { ".gitattributes": "*.bin filter=lfs diff=lfs merge=lfs -text\n" };

async function checkOut(github, files, wants?) {
  const { sha } = github.push(files);
  const options = { url: github.cloneUrl, token: github.token, dir: await tempDir(), env: GIT_ENV, clock: hastyClock };
  const { dir, unfetched } = await openRemoteRepo(options).checkout(sha, "prod", wants);
  const why = Object.fromEntries(unfetched.map(({ path, error }) => [path, error?.message]));
  return { dir, unfetched, why, read: (path) => readFileSync(join(dir, path), "utf8") };
}

test("submodules come with their own submodules and LFS files, and leave no token and no edit behind", async () => {
  const github = await startGitHub();
  const inner = await github.addRepository("acme/inner", { deep: "deep" });
  const outer = await github.addRepository("acme/outer", {
    ...ATTRIBUTES,
    ...gitmodules({ inner: ["../inner.git", inner.commit] }),
    "data.bin": github.storeInLfs("large"),
  });
  const { dir, read, why } = await checkOut(github, gitmodules({ "vendor/outer": [outer.url, outer.commit] }));
  expect([read("vendor/outer/inner/deep"), read("vendor/outer/data.bin"), why]).toEqual(["deep", "large", {}]);
  expect(git(dir, ["status", "--porcelain"])).toBe("");
  expect(read("vendor/outer/.git")).toBe("gitdir: ../../.git/modules/vendor/outer\n");
  expect(git(join(dir, "vendor/outer/inner"), ["rev-parse", "HEAD"])).toBe(inner.commit);
  expect(read(".git/modules/vendor/outer/config")).not.toMatch(/url|header/i);
});

test("the token goes to no other server, and each submodule that cannot be fetched says why", async () => {
  const github = await startGitHub();
  const { url, commit } = await github.addRepository("acme/private", { a: "1" }, { isPrivate: true });
  const open = await github.addRepository("acme/open", { b: "1" });
  // It would let the token in, if it were sent.
  const elsewhere = await serveGit(open.dir, github.token);
  const { why } = await checkOut(github, {
    ...gitmodules({
      private: [url, commit],
      elsewhere: [elsewhere.url, open.commit],
      unpushed: [open.url, "1".repeat(40)],
      local: [open.dir, open.commit],
    }),
    unlisted: { submodule: commit },
  });
  expect(why).toEqual({
    private: expect.stringMatching(/not found.*give git a login/),
    elsewhere: expect.stringContaining("give git a login"),
    unpushed: expect.stringContaining("has no commit 1111"),
    local: expect.stringContaining("not an HTTP or SSH address"),
    unlisted: expect.stringContaining("gives it no URL"),
  });
});

test("LFS files are downloaded and verified, and what is left out can be read neither as a pointer nor unseen", async () => {
  const [github, storage] = [await startGitHub(), await startGitHub()];
  const files = {
    ...ATTRIBUTES,
    "kept.bin": github.storeInLfs("large", storage),
    "damaged.bin": github.storeInLfs("whole"),
    "missing.bin": lfsPointer("never pushed"),
    "unwanted.bin": github.storeInLfs("video"),
    "plain.bin": "committed before LFS",
    "example.txt": lfsPointer("only text"),
  };
  github.state.lfsObjects.get(lfsOid("whole")).content = "half";
  github.fail({ on: "lfs/batch", with: 503 });
  const { dir, read, why, unfetched } = await checkOut(github, files, (path) => path !== "unwanted.bin");
  expect(["kept.bin", "plain.bin", "example.txt"].map(read)).toEqual([
    "large",
    files["plain.bin"],
    files["example.txt"],
  ]);
  expect(statSync(join(dir, "kept.bin")).mode & 0o777).toBe(0o644);
  expect(why).toEqual({
    "damaged.bin": expect.stringContaining("not what the pointer names"),
    "missing.bin": expect.stringMatching(/does not exist.*git lfs push/),
    "unwanted.bin": undefined,
  });
  expect(git(dir, ["status", "--porcelain"])).toBe("");
  expect(existsSync(join(dir, "unwanted.bin"))).toBe(false);
  expect(unfetched.filter(({ wasRead }) => wasRead()).map(({ path }) => path)).toEqual(["unwanted.bin"]);
});
