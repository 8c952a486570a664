import type { KubeObject } from "../../kube/object.ts";
import { dropsReplicas, findAutoscaler } from "../../kube/ownership/autoscalers.ts";
import { declaredFieldsOf } from "../../kube/ownership/live-field.ts";
import type { Inventories } from "./inventory.ts";
import type { DeclaredObject } from "./locate.ts";
import type { ObjectOperation } from "./operation.ts";
import { findOtherStageUses } from "./other-stages.ts";
import { checkPartialMark, planOwnership, type FieldOwnership } from "./ownership.ts";
import { draftOperation } from "./plan-object.ts";
import type { ConnectedStage } from "./stage.ts";

export interface Drafts {
  drafts: ObjectOperation[];
  /** By address, also for objects that do not change. */
  foreign: Map<string, NonNullable<FieldOwnership["foreign"]>>;
}

/** The operations that the declared objects appear to need. Adds to the inventory's entries the fields that they lack. */
export async function draftOperations(
  stage: ConnectedStage,
  declared: DeclaredObject[],
  found: { liveObjects: (KubeObject | undefined)[]; inventories: Inventories; replace: Set<string> },
): Promise<Drafts> {
  const { own, others } = found.inventories;
  const result: Drafts = { drafts: [], foreign: new Map() };
  let incoming: DeclaredObject[] | undefined;

  for (const [index, one] of declared.entries()) {
    checkPartialMark(one);
    const [live, entry] = [found.liveObjects[index], own.entries.get(one.key)];
    let ownership = live && planOwnership(one.object, live, { entry });
    if (live && dropsReplicas(ownership?.removals)) {
      incoming ??= declared.concat(
        [...(await findOtherStageUses(stage, others, false)).values()].flatMap((use) => use.declared ?? []),
      );
      const autoscaler = await findAutoscaler(stage.client, one.ref, incoming);
      ownership = planOwnership(one.object, live, { entry, autoscaler });
    }
    const replace = found.replace.has(one.address);
    const draft = draftOperation(one, { live, ownership, entry, replace }, stage.context.secrets);
    if (draft) result.drafts.push(draft);
    if (ownership?.foreign && !replace) result.foreign.set(one.address, ownership.foreign);
    if (live && entry && ownership?.unrecorded && !draft && !ownership.foreign) {
      entry.fields = declaredFieldsOf(live, ownership.object);
    }
  }
  return result;
}
