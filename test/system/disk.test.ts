import { statSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { systemDisk as disk } from "../../src/system/disk.ts";
import { tempDir, writeFiles } from "../support/temp.ts";

test("writes, reads and removes", async () => {
  const dir = await tempDir();
  await disk.write(join(dir, "a/b/c"), "text");
  expect(String(await disk.read(join(dir, "a/b/c")))).toBe("text");
  await disk.remove(join(dir, "a"));
  expect(await disk.read(join(dir, "a/b/c"))).toBeUndefined();
  await disk.makeDir(join(dir, "private"));
  expect(statSync(join(dir, "private")).mode & 0o777).toBe(0o700);
});

test.each([
  { globs: ["**"], found: ["gen/.hidden", "gen/a.txt", "gen/deep/b.txt", "other/é c.txt"] },
  { globs: ["gen/*.txt"], found: ["gen/a.txt"] },
  { globs: ["*/*.txt", "gen/a.txt"], found: ["gen/a.txt", "other/é c.txt"] },
  { globs: ["{gen/deep,other}/*"], found: ["gen/deep/b.txt", "other/é c.txt"] },
  { globs: ["missing/**", ".git/config"], found: [] },
])("finds $globs", async ({ globs, found }) => {
  const dir = await tempDir();
  const paths = ["gen/.hidden", "gen/a.txt", "gen/deep/b.txt", "other/é c.txt", ".git/config", "gen/.terraform/x"];
  await writeFiles(dir, Object.fromEntries(paths.map((path) => [path, "abc"])));
  expect(await disk.find(dir, globs)).toEqual(found.map((path) => ({ path, size: 3, escapes: false })));
});

test("follows symlinks that stay inside, marks those that do not, and survives a loop", async () => {
  const [dir, outside] = [await tempDir(), await tempDir()];
  await writeFiles(dir, { "gen/a": "a", "shared/b": "b", ".git/config": "" });
  await writeFiles(outside, { c: "c" });
  const links = { in: "../shared", loop: ".", file: join(outside, "c"), out: outside, git: "../.git/config" };
  for (const [name, target] of Object.entries(links)) symlinkSync(target, join(dir, "gen", name));
  const escaping = async (glob) => Object.fromEntries((await disk.find(dir, [glob])).map((f) => [f.path, f.escapes]));
  expect(await escaping("gen/**")).toEqual({
    "gen/a": false,
    "gen/in/b": false,
    "gen/file": true,
    "gen/out": true,
    "gen/git": true,
  });
  expect(await escaping("gen/out/c")).toEqual({ "gen/out": true });
});
