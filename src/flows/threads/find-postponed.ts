import type { ReviewContext } from "../../gate/approvals.ts";
import { rulesForPlan } from "../../gate/approvers.ts";
import { freezeWait } from "../../gate/waits.ts";
import { unlessThrown } from "../../lib/unless-thrown.ts";
import type { Gate } from "../../model/approval.ts";
import { freezesOf } from "../../model/freeze.ts";
import type { LedgerSnapshot } from "../../model/ledger.ts";
import { isAppliedOnMerge } from "../../model/plan-record.ts";
import type { Wait } from "../../model/wait.ts";
import type { PostponedCluster } from "../../report/apply-status.ts";
import { readClusters } from "../../spec/discover.ts";
import { threadsCarriedBy } from "../../state/reservation.ts";
import type { ActionContext } from "../action-context.ts";
import type { ThreadRef } from "../work.ts";

/** What a thread's clusters wait for. Before the merge it is what they will wait for, whenever that comes. */
export async function findPostponed(
  { repo }: ActionContext,
  { number, state, policyAt }: ThreadRef,
  gate: Gate,
  { thread, approverContext: { governance, now } }: ReviewContext,
  snapshot: LedgerSnapshot,
): Promise<PostponedCluster[]> {
  const found: PostponedCluster[] = [];
  const recordOf = (name: string) => unlessThrown(() => snapshot.cluster(name));
  const isPostponed = (name: string) => found.some(({ cluster }) => cluster === name) || recordOf(name)?.waiting;
  for (const { cluster, record: plan, beforeMerge = "left" } of gate.clusters.filter(
    (one) => isAppliedOnMerge(one.record) && !one.emergencies,
  )) {
    const record = recordOf(cluster);
    const [waiting, threads] = [record?.waiting, record?.threads ?? []];
    if (state !== "open" || (beforeMerge !== "left" && beforeMerge !== "unasked")) {
      if (waiting && threads.includes(number))
        found.push({
          cluster,
          waits: waiting.waits,
          until: waiting.until,
          carries: [],
          ...(state === "open" && { when: "now" }),
        });
      continue;
    }
    const { soakMs, windows } = rulesForPlan(plan, thread.authors, governance);
    const { after = [], governs = [] } = plan;
    const waits: Wait[] = [];
    if (soakMs !== undefined) {
      const spec = (await readClusters(await repo.tree(policyAt))).clusters.find(({ name }) => name === cluster);
      const isWritten = (name: string) =>
        !spec?.after.includes(name) || (spec.writtenAfter ?? spec.after).includes(name);
      const affected = after.filter((name) => isWritten(name) && gate.clusters.some((one) => one.cluster === name));
      const earlier = waiting?.waits.flatMap((wait) => (wait.kind === "soak" ? wait.after : [])) ?? [];
      const soaksIn = [...new Set([...affected, ...earlier])];
      if (soaksIn.length > 0) waits.push({ kind: "soak", after: soaksIn, soakMs });
    }
    const behind = after.filter(isPostponed);
    if (behind.length > 0) waits.unshift({ kind: "after", after: behind });
    const freezes = unlessThrown(() => freezesOf(snapshot.freezes(), [cluster, ...governs], now)) ?? [];
    waits.push(...freezes.map(freezeWait));
    if (windows) waits.push({ kind: "window", windows });
    if (waits.length > 0)
      found.push({
        cluster,
        waits,
        carries: record?.waiting ? threadsCarriedBy(record, number) : [],
        ...(beforeMerge === "unasked" && { when: "after-apply" }),
      });
  }
  return found;
}
