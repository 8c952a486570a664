// Records a release: see ../README.md.
import "./last-year.js";
import { execFileSync } from "node:child_process";
import { readdirSync, readFileSync, rmSync } from "node:fs";
import { homedir, tmpdir } from "node:os";
import { join } from "node:path";
import pLimit from "p-limit";
import { root } from "../../../scripts/setup.js";
import { git, gitBytes } from "../../support/git.ts";
import { throwViolations } from "../../support/github/violations.ts";
import { tempDir, writeFiles } from "../../support/temp.ts";
import { RELEASES, toJson } from "../support/snapshot.ts";
import { recordInterface } from "./interface.ts";
import { STORIES } from "./stories.ts";

const [ref, ...only] = process.argv.slice(2);
const commit = git(root, ["rev-parse", "--verify", `${ref}^{commit}`]);
const folder = join(RELEASES, commit.slice(0, 7));

const release = await tempDir();
execFileSync("tar", ["-x", "-C", release], { input: gitBytes(root, ["archive", commit]) });
process.env.SLIPWAY_BUNDLE = join(release, "dist");

const recorders = { ...STORIES, interface: (into) => recordInterface(into, release) };
const names = only.length > 0 ? only : Object.keys(recorders);
await writeFiles(folder, { "release.json": toJson({ commit }) });
await pLimit(3).map(names, async (name) => {
  try {
    rmSync(join(folder, name), { recursive: true, force: true });
    await recorders[name](join(folder, name));
    console.log(`Recorded ${name}`);
  } catch (error) {
    console.error(`Could not record ${name}: ${error.stack}`);
    process.exitCode = 1;
  }
});
throwViolations();

const PRIVATE = [`${tmpdir()}/`, `${homedir()}/`, root, "AGE-SECRET-KEY", "PRIVATE KEY", "ghs_"];
for (const entry of readdirSync(folder, { recursive: true, withFileTypes: true }).filter((one) => one.isFile())) {
  const file = join(entry.parentPath, entry.name);
  const found = PRIVATE.find((text) => readFileSync(file).includes(text));
  if (!found) continue;
  console.error(`${file} holds "${found}". Do not commit it.`);
  process.exitCode = 1;
}
