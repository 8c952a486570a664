// Write access and team membership.
import { memoizeAsyncFunction } from "../lib/memoize.ts";
import { type Forge, ReadOnlyToken } from "../model/forge.ts";
import type { GitHubClient, RepoName } from "./client.ts";
import { GitHubRejection, unlessNotFound } from "./errors.ts";
import { loginOf } from "./responses.ts";

export function createPermissionsApi(
  client: GitHubClient,
  repoName: RepoName,
): Pick<Forge, "canWrite" | "writers" | "isPersonalRepository" | "teamMembers"> {
  const { repos, teams } = client.rest;

  const canWrite = memoizeAsyncFunction(async (username: string) => {
    const response = await unlessNotFound(
      client.send(`read the permissions of ${username}`, () =>
        repos.getCollaboratorPermissionLevel({ ...repoName, username }),
      ),
    );
    // This field reports a maintainer as "write", and a custom role as its base role.
    return response?.data.permission === "write" || response?.data.permission === "admin";
  });

  const writers = memoizeAsyncFunction(async () => {
    const all = await client.list("list the collaborators", (paging) =>
      repos.listCollaborators({ ...repoName, ...paging }),
    );
    return all.filter(({ permissions }) => permissions?.push).map(loginOf);
  });

  const isPersonalRepository = memoizeAsyncFunction(async () => {
    const { data } = await client.send("read the repository", () => repos.get({ ...repoName }));
    return data.owner.type === "User";
  });

  const teamMembers = memoizeAsyncFunction(async (team: string) => {
    const [, org, slug] = /^@?([^/]+)\/([^/]+)$/.exec(team) ?? [];
    if (!org || !slug) return "unreadable";
    try {
      const members = await client.list(`read the team ${team}`, (paging) =>
        teams.listMembersInOrg({ org, team_slug: slug, ...paging }),
      );
      return members.map(loginOf);
    } catch (error) {
      // GitHub answers 404 for a team that the token cannot see.
      const inaccessible = error instanceof GitHubRejection && [403, 404].includes(error.status);
      if (inaccessible || error instanceof ReadOnlyToken) return "unreadable";
      throw error;
    }
  });

  return {
    canWrite: (login) => canWrite(login.toLowerCase()),
    writers,
    isPersonalRepository,
    teamMembers: (team) => teamMembers(team.toLowerCase()),
  };
}
