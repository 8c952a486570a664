import { memoizeAsync } from "../../lib/memoize.ts";
import { Problem } from "../../model/problem.ts";
import { createGit, isolatedEnv, type GitEnv } from "./run.ts";

const [MAJOR, MINOR] = [2, 39];

const checkedByPath = new Map<string | undefined, Promise<void>>();

/** An older git fails halfway with a usage text, or ignores the settings that keep it from the machine's own. */
export function requireRecentGit(env: GitEnv): Promise<void> {
  return memoizeAsync(checkedByPath, env.PATH, async () => {
    const { stdout } = await createGit("/", isolatedEnv(env)).attempt(["--version"]);
    const [version, major, minor] = /(\d+)\.(\d+)(?:\.\d+)?/.exec(stdout.toString()) ?? [];
    if (version === undefined || (Number(major) - MAJOR || Number(minor) - MINOR) >= 0) return;
    throw new Problem({
      what: `The git on PATH is version ${version}, and Slipway needs ${MAJOR}.${MINOR} or newer.`,
      fix: "Install a newer git, or run in an image that has one, such as Ubuntu 24.04 or Debian 12.",
    });
  });
}
