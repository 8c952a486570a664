import type { Git } from "./run.ts";

export type GitSetting = [key: string, value: string];

/** What `git config` lists with these arguments. A key that has no value is true. */
export async function readGitConfig(git: Git, args: string[]): Promise<GitSetting[]> {
  const { stdout } = await git.attempt(["config", "--null", ...args]);
  const entries = stdout.toString().split("\0").filter(Boolean);
  return entries.map((entry) => {
    const [key = "", ...value] = entry.split("\n");
    return [key, value.length > 0 ? value.join("\n") : "true"];
  });
}
