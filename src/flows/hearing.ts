import { demandsOf, teamsIn, type Court } from "../gate/approvers.ts";
import type { Hearing } from "../gate/standing.ts";
import type { PullRequest } from "../model/forge.ts";
import type { Books } from "../model/ledger.ts";
import { blankThread, type ThreadRecord } from "../model/thread.ts";
import { readGovernance } from "../spec/governance.ts";
import type { Hub } from "./hub.ts";
import type { Seat } from "./work.ts";

export function seatOf({ number, author, state, head, labels }: PullRequest, policyAt: string): Seat {
  return { number, kind: "pull", authors: [author], state, head, labels, policyAt };
}

export function threadAt({ number, kind, authors }: Seat, books: Books): ThreadRecord {
  return books.thread(number) ?? blankThread(number, kind, authors);
}

export async function governanceAt({ repo }: Pick<Hub, "repo">, commit: string) {
  return readGovernance(await repo.tree(commit));
}

/** Asks GitHub about everyone whose rights matter to a thread now. `speakers` have commands waiting. */
export async function hear(hub: Hub, seat: Seat, books: Books, speakers: string[] = []): Promise<Hearing> {
  const { forge, host } = hub;
  const thread = threadAt(seat, books);
  const { governance, findings } = await governanceAt(hub, seat.policyAt);
  const people = [...new Set([...speakers, ...[...thread.approvals, ...thread.lgtms].map(({ by }) => by)])];
  const demands = Object.values(thread.plans).flatMap((record) => demandsOf(record, thread.authors, governance));
  const [rights, teams] = await Promise.all([
    Promise.all(people.map((login) => forge.canWrite(login))),
    Promise.all(teamsIn(demands).map(async (team) => [team, await forge.teamMembers(team)] as const)),
  ]);
  const writers = new Set(people.filter((_, index) => rights[index]));
  const court: Court = {
    governance,
    findings,
    writers,
    allWriters: thread.authors.some((author) => writers.has(author)) ? await forge.writers() : undefined,
    teams: new Map(teams),
    now: host.clock.now(),
  };
  return { thread, court, books };
}
