import type { ClusterGate, Gate } from "../model/approval.ts";
import { GOVERNANCE } from "../model/plan-record.ts";
import { changesOf, hasFailed, hasWork } from "../model/plan.ts";
import type { Finding } from "../model/problem.ts";
import { clusterOrderBlock, orderBlocks } from "./apply-order.ts";
import { summariseCounts } from "./change.ts";
import { checksText } from "./checks.ts";
import { destructionsText, listDestructions } from "./destructions.ts";
import { findingLine } from "./finding.ts";
import { commentFormatter, type Formatter } from "./formatter.ts";
import { codeSpan, footer, joinBlocks, markdownLink } from "./markdown.ts";
import { planNextStep } from "./next-step.ts";
import { emergenciesAlert } from "./override.ts";
import { partialPlansAlert } from "./part.ts";
import { shortSha } from "./phrases.ts";
import { detailWriter } from "./plan-details.ts";
import { blockersText, failuresText, importantText, moreNotes, planNotes } from "./plan-notices.ts";
import { hasDeferredStage, sortByRisk, tableText } from "./plan-table.ts";
import { previewsText, templatesNote } from "./preview.ts";
import { beforeMergeText } from "./reservation.ts";
import {
  byteLength,
  COMMENT_LIMIT,
  fitSections,
  fixedSection,
  shareBytes,
  takeBlocks,
  type SizedWriter,
} from "./size-limit.ts";
import {
  failedTitle,
  outcomeLink,
  outdatedText,
  outdatedVerdict,
  postponedText,
  waitsText,
  withoutOutdated,
  type ApplyStatus,
} from "./apply-status.ts";
import { collectBlockers, gateVerdict, isApproved } from "./verdict.ts";

export interface PlanCommentInput {
  gate: Gate;
  prefix: string;
  revision?: { id: string; head: string; url?: string; warnings?: Finding[] };
  /**
   * Where the plan is shown. "preview" is outside any pull request or issue, and "closed" is on a pull request that is
   * closed or has another base, so these two have no approvals and no commands.
   */
  stage: "open" | "merged" | "issue" | "preview" | "closed";
  applyStatus?: ApplyStatus;
  /** In bytes. */
  limit?: number;
}

export const CLOSED_TITLE = "No longer open against the default branch";

const CLOSED_TEXT = "This is the pull request's last plan. It is planned again if it comes back.";

/** A cluster's collapsed diff needs at least this much space to be useful. */
const MIN_DETAILS_BYTES = 600;

/** Whether a comment that `planComment` wrote says that its gate is open. */
export function showsOpenGate(body: string): boolean {
  return /^## (?:Approved|Applied:|Ready to merge|No approval needed)/.test(body);
}

/** Whether such a comment says that the pull request is applied before its merge. */
export function showsApplied(body: string): boolean {
  return body.startsWith("## Applied:");
}

function planTitle(gate: Gate, stage: PlanCommentInput["stage"], status: ApplyStatus, format: Formatter): string {
  if (stage === "closed") return CLOSED_TITLE;
  const { state, title } = gateVerdict(gate, format);
  if (state === "success" && status.outdated?.length) return outdatedVerdict(status.outdated, format).title;
  if (state === "pending" && stage === "merged") return `Merged, but ${title.charAt(0).toLowerCase()}${title.slice(1)}`;
  if (state !== "success") return title;
  if (stage === "open" && gate.clusters.some(({ beforeMerge }) => beforeMerge === "applied"))
    return "Applied: ready to merge";
  if (stage === "open") return isApproved(gate) ? "Approved: ready to merge" : "Ready to merge";
  if (stage !== "preview") return title;
  const plans = gate.clusters.map(({ record }) => record.plan);
  if (!plans.some(hasWork)) return "No changes";
  const deferred = plans.some(hasDeferredStage);
  return `Plan: ${summariseCounts(plans.flatMap((plan) => changesOf(plan))) || (deferred ? "deferred" : "only outputs change")}`;
}

/** Keeps the problems of the plan itself, and drops approvals, holds and other review state. */
function withoutApprovals(gate: Gate): Gate {
  const blockers = gate.blockers.filter(({ kind }) => kind === "bad-files" || kind === "conflict");
  const clusters = gate.clusters.map((clusterGate) => ({
    ...clusterGate,
    approvedBy: [],
    blockers: clusterGate.blockers.filter(({ kind }) => kind === "objection" || kind === "needs-allow-skew"),
  }));
  return { blockers, clusters, lgtm: false };
}

function allDetailsWriter(clusterGates: ClusterGate[], notice: string): SizedWriter {
  const writers = clusterGates
    .filter(({ cluster }) => cluster !== GOVERNANCE)
    .map((clusterGate) => detailWriter(clusterGate.record, clusterGate.protected, !isUnchanged(clusterGate)));
  return (maxBytes) => {
    const whole = joinBlocks(...writers.map((write) => write(Infinity)));
    if (byteLength(whole) <= maxBytes) return whole;
    const left = maxBytes - byteLength(notice) - 2;
    return joinBlocks(...shareBytes(writers.slice(0, Math.max(0, left / MIN_DETAILS_BYTES)), left), notice);
  };
}

function isUnchanged({ cluster, record, blockers }: ClusterGate): boolean {
  return (
    cluster !== GOVERNANCE &&
    !record.isTemplate &&
    !record.plan.part &&
    !hasWork(record.plan) &&
    blockers.length + record.plan.objections.length === 0
  );
}

/** A cluster whose apply has failed has had its `/apply`. */
function withoutStartedWaits(gate: Gate, { failed }: ApplyStatus): Gate {
  const clusters = gate.clusters.map((one) => (failed.includes(one.cluster) ? { ...one, manual: false } : one));
  return { ...gate, clusters };
}

export function planComment(input: PlanCommentInput): string {
  const { gate: given, prefix, revision, stage, limit = COMMENT_LIMIT } = input;
  const isClosed = stage === "closed";
  const applyStatus = (isClosed ? undefined : input.applyStatus) ?? { waits: [], failed: [] };
  const planOnly = stage === "preview" || stage === "closed";
  const whole = planOnly ? withoutApprovals(given) : withoutStartedWaits(given, applyStatus);
  const gate = withoutOutdated(whole, applyStatus.outdated);
  const blockers = collectBlockers(gate);
  const { previews = [] } = given;
  const objections = previews.flatMap((one) => one.blockers.filter(({ kind }) => kind === "objection"));
  if (whole.clusters.length + previews.length + blockers.length === 0) return "No cluster is affected.\n";

  const format = commentFormatter(prefix);
  // An outdated plan stays on show, but not its errors.
  const clusterGates = sortByRisk([
    ...whole.clusters.filter((one) => gate.clusters.includes(one) || !hasFailed(one.record.plan)),
    ...previews,
  ]);
  const rows = clusterGates.filter((clusterGate) => !isUnchanged(clusterGate));
  const destructions = listDestructions(clusterGates);
  const notes = [
    ...planNotes(clusterGates, clusterGates.filter(isUnchanged), format),
    ...(revision?.warnings ?? []).map((warning) => `**Warning:** ${findingLine(warning, format)}`),
  ];
  const summary = limit <= COMMENT_LIMIT && markdownLink("job summary", revision?.url);
  const notice = `*Shortened to fit.* ${summary ? `The ${summary} has more.` : "Run `slipway plan` in a terminal to see more."}`;
  const foot = footer(
    revision && `Plan ${codeSpan(revision.id, 64)} of ${codeSpan(shortSha(revision.head))}`,
    markdownLink("Full output", revision?.url),
    !planOnly && format.command("help"),
  );
  return fitSections(
    [
      fixedSection(`## ${failedTitle(applyStatus, format) ?? planTitle(gate, stage, applyStatus, format)}`),
      fixedSection(isClosed ? CLOSED_TEXT : outdatedText(applyStatus, format)),
      fixedSection(outcomeLink(applyStatus)),
      { rank: 1, minBytes: limit / 4, write: (maxBytes) => destructionsText(destructions, maxBytes) },
      fixedSection(emergenciesAlert(clusterGates, applyStatus, format)),
      fixedSection(partialPlansAlert(clusterGates, format)),
      { rank: 2, minBytes: 2000, write: () => importantText(clusterGates) },
      { rank: 3, minBytes: 2000, write: (maxBytes) => failuresText(clusterGates, Math.min(maxBytes, limit / 3)) },
      {
        rank: 3,
        minBytes: 2000,
        write: (maxBytes) => blockersText([...blockers, ...objections], format, Math.min(maxBytes, limit / 2)),
      },
      { rank: 4, minBytes: 2000, write: (maxBytes) => tableText(rows, planOnly ? undefined : format, maxBytes) },
      fixedSection(beforeMergeText(gate, applyStatus.goesAlong ?? [], format)),
      fixedSection(stage === "open" && previews.length === 0 ? templatesNote(clusterGates, format) : ""),
      fixedSection(isClosed ? "" : previewsText(previews, applyStatus.previews ?? [], format)),
      fixedSection(waitsText(applyStatus, format)),
      fixedSection(postponedText(applyStatus, stage === "open", format)),
      fixedSection(planOnly ? "" : planNextStep(gate, stage, format, applyStatus)),
      {
        rank: 5,
        write: (maxBytes) =>
          checksText(
            clusterGates.map(({ record }) => record),
            Math.min(maxBytes, limit / 4),
          ),
      },
      { rank: 5, write: (maxBytes) => takeBlocks(notes, Math.min(maxBytes, limit / 10), moreNotes) },
      {
        rank: 5,
        write: (maxBytes) =>
          joinBlocks(
            ...[clusterOrderBlock(whole.clusters), ...orderBlocks(rows)].filter(
              (one) => byteLength(one) <= maxBytes / 10,
            ),
          ),
      },
      { rank: 6, minBytes: byteLength(notice), write: allDetailsWriter(clusterGates, notice) },
      fixedSection(foot),
    ],
    limit,
  );
}
