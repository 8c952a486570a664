import { parseDuration } from "../model/duration.ts";
import { Problem, type Finding } from "../model/problem.ts";

export const INPUTS = [
  "github-token",
  "mode",
  "clusters",
  "parallel",
  "assets-dir",
  "hash-key",
  "results-dir",
  "deadline",
] as const;
export const OUTPUTS = ["result", "clusters", "has-changes", "matrix", "assets-commit"] as const;

const DEFAULT_PARALLEL = 4;

export interface Inputs {
  token: string;
  clusters?: string[];
  parallel: number;
  assetsDir?: string;
  hashKey?: string;
  deadlineMs?: number;
}

export function readInputs(
  input: (name: (typeof INPUTS)[number]) => string | undefined,
  env: NodeJS.ProcessEnv,
): Inputs {
  const findings: Finding[] = [];
  const refuse = (name: string, what: string, fix: string) =>
    findings.push({ what: `The input ${name} ${what}.`, fix });

  const token = input("github-token") ?? "";
  if (!token)
    refuse("github-token", "is empty", "Leave it out to use the job's own token, or check the secret's name.");
  const mode = input("mode") ?? "auto";
  if (mode !== "auto") refuse("mode", `is "${mode}", and only auto is built yet`, "Leave it out.");
  if (input("results-dir")) refuse("results-dir", "is not built yet", "Leave it out.");
  const parallel = Number(input("parallel") ?? DEFAULT_PARALLEL);
  if (!Number.isInteger(parallel) || parallel < 1)
    refuse("parallel", "is no whole number above 0", "Give one, such as 4.");
  const deadline = input("deadline");
  const deadlineMs = deadline === undefined ? undefined : parseDuration(deadline);
  if (deadline !== undefined && deadlineMs === undefined)
    refuse("deadline", "is no duration", "Write it like 90m or 5h.");
  const hashKey = input("hash-key");
  if (findings.length > 0) throw new Problem(findings);

  const clusters = input("clusters")
    ?.split(/[\s,]+/)
    .filter(Boolean);
  const assetsDir = input("assets-dir") ?? (env.SLIPWAY_ASSETS_DIR || undefined);
  return { token, clusters, parallel, assetsDir, hashKey, deadlineMs };
}
