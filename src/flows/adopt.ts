import { learnt, settled } from "../apply/learn.ts";
import { blankRecord, type ClusterRecord } from "../model/ledger.ts";
import type { ClusterPlan } from "../model/plan.ts";
import { inputsAt } from "../plan/edits.ts";
import { stagesInOrder } from "../plan/order.ts";
import { isClean } from "./drift.ts";
import type { Hub } from "./hub.ts";
import { isStale } from "./question.ts";
import type { Asking, Done } from "./work.ts";

export function matchesAlready(plan: ClusterPlan<unknown>): boolean {
  return (
    isClean(plan) &&
    plan.stages.every(
      (stage) => stage.kind === "planned" && stage.outputs.length === 0 && !(stage.blank && stage.changes.length > 0),
    )
  );
}

/** A cluster that Slipway has never applied, and that already matches, is recorded as it is. */
export async function adopt(hub: Hub, { question, result, drafted }: Asking): Promise<Done | undefined> {
  const { name } = result;
  const { cluster } = await inputsAt(await hub.repo.tree(question.tip), name);
  if (!cluster) return undefined;
  const state = { commit: question.tip, inputs: question.particulars.inputs, at: hub.host.clock.now() };
  return hub.ledger.update<Done | undefined>(`Record ${name} as it is`, (books) => {
    const known = books.cluster(name) ?? blankRecord(name);
    if (isStale(known, question)) return { result: undefined };
    const record = stagesInOrder(cluster).reduce((so: ClusterRecord, stage) => {
      const planned = drafted?.plan.stages.find((one) => one.name === stage.name);
      return planned?.kind === "planned" ? learnt(so, stage, planned) : so;
    }, known);
    return {
      write: { clusters: [{ ...settled(record, cluster, state), since: question.tip, issue: undefined }] },
      result: { result: { ...result, result: "no-changes" }, seats: question.seats, closes: known.issue },
    };
  });
}
