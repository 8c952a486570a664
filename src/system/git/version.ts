import { memoizeAsync } from "../../lib/memoize.ts";
import { Problem } from "../../model/problem.ts";
import { createGit, isolatedEnv, type GitEnv } from "./run.ts";

/** The action merges with `git merge-tree`. The CLI never merges, and needs only `rev-parse --path-format`. */
const OLDEST_MINOR = { action: 39, cli: 31 };

const versionByPath = new Map<string | undefined, Promise<string>>();

/** An older git fails halfway with a usage text, or ignores the settings that keep it from the machine's own. */
export async function requireRecentGit(env: GitEnv, user: keyof typeof OLDEST_MINOR): Promise<void> {
  const output = await memoizeAsync(versionByPath, env.PATH, async () =>
    (await createGit("/", isolatedEnv(env)).attempt(["--version"])).stdout.toString(),
  );
  const [version, major, minor] = /(\d+)\.(\d+)(?:\.\d+)?/.exec(output) ?? [];
  if (version === undefined || (Number(major) - 2 || Number(minor) - OLDEST_MINOR[user]) >= 0) return;
  throw new Problem({
    what: `The git on PATH is version ${version}, and Slipway needs 2.${OLDEST_MINOR[user]} or newer.`,
    fix: "Install a newer git, or run in an image that has one, such as Ubuntu 24.04 or Debian 12.",
  });
}
