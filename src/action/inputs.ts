import { parseDuration } from "../lib/duration.ts";
import { Problem } from "../model/problem.ts";
import { readAppInputs, type AppInputs } from "./app-inputs.ts";

export const INPUTS = [
  "github-token",
  "app-id",
  "app-private-key",
  "mode",
  "clusters",
  "parallel",
  "assets-dir",
  "hash-key",
  "notify-url",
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
  "report",
  "phase",
  "matrix",
  "matrix-2",
  "matrix-3",
  "route-digest",
  "resume",
] as const;
const MODES = ["auto", "route", "run", "report"] as const;
type Mode = (typeof MODES)[number];

/** The modes in which each fleet input is valid. */
const MODES_BY_INPUT = {
  "results-dir": ["route", "run", "report"],
  "route-digest": ["run", "report"],
  resume: ["route"],
};

const DEFAULT_PARALLEL = 4;

export interface ActionInputs {
  token: string;
  /** Used in place of `token`. */
  app?: AppInputs;
  mode: Mode;
  resultsDir?: string;
  routeDigest: string;
  resume?: string;
  clusters?: string[];
  parallel: number;
  assetsDir?: string;
  hashKey?: string;
  notifyUrl?: string;
  deadlineMs?: number;
}

/** `withoutSecrets`: GitHub gives this run none of the repository's secrets. */
export function readActionInputs(
  input: (name: (typeof INPUTS)[number]) => string | undefined,
  env: NodeJS.ProcessEnv,
  withoutSecrets = false,
): ActionInputs {
  const { app, findings } = readAppInputs(input("app-id"), input("app-private-key"), withoutSecrets);
  const addFinding = (name: string, what: string, fix: string) =>
    findings.push({ what: `The input ${name} ${what}.`, fix });

  const token = input("github-token") ?? "";
  if (!token && !app && findings.length === 0)
    addFinding("github-token", "is empty", "Leave it out to use the job's own token, or check the secret's name.");
  const mode = (input("mode") ?? "auto") as Mode;
  if (MODES.includes(mode)) {
    for (const [name, modes] of Object.entries(MODES_BY_INPUT)) {
      if (input(name as keyof typeof MODES_BY_INPUT) && !modes.includes(mode))
        addFinding(name, `has no use in mode ${mode}`, `Leave it out, or set mode to ${modes.join(" or ")}.`);
    }
  } else addFinding("mode", `is "${mode}"`, `Give one of ${MODES.join(", ")}.`);
  const routeDigest = input("route-digest") ?? "";
  if (!routeDigest && MODES_BY_INPUT["route-digest"].includes(mode))
    addFinding("route-digest", `is needed in mode ${mode}`, "Give it the route job's output of that name.");
  if (mode === "run" && !input("clusters"))
    addFinding("clusters", "is needed in mode run", "Give it the `cluster` of the job's entry in the matrix.");
  const parallel = Number(input("parallel") ?? DEFAULT_PARALLEL);
  if (!Number.isInteger(parallel) || parallel < 1)
    addFinding("parallel", "is not a whole number above 0", "Give one, such as 4.");
  const deadline = input("deadline");
  const deadlineMs = deadline === undefined ? undefined : parseDuration(deadline);
  if (deadline !== undefined && deadlineMs === undefined)
    addFinding("deadline", "is not a duration", "Write it like 90m or 5h.");
  const hashKey = input("hash-key");
  if (findings.length > 0) throw new Problem(findings);

  const clusters = input("clusters")
    ?.split(/[\s,]+/)
    .filter(Boolean);
  const assetsDir = input("assets-dir") ?? (env.SLIPWAY_ASSETS_DIR || undefined);
  const fleet = { mode, resultsDir: input("results-dir"), routeDigest, resume: input("resume") };
  return { ...fleet, token, app, clusters, parallel, assetsDir, hashKey, notifyUrl: input("notify-url"), deadlineMs };
}
