import { basisOf, readInputDigest, storedBasis } from "../../inputs/read-inputs.ts";
import { redigest } from "../../inputs/redigest.ts";
import { canonical } from "../../lib/digest.ts";
import { unlessThrown } from "../../lib/unless-thrown.ts";
import type { Cluster } from "../../model/cluster.ts";
import { FIRST_INPUT_RULES, INPUT_RULES } from "../../model/inputs.ts";
import type { ClusterRecord, LedgerSnapshot } from "../../model/ledger.ts";
import { latestPlan } from "../../model/thread.ts";
import { findRecord } from "../../state/identity.ts";
import { adoptInputRules, type NewDigests } from "../../state/inputs.ts";
import type { ActionContext } from "../action-context.ts";
import { updateClusters } from "../update-clusters.ts";

/**
 * Carries over the digests of records that older rules wrote, so that finding more inputs, or fewer, makes nothing due
 * and resumes nothing. Gives the ledger as it is afterwards, and by cluster the error that kept it from that.
 */
export async function upgradeInputs(context: ActionContext, clusters: Cluster[], tip: string) {
  const snapshot = await context.ledger.read();
  const errors = new Map<string, unknown>();
  const upgrades = new Map<string, { seen: ClusterRecord; digests: NewDigests }>();
  for (const cluster of clusters) {
    const seen = unlessThrown(() => findRecord(cluster, snapshot));
    if (!seen || (seen.inputRules ?? FIRST_INPUT_RULES) >= INPUT_RULES) continue;
    await carryOver(context, seen, tip, snapshot).then(
      (digests) => upgrades.set(seen.name, { seen, digests }),
      (error: unknown) => errors.set(cluster.name, error),
    );
  }
  if (upgrades.size === 0) return { snapshot, errors };
  const digestsOf = ({ converged, parked, since }: ClusterRecord) => canonical([converged, parked?.inputs, since]);
  await updateClusters(context.ledger, "Carry inputs over to newer rules", [...upgrades.keys()], (record) => {
    const upgrade = upgrades.get(record.name);
    return upgrade && digestsOf(record) === digestsOf(upgrade.seen)
      ? adoptInputRules(record, upgrade.digests)
      : undefined;
  });
  return { snapshot: await context.ledger.read(), errors };
}

async function carryOver(
  context: ActionContext,
  record: ClusterRecord,
  tip: string,
  snapshot: LedgerSnapshot,
): Promise<NewDigests> {
  const { repo } = context;
  const { name, converged, parked, since } = record;
  const to = basisOf(record, snapshot);
  if (!parked && converged?.inputs === (await readInputDigest(repo, tip, name, to))) return {};
  const last = await findLastBeforeUpgrade(context, record, tip, snapshot);
  const how = { commits: [last, converged?.commit, tip], from: storedBasis(record), to };
  const matched = await redigest(repo, name, converged?.inputs, how);
  const stopped = await redigest(repo, name, parked?.inputs, how);
  // Edits that the older rules missed, and that are in the digest now, must not be asked about with a later change.
  const skipsEdits =
    matched?.commit === last &&
    since !== undefined &&
    !record.unfinished &&
    (await repo.fetchCommit(since)) &&
    (await repo.isAncestor(since, last)) &&
    (await readInputDigest(repo, since, name, to)) !== matched.inputs;
  return { converged: matched?.inputs, parked: stopped?.inputs, since: skipsEdits ? last : undefined };
}

/**
 * The ledger does not say when Slipway was upgraded. Known to come after it are the push that started this run, and a
 * pull request that was planned although the older rules would not have planned it.
 */
async function findLastBeforeUpgrade(
  { repo, origins, push }: ActionContext,
  { name, inputRules: rules = FIRST_INPUT_RULES }: ClusterRecord,
  tip: string,
  snapshot: LedgerSnapshot,
): Promise<string> {
  const last = push?.before && (await repo.fetchCommit(push.before)) ? push.before : tip;
  const oldDigestAt = (commit: string) => readInputDigest(repo, commit, name, { rules });
  for (const { pull, base, result } of (await origins.find(name, tip, snapshot)).mergedPulls) {
    const thread = snapshot.thread(pull.number);
    const isNew = thread && latestPlan(thread, name) && (await oldDigestAt(base)) === (await oldDigestAt(result));
    if (isNew && (await repo.isAncestor(base, last))) return base;
  }
  return last;
}
