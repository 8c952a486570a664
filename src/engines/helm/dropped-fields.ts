import type { KubeClient } from "../../kube/client.ts";
import { qualifiedKind, type KubeObject } from "../../kube/object.ts";
import { dropsReplicas, findAutoscaler } from "../../kube/ownership/autoscalers.ts";
import { fieldsAt, unionOfFields, withoutFields } from "../../kube/ownership/field-set.ts";
import { declaredFieldsOf, isDeclaredNull, keysTo, stepsTo, type LiveField } from "../../kube/ownership/live-field.ts";
import { fieldsAppliedBy, findEarlierApplies } from "../../kube/ownership/managers.ts";
import { findFieldChanges, type DroppedField, type FieldRemoval } from "../../kube/ownership/removals.ts";
import { valueAt } from "../../model/value.ts";
import type { LocatedObject } from "./locate.ts";
import type { DesiredObject } from "./volatile.ts";

export const HELM_MANAGER = "helm";
/** Holds the fields that Slipway removes after Helm has run, so that a plan still finds them if it does not get to. */
export const REMOVAL_MANAGER = "slipway-removal";
/** Helm adds these to every object. */
const RELEASE_MARKS = [
  ["f:metadata", "f:labels", "f:app.kubernetes.io/managed-by"],
  ["f:metadata", "f:annotations", "f:meta.helm.sh/release-name"],
  ["f:metadata", "f:annotations", "f:meta.helm.sh/release-namespace"],
];

/** The fields that leave an existing object of the release, or are left to a controller. */
export interface DroppedFields {
  desired: DesiredObject;
  live: KubeObject;
  removals: FieldRemoval[];
  /** Of the removals, those that a comparison with the deployed revision does not show. */
  unlisted: FieldRemoval[];
  /** Of the removals, those that Helm would not make. */
  afterHelm: FieldRemoval[];
  left: DroppedField[];
}

export interface RevisionObjects {
  deployed: Map<string, LocatedObject>;
  /** Of a later revision that failed. */
  failed: Map<string, LocatedObject>;
  /** Helm applies this release server-side. */
  serverSide: boolean;
}

/** By address, for the objects that exist. */
export async function findDroppedFields(
  client: KubeClient,
  objects: DesiredObject[],
  revisions: RevisionObjects,
): Promise<Map<string, DroppedFields>> {
  const found = new Map<string, DroppedFields>();
  for (const desired of objects) {
    if (!desired.live) continue;
    const dropped = droppedFieldsOf(desired, desired.live, revisions);
    const autoscaler = dropsReplicas(dropped.removals) && (await findAutoscaler(client, desired.ref, objects));
    found.set(desired.address, autoscaler ? droppedFieldsOf(desired, desired.live, revisions, autoscaler) : dropped);
  }
  return found;
}

function droppedFieldsOf(
  desired: DesiredObject,
  live: KubeObject,
  { deployed, failed, serverSide }: RevisionObjects,
  autoscaler?: string,
): DroppedFields {
  const [listed, attempted] = [deployed, failed].map((revision) => {
    const object = revision.get(desired.address)?.object;
    return object && declaredFieldsOf(live, object);
  });
  const former = unionOfFields(
    listed ?? findEarlierApplies(live, HELM_MANAGER)?.fields,
    attempted,
    fieldsAppliedBy(live, REMOVAL_MANAGER),
    // A revision that failed may have handed fields to Helm, which its next apply removes.
    serverSide && attempted ? fieldsAppliedBy(live, HELM_MANAGER) : undefined,
  );
  const facts = { manager: HELM_MANAGER, former: withoutFields(former, RELEASE_MARKS), autoscaler };
  const changes = findFieldChanges(live, desired.object, facts);
  // What only some renders have, such as a password that only an install sets, is not shown as removed.
  const isVolatile = (field: LiveField) => valueAt(desired.fields, stepsTo(field)).kind === "unknown";
  const wasNullAlready = (field: LiveField) => isDeclaredNull(field) && !fieldsAt(listed, keysTo(field));
  const removals = changes.removals.filter(
    ({ field, clashes }) => clashes || !(isVolatile(field) || wasNullAlready(field)),
  );
  const isDefault = ({ clashes, holders }: FieldRemoval) => clashes && holders.length === 0;
  const unlisted = removals.filter((one) => !fieldsAt(listed, keysTo(one.field)) && !isDefault(one));
  // Helm removes a key from `stringData`, but the server keeps it in `data`.
  const afterHelm = removals.filter((one) =>
    qualifiedKind(live) === "Secret" && stepsTo(one.field)[0] === "data"
      ? true
      : !serverSide && unlisted.includes(one) && !one.clashes,
  );
  return { desired, live, removals, unlisted, afterHelm, left: changes.left };
}
