import type { Forge } from "../model/forge.ts";
import { access } from "./access.ts";
import { Client, type ClientOptions } from "./client.ts";
import { conversation } from "./conversation.ts";
import { repository } from "./repository.ts";

export interface ForgeOptions extends ClientOptions {
  owner: string;
  repo: string;
  /** Saves a request, where the event already names it. */
  defaultBranch?: string;
}

/** For one run: who may write is looked up once, and remembered. */
export function createGitHubForge({ owner, repo, defaultBranch, ...connection }: ForgeOptions): Forge {
  const client = new Client(connection);
  const at = { owner, repo };
  return { ...repository(client, at, defaultBranch), ...conversation(client, at), ...access(client, at) };
}
