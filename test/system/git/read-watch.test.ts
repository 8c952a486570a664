import { execFileSync } from "node:child_process";
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { watchReads } from "../../../src/system/git/read-watch.ts";
import { memoryTree } from "../../support/memory-tree.ts";
import { tempDir } from "../../support/temp.ts";

test("each read of a tracked file is noticed once, and git sees no edit", async () => {
  const dir = await tempDir();
  const sh = (line) => execFileSync("sh", ["-c", line], { cwd: dir, encoding: "utf8" });
  const files = { a: "a", "d/b": "b", c: "c", gone: "g" };
  mkdirSync(join(dir, "d"));
  for (const [path, text] of Object.entries(files)) writeFileSync(join(dir, path), text);
  sh("git init -q && git add . && rm -r a c d gone && git checkout-index -au");
  const takeReads = await watchReads(dir, memoryTree(files));
  const readBy = (line) => (sh(line), takeReads());

  expect(await readBy("cat a; ls -lR")).toEqual(["a"]);
  expect(await readBy("cat a d/b")).toEqual(["a", "d/b"]);
  expect(await readBy("git diff-files --quiet")).toEqual(Object.keys(files));
  expect(await readBy("git status --short")).toEqual(Object.keys(files));
  expect(await readBy("git status --short")).toEqual(Object.keys(files));
  expect(await readBy("rm gone; sleep 0.02; echo x > c; sleep 0.02; cat c")).toEqual([]);
});
