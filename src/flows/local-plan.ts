import { interrupted } from "../apply/converge-cluster.ts";
import { carriedOver } from "../gate/pins.ts";
import { planRecord } from "../gate/revisions.ts";
import type { Gate } from "../model/approval.ts";
import type { Cluster } from "../model/cluster.ts";
import type { Books } from "../model/ledger.ts";
import type { PlanRecord } from "../model/plan.ts";
import type { ClusterResult } from "../model/result.ts";
import { inputsAt } from "../plan/edits.ts";
import { knownOf, recordOf } from "../plan/known.ts";
import { atSite, type Site } from "../plan/site.ts";
import { rulesFor } from "../spec/rules.ts";
import type { Desk } from "./desk.ts";
import { planAt, withVerdictOf, type Drafted } from "./plan.ts";
import { twinsAmong } from "./twins.ts";

export interface LocalPlan {
  result: ClusterResult;
  /** Nothing when planning was cut short. */
  record?: PlanRecord;
}

export async function planLocally(
  desk: Desk,
  cluster: Cluster,
  books: Books,
  { replace, upgrade }: { replace: string[]; upgrade: boolean },
): Promise<LocalPlan> {
  const { host, root } = desk;
  try {
    const known = recordOf(cluster, books);
    const pins = upgrade ? {} : carriedOver(known?.pins ?? {});
    return await atSite({ host, cluster, root, phase: "plan", pins, known: knownOf(known) }, (site) =>
      planHere(desk, site, known?.seq ?? 0, replace),
    );
  } catch (error) {
    return { result: interrupted(cluster.name, error) };
  }
}

/** Refuses the plans that share a state with each other, or with a cluster that the ledger knows. */
export async function apart({ tree }: Desk, plans: LocalPlan[], books: Books): Promise<LocalPlan[]> {
  const checked = await twinsAmong(
    tree,
    plans.flatMap(({ record }) => record?.plan ?? []),
    books,
  );
  return plans.map(({ result, record }) => {
    const plan = record && checked(record.plan);
    return record && plan ? { result: withVerdictOf(plan, result), record: { ...record, plan } } : { result };
  });
}

export async function planHere({ tree, policy, root }: Desk, site: Site, seq: number, replace: string[] = []) {
  const { name } = site.cluster;
  const rules = rulesFor(policy, name, []);
  const { digest: inputs } = await inputsAt(tree, name);
  const checks = { commands: rules.checks, root: () => Promise.resolve(root) };
  const { result, drafted } = await planAt(site, { replace, checks, protection: rules });
  return { result, record: looseRecord(drafted, inputs, seq) };
}

/** A plan that belongs to no pull request. */
export function looseRecord(drafted: Drafted, inputs: string, seq: number): PlanRecord {
  return planRecord({ ...drafted, inputs, seq, edits: { token: inputs, digest: inputs, head: "", files: [] } });
}

export function protectedOf({ stages }: ClusterResult): string[] {
  return stages.flatMap(({ changes }) => changes.filter((change) => change.protected).map(({ address }) => address));
}

/** What the comment is made from, where nobody approves. */
export function previewGate(plans: LocalPlan[]): Gate {
  const clusters = plans.flatMap(({ result, record }) =>
    record
      ? [{ cluster: result.name, record, approvedBy: [], protected: protectedOf(result), manual: false, blockers: [] }]
      : [],
  );
  return { blockers: [], clusters, lgtm: false };
}
