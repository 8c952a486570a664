import { skewAt } from "../apply/objections.ts";
import { nodesOf, unreadyIn } from "../apply/ready.ts";
import { mistakenIdentity, withObjections } from "../gate/identity.ts";
import { protectedIn, type Protection } from "../gate/protected.ts";
import type { Digest } from "../model/digest.ts";
import { changesOf, hasFailed, hasWork, type ClusterPlan } from "../model/plan.ts";
import type { Finding } from "../model/problem.ts";
import { bareResult, type ClusterResult, type StageResult } from "../model/result.ts";
import type { ClusterView } from "../model/view.ts";
import { foundsCluster } from "../plan/defer.ts";
import { concealPlan, fingerprintPlan, redactDiagnostics } from "../plan/fingerprint.ts";
import { isKubernetes } from "../plan/order.ts";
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
  options: PlanOptions & { protection: Protection; nodes?: boolean },
): Promise<{ drafted: Drafted; result: ClusterResult }> {
  const fresh = concealPlan(await examined(site, await planCluster(site, options), options.nodes), site.secrets);
  const plan = fingerprintPlan(fresh, site.cluster, site.secrets);
  const tried = Object.fromEntries(site.stages.map(({ stage, attempts }) => [stage.name, [...attempts]]));
  const result = withoutSecrets(resultOfPlan(plan, options.protection, tried), site);
  return { drafted: { plan, view: viewOf(fresh) }, result };
}

/** Adds what no approval can make right, and what a reviewer should know. `nodes` also looks at the cluster's nodes. */
async function examined(site: Site, plan: ClusterPlan, nodes = false): Promise<ClusterPlan> {
  const mistaken = site.stages.flatMap(({ stage, seen }) =>
    seen ? mistakenIdentity(site.cluster, stage, seen, site.known) : [],
  );
  const rebuilt = site.stages.some(({ stage, seen }) => !isKubernetes(stage) && seen?.changes.some(foundsCluster));
  const skew = await skewAt(site);
  const sick = nodes && !rebuilt && !hasFailed(plan) ? await sickNodes(site) : [];
  const objections = [...new Map(mistaken.map((finding) => [finding.what, finding])).values(), ...skew.objections];
  return { ...withObjections(plan, objections), warnings: [...plan.warnings, ...skew.warnings, ...sick] };
}

/** The key of the warning that opens a cluster issue. */
export const SICK_NODES = "nodes";

/** Nodes that stay registered but are no longer ready show in no plan. */
async function sickNodes(site: Site): Promise<Finding[]> {
  const [run] = site.stages;
  if (!run || !site.cluster.kubeconfig || site.cluster.state !== "present") return [];
  const nodes = await run.ask((bounds) => nodesOf(site, bounds));
  const at = { file: site.cluster.file, key: SICK_NODES };
  if (!nodes.ok) {
    const why = nodes.diagnostics[0]?.summary ?? "";
    const finding = {
      what: `The nodes could not be listed: ${why}.`,
      fix: "Check the API server, and that the plan's credentials may list nodes.",
    };
    // Credentials that may not list nodes say nothing of the cluster, and would keep an issue open for ever.
    return [/forbidden/i.test(why) ? finding : { at, ...finding }];
  }
  const unready = unreadyIn(nodes.value);
  return unready
    ? [
        {
          at,
          what: `Nodes that are no longer ready: ${unready}.`,
          fix: "Repair them, or comment `/plan --replace ADDRESS` to replace their machines.",
        },
      ]
    : [];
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

/** A plan's result, once objections that only other clusters' plans could show were added to it. */
export function withVerdictOf(plan: ClusterPlan<unknown>, result: ClusterResult): ClusterResult {
  if (plan.objections.length === 0 || result.result === "failed") return result;
  const blockers = plan.objections.map((finding) => ({ kind: "objection" as const, cluster: plan.cluster, finding }));
  return { ...result, result: "blocked", blockers };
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
