import { canonical } from "../model/digest.ts";
import type { Finding } from "../model/problem.ts";
import type { ClusterResult } from "../model/result.ts";
import type { Report } from "./report.ts";

/** What the rounds of a run have come to. */
export interface Tally {
  results: Map<string, ClusterResult>;
  findings: Finding[];
  summary: string[];
  /** Still due, but trying again at once would only repeat what happened. */
  skip: Set<string>;
  /** Their new plan needed nobody, and they have had the one second go that this earns. */
  resumed: Set<string>;
}

export function blankTally({ skip = [], resumed = [] }: { skip?: string[]; resumed?: string[] } = {}): Tally {
  return { results: new Map(), findings: [], summary: [], skip: new Set(skip), resumed: new Set(resumed) };
}

export function count(tally: Tally, { results, findings, summary }: Report): void {
  tally.summary.push(...summary);
  // Each round finds the same broken files again.
  tally.findings = [...new Map([...tally.findings, ...findings].map((one) => [canonical(one), one])).values()];
  for (const result of results) {
    const addsNothing = result.result === "no-changes" || result.postponed?.why === "locked";
    if (!addsNothing || tally.results.get(result.name)?.result !== "applied") tally.results.set(result.name, result);
    if (result.result === "postponed" || result.findings.length > 0) tally.skip.add(result.name);
  }
}

export function totalOf({ results, findings, summary }: Tally): Report {
  return { results: [...results.values()], findings, summary };
}
