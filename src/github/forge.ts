import type { Forge } from "../model/forge.ts";
import { createPermissionsApi } from "./permissions.ts";
import { GitHubClient, type ClientOptions } from "./client.ts";
import { createThreadsApi } from "./threads.ts";
import { createRepositoryApi } from "./repository.ts";

export interface ForgeOptions extends ClientOptions {
  owner: string;
  repo: string;
  /** Saves a request, where the event already names it. */
  defaultBranch?: string;
}

/** Create one for each run: it caches permissions and team members. */
export function createGitHubForge({ owner, repo, defaultBranch, ...connection }: ForgeOptions): Forge {
  const client = new GitHubClient(connection);
  const repoName = { owner, repo };
  return {
    ...createRepositoryApi(client, repoName, defaultBranch),
    ...createThreadsApi(client, repoName),
    ...createPermissionsApi(client, repoName),
  };
}
