import { acquireLock, type ClusterLock } from "../../apply/cluster-lock.ts";
import { resultOfError } from "../../apply/converge-cluster.ts";
import { carryOutRename, formerRecord } from "../../apply/rename.ts";
import type { ApplyAuthorization } from "../../gate/authorize-apply.ts";
import { carryOverPins, mergePins, pinsOf } from "../../gate/coverage/pins.ts";
import { findProtected } from "../../gate/protected.ts";
import { readInputs } from "../../inputs/edits.ts";
import type { Digest } from "../../lib/digest.ts";
import type { ApprovedPlan, Blocker } from "../../model/approval.ts";
import type { Cluster } from "../../model/cluster.ts";
import type { ClusterRecord, Lock } from "../../model/ledger.ts";
import { changesOf, hasFailed, hasWork, type PlanRecord } from "../../model/plan.ts";
import { Problem } from "../../model/problem.ts";
import { clusterResult, hasConverged, type ClusterResult } from "../../model/result.ts";
import { withClusterRun, type ClusterRun } from "../../plan/cluster-run.ts";
import { othersClaims } from "../../safety/shared-state.ts";
import { rulesFor } from "../../spec/rules.ts";
import { recordedIdentity } from "../../state/identity.ts";
import { abandonApply, oldestKnownSeq } from "../../state/journal.ts";
import { settled } from "../../state/stages.ts";
import { applyCluster, type Applied, type AssetStore } from "../cluster/apply-cluster.ts";
import { resultOfPlan } from "../cluster/plan-cluster.ts";
import type { CliContext } from "./cli-context.ts";
import { planHere, type LocalPlan } from "./plan.ts";

export type SavedClusterPlan = Pick<PlanRecord, "plan" | "inputs" | "seq">;

/** A plan file, or whoever is shown the first plan. `unattended` is `--yes`. */
export type LocalApproval =
  | { kind: "file"; id: string; plans: SavedClusterPlan[] }
  | { kind: "first-plan"; unattended: boolean; confirm(plan: LocalPlan): Promise<boolean> };

export interface LocalApplyOptions {
  consent: LocalApproval;
  allowDestroy: boolean;
  lock: Lock;
  /** Whether the process that holds a lock is known to have ended. */
  isDead(lock: Lock): boolean;
  /** The ledger is the remote's, and open approvals are voided. */
  breakGlass: boolean;
  head: string;
  assetStore: AssetStore;
}

/** Applies clusters from the working tree, one at a time. One that fails holds back those that come `after` it. */
export async function applyLocally(
  context: CliContext,
  clusters: Cluster[],
  applying: LocalApplyOptions,
): Promise<ClusterResult[]> {
  const results: ClusterResult[] = [];
  for (const cluster of clusters) {
    const { name } = cluster;
    const after = results
      .filter((one) => cluster.after.includes(one.name) && !hasConverged(one))
      .map((one) => one.name);
    if (after.length > 0)
      results.push(clusterResult(name, "blocked", { blockers: [{ kind: "waits-for", cluster: name, after }] }));
    else results.push(await applyOne(context, cluster, applying).catch((error: unknown) => resultOfError(name, error)));
  }
  return results;
}

async function applyOne(context: CliContext, cluster: Cluster, applying: LocalApplyOptions): Promise<ClusterResult> {
  const { host, ledger, root } = context;
  const { name } = cluster;
  const { consent, lock } = applying;
  if (formerRecord(cluster, await ledger.read())) await carryOutRename(ledger, cluster);
  const snapshot = await ledger.read();
  const former = formerRecord(cluster, snapshot)?.lock;
  if (former) return clusterResult(name, "postponed", { postponed: { why: "locked", holder: former.holder } });
  const held = snapshot.cluster(name)?.lock;
  const clusterLock = await acquireLock(ledger, {
    name,
    lock,
    over: held && applying.isDead(held) ? held.token : undefined,
  });
  if ("holder" in clusterLock)
    return clusterResult(name, "postponed", { postponed: { why: "locked", holder: clusterLock.holder } });

  const { digest: inputs } = await readInputs(context.tree, name);
  let applied: Applied | undefined;
  try {
    if (clusterLock.record.inFlight)
      await clusterLock.update(`Take over ${name}`, (record) => ({ record: abandonApply(record) }));
    const saved = consent.kind === "file" ? consent.plans.find(({ plan }) => plan.cluster === name) : undefined;
    const pins = mergePins(carryOverPins(clusterLock.record.pins), saved ? pinsOf(saved.plan) : {});
    applied = await withClusterRun(
      { host, cluster, root, phase: "apply", pins, recorded: recordedIdentity(clusterLock.record) },
      async (clusterRun) => {
        const approvedPlan =
          consent.kind === "file"
            ? fromFile(consent.id, saved, inputs, clusterLock.record)
            : await fromFirstPlan(context, clusterRun, clusterLock, applying);
        return "source" in approvedPlan
          ? carryOut(context, clusterRun, clusterLock, approvedPlan, applying)
          : { result: approvedPlan, learnt: {} };
      },
    );
    return applied.result;
  } finally {
    const state = { commit: applying.head, inputs, at: host.clock.now() };
    await clusterLock.release(`Unlock ${name}`, (known) => {
      const record = { ...known, ...applied?.learnt };
      if (!applied || !hasConverged(applied.result)) return { record };
      return { record: { ...settled(record, cluster, state), threads: record.threads } };
    });
  }
}

function fromFile(
  id: string,
  saved: SavedClusterPlan | undefined,
  inputs: Digest,
  record: ClusterRecord,
): ApprovedPlan | ClusterResult {
  const { name: cluster, journal, seq } = record;
  const blocked = (blocker: Blocker) => clusterResult(cluster, "blocked", { blockers: [blocker] });
  if (!saved) return blocked({ kind: "not-confirmed", cluster });
  if (hasFailed(saved.plan)) return blocked({ kind: "plan-failed", cluster });
  if (saved.inputs !== inputs) return blocked({ kind: "inputs-changed", cluster });
  if (saved.seq < oldestKnownSeq(record)) {
    throw new Problem({
      what: `So much was applied to ${cluster} since the plan file was made that Slipway cannot tell whether it was used.`,
      fix: "Plan again.",
    });
  }
  // A file from another machine counted in another journal.
  const used = journal.find(({ sources }) => sources.includes(id));
  return { source: id, plan: saved.plan, seq: Math.min(saved.seq, used ? used.seq - 1 : seq) };
}

async function fromFirstPlan(
  context: CliContext,
  clusterRun: ClusterRun,
  clusterLock: ClusterLock,
  applying: LocalApplyOptions,
): Promise<ApprovedPlan | ClusterResult> {
  const { consent, lock } = applying;
  const planned = await planHere(context, clusterRun, clusterLock.record.seq);
  const { result, record } = planned;
  if (result.result === "failed" || consent.kind === "file") return result;
  const approvedPlan = { source: lock.token, plan: record.plan, seq: record.seq };
  const refused = refusals(context, approvedPlan, applying);
  const shown = consent.confirm({ ...planned, result: refused.length > 0 ? { ...result, result: "blocked" } : result });
  if (!(await shown) && hasWork(record.plan) && refused.length === 0) {
    return { ...result, result: "blocked", blockers: [{ kind: "not-confirmed", cluster: result.name }] };
  }
  // Somebody may have taken a long time to answer.
  if (!consent.unattended) for (const run of clusterRun.stages) run.invalidate();
  return approvedPlan;
}

function refusals({ policy }: CliContext, { plan }: ApprovedPlan, { allowDestroy }: LocalApplyOptions): Blocker[] {
  const { cluster } = plan;
  const guarded = findProtected(changesOf(plan), rulesFor(policy, cluster, []));
  const blockers = plan.objections.map((finding): Blocker => ({ kind: "objection", cluster, finding }));
  if (guarded.addresses.length > 0 && !allowDestroy)
    blockers.push({ kind: "needs-allow-destroy", cluster, ...guarded });
  return blockers;
}

async function carryOut(
  context: CliContext,
  clusterRun: ClusterRun,
  clusterLock: ClusterLock,
  approvedPlan: ApprovedPlan,
  applying: LocalApplyOptions,
): Promise<Applied> {
  const { name } = clusterRun.cluster;
  const protection = rulesFor(context.policy, name, []);
  const blockers = [
    ...refusals(context, approvedPlan, applying),
    ...(await unpushedState(clusterRun, clusterLock.record)),
  ];
  if (blockers.length > 0) {
    const tried = Object.fromEntries(clusterRun.stages.map(({ stage, attempts }) => [stage.name, attempts]));
    return {
      result: { ...resultOfPlan(approvedPlan.plan, protection, tried), result: "blocked", blockers },
      learnt: {},
    };
  }
  // Whoever runs this command is the person that an apply which was killed has been waiting for.
  if (clusterLock.record.needsUnlock) {
    await clusterLock.update(`Take over ${name}`, (record) => ({ record: { ...record, needsUnlock: undefined } }));
  }
  if (applying.breakGlass && applying.lock.holder.kind === "person") {
    await clusterLock.update(`${applying.lock.holder.name} broke the glass on ${name}`, (record) => ({
      record: { ...record, seq: record.seq + 1, voidBefore: record.seq + 1 },
    }));
  }
  const authorization: ApplyAuthorization = { approvedPlans: [approvedPlan], blockers: [], protection, untaint: [] };
  const claims = await othersClaims(context.tree, name, await context.ledger.read());
  return applyCluster(
    clusterRun,
    clusterLock,
    { authorize: () => Promise.resolve(authorization), stateUses: claims },
    applying.assetStore,
  );
}

/** State that could not be saved is never retried over. The engine's copy of it says that nobody has pushed it yet. */
async function unpushedState({ host, root, cluster }: ClusterRun, { needsUnlock }: ClusterRecord): Promise<Blocker[]> {
  for (const { engine } of needsUnlock?.why === "unsaved-state" ? cluster.stages : []) {
    const left = engine.kind === "terraform" && (await host.disk.read(`${root}/${engine.dir}/errored.tfstate`));
    if (left && needsUnlock) return [{ kind: "needs-unlock", cluster: cluster.name, ...needsUnlock }];
  }
  return [];
}
