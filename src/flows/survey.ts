import { judge, type Backing, type Judgement } from "../gate/mandate.ts";
import { hasLgtm } from "../gate/standing.ts";
import type { Blocker } from "../model/approval.ts";
import type { Cluster } from "../model/cluster.ts";
import { digestOf, type Digest } from "../model/digest.ts";
import type { Books, ClusterRecord } from "../model/ledger.ts";
import type { Edits } from "../model/plan.ts";
import type { Rules } from "../model/policy.ts";
import { isSettled } from "../plan/due.ts";
import { editsOf, inputsAt } from "../plan/edits.ts";
import type { Arrivals } from "../plan/landings.ts";
import { governanceAt, hear, seatOf, threadAt } from "./hearing.ts";
import type { Hub } from "./hub.ts";
import { pushersOf } from "./pushers.ts";
import { latestPlan, rulesOver } from "./route-pull.ts";
import type { Seat } from "./work.ts";

/** Who answers for what a cluster has not caught up with. */
export interface Survey {
  cluster: Cluster;
  tip: string;
  inputs: Digest;
  since?: string;
  /** At the tip. */
  rules: Rules;
  pulls: { seat: Seat; edits: Edits }[];
  /** The cluster issue answers for all that no pull request does. `cause` is set when there is any such thing. */
  issue: { seat?: Seat; authors: string[]; policyAt?: string; edits: Edits; cause?: Blocker };
}

export function seatsOf({ pulls, issue }: Survey): Seat[] {
  return [...pulls.map(({ seat }) => seat), ...(issue.seat ? [issue.seat] : [])];
}

export async function survey(hub: Hub, cluster: Cluster, tip: string, books: Books): Promise<Survey> {
  const { name } = cluster;
  const record = books.cluster(name);
  const { digest: inputs, files } = await inputsAt(await hub.repo.tree(tip), name);
  const arrivals = await hub.history.arrivals(name, tip, books);
  const strays = arrivals.strays.map(({ id }) => id);
  const pulls: Survey["pulls"] = [];
  const merged: string[] = [];
  for (const landing of arrivals.landings) {
    // Under a broken policy nobody could ever approve it, so the cluster issue asks under today's.
    const broken = (await governanceAt(hub, landing.base)).findings.length > 0;
    if (broken || (await renamesUnapplied(hub, cluster, landing.base, record))) {
      strays.push(landing.result);
      merged.push(landing.pull.author);
    } else {
      const seat = seatOf(landing.pull, landing.base);
      const previous = latestPlan(threadAt(seat, books), name)?.edits;
      pulls.push({ seat, edits: await editsOf(hub.repo, name, landing, previous) });
    }
  }

  let cause: Blocker | undefined;
  if (arrivals.rewritten) cause = { kind: "history-rewritten", cluster: name };
  else if (strays.length > 0) cause = { kind: "direct-push", cluster: name, commits: strays };
  else if (!record?.converged && pulls.length === 0) cause = { kind: "no-record", cluster: name };
  const token = digestOf([strays, cause && cause.kind !== "direct-push" ? inputs : null]);
  const touched = new Set(arrivals.strays.flatMap(({ paths }) => paths));
  const edits = { token, digest: token, head: tip, files: files.filter((file) => touched.has(file)) };
  const asked = record?.issue === undefined ? undefined : books.thread(record.issue);
  // The issue that already asks about these very commits knows who pushed them.
  const known = asked && latestPlan(asked, name)?.edits.token === token ? asked.authors : undefined;
  const pushers = known ?? (cause && cause.kind !== "no-record" ? await pushersOf(hub, arrivals, tip) : []);
  const authors = [...new Set([...pushers, ...merged])];
  const policyAt = await policyBefore(hub, arrivals);
  const number = record?.issue;
  const seat: Seat | undefined =
    number === undefined
      ? undefined
      : { number, kind: "issue", authors, state: "merged", labels: [], policyAt: policyAt ?? tip };

  const rules = rulesOver((await governanceAt(hub, tip)).governance.policy, cluster, []);
  return {
    cluster,
    tip,
    inputs,
    since: arrivals.since,
    rules,
    pulls,
    issue: { seat, authors, policyAt, edits, cause },
  };
}

/** Commits under the old name that were never applied would otherwise come along with a rename, unseen. */
async function renamesUnapplied({ repo }: Hub, { renamedFrom }: Cluster, base: string, record?: ClusterRecord) {
  if (renamedFrom === undefined || !record?.converged) return false;
  const old = await inputsAt(await repo.tree(base), renamedFrom);
  return old.cluster !== undefined && old.digest !== record.converged.inputs;
}

/** A direct push cannot loosen its own gate either. */
async function policyBefore(hub: Hub, { strays, rewritten, since }: Arrivals): Promise<string | undefined> {
  const before = rewritten ? since : strays[0]?.parents[0];
  if (before === undefined || !(await hub.repo.obtain(before))) return undefined;
  return (await governanceAt(hub, before)).findings.length === 0 ? before : undefined;
}

/** What the ledger allows for a surveyed cluster now. */
export async function judged(
  hub: Hub,
  { cluster, tip, rules, pulls, issue }: Survey,
  books: Books,
): Promise<Judgement> {
  const { name } = cluster;
  const backings: Backing[] = [];
  for (const { seat, edits } of pulls) backings.push({ ...(await hear(hub, seat, books)), edits, required: true });
  if (issue.seat) {
    backings.push({ ...(await hear(hub, issue.seat, books)), edits: issue.edits, required: issue.cause !== undefined });
  }
  const judgement = judge(name, backings, rules);

  const blockers = [...judgement.blockers];
  if (issue.cause && (!issue.seat || judgement.unapproved.includes(issue.seat.number))) blockers.unshift(issue.cause);
  const needsPerson = books.cluster(name)?.needsPerson;
  if (needsPerson) blockers.push({ kind: "needs-unlock", cluster: name, ...needsPerson });
  const after = judgement.skipAfter ? [] : await unsettled(hub, cluster.after, tip, books);
  if (after.length > 0) blockers.push({ kind: "waits-for", cluster: name, after });
  return { ...judgement, blockers };
}

async function unsettled({ repo }: Hub, names: string[], tip: string, books: Books): Promise<string[]> {
  const tree = await repo.tree(tip);
  const inputs = await Promise.all(names.map((name) => inputsAt(tree, name)));
  return names.filter((name, index) => !isSettled(books.cluster(name), inputs[index]?.digest ?? ""));
}

/** The threads on which a hold must be lifted, or an `/lgtm` given. */
export async function holding(hub: Hub, seats: Seat[], blockers: Blocker[]): Promise<number[]> {
  const has = (kind: Blocker["kind"]) => blockers.some((blocker) => blocker.kind === kind);
  if (seats.length < 2 || !(has("held") || has("needs-lgtm"))) return [];
  const books = await hub.ledger.read();
  const hearings = await Promise.all(seats.map((seat) => hear(hub, seat, books)));
  return hearings
    .filter((one) => one.thread.holds.length > 0 || (has("needs-lgtm") && !hasLgtm(one)))
    .map(({ thread }) => thread.number);
}
