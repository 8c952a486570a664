import type { KubeClient } from "../client.ts";
import { DiagnosticsError, KubeError } from "../errors.ts";
import { LAST_APPLIED } from "../manifests.ts";
import type { KubeObject, ManagedFields } from "../object.ts";
import { fieldsAt, isEmptySet, unionOfFields, withoutFields, type FieldSet } from "./field-set.ts";
import { keysTo } from "./live-field.ts";
import { fieldsAppliedBy, isApplyBy, isDeployTool } from "./managers.ts";
import { shownFields, type DroppedField, type FieldChanges } from "./removals.ts";

const MAX_TRIES = 5;

/**
 * A server-side apply removes a field only if its manager alone holds it. So first the object's `managedFields` are
 * rewritten, which changes no value. If the apply then fails, the next plan finds the same removals.
 */
export interface FieldTransfer extends Pick<FieldChanges, "removals" | "left"> {
  manager: string;
  /** What other deploy tools declared. Their records are dropped. */
  inherited?: FieldSet;
}

export type JsonPatch = { op: "add" | "remove" | "replace"; path: string; value?: unknown }[];

export function needsFieldTransfer(live: KubeObject, { manager, removals, left, inherited }: FieldTransfer): boolean {
  const ours = fieldsAppliedBy(live, manager);
  return (
    inherited !== undefined ||
    removals.some(({ field, holders }) => holders.length > 0 || !fieldsAt(ours, keysTo(field))) ||
    left.some(({ field }) => fieldsAt(ours, keysTo(field)))
  );
}

export function fieldTransferPatch(live: KubeObject, { manager, removals, left, inherited }: FieldTransfer): JsonPatch {
  const pathsOf = (fields: DroppedField[]) => fields.map(({ field }) => keysTo(field));
  const entries = live.metadata.managedFields ?? [];
  const own = entries.find((entry) => isApplyBy(entry, manager));
  const ours: ManagedFields = {
    ...(own ?? { manager, operation: "Apply", apiVersion: live.apiVersion, fieldsType: "FieldsV1" }),
    fieldsV1: withoutFields(unionOfFields(own?.fieldsV1, inherited, shownFields(removals)), pathsOf(left)),
  };
  const others = entries
    .filter((entry) => entry !== own && !(inherited && isDeployTool(entry)))
    .map((entry) => ({ ...entry, fieldsV1: withoutFields(entry.fieldsV1 ?? {}, pathsOf(removals)) }));
  const patch = [managedFieldsPatch([ours, ...others])];
  // The annotation would go stale, and it has a Secret's values in it.
  if (inherited && live.metadata.annotations?.[LAST_APPLIED] !== undefined) {
    patch.push({ op: "remove", path: `/metadata/annotations/${LAST_APPLIED.replace("/", "~1")}` });
  }
  return patch;
}

export function managedFieldsPatch(entries: ManagedFields[]): JsonPatch[number] {
  const value = entries.filter(({ fieldsV1 = {} }) => !isEmptySet(fieldsV1));
  // The server reads an empty list as no change.
  return { op: "add", path: "/metadata/managedFields", value: value.length > 0 ? value : [{}] };
}

/** Patches the object that was planned, as it is now. Controllers write to it too, so a conflict is tried again. */
export async function patchCurrent(
  client: KubeClient,
  { path, uid, manager }: { path: string; uid?: string; manager: string },
  patchFor: (live: KubeObject) => JsonPatch,
): Promise<KubeObject> {
  for (let tries = 0; tries < MAX_TRIES; tries++) {
    const live = await client.get<KubeObject>(path);
    if (!live || live.metadata.uid !== uid) break;
    const patch = patchFor(live);
    if (patch.length === 0) return live;
    const body = [{ op: "replace", path: "/metadata/resourceVersion", value: live.metadata.resourceVersion }, ...patch];
    const options = { body, query: { fieldManager: manager }, type: "application/json-patch+json", mutates: true };
    try {
      return await client.call<KubeObject>("PATCH", path, options);
    } catch (error) {
      // The positions in a patch may not fit an object that has changed, which is reported before the conflict.
      const isStale = error instanceof KubeError && (error.status === 409 || /server rejected/.test(error.message));
      if (!isStale) throw error;
    }
  }
  throw new DiagnosticsError([{ summary: "Somebody else changed it after the plan.", class: "transient" }]);
}
