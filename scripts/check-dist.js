// The runner takes dist/ straight from git, so it must be what a clean build gives, and all of it must be tracked.
import { existsSync, mkdtempSync, readdirSync, readFileSync, rmSync, statSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { runQuietly } from "./tools/programs.js";

const FIX = "Run: npm run bundle && git add dist";

/** What is wrong with the project's dist/, which is left as it is. */
export async function checkDist(root) {
  const scratch = mkdtempSync(join(tmpdir(), "slipway-dist-"));
  try {
    await runQuietly(process.execPath, [join(root, "scripts", "build.js"), scratch]);
    const problems = [...differences(filesIn(scratch), filesIn(join(root, "dist"))), ...(await untracked(root))];
    return problems.length > 0 ? [...problems, FIX] : [];
  } catch (error) {
    return [error.message];
  } finally {
    rmSync(scratch, { recursive: true, force: true });
  }
}

function filesIn(dir) {
  const paths = existsSync(dir) ? readdirSync(dir, { recursive: true }) : [];
  const files = paths.filter((path) => statSync(join(dir, path)).isFile());
  return new Map(files.map((path) => [path, readFileSync(join(dir, path))]));
}

function differences(built, kept) {
  return [...new Set([...built.keys(), ...kept.keys()])].sort().flatMap((path) => {
    if (!kept.has(path)) return `dist/${path} is missing.`;
    if (!built.has(path)) return `dist/${path} is left over.`;
    return built.get(path).equals(kept.get(path)) ? [] : `dist/${path} is out of date.`;
  });
}

async function untracked(root) {
  if (!existsSync(join(root, ".git"))) return [];
  const listed = await runQuietly("git", ["ls-files", "--others", "--", "dist"], { cwd: root });
  return listed
    .split("\n")
    .filter(Boolean)
    .map((path) => `${path} is not tracked by git.`);
}
