import { restricts, type Command } from "../event/commands.ts";
import type { Refusal } from "../model/approval.ts";
import type { PullRequest } from "../model/forge.ts";
import { GOVERNANCE } from "../model/plan.ts";
import { plansOf, type ThreadRecord } from "../model/thread.ts";
import { approve, JUST_NOW_MS, spelledAs, type Approving } from "./approve.ts";
import { demandsOf, mayApprove } from "./approvers.ts";
import { shownDuring, wasTampered } from "./revisions.ts";
import { editsDigest, type Hearing } from "./standing.ts";

/** What is true of a thread when its commands are taken in. An open cluster issue counts as "merged". */
export interface Situation extends Hearing {
  state: PullRequest["state"];
  head?: string;
  /** The plan comment was edited by hand, or deleted. */
  tampered: boolean;
  /** Clusters whose work in hand is reported here. */
  clusters: string[];
  /** Clusters that a living run has locked. */
  running: string[];
  prefix: string;
}

export interface Obeyed {
  thread?: ThreadRecord;
  refusals?: Refusal[];
  unlock?: string;
}

type Said = { by: string; at: number };
type Of<K extends Command["kind"]> = Extract<Command, { kind: K }>;

const refuse = (...refusals: Refusal[]): Obeyed => ({ refusals });

/** What one command by a person with write access does. */
export function obey(command: Command, said: Said, situation: Situation): Obeyed {
  const { thread, state } = situation;
  if (command.kind === "help") return {};
  if (command.kind === "mistyped" || command.kind === "bad-usage") return refuse(command);
  // A closed pull request can be reopened, so what was taken back there must stay taken back.
  if (state === "closed" && !restricts(command)) return refuse({ kind: "closed" });
  const others = <T extends { by: string }>(all: T[]) => all.filter(({ by }) => by !== said.by);

  switch (command.kind) {
    case "approve":
      return giveApproval({ ...command, ...said }, situation);
    case "cancel-approval":
      return { thread: { ...thread, approvals: others(thread.approvals) } };
    case "lgtm":
      return giveLgtm(said, situation);
    case "cancel-lgtm":
      return { thread: { ...thread, lgtms: thread.authors.includes(said.by) ? [] : others(thread.lgtms) } };
    case "hold":
      return { thread: { ...thread, holds: [...others(thread.holds), { ...said, reason: command.reason }] } };
    case "unhold":
      return unhold(said, situation);
    case "ok-to-test":
      return vouch(command, said, situation);
    case "plan":
      return requestPlan(command, said, situation);
    case "apply":
      return state === "open" ? refuse({ kind: "not-merged" }) : requestApply(command, said, situation);
    case "unlock":
      return state === "open" ? refuse({ kind: "not-merged" }) : unlock(command, situation);
  }
}

export function giveApproval(request: Approving, situation: Situation): Obeyed {
  if (situation.tampered || wasTampered(situation.thread, request.at)) return refuse({ kind: "comment-tampered" });
  const { approvals, refusals } = approve(request, situation);
  if (approvals.length === 0) return { refusals };
  // An approval of an older plan is kept only while it can still vouch for the edits.
  const { thread } = situation;
  const tokenOf = (plan: string) => thread.plans[plan]?.edits.token;
  const kept = thread.approvals.filter((old) =>
    approvals.every(
      (now) =>
        now.by !== old.by ||
        now.cluster !== old.cluster ||
        (now.plan !== old.plan && situation.state !== "open" && tokenOf(now.plan) === tokenOf(old.plan)),
    ),
  );
  return { thread: nudged({ ...thread, approvals: [...kept, ...approvals] }), refusals };
}

function nudged(thread: ThreadRecord): ThreadRecord {
  return { ...thread, nudges: thread.nudges + 1 };
}

function giveLgtm({ by, at }: Said, { thread, tampered }: Situation): Obeyed {
  if (thread.authors.includes(by)) return refuse({ kind: "own-change" });
  if (tampered || wasTampered(thread, at)) return refuse({ kind: "comment-tampered" });
  const revision = shownDuring(thread, at, at).at(-1);
  if (!revision) return refuse({ kind: "no-plan-shown" });
  const lgtms = [...thread.lgtms.filter((one) => one.by !== by), { by, edits: editsDigest(thread, revision) }];
  return { thread: nudged({ ...thread, lgtms }) };
}

function unhold({ by }: Said, { thread, court }: Situation): Obeyed {
  const demands = plansOf(thread).flatMap((record) => demandsOf(record, thread.authors, court.governance));
  const own = thread.holds.some((hold) => hold.by === by);
  const approver = demands.length > 0 ? mayApprove(by, demands, thread.authors, court) : !thread.authors.includes(by);
  // An approver who also holds means their own hold, and lifts the others with a second `/unhold`.
  const holds = own || !approver ? thread.holds.filter((hold) => hold.by !== by) : [];
  if (!own && holds.length > 0) return refuse({ kind: "not-your-hold", holders: holds.map((hold) => hold.by) });
  return { thread: nudged({ ...thread, holds }) };
}

/** With no ID it means the commit that the comment has shown for a while, and only if that is still the head. */
function vouch({ commit }: Of<"ok-to-test">, { at }: Said, { thread, head, state }: Situation): Obeyed {
  if (state !== "open" || head === undefined) return {};
  const shown = shownDuring(thread, at - JUST_NOW_MS, at);
  const lookalike = thread.revisions.some((one) => one.head !== head && commit && one.head.startsWith(commit));
  const tied = commit
    ? head.startsWith(commit) && !lookalike
    : shown.length > 0 && shown.every((one) => one?.head === head);
  if (!tied) return refuse({ kind: "name-the-commit", head });
  return { thread: { ...thread, vouched: [...new Set([...thread.vouched, head])] } };
}

/** The named clusters, or all of the thread's. */
function chosen(named: string[], { thread, clusters }: Situation): string[] | Obeyed {
  const planned = plansOf(thread).map(({ plan }) => plan.cluster);
  const known = [...new Set([...planned, ...clusters])].filter((cluster) => cluster !== GOVERNANCE);
  const meant = spelledAs(known, named);
  const unknown =
    known.length === 0 && thread.revisions.length === 0 ? [] : meant.filter((one) => !known.includes(one));
  if (unknown.length === 0) return meant.length > 0 ? meant : known;
  return refuse(...unknown.map((cluster): Refusal => ({ kind: "unknown-cluster", cluster, known })));
}

function oneCluster(flag: string, command: string, { prefix }: Situation): Obeyed {
  const usage = `${prefix}${command} CLUSTER ${flag} ADDRESS`;
  return refuse({ kind: "bad-usage", problem: `${flag} needs exactly one cluster.`, usage });
}

/** Each `/plan` says anew what to replace, so a plain one takes an earlier `--replace` back. */
function requestPlan(command: Of<"plan">, { at }: Said, situation: Situation): Obeyed {
  const clusters = chosen(command.clusters, situation);
  if (!Array.isArray(clusters)) return clusters;
  if (command.replace.length > 0 && clusters.length !== 1) return oneCluster("--replace", "plan", situation);
  const { thread } = situation;
  const { plan: pending, replace } = thread.requests;
  const all = command.clusters.length === 0 || pending?.clusters.length === 0;
  const requests = {
    ...thread.requests,
    plan: {
      at,
      clusters: all ? [] : [...new Set([...(pending?.clusters ?? []), ...clusters])],
      upgrade: command.upgrade || (pending?.upgrade ?? false),
    },
    replace: { ...replace, ...Object.fromEntries(clusters.map((cluster) => [cluster, command.replace])) },
  };
  return { thread: { ...thread, requests } };
}

function requestApply(
  { clusters: named, skipAfter, untaint }: Of<"apply">,
  { by }: Said,
  situation: Situation,
): Obeyed {
  const clusters = chosen(named, situation);
  if (!Array.isArray(clusters)) return clusters;
  if (untaint.length > 0 && clusters.length !== 1) return oneCluster("--untaint", "apply", situation);
  const { thread } = situation;
  const asked = Object.fromEntries(clusters.map((cluster) => [cluster, { by, skipAfter, untaint }]));
  return {
    thread: nudged({ ...thread, requests: { ...thread.requests, apply: { ...thread.requests.apply, ...asked } } }),
  };
}

function unlock({ cluster }: Of<"unlock">, situation: Situation): Obeyed {
  if (situation.running.includes(cluster)) return refuse({ kind: "still-running", cluster });
  if (situation.books.cluster(cluster)) return { unlock: cluster };
  return refuse({ kind: "unknown-cluster", cluster, known: situation.clusters });
}
