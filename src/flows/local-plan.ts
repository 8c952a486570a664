import { interrupted } from "../apply/converge-cluster.ts";
import { carriedOver } from "../gate/pins.ts";
import { planRecord } from "../gate/revisions.ts";
import type { Gate } from "../model/approval.ts";
import type { Cluster } from "../model/cluster.ts";
import type { Books } from "../model/ledger.ts";
import type { PlanRecord } from "../model/plan.ts";
import type { ClusterResult } from "../model/result.ts";
import { inputsAt } from "../plan/edits.ts";
import { atSite, type Site } from "../plan/site.ts";
import { rulesFor } from "../spec/rules.ts";
import type { Desk } from "./desk.ts";
import { planAt, type Drafted } from "./plan.ts";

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
    const known = books.cluster(cluster.name);
    const pins = upgrade ? {} : carriedOver(known?.pins ?? {});
    return await atSite({ host, cluster, root, phase: "plan", pins }, (site) =>
      planHere(desk, site, known?.seq ?? 0, replace),
    );
  } catch (error) {
    return { result: interrupted(cluster.name, error) };
  }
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
