import { readdirSync, readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { writeAssets } from "../../src/assets/write.ts";
import { localRepo } from "../support/git.ts";
import { tempDir } from "../support/temp.ts";
import { ageKey, collected, marked } from "./fixtures.ts";

test("a second apply writes nothing, with no hash-key, and with a glob that matches the assets", async () => {
  const root = await localRepo({ "a.txt": "a" });
  const { recipient, decrypt } = await ageKey();
  const apply = {
    root,
    outputs: { infra: { pw: marked("hunter2") } },
    settings: { files: ["**"], encryptTo: [recipient] },
  };
  const { result, encryptedAssets } = await writeAssets(await collected(apply));
  expect(result.files).toEqual(["files/a.txt", "outputs.json", "outputs/infra/pw.age", "versions.json"]);
  expect(decrypt(readFileSync(join(root, "assets/prod/outputs/infra/pw.age")))).toBe("hunter2");
  expect((await writeAssets({ ...(await collected(apply)), encryptedAssets })).result.files).toEqual([]);
});

test.each(["assets", "a (b) [c]"])(
  "nothing is written through a symlink %s that leaves the repository",
  async (name) => {
    const [root, outside] = [await tempDir(), await tempDir()];
    symlinkSync(outside, join(root, name));
    await expect(writeAssets({ ...(await collected({ root })), folder: `${name}/prod` })).rejects.toThrow(
      `symlink ${name} leads out`,
    );
    expect(readdirSync(outside)).toEqual([]);
  },
);
