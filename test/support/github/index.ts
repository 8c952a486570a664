import { tempDir } from "../temp.ts";
import { BareRepository, type TreeFiles } from "./bare.ts";
import { GitHub } from "./scenario.ts";
import { Server } from "./server.ts";
import { type Permission, type Settings, State } from "./state.ts";

export type { GitHubEvent } from "./events.ts";
export type { GitHub };

export interface GitHubOptions extends Partial<Settings> {
  /** The default branch's first commit. */
  files?: TreeFiles;
  users?: Record<string, Permission>;
}

/** A GitHub of one repository, on loopback. See ../README.md. */
export async function startGitHub(options: GitHubOptions = {}): Promise<GitHub> {
  const { owner = "acme", repo = "infra", defaultBranch = "main", tick = 1, personal = false } = options;
  const { files = { "README.md": "# Infrastructure\n" }, users = { alice: "write", bob: "write", carol: "write" } } =
    options;
  const bare = new BareRepository(await tempDir());
  bare.git(["init", "--quiet", "--bare", "--template=", `--initial-branch=${defaultBranch}`]);
  const state = new State({ owner, repo, defaultBranch, tick, personal }, bare);
  const server = new Server(state);
  await server.listen();
  const github = new GitHub(state, server);
  for (const [login, permission] of Object.entries(users)) github.setUser(login, permission);
  github.push(files, { message: "Start" });
  return github;
}
