import * as z from "zod";
import type { Digest } from "../lib/digest.ts";
import { attributeSchema, changeSchema, type Attribute, type Change, type Role } from "./change.ts";
import { diagnosticSchema } from "./diagnostic.ts";
import { futureOutputsSchema, type FutureOutputs } from "./future-outputs.ts";
import { observationSchema, type Observation } from "./inputs.ts";
import type { Output } from "./output.ts";
import { planPartSchema } from "./part.ts";
import { findingSchema } from "./finding.ts";
import type { Finding } from "./problem.ts";
import { supportedSkewSchema } from "./skew.ts";
import type { Scalar } from "./value.ts";
import { clusterViewSchema, type ClusterView } from "./view.ts";

/*
 * The one definition of a plan's shape. The schemas describe a plan of fingerprints, as the ledger, a plan file and a
 * fleet's artifacts store it. The types are derived from them, and `L` lets a fresh plan hold real values instead.
 */

/** Versions by name: `tofu`, `provider registry.opentofu.org/hashicorp/aws`, `module vpc`, `chart podinfo`. */
export const pinsSchema = z.record(z.string(), z.string());
export type Pins = z.infer<typeof pinsSchema>;

/** An object that has a Kubernetes version. */
export interface VersionedObject {
  address: string;
  type: string;
  role?: Role;
  /** What its cluster is called, where the object says so. It pairs a node group with its control plane. */
  cluster?: string;
  /** As it runs now, and as it will after the apply. Missing when the object does not exist then; null when unknown. */
  live?: string | null;
  wanted?: string | null;
}

const plannedStageSchema = z.object({
  kind: z.literal("planned"),
  changes: z.array(changeSchema),
  /** What was changed outside git. */
  drift: z.array(changeSchema),
  /** The outputs that change, each with its name as the path. */
  outputs: z.array(attributeSchema),
  /** Code that runs during the apply and shows in no diff: provisioners, Helm hooks. */
  hooks: z.array(z.string()),
  /** What a reviewer should know about the plan's accuracy. */
  notes: z.array(z.string()),
  pins: pinsSchema,
  /** What tells this state or cluster from another: a lineage, a uid. */
  identity: z.string().optional(),
  /** A digest of where the state is kept: backend, key and workspace. Two stages that share one are refused. */
  stateAt: z.string().optional(),
  /** Its control plane and node groups are rolled out in order. */
  phased: z.boolean().optional(),
  /** The stage manages nothing yet. */
  blank: z.boolean(),
  /** Slipway lets go of the stage, so no engine made this plan. */
  abandoned: z.boolean().optional(),
});

export interface PlannedStage<L = Scalar> extends Omit<
  z.infer<typeof plannedStageSchema>,
  "changes" | "drift" | "outputs"
> {
  changes: Change<L>[];
  drift: Change<L>[];
  outputs: Attribute<L>[];
  /** Every address that the stage manages, or will. Never stored. */
  addresses?: string[];
  /** Changed or not. Never stored. */
  versions?: VersionedObject[];
  /** Each output whose value after the apply is known, changed or not. Never stored. */
  outputValues?: Record<string, Output>;
  /** What each resource depends on, by addresses with no keys. Never stored. */
  dependencies?: Map<string, Set<string>>;
}

const deferredStageSchema = z.object({
  kind: z.literal("deferred"),
  /** As `STAGE.OUTPUT`, or a stage's name. Another spec's has `CLUSTER/` in front. */
  waitsFor: z.array(z.string()),
  /** Why it could not be planned with the new value of another spec's output. */
  because: z.enum(["unknown", "sensitive", "unreachable"]).optional(),
  /** What can be rendered without them. It is shown, and an approval is not bound to it. */
  preview: z.array(changeSchema),
  pins: pinsSchema,
});

export interface DeferredStage<L = Scalar> extends Omit<z.infer<typeof deferredStageSchema>, "preview"> {
  preview: Change<L>[];
}

const failedStageSchema = z.object({ kind: z.literal("failed"), diagnostics: z.array(diagnosticSchema) });

/** "deferred" and "failed" can never be read as an empty plan. */
export type StagePlan<L = Scalar> = PlannedStage<L> | DeferredStage<L> | z.infer<typeof failedStageSchema>;

const named = { name: z.string() };

export const clusterPlanSchema = z.object({
  cluster: z.string(),
  /** In the order in which they are applied. */
  stages: z.array(
    z.discriminatedUnion("kind", [
      plannedStageSchema.extend(named),
      deferredStageSchema.extend(named),
      failedStageSchema.extend(named),
    ]),
  ),
  /** Set when it is partial. Applying it never makes the cluster converged. */
  part: planPartSchema.optional(),
  /** Findings that block the plan whoever approves it, such as a policy check that fails. */
  objections: z.array(findingSchema),
  /** It needs `--allow-skew` for these. */
  skew: z.array(supportedSkewSchema).optional(),
  warnings: z.array(findingSchema),
  /** Tells which `hash-key`, if any, its fingerprints were made with. */
  keyCheck: z.string().optional(),
});

export interface ClusterPlan<L = Scalar> extends Omit<z.infer<typeof clusterPlanSchema>, "stages"> {
  stages: (StagePlan<L> & { name: string })[];
}

/** A plan that may be stored and shown: plain JSON, with no secret. */
export const planDataSchema = z.object({
  plan: clusterPlanSchema,
  view: clusterViewSchema,
  observation: observationSchema.optional(),
  outputs: futureOutputsSchema.optional(),
});
export type PlanData = {
  plan: ClusterPlan<Digest>;
  view: ClusterView;
  observation?: Observation;
  outputs?: FutureOutputs;
};

export function changesOf<L>(plan: ClusterPlan<L>): Change<L>[] {
  return plan.stages.flatMap((stage) => (stage.kind === "planned" ? stage.changes : []));
}

/** The name under which a plan lists a failure that belongs to none of its stages. */
export const NO_STAGE = "plan";

export function hasFailed(plan: ClusterPlan<unknown>): boolean {
  return plan.stages.some((stage) => stage.kind === "failed");
}

/** Whether applying it would do anything. */
export function hasWork(plan: ClusterPlan<unknown>): boolean {
  return plan.stages.some((stage) => stage.kind !== "planned" || stage.changes.length + stage.outputs.length > 0);
}

/** Adds those that the plan does not have yet. */
export function withObjections<L>(plan: ClusterPlan<L>, objections: Finding[] = []): ClusterPlan<L> {
  const added = objections.filter(({ what }) => plan.objections.every((known) => known.what !== what));
  return added.length === 0 ? plan : { ...plan, objections: [...plan.objections, ...added] };
}
