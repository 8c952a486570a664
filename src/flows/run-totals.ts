import { canonical } from "../lib/digest.ts";
import { distinctBy } from "../lib/distinct.ts";
import type { Finding } from "../model/problem.ts";
import type { ClusterResult } from "../model/result.ts";
import { findingsSummary } from "../report/findings-summary.ts";

/** What a run, or one round of it, came to. */
export interface RunReport {
  results: ClusterResult[];
  /** Broken files, and failures that belong to no cluster. */
  findings: Finding[];
  /** Markdown, for the job summary. */
  summary: string[];
}

/** What the rounds of a run have come to so far. */
export interface RunTotals {
  results: Map<string, ClusterResult>;
  findings: Finding[];
  summary: string[];
  /** Clusters that are still due, but for which trying again at once would only repeat what happened. */
  skip: Set<string>;
  /** Clusters already retried once in this run. */
  resumed: Set<string>;
}

export function newTotals({ skip = [], resumed = [] }: { skip?: string[]; resumed?: string[] } = {}): RunTotals {
  return { results: new Map(), findings: [], summary: [], skip: new Set(skip), resumed: new Set(resumed) };
}

export function addToTotals(totals: RunTotals, { results, findings, summary }: RunReport): void {
  totals.summary.push(...summary);
  // Each round finds the same broken files again.
  totals.findings = distinctBy([...totals.findings, ...findings], canonical);
  for (const result of results) {
    const earlier = totals.results.get(result.name);
    const addsNothing = result.result === "no-changes" || result.postponed?.why === "locked";
    const followsPart = earlier?.part !== undefined && asksForRest(result);
    if (!followsPart && (!addsNothing || earlier?.result !== "applied")) totals.results.set(result.name, result);
    const isLeft = result.result === "postponed" && result.postponed?.why !== "overtaken";
    if (isLeft || result.findings.length > 0) totals.skip.add(result.name);
  }
}

/** That is how a partial apply is meant to end. */
function asksForRest({ result, blockers: [first, ...others] }: ClusterResult): boolean {
  const onlyAsks = others.every(({ kind }) => kind === "needs-approval" || kind === "needs-allow-destroy");
  return result === "blocked" && first?.kind === "partly-applied" && onlyAsks;
}

export function totalReport({ results, findings, summary }: RunTotals): RunReport {
  const causes = findingsSummary(findings, summary);
  return { results: [...results.values()], findings, summary: causes ? [causes, ...summary] : summary };
}

/** The first of these that any cluster has is the run's. */
const RESULTS = ["failed", "blocked", "postponed", "applied", "changes"] as const;

/** The run's `result` output, and whether its job fails. */
export function summariseRun({ results, findings }: Omit<RunReport, "summary">): {
  result: ClusterResult["result"];
  failed: boolean;
} {
  if (findings.length > 0) return { result: "failed", failed: true };
  const worst = RESULTS.find((kind) => results.some(({ result }) => result === kind));
  return { result: worst ?? "no-changes", failed: results.some(failsJob) };
}

/** Waiting for `/apply` is how `apply: manual` is meant to go, and a lock's holder takes the work over. */
function failsJob(one: ClusterResult): boolean {
  const { result, blockers, postponed, parked } = one;
  if (!parked && asksForRest(one)) return false;
  // The cluster that a parked one waits for has a result of its own.
  if (result === "blocked" && parked)
    return blockers.length === 0 || blockers.some(({ kind }) => kind !== "needs-apply" && kind !== "waits-for");
  // An approval lets a plan's skew through, and could not turn that plan's job green again.
  if (result === "blocked") return blockers.some(({ kind }) => kind !== "needs-apply" && kind !== "needs-allow-skew");
  return result === "failed" || postponed?.why === "cancelled" || postponed?.why === "never-started";
}
