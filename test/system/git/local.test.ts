import { chmodSync, mkdirSync, readFileSync, renameSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { Problem } from "../../../src/model/problem.ts";
import { pathsBetween } from "../../../src/model/repo.ts";
import { openLocalRepo } from "../../../src/system/git/local.ts";
import { commitFiles, git, GIT_ENV, localRepo } from "../../support/git.ts";
import { tempDir, writeFiles } from "../../support/temp.ts";

test("the working tree is what committing everything would give, and the index is untouched", async () => {
  const names = ["same", "edited", "gone", "mode", "becomes-dir", "dir/a", "assumed"];
  const dir = await localRepo({ ...Object.fromEntries(names.map((name) => [name, name])), ".gitignore": "*.log\n" });
  git(dir, ["update-index", "--assume-unchanged", "assumed"]);
  await writeFiles(dir, { edited: "new", gone: null, "becomes-dir": null, assumed: "new", "x.log": "ignored" });
  await writeFiles(dir, { "becomes-dir/b": "b", 'é "new"\nfile': "n" });
  chmodSync(join(dir, "mode"), 0o755);
  renameSync(join(dir, "dir"), join(dir, "moved"));
  symlinkSync("moved", join(dir, "dir"));
  const index = readFileSync(join(dir, ".git/index"));

  const repo = await openLocalRepo(join(dir, "moved"), GIT_ENV);
  const tree = await repo.workingTree();
  expect(readFileSync(join(dir, ".git/index"))).toEqual(index);
  expect([...tree.files].filter(([, { untracked }]) => untracked).map(([path]) => path)).toEqual([
    "becomes-dir/b",
    "dir",
    "moved/a",
    'é "new"\nfile',
  ]);
  expect((await Promise.all(["edited", "dir"].map(tree.read))).map(String)).toEqual(["new", "moved"]);
  git(dir, ["update-index", "--no-assume-unchanged", "assumed"]);
  await commitFiles(dir, {});
  expect(pathsBetween(tree, await repo.treeAt("HEAD"))).toEqual([]);
});

test("line endings that git converts are no change", async () => {
  const dir = await localRepo({ a: "1\n2\n" });
  git(dir, ["config", "core.autocrlf", "true"]);
  await writeFiles(dir, { a: "1\r\n2\r\n" });
  const repo = await openLocalRepo(dir, GIT_ENV);
  expect(pathsBetween(await repo.workingTree(), await repo.treeAt("HEAD"))).toEqual([]);
});

test("works before the first commit", async () => {
  const dir = await tempDir();
  git(dir, ["init", "-q"]);
  await writeFiles(dir, { a: "a" });
  const repo = await openLocalRepo(dir, { ...GIT_ENV, USER: "ann" });
  expect(repo).toMatchObject({ root: dir, gitDir: join(dir, ".git"), remoteUrl: undefined, user: "ann" });
  expect([...(await repo.workingTree()).files.keys()]).toEqual(["a"]);
  await expect(repo.treeAt("HEAD")).rejects.toThrow(Problem);
});

test("knows its remote, user and merge base, from a linked work tree too", async () => {
  const dir = await localRepo({ a: "a" });
  const first = git(dir, ["rev-parse", "HEAD"]);
  const linked = join(await tempDir(), "linked");
  git(dir, ["remote", "add", "origin", "git@example.com:acme/infra.git"]);
  git(dir, ["config", "user.name", "Ann"]);
  git(dir, ["worktree", "add", "-q", linked]);
  const second = await commitFiles(dir, { b: "b" });
  await commitFiles(linked, { c: "c" });
  const repo = await openLocalRepo(linked, GIT_ENV);
  expect(repo).toMatchObject({ gitDir: join(dir, ".git"), remoteUrl: "git@example.com:acme/infra.git", user: "Ann" });
  expect(await repo.mergeBase(second)).toBe(first);
  for (const ref of ["nope", "--all", ""]) await expect(repo.mergeBase(ref)).rejects.toThrow("has no commit");
});

test("outside a repository, or without git, it says so", async () => {
  const dir = await tempDir();
  mkdirSync(join(dir, "in"));
  await expect(openLocalRepo(join(dir, "in"), { ...GIT_ENV, GIT_CEILING_DIRECTORIES: dir })).rejects.toThrow(
    "not inside a git",
  );
  await expect(openLocalRepo(dir, { PATH: dir })).rejects.toThrow("Could not run git");
});
