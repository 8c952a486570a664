import type { Digest } from "../lib/digest.ts";
import type { Attribute, Change, Role } from "./change.ts";
import type { Diagnostic } from "./diagnostic.ts";
import type { Finding } from "./problem.ts";
import type { Scalar } from "./value.ts";
import type { ClusterView } from "./view.ts";

/** Versions by name: `tofu`, `provider registry.opentofu.org/hashicorp/aws`, `module vpc`, `chart podinfo`. */
export type Pins = Record<string, string>;

export interface VersionedObject {
  address: string;
  type: string;
  role?: Role;
  /** As it runs now, and as it will after the apply. Nothing when the object does not exist then; null when unknown. */
  live?: string | null;
  wanted?: string | null;
}

export interface PlannedStage<L = Scalar> {
  kind: "planned";
  changes: Change<L>[];
  /** What was changed outside git. */
  drift: Change<L>[];
  /** The outputs that change, each with its name as the path. */
  outputs: Attribute<L>[];
  /** Code that runs during the apply and shows in no diff: provisioners, Helm hooks. */
  hooks: string[];
  /** What a reviewer should know about the plan's fidelity. */
  notes: string[];
  pins: Pins;
  /** What tells this state or cluster from another: a lineage, a uid. */
  identity?: string;
  /** A digest of where the state is kept: backend, key and workspace. Two stages with one are refused. */
  stateAt?: Digest;
  /** Every address that the stage manages, or will. It is not stored. */
  addresses?: string[];
  /** The objects that have a Kubernetes version, changed or not. They are not stored. */
  versions?: VersionedObject[];
  /** Its control plane and node groups are rolled out in order. */
  phased?: boolean;
  /** The stage manages nothing yet. */
  blank: boolean;
}

export interface DeferredStage<L = Scalar> {
  kind: "deferred";
  /** As `STAGE.OUTPUT`, or a stage's name. */
  waitsFor: string[];
  /** What can be rendered without them. It is shown, and binds nothing. */
  preview: Change<L>[];
  pins: Pins;
}

/** "deferred" and "failed" can never be read as an empty plan. */
export type StagePlan<L = Scalar> = PlannedStage<L> | DeferredStage<L> | { kind: "failed"; diagnostics: Diagnostic[] };

export interface ClusterPlan<L = Scalar> {
  cluster: string;
  /** In the order in which they are applied. */
  stages: (StagePlan<L> & { name: string })[];
  /** What stops the plan whoever approves it, such as a policy check that fails. */
  objections: Finding[];
  warnings: Finding[];
}

/** Stands in a cluster's place for a pull request's edits to the policy, OWNERS and CODEOWNERS. */
export const GOVERNANCE = "(policy)";

/** A cluster's plan as the ledger keeps it. */
export interface PlanRecord {
  id: Digest;
  plan: ClusterPlan<Digest>;
  view: ClusterView;
  /** The cluster's inputs in the tree that was planned. */
  inputs: Digest;
  /** The length of the cluster's journal when planning began. */
  seq: number;
  edits: Edits;
  /** The cluster's spec. Its owners answer for edited files that have none. */
  spec?: string;
  /** The policy's `checks` that it was put through. */
  checks?: string[];
  /** For `GOVERNANCE`: the clusters whose rules the edits touch. */
  governs?: string[];
  /** For `GOVERNANCE`: the specs of those clusters, and of clusters whose owners the edits change. */
  guarded?: string[];
}

/** What a pull request itself does to a cluster's inputs. */
export interface Edits {
  /** Equal in two plans only when the edits are the same, across rebases too. */
  token: Digest;
  /** Of each edited file's content before and after. */
  digest: Digest;
  /** Of the files that the edits make into inputs without touching them. */
  adopted?: Digest;
  /** The commit that holds them. */
  head: string;
  files: string[];
}

export function changesOf<L>(plan: ClusterPlan<L>): Change<L>[] {
  return plan.stages.flatMap((stage) => (stage.kind === "planned" ? stage.changes : []));
}

export function hasFailed(plan: ClusterPlan<unknown>): boolean {
  return plan.stages.some((stage) => stage.kind === "failed");
}

/** Whether applying it would do anything. */
export function hasWork(plan: ClusterPlan<unknown>): boolean {
  return plan.stages.some((stage) => stage.kind !== "planned" || stage.changes.length + stage.outputs.length > 0);
}
