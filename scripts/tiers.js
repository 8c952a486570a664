// Sorts the test files into two tiers by what they import, so that no list has to be kept and no file is in neither.
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { dirname, join, sep } from "node:path";

/** Modules through which a test starts a program or opens a socket. */
const OUTSIDE = /^node:(?:child_process|net|tls|https?)$/;
/** These need no tool, but are slow: the simulation's full search, and linting with types. */
const SLOW = /(?:-seeds|lint-rules)\.test\.ts$/;
/** The unit tier's files share their modules, so one file's mock would reach the others. */
const MOCKS = /^vi\.mock\(/m;
/** These need root, and have a command of their own: `npm run test:node`. */
const REAL_NODE = "test/node/";
const IMPORT = /^(?:import|export) (?!type )(?:[^;"]*? from )?"([^"]+)";/gm;

/** Paths from `root`: the `unit` tier, and the `integration` tier, which has all the rest. */
export function findTiers(root) {
  const files = readdirSync(join(root, "test"), { recursive: true })
    .filter((path) => path.endsWith(".test.ts"))
    .map((path) => `test/${path.replaceAll(sep, "/")}`)
    .filter((path) => !path.startsWith(REAL_NODE))
    .sort();
  const sources = new Map();
  const read = (file) => {
    if (!sources.has(file)) sources.set(file, existsSync(file) ? readFileSync(file, "utf8") : "");
    return sources.get(file);
  };
  const isUnit = (path) => {
    const file = join(root, path);
    return !SLOW.test(path) && !MOCKS.test(read(file)) && !reachesOutside(file, read);
  };
  const unit = files.filter(isUnit);
  return { unit, integration: files.filter((path) => !unit.includes(path)) };
}

function reachesOutside(first, read) {
  const files = new Set([first]);
  for (const file of files) {
    for (const [, name] of read(file).matchAll(IMPORT)) {
      if (OUTSIDE.test(name)) return true;
      if (name.startsWith(".")) files.add(join(dirname(file), name));
    }
  }
  return false;
}
