import { parseDuration } from "../lib/duration.ts";
import { Problem, type Finding } from "../model/problem.ts";

export const INPUTS = [
  "github-token",
  "mode",
  "clusters",
  "parallel",
  "assets-dir",
  "hash-key",
  "results-dir",
  "route-digest",
  "resume",
  "deadline",
] as const;
export const OUTPUTS = [
  "result",
  "clusters",
  "has-changes",
  "assets-commit",
  "phase",
  "matrix",
  "matrix-2",
  "matrix-3",
  "route-digest",
  "resume",
] as const;
const MODES = ["auto", "route", "run", "report"] as const;
type Mode = (typeof MODES)[number];

/** The modes that each of a fleet's inputs is for. */
const FOR_MODES = { "results-dir": ["route", "run", "report"], "route-digest": ["run", "report"], resume: ["route"] };

const DEFAULT_PARALLEL = 4;

export interface ActionInputs {
  token: string;
  mode: Mode;
  resultsDir?: string;
  routeDigest: string;
  resume?: string;
  clusters?: string[];
  parallel: number;
  assetsDir?: string;
  hashKey?: string;
  deadlineMs?: number;
}

export function readActionInputs(
  input: (name: (typeof INPUTS)[number]) => string | undefined,
  env: NodeJS.ProcessEnv,
): ActionInputs {
  const findings: Finding[] = [];
  const refuse = (name: string, what: string, fix: string) =>
    findings.push({ what: `The input ${name} ${what}.`, fix });

  const token = input("github-token") ?? "";
  if (!token)
    refuse("github-token", "is empty", "Leave it out to use the job's own token, or check the secret's name.");
  const mode = (input("mode") ?? "auto") as Mode;
  if (MODES.includes(mode)) {
    for (const [name, modes] of Object.entries(FOR_MODES)) {
      if (input(name as keyof typeof FOR_MODES) && !modes.includes(mode))
        refuse(name, `has no use in mode ${mode}`, `Leave it out, or set mode to ${modes.join(" or ")}.`);
    }
  } else refuse("mode", `is "${mode}"`, `Give one of ${MODES.join(", ")}.`);
  const routeDigest = input("route-digest") ?? "";
  if (!routeDigest && FOR_MODES["route-digest"].includes(mode))
    refuse("route-digest", `is needed in mode ${mode}`, "Give it the route job's output of that name.");
  if (mode === "run" && !input("clusters"))
    refuse("clusters", "is needed in mode run", "Give it the `cluster` of the job's entry in the matrix.");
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
  const fleet = { mode, resultsDir: input("results-dir"), routeDigest, resume: input("resume") };
  return { ...fleet, token, clusters, parallel, assetsDir, hashKey, deadlineMs };
}
