import { carryOverPins, pinsOf } from "../../gate/coverage/pins.ts";
import type { Digest } from "../../lib/digest.ts";
import type { PolicyCheck } from "../../model/check.ts";
import type { Cluster } from "../../model/cluster.ts";
import { listObserved } from "../../model/inputs.ts";
import type { ClusterRecord } from "../../model/ledger.ts";
import type { PlanPart } from "../../model/part.ts";
import type { PlanMetadata } from "../../model/plan-record.ts";
import type { ClusterPlan, Pins } from "../../model/plan.ts";
import type { Protection, RulesInForce } from "../../model/policy.ts";
import { recordedIdentity, type RecordedIdentity } from "../../state/identity.ts";

/** All that a plan of one cluster is told, beside its files. Plain JSON. */
export interface PlanRequest {
  /** Addresses to replace, in whichever stage has them. */
  replace: string[];
  /** By stage: those of `replace` that it has replaced already. */
  replaced?: Record<string, string[]>;
  part?: PlanPart;
  /** By stage. */
  pins: Record<string, Pins>;
  recorded: RecordedIdentity;
  protection: Protection;
  checks: PolicyCheck[];
  /** The files that the cluster is known to read, though no text names them. */
  observed: string[];
  /** It also looks for nodes that are no longer ready, and runs checks only on the stages that have changes. */
  forDrift?: boolean;
}

export interface PlanRequestSources {
  cluster: Cluster;
  /** The digest of the cluster's inputs in the tree to plan. */
  inputs: Digest;
  record: ClusterRecord | undefined;
  rules: Protection & Pick<RulesInForce, "checks">;
  /** Earlier plans of the same change, whose versions are kept. */
  earlier?: ClusterPlan<unknown>[];
  replace?: string[];
  replaced?: PlanRequest["replaced"];
  part?: PlanPart;
  /** Re-resolve version ranges. */
  upgrade?: boolean;
  forDrift?: boolean;
}

/** For a pull request, an approval request, a drift check and the CLI. `metadata` is stored with the plan. */
export function buildPlanRequest(sources: PlanRequestSources): {
  request: PlanRequest;
  metadata: Omit<PlanMetadata, "edits">;
} {
  const { cluster, inputs, record, rules, earlier = [], replace = [], replaced, part, upgrade, forDrift } = sources;
  const { protect, maxDeletes, checks } = rules;
  const pins = upgrade ? {} : carryOverPins(record?.pins ?? {}, ...earlier.map(pinsOf));
  const after = cluster.after.length > 0 ? cluster.after : undefined;
  const governs = cluster.renamedFrom === undefined ? undefined : [cluster.renamedFrom];
  return {
    request: {
      replace,
      replaced,
      part: part && { targets: part.targets, stages: part.stages },
      pins,
      recorded: recordedIdentity(record),
      protection: { protect, maxDeletes },
      checks,
      observed: listObserved(record),
      forDrift,
    },
    metadata: { inputs, seq: record?.seq ?? 0, spec: cluster.file, bases: cluster.bases, after, checks, governs },
  };
}
