import type { Gate, ClusterGate } from "../model/approval.ts";
import { changesOf, GOVERNANCE, hasWork } from "../model/plan.ts";
import { tally } from "./actions.ts";
import { bytes, COMMENT_LIMIT, fit, fixed, share, takeBlocks, type Writer } from "./budget.ts";
import { destructionsOf, destructionsText } from "./destructions.ts";
import { detailWriter } from "./detail.ts";
import { isApproved, obstaclesOf, verdictOf } from "./gate.ts";
import { blocks, code, footer, link } from "./markdown.ts";
import { nextText } from "./next.ts";
import { blockersText, failuresText, importantText, moreRemarks, remarksOf } from "./notices.ts";
import { orderBlocks } from "./order.ts";
import { byRisk, isDeferred, tableText } from "./table.ts";
import { commentVoice, type Voice } from "./voice.ts";
import { shortSha } from "./words.ts";

export interface PlanComment {
  gate: Gate;
  prefix: string;
  revision?: { id: string; head: string; url?: string };
  /** "preview" shows a plan outside any thread: no approvals, and no commands. */
  stage: "open" | "merged" | "issue" | "preview";
  /** In bytes. */
  limit?: number;
}

/** With less than this, a cluster's fold would say nothing. */
const MIN_FOLD = 600;

function titleOf(gate: Gate, stage: PlanComment["stage"], voice: Voice): string {
  const { state, title } = verdictOf(gate, voice);
  if (state === "pending" && stage === "merged") return `Merged, but ${title.charAt(0).toLowerCase()}${title.slice(1)}`;
  if (state !== "success") return title;
  if (stage === "open") return isApproved(gate) ? "Approved: ready to merge" : "Ready to merge";
  if (stage !== "preview") return title;
  const plans = gate.clusters.map(({ record }) => record.plan);
  if (!plans.some(hasWork)) return "No changes";
  const deferred = plans.some(isDeferred);
  return `Plan: ${tally(plans.flatMap((plan) => changesOf(plan))) || (deferred ? "deferred" : "only outputs change")}`;
}

/** What is wrong with the plan itself, without whatever only people decide. */
function withoutApprovals(gate: Gate): Gate {
  const blockers = gate.blockers.filter(({ kind }) => kind === "bad-files" || kind === "conflict");
  const clusters = gate.clusters.map((standing) => ({
    ...standing,
    approvedBy: [],
    blockers: standing.blockers.filter(({ kind }) => kind === "objection"),
  }));
  return { blockers, clusters, lgtm: false };
}

function detailsWriter(standings: ClusterGate[], notice: string): Writer {
  const writers = standings
    .filter(({ cluster }) => cluster !== GOVERNANCE)
    .map((standing) => detailWriter(standing.record, standing.protected, !isUnchanged(standing)));
  return (room) => {
    const whole = blocks(...writers.map((write) => write(Infinity)));
    if (bytes(whole) <= room) return whole;
    const left = room - bytes(notice) - 2;
    return blocks(...share(writers.slice(0, Math.max(0, left / MIN_FOLD)), left), notice);
  };
}

function isUnchanged({ cluster, record, blockers }: ClusterGate): boolean {
  return cluster !== GOVERNANCE && !hasWork(record.plan) && blockers.length + record.plan.objections.length === 0;
}

export function planComment({ gate: given, prefix, revision, stage, limit = COMMENT_LIMIT }: PlanComment): string {
  const preview = stage === "preview";
  const gate = preview ? withoutApprovals(given) : given;
  const obstacles = obstaclesOf(gate);
  if (gate.clusters.length === 0 && obstacles.length === 0) return "No cluster is affected.\n";

  const voice = commentVoice(prefix);
  const standings = byRisk(gate.clusters);
  const rows = standings.filter((standing) => !isUnchanged(standing));
  const destructions = destructionsOf(standings);
  const remarks = remarksOf(standings, standings.filter(isUnchanged), voice);
  const summary = limit <= COMMENT_LIMIT && link("job summary", revision?.url);
  const notice = `*Shortened to fit.* ${summary ? `The ${summary} has more.` : "Run `slipway plan` in a terminal to see more."}`;
  const foot = footer(
    revision && `Plan ${code(revision.id, 64)} of ${code(shortSha(revision.head))}`,
    link("Full output", revision?.url),
    !preview && voice.command("help"),
  );
  return fit(
    [
      fixed(`## ${titleOf(gate, stage, voice)}`),
      { rank: 1, floor: limit / 4, write: (room) => destructionsText(destructions, room) },
      { rank: 2, floor: 2000, write: () => importantText(standings) },
      { rank: 3, floor: 2000, write: (room) => failuresText(standings, Math.min(room, limit / 3)) },
      { rank: 3, floor: 2000, write: (room) => blockersText(obstacles, voice, Math.min(room, limit / 2)) },
      { rank: 4, floor: 2000, write: (room) => tableText(rows, preview ? undefined : voice, room) },
      fixed(preview ? "" : nextText(gate, stage, voice)),
      { rank: 5, write: (room) => takeBlocks(remarks, Math.min(room, limit / 10), moreRemarks) },
      { rank: 5, write: (room) => blocks(...orderBlocks(rows).filter((one) => bytes(one) <= room / 10)) },
      { rank: 6, floor: bytes(notice), write: detailsWriter(standings, notice) },
      fixed(foot),
    ],
    limit,
  );
}
