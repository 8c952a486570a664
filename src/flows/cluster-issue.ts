import { digestOf } from "../model/digest.ts";
import type { Books } from "../model/ledger.ts";
import { issueText } from "../report/outcome.ts";
import type { Hub } from "./hub.ts";
import { prefixAt } from "./listen.ts";
import type { Asking, Seat } from "./work.ts";

const MARKER = /<!-- slipway:issue (\S+) \S+ -->/;
/** A younger issue may be one that another run has only just opened, and is about to record. */
const SETTLED_MS = 60 * 60_000;

const clusterIn = (body: string) => MARKER.exec(body)?.[1];

/** The cluster issue, if the question is for it: the open one, one that a run opened just before it died, or a new one. */
export async function issueFor(
  hub: Hub,
  { question, result, drafted }: Asking,
): Promise<(Seat & { created?: boolean }) | undefined> {
  const { forge, ledger } = hub;
  const target = question.targets.find(({ seat }) => seat?.kind !== "pull");
  if (!target || !drafted) return undefined;
  const { seat, authors, policyAt = question.tip } = target;
  if (seat && (await forge.issue(seat.number)).open) return seat;
  const seatAt = (number: number): Seat => ({ number, kind: "issue", authors, state: "merged", labels: [], policyAt });

  const prefix = await prefixAt(hub, question.tip);
  const { title, body } = issueText({ cluster: result.name, blocker: question.blockers[0], prefix });
  const [open, books] = await Promise.all([forge.botIssues(), ledger.read()]);
  const unused = open.find((one) => clusterIn(one.body) === result.name && !books.thread(one.number));
  if (unused) return seatAt(unused.number);
  const marker = `<!-- slipway:issue ${result.name} ${digestOf([hub.run, hub.job, question.startedAt])} -->`;
  const { number } = await forge.createIssue({ title, body: `${body}\n${marker}` });
  return { ...seatAt(number), created: true };
}

/** Closes cluster issues that no record names any more, which a run that died has left open. */
export async function closeLeftIssues({ forge, host }: Hub, books: Books): Promise<void> {
  for (const { number, body, createdAt } of await forge.botIssues()) {
    const name = clusterIn(body);
    const record = name === undefined ? undefined : books.cluster(name);
    const left = books.thread(number)
      ? books.thread(number)?.kind === "issue"
      : host.clock.now() - createdAt > SETTLED_MS;
    if (record && record.issue !== number && left) await forge.closeIssue(number);
  }
}
