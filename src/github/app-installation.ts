// Asks GitHub, as a GitHub App, for a token of its installation on this repository.
import githubAppJwt from "universal-github-app-jwt";
import { Problem, type Finding } from "../model/problem.ts";
import { GitHubClient, type ClientOptions, type RepoName } from "./client.ts";
import { GitHubRejection } from "./errors.ts";

export interface GitHubApp {
  /** The App ID, or the client ID. */
  id: string;
  /** In PEM. */
  privateKey: string;
}

/** By their names in the API. */
export type AppPermissions = Record<string, "read" | "write">;

export interface InstallationOptions extends Omit<ClientOptions, "token">, RepoName {
  app: GitHubApp;
  needs: AppPermissions;
}

export interface MintedToken {
  token: string;
  lifetimeMs: number;
}

/** The names on an App's settings page, where they are not the API's. */
const PERMISSION_TITLES: Record<string, string> = { statuses: "commit statuses", pull_requests: "pull requests" };

/** Each call gives a new token, which is good for this repository alone. */
export function createTokenMinter(options: InstallationOptions): () => Promise<MintedToken> {
  const { app, needs, owner, repo, clock } = options;
  /** GitHub refuses a JWT from a machine whose clock is half a minute fast, so JWTs go by GitHub's own time. */
  let serverAheadMs = 0;
  const serverNow = () => clock.now() + serverAheadMs;
  const signJwt = async () => {
    const id = /^\d+$/.test(app.id) ? Number(app.id) : app.id;
    return (await githubAppJwt({ id, privateKey: app.privateKey, now: Math.floor(serverNow() / 1000) })).token;
  };
  const client = new GitHubClient({
    ...options,
    onServerTime: (time) => (serverAheadMs = time - clock.now()),
    token: {
      async use(attempt, faultOf) {
        const result = await attempt(await signJwt());
        return faultOf(result) === "refused" ? attempt(await signJwt()) : result;
      },
    },
  });
  const { apps } = client.rest;
  let installation: number | undefined;

  async function mint(): Promise<MintedToken> {
    const id = (installation ??= (
      await client.send("find the App's installation", () => apps.getRepoInstallation({ owner, repo }))
    ).data.id);
    const { data } = await client.send("get a token for the App", () =>
      apps.createInstallationAccessToken({ installation_id: id, repositories: [repo] }),
    );
    requirePermissions(app, needs, data.permissions ?? {});
    return { token: data.token, lifetimeMs: Date.parse(data.expires_at) - serverNow() };
  }

  return () =>
    mint().catch((error: unknown) => {
      const finding = error instanceof GitHubRejection && explainRejection(error, options);
      // Not a rejection any more: its 404 would pass for "not found" in the request that needed the token.
      throw error instanceof GitHubRejection ? new Problem(finding || error.findings) : error;
    });
}

function requirePermissions(app: GitHubApp, needs: AppPermissions, has: Record<string, string | undefined>): void {
  const missing = Object.entries(needs)
    .filter(([name, level]) => has[name] !== "write" && has[name] !== level)
    .map(([name, level]) => `${level} access to ${PERMISSION_TITLES[name] ?? name}`);
  if (missing.length === 0) return;
  throw new Problem({
    what: `The GitHub App ${app.id} lacks ${missing.join(", ")}.`,
    fix: 'Grant that under "Permissions & events" in the App\'s settings. An owner must then accept the change on its installation.',
  });
}

function explainRejection(
  { status, reason }: GitHubRejection,
  { app, owner, repo, apiUrl }: InstallationOptions,
): Finding | undefined {
  if (/Integration not found/i.test(reason)) {
    return {
      what: `${new URL(apiUrl).host} has no GitHub App with the ID ${app.id}.`,
      fix: "Give app-id the App ID or the client ID from the App's settings, not the ID of its installation.",
    };
  }
  if (status === 401) {
    return {
      what: `GitHub does not accept app-private-key as a key of the App ${app.id}: ${reason}.`,
      fix: "Check that app-id and the key are of the same App, and that the key was not deleted. Or generate a new one.",
    };
  }
  if (/suspended/i.test(reason)) {
    return {
      what: `The GitHub App ${app.id} is suspended on ${owner}.`,
      fix: `Unsuspend it under "GitHub Apps" in the settings of ${owner}.`,
    };
  }
  if (status !== 404 && status !== 422) return undefined;
  return {
    what: `The GitHub App ${app.id} is not installed on ${owner}/${repo}.`,
    fix: `Choose "Install App" in the App's settings, and give it access to ${repo}.`,
  };
}
