import type { Finding } from "../model/problem.ts";
import type { ClusterResult } from "../model/result.ts";

export interface ResultJson {
  clusters: ClusterResult[];
  /** Failures that belong to no cluster. */
  findings: Finding[];
}

/** What `--json` prints: one object, also on failure. */
export function resultJson(results: ClusterResult[], findings: Finding[] = []): ResultJson {
  return { clusters: results, findings };
}

/** JSON that is safe to print to a log or a terminal, and parses to the same data. */
export function jsonText(data: unknown): string {
  const escaped = (text: string): string =>
    text.replace(/[^]/g, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`);
  return JSON.stringify(data, null, 2).replace(
    /#(?=#\[)|[\x7f-\x9f\p{Cf}\p{Zl}\p{Zp}\p{Default_Ignorable_Code_Point}]/gu,
    escaped,
  );
}

/** 0 done, 1 failed or left undone, 2 has changes (only when `detailed`), 3 blocked. */
export function exitCode(results: ClusterResult[], { detailed }: { detailed: boolean }): number {
  const has = (kind: ClusterResult["result"]): boolean => results.some(({ result }) => result === kind);
  if (has("failed") || has("postponed")) return 1;
  if (has("blocked")) return 3;
  return detailed && has("changes") ? 2 : 0;
}
