import { expect, test } from "vitest";
import { release } from "../../scripts/release.js";
import { commitFiles, git, localRepo } from "../support/git.ts";
import { tempDir } from "../support/temp.ts";

test("the major tag follows the newest release, and only one that is fit to run", async () => {
  const [dir, origin] = [await localRepo(), await tempDir()];
  git(origin, ["init", "--bare"]);
  git(dir, ["remote", "add", "origin", origin]);
  const tagged = async (version, tag = `v${version}`) => {
    const commit = await commitFiles(dir, { "package.json": JSON.stringify({ version }) });
    git(dir, ["tag", "--annotate", "--message", tag, tag]);
    return commit;
  };
  const sound = async () => [];
  await tagged("1.9.0");
  await release(dir, "v1.9.0", sound);
  const newest = await tagged("1.10.0");
  await release(dir, "v1.10.0", sound);

  await tagged("1.9.1");
  expect(await release(dir, "v1.9.1", sound)).toContain("v1.10.0 is newer");
  await tagged("1.11.0");
  await expect(release(dir, "v1.11.0", async () => ["dist/cli.js is out of date."])).rejects.toThrow("out of date");
  await tagged("1.11.0", "v1.12.0");
  await expect(release(dir, "v1.12.0", sound)).rejects.toThrow("package.json has version 1.11.0");
  await expect(release(dir, "v2.0.0-rc.1", sound)).rejects.toThrow("no release's tag");
  expect(git(origin, ["rev-parse", "v1"])).toBe(newest);
});
