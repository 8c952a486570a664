import { expect, test } from "vitest";
import { checkDist } from "../../scripts/check-dist.js";
import { localRepo } from "../support/git.ts";
import { writeFiles } from "../support/temp.ts";

const build = 'require("node:fs").writeFileSync(`${process.argv[2]}/a.js`, "built");';

test.each([
  { committed: { "dist/a.js": "built" }, says: undefined },
  { committed: { "dist/a.js": "stale" }, says: "dist/a.js is out of date." },
  { committed: {}, says: "dist/a.js is missing." },
  { committed: { "dist/a.js": "built", "dist/chunks/old.js": "" }, says: "dist/chunks/old.js is left over." },
  { committed: {}, written: { "dist/a.js": "built" }, says: "dist/a.js is not tracked by git." },
  { committed: { ".gitignore": "dist" }, written: { "dist/a.js": "built" }, says: "dist/a.js is not tracked by git." },
])("dist/ is held to a clean build: $says", async ({ committed, written = {}, says }) => {
  const root = await localRepo({ "scripts/build.js": build, ...committed });
  await writeFiles(root, written);
  expect((await checkDist(root))[0]).toBe(says);
});
