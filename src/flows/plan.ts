import { protectedIn, type Protection } from "../gate/protected.ts";
import type { Digest } from "../model/digest.ts";
import { changesOf, hasFailed, hasWork, type ClusterPlan } from "../model/plan.ts";
import { bareResult, type ClusterResult, type StageResult } from "../model/result.ts";
import type { ClusterView } from "../model/view.ts";
import { fingerprintPlan, redactDiagnostics } from "../plan/fingerprint.ts";
import { planCluster, type PlanOptions } from "../plan/plan-cluster.ts";
import type { Site } from "../plan/site.ts";
import { viewOf } from "../report/view.ts";

/** A plan that may be stored and shown: plain JSON, with no secret. */
export interface Drafted {
  plan: ClusterPlan<Digest>;
  view: ClusterView;
}

/** Plans one cluster, for the action and for the CLI. */
export async function planAt(
  site: Site,
  options: PlanOptions & { protection: Protection },
): Promise<{ drafted: Drafted; result: ClusterResult }> {
  const fresh = await planCluster(site, options);
  const plan = fingerprintPlan(fresh, site.cluster, site.secrets);
  const tried = Object.fromEntries(site.stages.map(({ stage, attempts }) => [stage.name, [...attempts]]));
  const result = withoutSecrets(resultOfPlan(plan, options.protection, tried), site);
  return { drafted: { plan, view: viewOf(fresh) }, result };
}

export function resultOfPlan(
  plan: ClusterPlan<unknown>,
  protection: Protection,
  attempts: Record<string, StageResult["attempts"]> = {},
): ClusterResult {
  const guarded = new Set(protectedIn(changesOf(plan), protection).addresses);
  const stages = plan.stages.map((stage): StageResult => ({
    name: stage.name,
    deferred: stage.kind === "deferred",
    changes: (stage.kind === "planned" ? stage.changes : []).map(({ address, action }) => ({
      address,
      action,
      protected: guarded.has(address) && (action === "delete" || action === "replace"),
    })),
    attempts: attempts[stage.name] ?? [],
    diagnostics: stage.kind === "failed" ? stage.diagnostics : [],
    unconverged: [],
  }));
  const { cluster, objections } = plan;
  const blockers = objections.map((finding) => ({ kind: "objection" as const, cluster, finding }));
  const verdict = hasFailed(plan)
    ? "failed"
    : blockers.length > 0
      ? "blocked"
      : hasWork(plan)
        ? "changes"
        : "no-changes";
  return bareResult(cluster, verdict, { stages, blockers });
}

/** An early error may quote a value that was only later found to be secret. */
export function withoutSecrets(result: ClusterResult, { secrets }: Pick<Site, "secrets">): ClusterResult {
  return {
    ...result,
    findings: result.findings.map((finding) => ({ ...finding, what: secrets.redact(finding.what) })),
    stages: result.stages.map((stage) => ({
      ...stage,
      diagnostics: redactDiagnostics(stage.diagnostics, secrets),
      attempts: stage.attempts.map((one) => (one.cause ? { ...one, cause: secrets.redact(one.cause) } : one)),
    })),
  };
}
