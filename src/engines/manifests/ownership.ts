import { fieldAt } from "../../kube/json.ts";
import { isBuiltIn, type KubeObject } from "../../kube/object.ts";
import { fieldsAt, unionOfFields, withoutFields, type FieldSet } from "../../kube/ownership/field-set.ts";
import type { FieldTransfer } from "../../kube/ownership/transfer-fields.ts";
import { keysTo } from "../../kube/ownership/live-field.ts";
import { fieldsAppliedBy, findEarlierApplies } from "../../kube/ownership/managers.ts";
import { withoutFilledPlaceholders } from "../../kube/ownership/placeholders.ts";
import { findFieldChanges, type DroppedField } from "../../kube/ownership/removals.ts";
import { Problem } from "../../model/problem.ts";
import { shortUid, type InventoryEntry } from "./inventory.ts";
import type { DeclaredObject } from "./locate.ts";
import { FIELD_MANAGER } from "./server-side-apply.ts";

const PARTIAL = "slipway/partial";
const RELEASE = "meta.helm.sh/release-name";
const WORKLOADS = /^(?:Deployment|StatefulSet|DaemonSet)$/;

/** What an apply does to an existing object, beyond setting the fields that are declared. */
export interface FieldOwnership extends FieldTransfer {
  /** The manifest as it is sent. */
  object: KubeObject;
  /** The stage's fields change, so the object is applied even if no value does. */
  changes: boolean;
  /** The inventory is from before it listed fields. What the stage failed to take then needs no new approval. */
  unrecorded: boolean;
  /** Fields of other deploy tools that the manifest lacks, and that stay. */
  foreign?: { fields: DroppedField[]; why: string };
}

export function planOwnership(
  declared: KubeObject,
  live: KubeObject,
  { entry, autoscaler }: { entry?: InventoryEntry; autoscaler?: string },
): FieldOwnership {
  const manager = FIELD_MANAGER;
  const ours = fieldsAppliedBy(live, manager);
  const { object, filled } = withoutFilledPlaceholders(live, declared, ours);
  const unfilled = (fields: FieldSet) => withoutFields(fields, filled.map(keysTo));
  const isTracked = entry?.uid === shortUid(live);
  const unrecorded = isTracked && !entry.fields;
  const own = unionOfFields(ours, isTracked ? entry.fields : undefined);
  const changesAfter = (former: FieldSet) =>
    findFieldChanges(live, object, { manager, former: unfilled(former), autoscaler });

  const { claims, removals, left } = changesAfter(own);
  // An apply also holds what it declares as null, so only the inventory can tell that a field is newly dropped.
  const isNewlyDropped = ({ field }: DroppedField) => fieldsAt(entry?.fields, keysTo(field)) !== undefined;
  const changes = claims || [...removals, ...left].some(isNewlyDropped) || (unrecorded && left.length > 0);
  const plain = { manager, object, unrecorded, removals, left, changes };
  const earlier = findEarlierApplies(live, manager);
  if (!earlier) return plain;

  const whole = changesAfter(unionOfFields(own, earlier.fields));
  const shared = reasonToShare(object, live);
  if (!shared && !unrecorded) {
    return { ...plain, removals: whole.removals, left: whole.left, inherited: unfilled(earlier.fields) };
  }
  const removed = new Set(removals.map(({ field }) => keysTo(field).join()));
  const fields = whole.removals
    .filter(({ field }) => !removed.has(keysTo(field).join()))
    .map(({ field, holders }) => ({ field, holders: holders.length > 0 ? holders : earlier.managers }));
  const why =
    shared ?? "an earlier version of Slipway left that behind. Remove it by hand, or declare it and drop it again";
  return { ...plain, ...(fields.length > 0 && { foreign: { fields, why } }), ...(!shared && { inherited: {} }) };
}

export function checkPartialMark({ object, address, at }: DeclaredObject): void {
  const value = object.metadata.annotations?.[PARTIAL];
  if (value === undefined || value === "true" || value === "false") return;
  throw new Problem({
    at,
    what: `The annotation ${PARTIAL} of ${address} is not understood.`,
    fix: 'Write "true", in quotes.',
  });
}

/** Why a manifest does not take the place of the one that another tool applied. */
function reasonToShare(object: KubeObject, live: KubeObject): string | undefined {
  if (object.metadata.annotations?.[PARTIAL] === "true") return `its manifest is marked ${PARTIAL}`;
  if (isBuiltIn(object) && WORKLOADS.test(object.kind) && !fieldAt(object, "spec.selector")) {
    return "its manifest has no selector, and so is only a part of it";
  }
  const release = live.metadata.annotations?.[RELEASE];
  return (
    release &&
    `it belongs to the Helm release ${release}. If that is over, remove its annotation ${RELEASE}, and the next plan removes these`
  );
}
