// Who may do what.
import { type Forge, ReadOnlyToken } from "../model/forge.ts";
import type { Client, RepoName } from "./client.ts";
import { Refused, unlessMissing } from "./failure.ts";
import { remember } from "../system/remember.ts";
import { loginOf } from "./replies.ts";

export function access(client: Client, at: RepoName): Pick<Forge, "canWrite" | "writers" | "teamMembers"> {
  const { repos, teams } = client.rest;

  const canWrite = remember(async (username) => {
    const reply = await unlessMissing(
      client.send(`read the rights of ${username}`, () => repos.getCollaboratorPermissionLevel({ ...at, username })),
    );
    // Here a maintainer reads as "write", and a custom role as the one that it is based on.
    return reply?.data.permission === "write" || reply?.data.permission === "admin";
  });

  const writers = remember(async () => {
    const all = await client.list("list the collaborators", (paging) => repos.listCollaborators({ ...at, ...paging }));
    return all.filter(({ permissions }) => permissions?.push).map(loginOf);
  });

  const teamMembers = remember(async (team) => {
    const [, org, slug] = /^@?([^/]+)\/([^/]+)$/.exec(team) ?? [];
    if (!org || !slug) return "unreadable";
    try {
      const members = await client.list(`read the team ${team}`, (paging) =>
        teams.listMembersInOrg({ org, team_slug: slug, ...paging }),
      );
      return members.map(loginOf);
    } catch (error) {
      // A team that the token cannot see is reported as missing.
      const hidden = error instanceof Refused && [403, 404].includes(error.status);
      if (hidden || error instanceof ReadOnlyToken) return "unreadable";
      throw error;
    }
  });

  return {
    canWrite: (login) => canWrite(login.toLowerCase()),
    writers: () => writers(),
    teamMembers: (team) => teamMembers(team.toLowerCase()),
  };
}
