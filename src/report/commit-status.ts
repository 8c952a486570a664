import type { Blocker, Gate } from "../model/approval.ts";
import { destroys } from "../model/change.ts";
import { GOVERNANCE, type PlanRecord } from "../model/plan-record.ts";
import { changesOf, hasFailed } from "../model/plan.ts";
import { plansOf, type ThreadRecord } from "../model/thread.ts";
import { outdatedVerdict, withoutOutdated, type OutdatedPlan } from "./apply-status.ts";
import { plainFormatter } from "./formatter.ts";
import { truncate } from "./plain.ts";
import { collectBlockers, gateVerdict, isApproved, type GateVerdict } from "./verdict.ts";

export function gateStatus(
  gate: Gate,
  prefix: string,
  outdated: OutdatedPlan[] = [],
): { state: GateVerdict["state"]; description: string } {
  const format = plainFormatter(prefix);
  const verdict = gateVerdict(withoutOutdated(gate, outdated), format);
  const { state, title, hint }: GateVerdict =
    verdict.state === "success" && outdated.length > 0 ? outdatedVerdict(outdated, format) : verdict;
  // GitHub refuses a description that holds a four-byte character.
  const description = (hint ? `${title}: ${hint}` : title).replace(/[\u{10000}-\u{10ffff}]/gu, "?");
  return { state, description: truncate(description, 140) };
}

/** A plan gets the first label whose number is above its count of changes. */
const SIZE_LABELS = { "size/XS": 3, "size/S": 10, "size/M": 30, "size/L": 100, "size/XL": 500, "size/XXL": Infinity };

export function gateLabels(gate: Gate): string[] {
  const kinds = collectBlockers(gate).map(({ kind }) => kind);
  const apartFromApproval: Blocker["kind"][] = [
    "held",
    "needs-lgtm",
    "needs-apply",
    "not-applied",
    "reserved",
    "waits-for",
    "needs-unlock",
  ];
  return [
    ...(isApproved(gate) && kinds.every((kind) => apartFromApproval.includes(kind)) ? ["approved"] : []),
    ...(gate.lgtm ? ["lgtm"] : []),
    ...(kinds.includes("held") ? ["do-not-merge/hold"] : []),
    ...(kinds.includes("needs-ok-to-test") ? ["needs-ok-to-test"] : []),
    ...planLabels(gate.clusters.map(({ record }) => record)),
  ];
}

/** For a record from before Slipway noted which labels it added: those that the record gives it a reason for. */
export function presumedLabels(thread: ThreadRecord): string[] {
  return [
    ...(thread.approvals.length > 0 ? ["approved"] : []),
    ...(thread.lgtms.length > 0 ? ["lgtm"] : []),
    ...(thread.holds.length > 0 ? ["do-not-merge/hold"] : []),
    ...(thread.revisions.at(-1)?.untrusted ? ["needs-ok-to-test"] : []),
    ...planLabels(plansOf(thread)),
  ];
}

function planLabels(records: PlanRecord[]): string[] {
  const plans = records.map(({ plan }) => plan).filter(({ cluster }) => cluster !== GOVERNANCE);
  const changes = plans.flatMap((plan) => changesOf(plan));
  const size = Object.entries(SIZE_LABELS).find(([, below]) => changes.length < below)?.[0];
  return [
    ...(changes.some(destroys) ? ["destructive"] : []),
    // A failed plan has no size.
    ...(size && plans.length > 0 && !plans.some(hasFailed) ? [size] : []),
  ];
}
