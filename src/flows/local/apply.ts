import type { ClusterLock } from "../../apply/cluster-lock.ts";
import { resultOfError } from "../../apply/converge-cluster.ts";
import { readDependencyGraph } from "../../inputs/dependency-graph.ts";
import { readInputs } from "../../inputs/read-inputs.ts";
import type { Digest } from "../../lib/digest.ts";
import type { Blocker } from "../../model/approval.ts";
import type { Cluster } from "../../model/cluster.ts";
import { traitsOf } from "../../model/engine-traits.ts";
import { FIRST_INPUT_RULES, listObserved } from "../../model/inputs.ts";
import type { ClusterRecord, Lock } from "../../model/ledger.ts";
import { clusterResult, hasConverged, lockedResult, type ClusterResult } from "../../model/result.ts";
import type { AllowFlags } from "../../model/thread.ts";
import type { ClusterRun } from "../../plan/cluster-run.ts";
import { withClusterRun } from "../../plan/open-cluster.ts";
import { findOtherStateUses } from "../../safety/shared-state.ts";
import { findFormerRecord, recordedIdentity } from "../../state/identity.ts";
import { clearNeedsUnlock } from "../../state/lock.ts";
import { findEndedChanges } from "../../state/upstream.ts";
import { applyCluster, pinsToApply, type ApplyOutcome } from "../cluster/apply-cluster.ts";
import { attemptsByStage } from "../cluster/plan-cluster.ts";
import { resultOfPlan } from "../cluster/plan-result.ts";
import type { AssetStore } from "../cluster/save-assets.ts";
import { carryOutRename, withClusterLock } from "../cluster/under-lock.ts";
import { approveByFile, approveByFirstPlan, findLocalBlockers, type LocalApproval } from "./approval.ts";
import { recordBreakGlass, type BreakGlass } from "./break-glass.ts";
import type { CliContext } from "./cli-context.ts";
import { openLocalLinks } from "./links.ts";
import { localRules } from "./plan.ts";
import { findSharingClusters } from "./shared-states.ts";
import { refuseUnfetchedInputs } from "./unfetched.ts";

export interface LocalApplyOptions extends AllowFlags {
  consent: LocalApproval;
  lock: Lock;
  /** Whether the process that holds a lock is known to have ended. */
  isDead(lock: Lock): boolean;
  /** Set when the ledger is the remote's. */
  breakGlass?: BreakGlass;
  head: string;
  assetStore: AssetStore;
}

/** Applies clusters from the working tree, one at a time. One that fails holds back those that come `after` it, or read what it was changing. */
export async function applyLocally(
  context: CliContext,
  clusters: Cluster[],
  options: LocalApplyOptions,
): Promise<ClusterResult[]> {
  const results: ClusterResult[] = [];
  // A plan file has been through this check already.
  const sharing = options.consent.kind === "file" ? [] : await findSharingClusters(context, clusters);
  const graph = await readDependencyGraph(context.tree);
  for (const cluster of graph.clusters.filter(({ name }) => clusters.some((one) => one.name === name))) {
    const { name } = cluster;
    const stopped = results.filter((one) => !hasConverged(one)).map((one) => one.name);
    const mayWait = stopped.some((other) => graph.ancestorsOf(name).has(other));
    const changing = (mayWait && (await context.ledger.read()).cluster(name)?.upstream) || [];
    const before = [...graph.afterOf(name), ...changing.map((one) => one.cluster)];
    const after = stopped.filter((other) => before.includes(other));
    const refused = sharing.find((one) => one.name === name);
    if (refused) results.push(refused);
    else if (after.length > 0)
      results.push(clusterResult(name, "blocked", { blockers: [{ kind: "waits-for", cluster: name, after }] }));
    else
      results.push(await lockAndApply(context, cluster, options).catch((error: unknown) => resultOfError(name, error)));
  }
  return results;
}

async function lockAndApply(context: CliContext, cluster: Cluster, options: LocalApplyOptions): Promise<ClusterResult> {
  const { host, ledger, tree } = context;
  const { name } = cluster;
  await refuseUnfetchedInputs(context, cluster);
  const end = { why: "emergency" as const, by: options.breakGlass?.by, at: host.clock.now() };
  const formerHolder = findFormerRecord(cluster, await ledger.read()) && (await carryOutRename(ledger, cluster, end));
  if (formerHolder) return lockedResult(name, formerHolder);
  const snapshot = await ledger.read();
  const held = snapshot.cluster(name)?.lock;
  const over = held && options.isDead(held) ? held.token : undefined;
  const outcome = await withClusterLock(ledger, { name, lock: options.lock, over }, async (clusterLock) => {
    // Only the whole journal tells whether a plan file was used.
    if (options.consent.kind === "file") await clusterLock.restoreJournal(0);
    const { digest: inputs } = await readInputs(tree, name, { observed: listObserved(clusterLock.record) });
    const upstream = findEndedChanges(clusterLock.record, snapshot);
    const links = await openLocalLinks(context, cluster, snapshot);
    const applied = await approveAndApply(context, { cluster, links, inputs }, clusterLock, options);
    return { ...applied, upstream, target: { cluster, commit: options.head, inputs, at: host.clock.now() } };
  });
  return "lockedBy" in outcome ? lockedResult(name, outcome.lockedBy) : outcome.ending.result;
}

function approveAndApply(
  context: CliContext,
  { cluster, links, inputs }: Pick<ClusterRun, "cluster" | "links"> & { inputs: Digest },
  clusterLock: ClusterLock,
  options: LocalApplyOptions,
): Promise<ApplyOutcome> {
  const { host, root } = context;
  const { consent, lock } = options;
  const { record } = clusterLock;
  const rules = localRules(context, cluster);
  const saved = consent.kind === "file" ? consent.plans.find(({ plan }) => plan.cluster === cluster.name) : undefined;
  const savedBasis = saved?.basis ?? { rules: FIRST_INPUT_RULES };
  const pins = pinsToApply(record, saved ? [saved.plan] : []);
  return withClusterRun(
    { host, cluster, root, phase: "apply", pins, recorded: recordedIdentity(record), links },
    async (clusterRun) => {
      const approved =
        consent.kind === "file"
          ? approveByFile(consent.id, saved, (await readInputs(context.tree, cluster.name, savedBasis)).digest, record)
          : await approveByFirstPlan(clusterRun, consent, {
              inputs,
              record,
              rules,
              source: lock.token,
              allowed: options,
            });
      if (!("source" in approved)) return { result: approved };
      const blockers = [
        ...findLocalBlockers(approved.plan, rules, options),
        ...(await checkUnsavedState(clusterRun, record)),
      ];
      if (blockers.length > 0) {
        return {
          result: { ...resultOfPlan(approved.plan, rules, attemptsByStage(clusterRun)), result: "blocked", blockers },
        };
      }
      await recordTakingCharge(context, clusterLock, options);
      const authorization = {
        approvedPlans: [approved],
        blockers: [],
        protection: rules,
        checks: [{ commands: rules.checks, at: options.head }],
        untaint: [],
      };
      const stateUses = await findOtherStateUses(context.tree, cluster.name, await context.ledger.read());
      return applyCluster(
        clusterRun,
        clusterLock,
        {
          authorize: () => Promise.resolve(authorization),
          stateUses,
          part: approved.plan.part,
          checkFolders: () => Promise.resolve({ policy: root, source: root }),
        },
        options.assetStore,
      );
    },
  );
}

async function recordTakingCharge(
  context: CliContext,
  clusterLock: ClusterLock,
  { breakGlass, head }: LocalApplyOptions,
): Promise<void> {
  const { name, needsUnlock } = clusterLock.record;
  // Whoever runs this command is the person that a killed apply has been waiting for.
  if (needsUnlock) await clusterLock.update(`Take over ${name}`, (record) => ({ record: clearNeedsUnlock(record) }));
  if (breakGlass) await recordBreakGlass(context, clusterLock, { ...breakGlass, head });
}

/** State that could not be saved is never retried over. While the engine's copy is there, nobody has pushed it. */
async function checkUnsavedState(
  { host, root, cluster }: ClusterRun,
  { needsUnlock }: ClusterRecord,
): Promise<Blocker[]> {
  if (needsUnlock?.why !== "unsaved-state") return [];
  for (const file of cluster.stages.flatMap((stage) => traitsOf(stage).unsavedStateFile ?? [])) {
    if (await host.disk.read(`${root}/${file}`))
      return [{ kind: "needs-unlock", cluster: cluster.name, ...needsUnlock }];
  }
  return [];
}
