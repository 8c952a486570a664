import type { Blocker, Gate } from "../model/approval.ts";
import { destroys } from "../model/change.ts";
import { GOVERNANCE } from "../model/plan-record.ts";
import { changesOf, hasFailed } from "../model/plan.ts";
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

/** The labels that Slipway adds and removes. */
export const MANAGED_LABELS: readonly string[] = [
  "approved",
  "lgtm",
  "do-not-merge/hold",
  "needs-ok-to-test",
  "destructive",
  ...Object.keys(SIZE_LABELS),
];

export function gateLabels(gate: Gate): string[] {
  const kinds = collectBlockers(gate).map(({ kind }) => kind);
  const plans = gate.clusters.filter(({ cluster }) => cluster !== GOVERNANCE).map(({ record }) => record.plan);
  const changes = plans.flatMap((plan) => changesOf(plan));
  const apartFromApproval: Blocker["kind"][] = ["held", "needs-lgtm", "needs-apply", "waits-for", "needs-unlock"];
  const size = Object.entries(SIZE_LABELS).find(([, below]) => changes.length < below)?.[0];
  return [
    ...(isApproved(gate) && kinds.every((kind) => apartFromApproval.includes(kind)) ? ["approved"] : []),
    ...(gate.lgtm ? ["lgtm"] : []),
    ...(kinds.includes("held") ? ["do-not-merge/hold"] : []),
    ...(kinds.includes("needs-ok-to-test") ? ["needs-ok-to-test"] : []),
    ...(changes.some(destroys) ? ["destructive"] : []),
    // A failed plan has no size.
    ...(size && plans.length > 0 && !plans.some(hasFailed) ? [size] : []),
  ];
}
