import { canonical } from "../lib/digest.ts";
import type { Finding } from "../model/problem.ts";
import type { ClusterResult } from "../model/result.ts";
import type { RunReport } from "./report.ts";

/** What the rounds of a run have come to. */
export interface RunTotals {
  results: Map<string, ClusterResult>;
  findings: Finding[];
  summary: string[];
  /** Still due, but trying again at once would only repeat what happened. */
  skip: Set<string>;
  /** Their new plan needed nobody, and they have had the one second go that this earns. */
  resumed: Set<string>;
}

export function newTotals({ skip = [], resumed = [] }: { skip?: string[]; resumed?: string[] } = {}): RunTotals {
  return { results: new Map(), findings: [], summary: [], skip: new Set(skip), resumed: new Set(resumed) };
}

export function addToTotals(totals: RunTotals, { results, findings, summary }: RunReport): void {
  totals.summary.push(...summary);
  // Each round finds the same broken files again.
  totals.findings = [...new Map([...totals.findings, ...findings].map((one) => [canonical(one), one])).values()];
  for (const result of results) {
    const addsNothing = result.result === "no-changes" || result.postponed?.why === "locked";
    if (!addsNothing || totals.results.get(result.name)?.result !== "applied") totals.results.set(result.name, result);
    if (result.result === "postponed" || result.findings.length > 0) totals.skip.add(result.name);
  }
}

export function totalReport({ results, findings, summary }: RunTotals): RunReport {
  return { results: [...results.values()], findings, summary };
}
