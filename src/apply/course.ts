import type { Claim } from "../gate/identity.ts";
import type { Mandate } from "../gate/mandate.ts";
import type { Blocker } from "../model/approval.ts";
import type { Diagnostic } from "../model/diagnostic.ts";
import type { Planned } from "../model/plan.ts";
import type { StageRun } from "../plan/stage-run.ts";
import { classifyAll } from "../retry/classify.ts";
import type { Custody } from "./custody.ts";

/** What may be done now. It is asked again before every stage, phase and retry. */
export type Authorize = () => Promise<Mandate>;

/** How far the apply of one cluster has come. */
export interface Progression {
  custody: Custody;
  /** `/unlock` was given. */
  unlock: boolean;
  /** By stage: the last whole plan of each that was applied, or found to match. */
  reached: Map<string, Planned>;
  applied: boolean;
  unsaved?: { stage: string; state: Uint8Array };
}

export interface Course extends Progression {
  authorize: Authorize;
  /** The states that other clusters hold. */
  claims: Claim[];
}

export type Stop = { kind: "failed" | "blocked"; blockers: Blocker[] };
export type Ending = { kind: "converged" } | Stop;

export function fail(run: StageRun, diagnostics: Diagnostic[]): Stop {
  run.result.diagnostics = diagnostics;
  const stuck = classifyAll(diagnostics, run.policy) === "needs-person";
  return {
    kind: "failed",
    blockers: stuck ? [{ kind: "needs-unlock", cluster: run.subject.cluster, why: "tool" }] : [],
  };
}
