// Moves the major tag on `origin` to a release that is checked out: node scripts/release.js v1.2.3
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { checkDist } from "./check-dist.js";
import { fail } from "./setup.js";
import { runQuietly } from "./tools/programs.js";

const RELEASE = /^(v\d+)\.\d+\.\d+$/;

/** Says what it did, and throws when the release is not fit to be run. */
export async function release(root, tag, check = checkDist) {
  const git = async (...args) => (await runQuietly("git", args, { cwd: root })).trim();
  const major = RELEASE.exec(tag)?.[1];
  if (!major) throw new Error(`"${tag}" is no release's tag. Name it like v1.2.3.`);
  const { version } = JSON.parse(readFileSync(join(root, "package.json"), "utf8"));
  if (tag !== `v${version}`) throw new Error(`package.json has version ${version}, and the tag is ${tag}.`);
  const commit = await git("rev-parse", `refs/tags/${tag}^{commit}`);
  if (commit !== (await git("rev-parse", "HEAD"))) throw new Error(`Check out ${tag} first.`);

  const tags = (await git("tag", "--list", `${major}.*`, "--sort=-version:refname")).split("\n");
  const newest = tags.find((name) => RELEASE.test(name));
  if (newest !== tag) return `${major} stays, because ${newest} is newer.`;
  const problems = await check(root);
  if (problems.length > 0) throw new Error(problems.join("\n"));
  await git("push", "--force", "origin", `${commit}:refs/tags/${major}`);
  return `${major} is now ${tag}.`;
}

if (import.meta.url === pathToFileURL(process.argv[1]).href) {
  await release(process.cwd(), process.argv[2] ?? "").then(console.log, (error) => fail(error.message));
}
